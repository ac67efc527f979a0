"""Sparse matrices, against SciPy."""

import gzip
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp
from support import BUILD, call, computed, mlp, run, saved

COUNTS = np.random.default_rng(0).poisson(0.4, (12, 6))
REALS = COUNTS * np.random.default_rng(1).normal(size=COUNTS.shape)
QUICKLY = ["--dim", 2, "--hidden", 4, "--epochs", 2]
BANNER = "%%MatrixMarket matrix coordinate real general\n"


def read(*words):
    run("import", "--data", *words, "-o", "read")
    return np.load("read/codes.npy").tolist()


def note(name):
    (line,) = call("import", "--data", name, "-o", "read").stderr.splitlines()
    return line


def refused(name):
    result = call("import", "--data", name, "-o", "read")
    assert result.returncode == 2
    return result.stderr.splitlines()[-1]


@pytest.mark.parametrize("layout", ["csr", "csc", "coo", "bsr", "dia"])
def test_every_layout_of_an_npz_file(layout):
    for values in (REALS, COUNTS.astype(np.uint8), COUNTS > 0, REALS[:6].astype(np.float32), 0 * COUNTS):
        for kind in ("matrix", "array"):
            matrix = getattr(sp, f"{layout}_{kind}")(values, **({"blocksize": (2, 3)} if layout == "bsr" else {}))
            sp.save_npz("x.npz", matrix, compressed=kind == "matrix")
            assert read("x.npz") == values.tolist()


def test_entries_out_of_order_are_sorted_and_repeats_are_added_up():
    parts = ([1.0, 2, 4, 8], np.int32([2, 0, 2, 1]), [0, 3, 3, 4])
    for matrix in (sp.csr_matrix(parts, (3, 4)), sp.csc_matrix(parts, (4, 3)), sp.csr_matrix(parts, (3, 4)).tocoo()):
        sp.save_npz("x.npz", matrix)
        assert read("x.npz") == matrix.toarray().tolist()
        assert "added up (1)" in note("x.npz")


def test_parts_that_were_saved_by_hand():
    for matrix in (sp.csr_matrix(REALS), sp.csc_matrix(REALS)):
        parts = {"data": matrix.data, "indices": matrix.indices.astype(">i8"), "indptr": matrix.indptr}
        np.savez("x.npz", **parts, shape=matrix.shape, y=np.arange(12) % 3)
        assert read("x.npz", "--classes", 1) == REALS[1::3].tolist()
    np.savez("x.npz", **parts)
    assert "without its 'shape'" in refused("x.npz")
    np.savez("x.npz", **parts, shape=(6, 6))
    assert "CSR from CSC" in refused("x.npz")
    cubes = REALS.reshape(12, 2, 3)
    parts = {"data": cubes[cubes != 0], "coords": np.argwhere(cubes).T, "shape": cubes.shape}
    np.savez("x.npz", **parts, fill_value=0)
    assert read("x.npz") == REALS.tolist()
    np.savez("x.npz", **parts, fill_value=1)
    assert "fill value" in refused("x.npz")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"indices": np.int32([0, 3])}, "[1, 3] lies outside"),
        ({"indices": np.int32([-1, 0])}, "[0, -1] lies outside"),
        ({"indptr": [0, 2, 1]}, "do not fit"),
        ({"indptr": [0, 1, 9]}, "do not fit"),
        ({"indptr": []}, "do not fit"),
        ({"data": [1.0]}, "do not fit"),
        ({"data": [1, np.nan]}, "[1, 2] is NaN"),
        ({"data": [1, 1j]}, "complex"),
        ({"shape": [2, 2**30]}, "past the limit"),
        ({"shape": [2]}, "a row for each point"),
    ],
)
def test_a_broken_npz_file_is_refused(change, cause):
    parts = {"format": b"csr", "shape": [2, 3], "data": [1, 2], "indices": np.int32([0, 2]), "indptr": [0, 1, 2]}
    np.savez("x.npz", **parts | change)
    assert cause in refused("x.npz")


