"""Input with one meaning gives the right result, and any other is refused."""

import csv
import io
import re
import signal
import subprocess
import time
import unicodedata
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from support import BUILD, call, refusal, run, saved

X = np.random.default_rng(0).normal([170, 70], 9, (30, 2)).round(1)
ROWS = [f"{a},{b}" for a, b in X]
COMPOSED, DECOMPOSED = (unicodedata.normalize(form, "café") for form in ("NFC", "NFD"))


def written(lines, name="d.csv", encoding="utf-8"):
    Path(name).write_text("\n".join(lines) + "\n", encoding)
    return name


def texts_in(file):
    return [row["label"][1:] for row in csv.DictReader(Path(file).read_text().splitlines())]


def imported(*words):
    """The points and the labels of the space of a table."""
    run("import", "--data", *words, "-o", "space")
    return np.load("space/codes.npy"), Path("space/labels.csv").exists() and texts_in("space/labels.csv")


def links_of(file, *words):
    run("hierarchy", "fit", file, *words, "--dim", 2, "-o", "model")
    names = texts_in("model/names.csv")
    return {(names[int(child)], names[int(parent)]) for child, parent, _ in np.load("model/links.npy")}


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["a,b", *ROWS, "{:.1f},{:.1f}".format(*X.sum(0))], "line 32.*sums"),
        (["name,a,b", *(f"p{i},{row}" for i, row in enumerate(ROWS)), "Summe,{:.0f},{:.0f}".format(*X.sum(0))], "sums"),
        (["a,b,c", *(f"{row},1" for row in ROWS[:9]), ROWS[9], *(f"{row},2" for row in ROWS[10:])], "line 11"),
        (["a,b,year", *(f"{row},{1990 + i}" for i, row in enumerate(ROWS))], "--keep-column year"),
        (["year,a,b", *(f"{1990 + i},{row}" for i, row in enumerate(ROWS))], "--keep-column year"),
        (["a,b,day", *(f"{row},{1 + i % 3}/15/21 10:00" for i, row in enumerate(ROWS))], "no century"),
        ([f'{{"a":{a},"b":{b}}}' for a, b in X], "JSON"),
    ],
)
def test_what_would_change_a_number_is_refused(lines, message):
    words = ["--categorical", "auto", "--dim", 1, "--epochs", 1, "-o", "space"]
    assert re.search(message, refusal("fit", written(lines), *words))


def test_a_column_of_fractions_is_data_whatever_its_name():
    np.testing.assert_array_equal(imported(written(["Index,b", *ROWS]))[0], X)


def test_columns_with_other_names_are_not_taken_by_position():
    run("fit", written(["a,b", *ROWS]), "--model", "ppca", "--dim", 1, "-o", "space")
    assert "'a'" in refusal("encode", "space", written(["c,d", *ROWS]), "-o", "z.npy")
    assert len(run("encode", "space", written(ROWS), "-o", "z.npy")) > 0


@pytest.mark.parametrize("space", ["\u00a0", "\u202f"])
def test_typographic_numbers_are_read(space):
    lines = ["a;b", f"0,5;1{space}234{space}068,5", "\u22123,5;2,5", "2,25;7,5"]
    np.testing.assert_array_equal(imported(written(lines))[0], [[0.5, 1234068.5], [-3.5, 2.5], [2.25, 7.5]])


@pytest.mark.parametrize("ids", [[f"p{i}" for i in range(30)], list(range(100, 130))])
def test_labels_follow_their_ids(ids):
    data = written(["id,a,b", *(f"{name},{row}" for name, row in zip(ids, ROWS, strict=True))])
    labels = [f"{ids[i]},k{i}" for i in np.random.default_rng(0).permutation(30)]
    for lines in (["id,label", *labels], ["ID,kind", *labels, "999,other"], labels):
        assert imported(data, "--labels", written(lines, "l.csv"))[1] == [f"k{i}" for i in range(30)]
    words = ["import", "--data", data, "--labels", "l.csv", "-o", "space"]
    written(["id,label", *labels[1:], "999,other"], "l.csv")
    assert "has no label" in refusal(*words)
    written(["id,label", *labels, labels[0]], "l.csv")
    assert "repeated" in refusal(*words)


@pytest.mark.parametrize("encoding", ["cp1252", "UTF-16"])
def test_another_encoding_is_refused_until_it_is_named(encoding):
    file = written(["a,b,label", *(f"{row},süß" for row in ROWS)], encoding=encoding)
    assert "--encoding" in refusal("import", "--data", file, "-o", "space")
    assert imported(file, "--encoding", encoding)[1] == 30 * ["süß"]
    assert "unknown encoding" in refusal("import", "--data", file, "--encoding", "runes", "-o", "space")
    links = written(["child,parent", "süß,b", "c,b", "d,c"], encoding=encoding)
    assert ("süß", "b") in links_of(links, "--encoding", encoding)


