"""Embeddings of hierarchies, against a direct evaluation of their ranks."""

import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from support import BUILD, call, computed, refusal, run, saved

PARENTS = {i: [int(np.random.default_rng(i).integers(max(1, i // 4), i) if i > 4 else 0)] for i in range(1, 200)}
PARENTS[150].append(3)


def ancestors(node):
    return {above for parent in PARENTS.get(node, []) for above in {parent} | ancestors(parent)}


def write(name="edges.tsv", line="{}\t{}\n", nodes=PARENTS, head=""):
    Path(name).write_text(head + "".join(line.format(f"n{i}", f"n{p}") for i in nodes for p in PARENTS[i]))
    return name


def fit(*words, edges=None, output="model", dim=3):
    return run("hierarchy", "fit", edges or write(), "--dim", dim, "-o", output, *words)[0]


def vectors(model="model"):
    run("hierarchy", "export", model, "-o", "vectors.txt")
    head, *lines = Path("vectors.txt").read_text().splitlines()
    found = {name: np.array(values, float) for name, *values in map(str.split, lines)}
    assert head == f"{len(found)} {len(lines[0].split()) - 1}"
    return found


def score(*words):
    row = run("hierarchy", "score", "model", *words)[0]
    return float(row["mean_rank"]), float(row["map"])


def direct_score(wanted):
    x = np.array([point for _, point in sorted(vectors().items(), key=lambda item: int(item[0][1:]))])
    ranks, precisions = [], []
    for node, targets in wanted.items():
        distances = np.arccosh(1 + 2 * ((x - x[node]) ** 2).sum(1) / (1 - (x**2).sum(1)) / (1 - x[node] @ x[node]))
        others = np.delete(distances, [node, *ancestors(node)])
        nearer = np.array([(others <= d).sum() for d in np.sort(distances[list(targets)])])
        ranks += list(1 + nearer)
        precisions.append(np.mean(1 / (1 + nearer / np.arange(1, len(nearer) + 1))))
    return pytest.approx((np.mean(ranks), np.mean(precisions)))


@pytest.mark.parametrize("words", [["--epochs", 1, "--random-start"], []])
def test_the_score_is_exact(words):
    assert int(fit(*words)["pairs"]) == sum(len(ancestors(node)) for node in PARENTS)
    assert score() == direct_score({node: ancestors(node) for node in PARENTS})


@pytest.mark.parametrize(
    ("dim", "words", "precision"),
    [
        (2, [], 0.99),
        (2, ["--optimizer", "polar"], 0.85),
        (3, [], 0.95),
        (5, ["--geometry", "lorentz", "--optimizer", "adam"], 0.9),
        (5, ["--optimizer", "sgd", "--random-start"], 0.8),
        (10, ["--geometry", "euclidean"], 0.85),
        (10, ["--geometry", "translational"], 0.85),
    ],
)
def test_each_geometry_and_optimizer_reconstructs_a_tree(dim, words, precision):
    fit(*words, dim=dim)
    assert score()[1] > precision


def test_held_out_pairs_are_inner_ones_and_are_predicted():
    counts = run("hierarchy", "split", write(), "-o", "train.tsv", "--held-out", "test.tsv")[0]
    assert int(counts["held_out"]) == round(0.05 * sum(map(int, counts.values())))
    held_out = {}
    for line in Path("test.tsv").read_text().splitlines():
        assert line not in Path("train.tsv").read_text().splitlines()
        child, parent = (int(name[1:]) for name in line.split("\t"))
        assert parent != 0
        assert any(child in parents for parents in PARENTS.values())
        held_out.setdefault(child, []).append(parent)
    assert fit("--no-closure", edges="train.tsv", dim=5)["pairs"] == counts["training"]
    assert score("--held-out", "test.tsv") == direct_score(held_out)
    assert score("--held-out", "test.tsv")[0] < 8


@pytest.mark.parametrize("optimizer", ["polar", "adam", "sgd"])
@pytest.mark.parametrize("rate", [1e-9, 30, 1e300])
def test_no_learning_rate_reaches_the_boundary(optimizer, rate):
    fit("--optimizer", optimizer, "--learning-rate", rate, "--epochs", 60)
    assert all(point @ point < 1 for point in vectors().values())


@pytest.mark.parametrize(
    ("line", "head", "words"),
    [
        ("{};{};\r\n\r\n", "\ufeffMy tree\r\nChild;Parent\r\n", []),
        ('"{}","{}"\n', "# a comment\n", []),
        ("{}  {}\n", "", []),
        ("{1}\t{0}\n", "", ["--parent-first"]),
        ("{1},{0}\n", "parent,child\n", []),
        ("{0}\t{1}\t1,0\n{0}\t{1}\n{0}\t{0}\n", "", []),
    ],
)
def test_files_as_people_save_them_give_the_same_bytes_at_any_thread_count(line, head, words):
    fit("--epochs", 5, "--threads", 1, output="clean")
    fit("--epochs", 5, *words, edges=write("other.csv", line, head=head))
    assert Path("model/vectors.npy").read_bytes() == Path("clean/vectors.npy").read_bytes()


def test_odd_names_several_roots_and_faults():
    Path("odd.tsv").write_text("café au lait\tdrinks, hot\n#tea\tdrinks, hot\n=1+1\tsums\n")
    fit(edges="odd.tsv")
    assert set(vectors()) == {"café_au_lait", "drinks,_hot", "#tea", "=1+1", "sums"}
    assert run("hierarchy", "query", "model", "#tea", "--ancestors")[1]["node"] == "drinks, hot"
    assert run("hierarchy", "query", "model", "=1+1")[0]["node"] == "'=1+1"
    assert "did you mean '#tea'" in refusal("hierarchy", "query", "model", "#tae")
    Path("odd.tsv").write_text("a b\tc\na_b\tc\n")
    fit(edges="odd.tsv")
    assert "'a b' and 'a_b'" in refusal("hierarchy", "export", "model", "-o", "v.txt")
    for text, message in [
        ("a\tb\nb\tc\nc\tb\n", "b → c → b"),
        ("a\tb\nc\td\tx\n", "line 2, column 3"),
        ("a\tb\nc\n", "line 2"),
    ]:
        Path("odd.tsv").write_text(text)
        assert message in refusal("hierarchy", "fit", "odd.tsv", "-o", "model")
    assert "--parent-first" in call("hierarchy", "fit", write(line="{1}\t{0}\n"), "--epochs", 1, "-o", "model").stderr


def test_a_heavier_link_is_kept_nearer():
    families = "".join(f"{parent}{i}\t{parent}\n" for parent in "abcd" for i in range(10))
    Path("edges.tsv").write_text(families + "x\ta\t9\nx\tb\t0.1\ny\ta\t0.1\ny\tb\t9\n")
    fit(edges="edges.tsv")
    assert [run("hierarchy", "query", "model", node, "--ancestors")[1]["node"] for node in "xy"] == ["a", "b"]


@pytest.mark.parametrize("geometry", ["poincare", "translational"])
def test_new_nodes_find_their_parents_and_leave_the_old_ones(geometry):
    fit("--geometry", geometry, edges=write(nodes=range(1, 180)), output="old", dim=10)
    fit("--extend", "old", edges=write(nodes=range(180, 200)))
    old, new = vectors("old"), vectors()
    assert all((new[name] == point).all() for name, point in old.items())
    assert len(new) == 200
    assert score()[1] > 0.8


def test_a_stopped_run_resumes_to_the_same_bytes():
    epochs = "3000" if BUILD.name == "release" else "300"
    words = ["hierarchy", "fit", write(), "--epochs", epochs, "--threads", "1", "-o"]
    process = subprocess.Popen([BUILD / "geodesica", *words, "model"], stderr=subprocess.PIPE)
    process.stderr.readline()
    process.send_signal(signal.SIGINT)
    assert process.wait() == 130
    assert Path("model.checkpoint").exists()
    run(*words, "model")
    run(*words, "whole")
    assert Path("model/vectors.npy").read_bytes() == Path("whole/vectors.npy").read_bytes()


def test_similarities_give_their_groups_and_lorentz_points_their_distances():
    groups = np.arange(40) // 10
    matrix = (groups[:, None] == groups) + 0.1 * np.random.default_rng(0).uniform(size=(40, 40))
    fit("--similarity", "--geometry", "lorentz", edges=saved("matrix", matrix))
    rows = run("hierarchy", "query", "model", 15, "-k", 9)[1:]
    assert {int(row["node"]) // 10 for row in rows} == {1}
    points = computed("hierarchy", "export", "model")
    np.testing.assert_allclose(points[:, 0] ** 2, 1 + (points[:, 1:] ** 2).sum(1))
    assert np.arccosh(points[int(rows[0]["node"]), 0]) == pytest.approx(float(rows[0]["depth"]))


def closure_of(text):
    Path("given.tsv").write_text(text)
    run("hierarchy", "split", "given.tsv", "-o", "train.tsv", "--held-out", "test.tsv")
    return sorted((Path("train.tsv").read_text() + Path("test.tsv").read_text()).splitlines())


@pytest.mark.parametrize(
    "text",
    [
        "Remarks,Parent,Child\nchecked,b,a\n,c,b\nnew,d,c\n",
        "Title\nAs of today\nchild|parent\na|b\nchild|parent\nb|c\nc|d\n",
        "\ta\tb\n\tb\tc\n\tc\td\n",
        "source;target;strength\na;b;1,0\nb;c;1\nc;d;1\n",
    ],
)
def test_other_columns_and_headers_change_no_link(text):
    assert closure_of(text) == ["a\tb", "a\tc", "a\td", "b\tc", "b\td", "c\td"]


@pytest.mark.parametrize(
    ("text", "note"),
    [
        ("id,parent_id\n4,\n3,4\n2,3\n1,2\n", "1 with a missing parent"),
        ("ParentID;Name;ID\nNULL;w;4\n4;x;3\n3;y;2\n2;z;1\n", "left out: Name"),
        ("id,name,parent\n11,4,\n12,3,4\n13,2,3\n14,1,2\n", "left out: id"),
        ("category_id,parent_category_id\n4,\\N\n3,4\n2,3\n1,2\n", "1 with a missing parent"),
        (",child,parent\n0,4,\n1,3,4.0\n2,2,3.0\n3,1,2.0\n", "left out: column 1"),
        ('"child" "parent"\n"1" 4 NA\n"2" 3 4\n"3" 2 3\n"4" 1 2\n', "left out: column 1"),
        ("employee,manager\n3,4\n2,3\n1,2\n", "'employee', 'manager' is read as child, parent"),
        ("# Nodes: 4\n# FromNodeId\tToNodeId\n3\t4\n2\t3\n1\t2\n", "2 comment(s)"),
    ],
)
def test_a_table_of_parents_gives_its_tree_with_a_note(text, note):
    assert closure_of(text) == ["1\t2", "1\t3", "1\t4", "2\t3", "2\t4", "3\t4"]
    assert note in call("hierarchy", "fit", "given.tsv", "--epochs", 1, "-o", "model").stderr


@pytest.mark.parametrize(
    "names", [["#ml", "#ai", "tech", "all"], ["1.1", "1.0", "1", "0"], ["Utah", "US", "NA", "World"]]
)
def test_names_that_look_like_comments_floats_or_gaps_are_nodes(names):
    links = [f"{child},{parent}\n" for child, parent in zip(names[:-1], names[1:], strict=True)]
    Path("edges.csv").write_text("child,parent\n" + "".join(links))
    assert fit("--epochs", 1, edges="edges.csv")["pairs"] == "6"
    assert list(vectors()) == names


def test_names_like_formulas_are_written_as_text_and_read_back():
    lines = closure_of("=a\t-1\n-1\t'+c\n'+c\t''@d\n")
    assert {cell for line in lines for cell in line.split("\t")} == {"'=a", "-1", "'+c", "''@d"}
    assert closure_of("\n".join(lines)) == lines


def test_names_that_differ_only_in_case_get_a_warning():
    Path("edges.tsv").write_text("dog\tanimal\ncat\tAnimal\n")
    assert "'animal' and 'Animal'" in call("hierarchy", "fit", "edges.tsv", "-o", "model").stderr
