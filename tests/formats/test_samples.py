"""What an earlier program stored."""

import csv
import pickle
import re
import resource
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from make_samples import KIND_USES, LARGE_USE, RESUMED, TABLE_USES, USES
from support import BUILD, assert_close, call, computed, refusal, run, saved

VERSIONS = sorted(Path(__file__).with_name("samples").iterdir())


@pytest.fixture(params=VERSIONS, ids=lambda folder: folder.name, autouse=True)
def samples(request, in_scratch_folder):
    shutil.copytree(request.param, ".", dirs_exist_ok=True)


@pytest.mark.parametrize("name", USES)
def test_a_sample_opens_with_the_same_results(name):
    assert_close(computed(*USES[name]), np.load("expected.npz")[name], 1e-3)


def test_a_sample_with_a_resolution_and_a_draft_gives_the_same_path():
    if not Path("large").exists():
        pytest.skip("formats 1 and 2 have neither")
    (row,) = run(*LARGE_USE)
    assert (row["route"], float(row["length"])) == ("initial", pytest.approx(np.load("large/expected.npy"), rel=0.01))
    Path("large/draft.onnx").write_bytes(Path("space/decoder.onnx").read_bytes())
    assert "draft" in refusal(*LARGE_USE)


def test_samples_with_named_columns_open_with_the_same_results(monkeypatch):
    if not Path("tables").exists():
        pytest.skip("format 1 has no names")
    monkeypatch.chdir("tables")
    for name, words in TABLE_USES.items():
        assert_close(computed(*words), np.load("expected.npz")[name], 1e-3)
    call("decode", "space", "space/codes.npy", "-o", "now.csv")
    now, then = ([line.split(",")[2] for line in Path(name).read_text().split()] for name in ("now.csv", "decoded.csv"))
    assert now == then
    for file in Path("space").glob("columns-*"):
        whole = file.read_bytes()
        file.write_bytes(whole[:16])
        assert "space" in refusal(*TABLE_USES["space"], "-o", "result.npy")
        file.write_bytes(whole)


