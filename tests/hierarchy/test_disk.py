"""Data in the Poincaré disk."""

from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform
from scipy.stats import spearmanr
from sklearn.decomposition import PCA
from support import computed, refusal, run, saved


def branches(count=50, noise=0.1):
    """Six arms from one point, each along its own axis; and how far out each row lies."""
    random = np.random.default_rng(0)
    arms, reach = np.repeat(np.arange(6), count), np.tile(np.linspace(0, 5, count), 6)
    return np.eye(8)[arms] * reach[:, None] + noise * random.normal(size=(6 * count, 8)), arms, reach


def in_disk():
    x = computed("hierarchy", "export", "model")
    rooms = 1 - (x**2).sum(1)
    return 2 * np.arcsinh(squareform(pdist(x)) / np.sqrt(np.outer(rooms, rooms))), 2 * np.arctanh(np.sqrt(1 - rooms))


def scores(truth, found):
    near, kept = (distances.argsort(1)[:, 1:16] for distances in (truth, found))
    return (near[:, :, None] == kept[:, None]).any(2).mean(), spearmanr(squareform(truth), squareform(found)).statistic


@pytest.mark.parametrize("as_distances", [False, True])
def test_branches_keep_their_neighbours_and_distances_better_than_in_a_projection(as_distances):
    x, _, reach = branches()
    truth = squareform(pdist(x))
    words = [saved("d", 1e6 * truth), "--distances"] if as_distances else [saved("x", x)]
    printed = run("hierarchy", "embed", *words, "--root", 0, "-o", "model")[0]
    distances, depths = in_disk()
    ours, flat = scores(truth, distances), scores(truth, squareform(pdist(PCA(2).fit_transform(x))))
    assert (float(printed["neighbors_kept"]), float(printed["distance_correlation"])) == pytest.approx(ours, abs=1e-3)
    assert ours[0] > max(0.8, flat[0])
    assert ours[1] > max(0.9, flat[1])
    assert depths[0] == 0
    assert spearmanr(depths, reach).statistic > 0.9


def test_labels_and_names_are_stored_and_drawn_and_threads_change_nothing():
    x, arms, _ = branches(15)
    lines = (f"{','.join(map(str, row))},<arm {arm}>\n" for row, arm in zip(x, arms, strict=True))
    Path("t.csv").write_text("a,b,c,d,e,f,g,h,kind\n" + "".join(lines))
    Path("names.txt").write_text("".join(f"cell{i}\n" for i in range(90)))
    for threads in (1, 2):
        words = ["--label-column", "kind", "--names", "names.txt", "--root", "cell0", "--threads", threads]
        run("hierarchy", "embed", "t.csv", *words, "-o", f"model{threads}")
    assert Path("model1/vectors.npy").read_bytes() == Path("model2/vectors.npy").read_bytes()
    assert run("hierarchy", "query", "model1", "cell29", "--ancestors")[1]["node"] in ("cell28", "cell27")
    run("report", "model1", "-o", "disk.svg")
    assert "&lt;arm 5&gt;" in Path("disk.svg").read_text()


def test_separate_groups_and_repeated_rows_are_placed():
    x = np.random.default_rng(0).normal(size=(20, 3)).repeat(5, 0) + 1000 * (np.arange(100) >= 50)[:, None]
    run("hierarchy", "embed", saved("x", x), "-o", "model")
    distances = in_disk()[0]
    assert max(distances[:50, :50].max(), distances[50:, 50:].max()) < distances[:50, 50:].min()


@pytest.mark.parametrize(
    ("data", "words", "message"),
    [
        (np.ones((9, 2)), [], "the same"),
        (np.eye(3), [], "from 4"),
        (np.eye(5), ["--distances"], "for similarities"),
        (np.eye(5)[:, :4], ["--distances"], "square"),
        (np.eye(5), ["--root", "9"], "node"),
    ],
)
def test_bad_input_is_refused(data, words, message):
    assert message in refusal("hierarchy", "embed", saved("x", data), *words, "-o", "model")
