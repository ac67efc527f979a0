import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from shapes import along
from support import Builder, assert_close, call, column, computed, jacobians, mlp, refusal, run, runtime, saved

CODES = np.random.default_rng(0).normal(size=(40, 2))
PAIRS = CODES.reshape(-1, 2, 2)


@pytest.fixture
def space():
    run(
        "import",
        mlp(std=True),
        "--codes",
        saved("codes", CODES),
        "--labels",
        saved("labels", np.arange(40) % 3),
        "-o",
        "space",
    )
    return "space"


def embed(points):
    return np.hstack(runtime("decoder.onnx", z=np.float32(points)))


def dense_length(curve):
    points = along(curve, 32 * (len(curve) - 1) + 1)
    return np.linalg.norm(np.diff(embed(points), axis=0), axis=1).sum()


def test_printed_lengths_are_those_of_the_written_curves(space):
    rows = run("path", space, "--pairs", saved("pairs", PAIRS), "-o", "curves.npy")
    curves = np.load("curves.npy")
    assert list(rows[0]) == ["pair", "length", "error", "status"]
    np.testing.assert_array_equal(curves[:, [0, -1]], PAIRS)
    np.testing.assert_allclose(column(rows, "length"), [dense_length(curve) for curve in curves], rtol=3e-3)


def test_the_error_estimate_covers_the_distance_to_a_tight_solution(space):
    rows = run("path", space, "--pairs", saved("pairs", PAIRS))
    tight = column(run("path", space, "--pairs", "pairs.npy", "--tolerance", 1e-4), "length")
    assert (np.abs(column(rows, "length") - tight) <= column(rows, "error") + 1e-4 * tight).all()


def test_the_bytes_do_not_depend_on_the_thread_count(space):
    results = [
        call("path", space, "--pairs", saved("pairs", PAIRS), "--threads", n, "-o", f"{n}.npy") for n in (1, 2, 5)
    ]
    assert results[0].stdout == results[1].stdout == results[2].stdout
    assert Path("1.npy").read_bytes() == Path("2.npy").read_bytes() == Path("5.npy").read_bytes()


def test_codes_are_named_by_index_and_drawn_as_a_strip(space):
    (row,) = json.loads(
        call("path", space, "--from", 2, "--to", 3, "--strip", "strip.png", "--frames", 6, "--json").stdout
    )
    assert row["length"] == pytest.approx(column(run("path", space, "--pairs", saved("pairs", PAIRS)), "length")[1])
    width, height = Image.open("strip.png").size
    assert width > 4 * height


def test_a_time_limit_writes_the_best_curves_so_far_and_exits_with_3(space):
    rows = run("path", space, "--pairs", saved("pairs", PAIRS), "--time-limit", 0, "-o", "curves.npy", status=3)
    assert {row["status"] for row in rows} == {"time_limit"}
    np.testing.assert_array_equal(np.load("curves.npy")[:, [0, -1]], PAIRS)


def test_a_decoder_that_gives_nan_is_reported_for_each_pair():
    b = Builder()
    run("import", b.save(y=b.Sqrt(b.input("z", ["n", 2]))), "-o", "space")
    rows = run("path", "space", "--pairs", saved("pairs", [[[1, 1], [4, 4]], [[1, 1], [-1, 1]]]), status=3)
    assert [row["status"] for row in rows] == ["converged", "not_finite"]
    assert [
        row["status"] for row in run("tensor", "space", saved("z", [[1, 1], [-1, 1]]), "-o", "g.npy", status=3)
    ] == ["converged", "not_finite"]


@pytest.mark.parametrize("dim", [1, 3, 80])
def test_tensors_match_finite_differences(dim):
    run("import", mlp(dim, std=True), "-o", "space")
    points = np.random.default_rng(0).normal(size=(3, dim))
    j = jacobians(embed, points)
    assert_close(computed("tensor", "space", saved("z", points)), j.transpose(0, 2, 1) @ j, 1e-3)


def test_info_counts_the_parts(space):
    info = {row["property"]: row["value"] for row in run("info", space)}
    assert (info["latent_dim"], info["codes"], info["classes"], info["has_std"]) == ("2", "40", "3", "yes")