def test_both_spellings_of_an_accent_are_one_name():
    assert ("espresso", COMPOSED) in links_of(written(["child,parent", f"{COMPOSED},drink", f"espresso,{DECOMPOSED}"]))
    labels = [COMPOSED, "tea", DECOMPOSED] * 10
    file = written(["a,b,label", *map(",".join, zip(ROWS, labels, strict=True))])
    assert set(imported(file)[1]) == {COMPOSED, "tea"}
    assert call("metric", "space", "--avoid", DECOMPOSED, "-o", "metric").returncode == 0


TREE = {("ant", "insect"), ("bee's", "insect"), ("insect", "animal"), ("cat", "animal")}


@pytest.mark.parametrize(
    "lines",
    [
        ["((ant:1,'bee''s':1e-2)insect:1,cat)animal;"],
        ["[&R] (", " (ant[a, b] : 1, 'bee''s') insect[&&NHX:S=x],", " cat:[c]2", ")animal:0 ;"],
        ["```csv", "child,parent", "ant,insect", "bee's,insect", "insect,animal", "cat,animal", "```"],
        [",staff,boss", "0,ant,insect", "1,bee's,insect", "2,insect,animal", "3,cat,animal"],
        [
            "format-version: 1.2\n[Term]\nid: animal\n[Term]\nis_a: animal ! all\nid: insect\n[Term]\nid: cat",
            "is_a: animal {source=x}\n[Term]\nid: ant\nis_a: insect\nrelationship: eats cat\n[Term]\r\nid: bee's\r",
            "is_a: insect\n[Term]\nid: dodo\nis_a: animal\nis_obsolete: true\n[Typedef]\nid: eats\nis_a: meets",
        ],
    ],
)
def test_each_form_of_a_tree_gives_its_links(lines):
    assert links_of(written(lines, "tree.txt")) == TREE


def test_supports_name_no_nodes_and_a_deep_tree_needs_no_stack():
    assert ("c", "#2") in links_of(written(["((a,b)100,(c,d)100);"]))
    deep = "(" * 100_000 + "a" + "".join(f",n{i})" for i in range(99_999)) + ";"
    assert "bracket" in refusal("hierarchy", "fit", written([deep]), "-o", "model")


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["((a,b),(a,c));"], "two nodes are called 'a'"),
        (["(a,b);", "(c,d);"], "one tree"),
        (["(a,'b);"], "never closed"),
        (["[Term]", "name: x"], "no id"),
        (["staff,boss", "ann,bob", "cy,bob", "bob,dee"], "may be a header"),
    ],
)
def test_a_doubtful_tree_is_refused(lines, message):
    assert message in refusal("hierarchy", "fit", written(lines), "-o", "model")


def test_rows_in_the_disk_have_their_names_which_no_spreadsheet_gets():
    file = written(["name,a,b", *(f"=n{i},{row}" for i, row in enumerate(ROWS))])
    run("hierarchy", "embed", file, "--root", "=n3", "-o", "disk")
    run("hierarchy", "export", "disk", "-o", "points.npy")
    assert np.linalg.norm(np.load("points.npy"), axis=1).argmin() == 3
    assert ".txt" in refusal("hierarchy", "export", "disk", "-o", "points.CSV")


def test_a_comment_before_the_exif_block_does_not_hide_the_orientation():
    pixels, exif = np.random.default_rng(0).integers(0, 256, (16, 16), np.uint8), Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(pixels).save(buffer := io.BytesIO(), "JPEG", exif=exif)
    plain = buffer.getvalue()
    Path("pictures").mkdir()
    Path("pictures/a.jpg").write_bytes(plain)
    Path("pictures/b.jpg").write_bytes(plain[:2] + b"\xff\xfe\x00\x04hi" + plain[2:])
    np.testing.assert_array_equal(*imported("pictures")[0])


def test_no_output_replaces_an_input():
    run("fit", written(["a,b", *ROWS]), "--model", "ppca", "--dim", 1, "-o", "space")
    Path("link.csv").symlink_to("d.csv")
    before = {file: file.read_bytes() for file in Path().rglob("*.*")}
    for words in (
        ["encode", "space", "d.csv", "-o", "./link.csv"],
        ["sample", "space", "--from", "prior", "--count", 5, "-o", "space/codes.npy"],
        ["import", "space/decoder.onnx", "-o", "space/"],
    ):
        assert "would replace" in refusal(*words)
    assert "two outputs" in refusal("neighbors", "space", "-o", "n.npy", "--distances", "n.npy")
    assert {file: file.read_bytes() for file in Path().rglob("*.*")} == before
    for _ in range(2):
        run("encode", "space", "d.csv", "-o", "space/mine.npy")


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_write_leaves_nothing_for_long(stop):
    Path("out").mkdir()
    words = ["import", "--data", saved("many", np.ones((60_000, 100), np.float32)), "-o", "out/space"]
    with subprocess.Popen([BUILD / "geodesica", *words]) as process:
        while process.poll() is None and not any(Path("out").iterdir()):
            time.sleep(0.001)
        process.send_signal(stop)
    if stop == signal.SIGKILL:
        run(*words)
    assert {entry.name for entry in Path("out").iterdir()} <= {"space"}