@pytest.mark.parametrize("form", [sp.coo_matrix, np.asarray], ids=["coordinate", "array"])
@pytest.mark.parametrize(
    ("values", "symmetry"),
    [
        (COUNTS, "general"),
        (REALS, "general"),
        (REALS[:6] + REALS[:6].T, "symmetric"),
        (REALS[:6] - REALS[:6].T, "skew-symmetric"),
    ],
)
def test_matrix_market_files(form, values, symmetry):
    scipy.io.mmwrite("x.mtx", form(values), comment="two\nlines", symmetry=symmetry)
    text = Path("x.mtx").read_bytes()
    Path("x.mtx.gz").write_bytes(gzip.compress(text))
    Path("windows.txt").write_bytes(b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n\r\n").rstrip())
    for name in ("x.mtx", "x.mtx.gz", "windows.txt"):
        assert read(name) == values.tolist()


def test_matrix_market_as_a_pattern_through_a_pipe_and_as_points():
    scipy.io.mmwrite("x.mtx", sp.coo_matrix(COUNTS), field="pattern")
    command = [BUILD / "geodesica", "import", "--data", "/dev/stdin", "-o", "read"]
    subprocess.run(command, input=Path("x.mtx").read_bytes(), check=True)
    assert np.load("read/codes.npy").tolist() == (COUNTS > 0).tolist()
    np.testing.assert_allclose(computed("mean", "euclidean:6", "x.mtx").ravel(), (COUNTS > 0).mean(0), atol=1e-6)


def test_lines_may_run_over_the_pieces_in_which_a_file_is_read():
    values = np.random.default_rng(0).normal(size=(90, 40))
    scipy.io.mmwrite("x.mtx", sp.coo_matrix(values), comment="long" * 9000)
    assert read("x.mtx") == values.tolist()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("2 2 1\n1 1 1\n", "does not begin with %%MatrixMarket"),
        (BANNER.replace("real", "complex") + "2 2 1\n1 1 1 1\n", "line 1: the field is 'complex'"),
        (BANNER.replace("general", "symmetric") + "2 3 0\n", "must be square"),
        (BANNER + "2 2 2\n1 1 1\n", "cut short"),
        (BANNER + "2 2 1\n1 1 1\n2 2 1\n", "line 4: there are more entries"),
        (BANNER + "2 2 1\n0 1 1\n", "line 3: a row's number runs from 1 to 2"),
        (BANNER + "2 2 1\n1 1 1,5\n", "line 3: a value is expected, not '1,5'"),
        (BANNER + "2 2 1\n1 1 1 5\n", "line 3: '5' is more"),
        (BANNER + "2 2 1\n2 1 inf\n", "[1, 0] is infinite"),
        (BANNER + "2 2000000000 0\n", "past the limit"),
        (BANNER + "9999999 9999999 2000000000\n", "cut short"),
    ],
)
def test_a_broken_matrix_market_file_is_refused(text, cause):
    Path("x.mtx").write_text(text)
    assert cause in refused("x.mtx")