def test_every_command_has_help_with_an_example():
    listing = call("--help").stdout.split("Commands:\n")[1].split("\n\n")[0]
    for line in listing.splitlines():
        name = line.strip().split("  ")[0]
        assert f"Example:\n  geodesica {name} " in call(*name.split(), "--help").stdout
    assert call("--version").stdout.startswith("geodesica 0.")
    assert "did you mean 'path'" in refusal("paht")


def test_bad_input_is_named_in_one_line(space):
    Path("cut.npy").write_bytes(Path("codes.npy").read_bytes()[:-9])
    assert "cut.npy: the file is cut short" in refusal("decode", space, "cut.npy", "-o", "x.npy")
    assert "wide.npy" in refusal("decode", space, saved("wide", np.ones((4, 3))), "-o", "x.npy")
    assert "[1, 0] is NaN" in refusal("tensor", space, saved("nan", [[0, 0], [np.nan, 0]]), "-o", "x.npy")
    assert "(n, 2, 2)" in refusal("path", space, "--pairs", "wide.npy")
    assert "from 0 to 39" in refusal("path", space, "--from", 0, "--to", 40)
    assert "tolerance" in refusal("path", space, "--from", 0, "--to", 1, "--tolerance", -1)
    assert "wide.npy" in refusal("import", "decoder.onnx", "--codes", "wide.npy", "-o", "other")
    assert "space.toml" in refusal("info", ".")
    assert not Path("x.npy").exists()


def test_a_space_replaces_only_a_space_and_keeps_the_users_files(space):
    Path("space/notes.txt").write_text("mine")
    run("import", "decoder.onnx", "-o", space)
    assert sorted(path.name for path in Path(space).iterdir()) == ["decoder.onnx", "notes.txt", "space.toml"]
    Path("space/space.toml").unlink()
    assert "holds something else" in refusal("import", "decoder.onnx", "-o", space)


def test_a_newer_format_is_refused(space):
    Path("space/space.toml").write_text("format = 99\n")
    assert "upgrade" in refusal("info", space)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffa;b\r\n0,5;-1,25\r\n2;3e-1\r\n",
        'My points\n\n"a","b"\n0.5,-1.25\n\n2,0.3\n',
        "# a b\n5.0e-01 -1.25e+00\n2.0e+00 3.0e-01\n",
        ",0,1\n0,0.5,-1.25\n1,2.0,0.3\n",
        "a\tb\n0.5\t-1.25\n2\t0.3",
    ],
)
def test_tables_as_people_save_them_read_like_a_clean_one(space, text):
    Path("points.csv").write_bytes(text.encode())
    clean = computed("decode", space, saved("clean", [[0.5, -1.25], [2, 0.3]]))
    np.testing.assert_array_equal(computed("decode", space, "points.csv"), clean)


@pytest.mark.parametrize("dtype", [">f8", "<f2", ">i2", "u1"])
def test_npy_reads_in_any_type_and_order(space, dtype):
    points = np.arange(6).reshape(3, 2)
    run("decode", space, saved("odd", np.asfortranarray(points.astype(dtype))), "-o", "x.csv")
    assert_close(np.loadtxt("x.csv", delimiter=","), embed(points)[:, :9], 1e-5)


def test_decoding_says_which_rows_are_not_finite():
    b = Builder()
    run("import", b.save(mean=b.Sqrt(b.input("z", ["n", 2]))), "-o", "roots")
    result = call("decode", "roots", saved("points", [[4, 9], [-1, 1], [1, -1]]), "-o", "x.npy")
    assert result.returncode == 3
    assert "2 row(s), the first of which is row 1" in result.stderr
    np.testing.assert_allclose(np.load("x.npy"), [[2, 3], [np.nan, 1], [1, np.nan]])


def test_sampling_the_prior_says_that_it_leaves_the_metric_out(space):
    words = ["sample", space, "--count", 3, "-o", "z.npy"]
    assert call(*words).stderr == ""
    assert "--from metric" in call(*words, "--stay-near-data").stderr
