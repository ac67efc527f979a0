"""The closure that is never listed, and the construction in the plane, against sets of ancestors."""

import resource
import subprocess
from pathlib import Path

import numpy as np
import pytest
from support import BUILD, computed, refusal, run


def random_links(seed, count, reach, extra):
    """Each node's parent is among the `reach` before it. A share has more parents, and the first three are roots."""
    random = np.random.default_rng(seed)
    links = [(i, int(random.integers(max(0, i - reach), i))) for i in range(3, count)]
    return links + [(int(i), int(random.integers(i))) for i in random.integers(3, count, int(extra * count))]


def fit(links, *words):
    Path("edges.tsv").write_text("".join(f"n{child}\tn{parent}\n" for child, parent in links))
    return run("hierarchy", "fit", "edges.tsv", *words, "-o", "model")[0]


def direct_precision(links):
    """With the pairs and the mean rank."""
    order = list(dict.fromkeys(node for link in links for node in link))
    above = np.zeros((max(order) + 1,) * 2, bool)
    for child, parent in sorted(links):
        above[child] |= above[parent]
        above[child, parent] = True
    above, x = above[np.ix_(order, order)], computed("hierarchy", "export", "model")
    ranks, precisions = [], []
    for node in np.flatnonzero(above.any(1)):
        farness = ((x - x[node]) ** 2).sum(1) / (1 - (x**2).sum(1))
        others = np.sort(farness[~above[node] & (np.arange(len(x)) != node)])
        nearer = np.searchsorted(others, np.sort(farness[above[node]]), "right")
        ranks += list(1 + nearer)
        precisions.append(np.mean(1 / (1 + nearer / np.arange(1, len(nearer) + 1))))
    return above.sum(), np.mean(ranks), np.mean(precisions)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("reach", "extra"), [(3, 0), (3, 0.1), (30, 0.5), (300, 3)])
def test_pairs_and_scores_are_those_of_the_closure(seed, reach, extra):
    links = random_links(seed, 300, reach, extra)
    pairs = int(fit(links, "--dim", 3, "--epochs", 1, "--random-start")["pairs"])
    score = [float(value) for value in run("hierarchy", "score", "model")[0].values()]
    assert pairs == score[0]
    assert score == pytest.approx(direct_precision(links))


@pytest.mark.parametrize("seed", range(3))
def test_the_plane_holds_a_forest_exactly_and_most_further_parents(seed):
    links = random_links(seed, 400, 400, 0)
    fit(links, "--dim", 2, "--epochs", 1)
    assert direct_precision(links)[1:] == (1, 1)
    links = random_links(seed, 400, 400, 0.03)
    fit(links, "--dim", 2, "--epochs", 1)
    assert direct_precision(links)[2] > 0.97


def test_a_second_parent_is_reached_from_any_branch():
    tree = [(i, (i - 1) // 3) for i in range(1, 121)]
    for child, parent in [(100, 1), (120, 13), (12, 4), (50, 49), (3, 1)]:
        fit([*tree, (child, parent)], "--dim", 2, "--epochs", 1)
        assert direct_precision([*tree, (child, parent)])[1:] == (1, 1)


def test_nodes_with_hundreds_of_ancestors_are_learned_from_a_sample_of_them():
    links = random_links(0, 600, 4, 0)
    fit(links, "--dim", 5, "--epochs", 100)
    assert direct_precision(links)[2] > 0.8


@pytest.mark.skipif(BUILD.name != "release", reason="the sanitizers reserve far more addresses")
def test_a_chain_of_five_billion_pairs_needs_little_memory():
    def limit():
        resource.setrlimit(resource.RLIMIT_DATA, (500 << 20, 500 << 20))

    chain = "".join(f"n{i + 1}\tn{i}\n" for i in range(99_999))
    Path("edges.tsv").write_text(chain)
    words = [BUILD / "geodesica", "hierarchy", "fit", "edges.tsv", "--epochs", "1", "--threads", "2", "-o", "model"]
    assert "100000,4999950000," in subprocess.check_output(words, preexec_fn=limit, text=True)
    Path("edges.tsv").write_text(chain + "a\tn0\t2\n")
    assert "leave the weights out" in refusal(*words[1:])