def ten_x(folder, matrix, prefix="", features="features.tsv", suffix="", genes="ABCDEF"):
    Path(folder).mkdir(exist_ok=True)
    scipy.io.mmwrite("scratch.mtx", sp.coo_matrix(matrix))
    texts = {
        "matrix.mtx": Path("scratch.mtx").read_text(),
        "barcodes.tsv": "".join(f"AAAC{i}-1\n" for i in range(matrix.size // max(len(genes), 6))),
        features: "".join(f"ENSG{i}\t{gene}\tGene Expression\n" for i, gene in enumerate(genes)),
    }
    for name, text in texts.items():
        Path(folder, prefix + name + suffix).write_bytes((gzip.compress if suffix else bytes)(text.encode()))
    return folder


def test_a_10x_folder_gives_a_row_for_each_cell():
    assert read(ten_x("v2", COUNTS.T, features="genes.tsv")) == COUNTS.tolist()
    assert read(ten_x("v3", COUNTS.T, suffix=".gz")) == read("v3/matrix.mtx.gz") == COUNTS.tolist()
    assert "12 rows and 6 columns" in note("v3")
    assert read(ten_x("square", COUNTS[:6].T)) == COUNTS[:6].tolist()
    assert read(ten_x("turned", COUNTS)) == COUNTS.tolist()
    assert "features.tsv has 5 lines" in refused(ten_x("short", COUNTS.T, genes="ABCDE"))
    assert read(ten_x("geo", COUNTS.T, prefix="GSM1_")) == COUNTS.tolist()
    assert "name one, as in geo/GSM1_matrix.mtx" in refused(ten_x("geo", 2 * COUNTS.T, prefix="GSM2_"))
    assert read("geo/GSM2_matrix.mtx") == (2 * COUNTS).tolist()
    scipy.io.mmwrite("alone.mtx", sp.coo_matrix(COUNTS.T), comment='metadata_json: {"format_version": 2}')
    assert read("alone.mtx") == COUNTS.tolist()


def test_the_features_of_a_10x_folder_name_the_columns_and_are_matched_by_name():
    run("fit", ten_x("first", COUNTS.T, genes=["A", "B", "A", "A-1", "E", "F"]), *QUICKLY, "-o", "space")
    run("decode", "space", "space/codes.npy", "-o", "rows.csv")
    assert Path("rows.csv").read_text().startswith("A,B,A-2,A-1,E,F\n")
    ten_x(
        "other", np.c_[COUNTS[:, [5, 0, 4, 3, 1, 2]], 9 + COUNTS[:, 0]].T, genes=["F", "A", "E", "A-1", "B", "A", "Z"]
    )
    assert computed("encode", "space", "other").tolist() == np.load("space/codes.npy").tolist()
    assert "left out: 1 that the model lacks" in call("encode", "space", "other", "-o", "z.npy").stderr
    lacking = call("encode", "space", ten_x("third", COUNTS.T), "-o", "z.npy")
    assert lacking.returncode == 2
    assert "lacks 2 of the columns that the model was fitted to, such as 'A-2'" in lacking.stderr
    assert read("third", "--ignore-column", "B") == np.delete(COUNTS, 1, 1).tolist()


@pytest.mark.parametrize("words", [[], ["--likelihood", "negative-binomial"], ["--model", "gplvm", "--inducing", 3]])
def test_sparse_rows_train_as_dense_ones_and_are_stored_sparse(words):
    words = [*words, *(["--dim", 2, "--epochs", 2] if "gplvm" in words else QUICKLY)]
    sp.save_npz("x.npz", sp.csc_matrix(COUNTS))
    for name, data in {"dense": saved("x", COUNTS), "sparse": "x.npz", "again": "x.npz"}.items():
        run("fit", data, *words, "--keep-data", "-o", name, "--threads", 1 + (name == "again"))
    for name in ("decoder.onnx", "codes.npy"):
        assert Path("dense", name).read_bytes() == Path("sparse", name).read_bytes()
    assert Path("sparse/data.npz").read_bytes() == Path("again/data.npz").read_bytes()
    assert sp.load_npz("sparse/data.npz").toarray().tolist() == COUNTS.tolist()
    steered = [computed("tensor", name, "dense/codes.npy", "--stay-near-data") for name in ("dense", "sparse")]
    assert steered[0].tolist() == steered[1].tolist()


def test_a_matrix_too_large_to_fill_in_is_read_and_stored():
    rows, columns = 200_000, 20_000
    sp.save_npz("x.npz", matrix := sp.coo_matrix(([1.0, 2], ([0, rows - 1], [5, columns - 1])), (rows, columns)))
    assert "once the zeros are filled in" in refused("x.npz")
    codes = saved("codes", np.random.default_rng(0).normal(size=(rows, 2)))
    run("import", mlp(size=columns), "--codes", codes, "--data", "x.npz", "--no-std", "--keep-data", "-o", "space")
    assert (sp.load_npz("space/data.npz") != matrix).nnz == 0
    assert Path("space/data.npz").stat().st_size < 2**21


def test_a_matrix_without_entries_is_stored():
    sp.save_npz("x.npz", sp.csr_matrix((3, 9)))
    run("import", mlp(), "--data", "x.npz", "--no-std", "--keep-data", "-o", "space")
    assert sp.load_npz("space/data.npz").toarray().tolist() == np.zeros((3, 9)).tolist()


def test_a_stored_sample_opens_with_the_same_results():
    shutil.copytree(Path(__file__).parents[1] / "formats/samples/2/sparse", "space")
    Path("support.toml").write_text('[[term]]\nkind = "support"\n')
    tensors = computed("tensor", "space", "space/codes.npy", "--metric", "support.toml")
    np.testing.assert_allclose(tensors, np.load("space/expected.npy"), atol=1e-3 * tensors.max())