def test_samples_of_discrete_ragged_and_labelled_models_open_with_the_same_results():
    mapped = call("classifier", "predict", "classifier", "rows.npy", "--heat-maps", "heat.npy")
    if not Path("kinds.npz").exists():
        assert "an entry for each latent" in mapped.stderr
        return
    assert_close(np.load("heat.npy"), np.load("kinds.npz")["heat"], 1e-3)
    for name, words in KIND_USES.items():
        np.testing.assert_allclose(computed(*words), np.load("kinds.npz")[name], 1e-3, 1e-6)
        for file in Path(name).iterdir():
            whole = file.read_bytes()
            file.write_bytes(Path("rows.npy").read_bytes() if file.suffix == ".npy" else whole[: len(whole) // 2])
            assert call(*words, "-o", "result.npy").returncode in (0, 2), file
            file.write_bytes(whole)
    assert call("report", "disk", "-o", "disk.svg").returncode == 0
    assert "é,b" in Path("disk.svg").read_text()


@pytest.mark.parametrize("name", USES)
def test_a_newer_format_is_refused(name):
    (manifest,) = Path(name).glob("*.toml")
    manifest.write_text(re.sub(r"format = \d+", "format = 999", manifest.read_text()))
    assert "upgrade geodesica" in refusal(*USES[name], "-o", "result.npy")


@pytest.mark.parametrize("name", USES)
def test_a_file_that_is_cut_short_or_swapped_never_crashes(name):
    for file in Path(name).iterdir():
        whole = file.read_bytes()
        for damaged in (whole[: len(whole) // 2], Path("rows.npy").read_bytes()):
            file.write_bytes(damaged)
            assert call(*USES[name], "-o", "result.npy").returncode in (0, 2), file
        file.write_bytes(whole)


def test_a_write_that_fails_midway_leaves_the_old_result_whole_and_nothing_else():
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))

    def files():
        return {file: file.is_dir() or file.read_bytes() for file in Path().rglob("*")}

    many, before = saved("many", np.ones((999, 2))), files()
    for words in (["decode", "space", many, "-o", "rows.npy"], ["import", "--data", many, "-o", "space"]):
        result = subprocess.run(
            [BUILD / "geodesica", *words], preexec_fn=limit, capture_output=True, text=True, check=False
        )
        assert result.returncode == 1
        assert result.stderr.endswith(f"{words[-1]}: cannot write: File too large\n")
        assert files() == before


def test_a_stored_checkpoint_goes_on_and_a_newer_one_is_refused():
    manifest = Path("resumed.checkpoint/checkpoint.toml")
    stored = manifest.read_text()
    manifest.write_text(stored.replace("format = 1", "format = 999"))
    assert "upgrade geodesica" in refusal(*RESUMED)
    manifest.write_text(stored)
    assert "resuming at step" in call(*RESUMED).stderr
    assert_close(computed("similarity", "encode", "resumed", "rows.npy"), np.load("resumed.npy"), 1e-3)


@pytest.mark.skipif(not (BUILD / "python").exists(), reason="only the release build has the Python module")
def test_stored_pickles_open_with_the_same_results():
    space, hierarchy, flow, classifier, similarity, path = pickle.loads(Path("models.pickle").read_bytes())
    expected, rows, codes = np.load("expected.npz"), np.load("rows.npy"), np.load("codes.npy")
    assert_close(space.tensor(codes), expected["metric"], 1e-3)
    assert_close(hierarchy.points, expected["hierarchy"], 1e-3)
    assert_close(flow.sample(4, rows).value, expected["flow"], 1e-3)
    assert_close(classifier.predict(rows).log_posteriors, expected["classifier"], 1e-3)
    assert_close(similarity.encode(rows), expected["similarity"], 1e-3)
    assert path.length == pytest.approx(space.path(0, 1).length, rel=0.02)
    assert space.tether == 0.001
    assert space.path(0, 1, initial=path).details.route == "initial"


LABELLED = ["rows.npy", "--labels", "classes.npy", "--epochs", 1]
WRITERS = [
    ["import", "space/decoder.onnx"],
    ["fit", *LABELLED, "--dim", 1],
    ["disentangle", *LABELLED],
    ["metric", "space", "--stay-near-data"],
    ["distances", "space", "--shard", "1/2"],
    ["hierarchy", "fit", "edges.tsv"],
    ["flow", "fit", "rows.npy"],
    ["classifier", "fit", *LABELLED],
    ["similarity", "fit", *LABELLED],
    ["decode", "space", "codes.npy"],
]


@pytest.mark.parametrize("words", WRITERS, ids=lambda words: words[0])
def test_no_command_replaces_a_folder_that_is_not_ours(words):
    Path("edges.tsv").write_text("a\tb\nb\tc\n")
    Path("mine.npy").mkdir()
    names = ["notes.txt", *{manifest.name for manifest in Path().glob("*/*.toml")}]
    for name in names:
        Path("mine.npy", name).write_text("mine = true\n")
    assert "mine.npy" in refusal(*words, "-o", "mine.npy")
    assert {file.name: file.read_text() for file in Path("mine.npy").iterdir()} == dict.fromkeys(names, "mine = true\n")


@pytest.mark.parametrize(
    "words",
    [
        ["mean", "space", "--per-label", "--tolerance", 0.2, "-o", "means.npy"],
        ["classifier", "predict", "classifier", "rows.npy"],
        ["concept", "list", "space"],
    ],
    ids=lambda words: words[0],
)
def test_a_label_like_a_formula_is_printed_as_text(words):
    cells = {cell for row in csv.reader(call(*words).stdout.splitlines()) for cell in row}
    assert "'=a" in cells
    assert "=a" not in cells
