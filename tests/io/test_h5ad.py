""".h5ad files on the command line, as anndata writes them."""

from pathlib import Path

import anndata
import h5py
import numpy as np
import pytest
from scipy import sparse
from simulated_cells import simulate
from support import call, computed, refusal, run

QUICK = ["--dim", 2, "--epochs", 1, "--hidden", 8]


@pytest.fixture
def cells():
    return simulate(120, 40, depth=200)


def fitted(data, *words, **writing):
    """The notes of a short training, and the files of its space."""
    data.write_h5ad("cells.h5ad", **writing)
    result = call("fit", "cells.h5ad", *QUICK, *words, "-o", "space")
    assert result.returncode == 0, result.stderr
    return result.stderr, {file.name: file.read_bytes() for file in Path("space").iterdir()}


def refused(data, *words, **writing):
    data.write_h5ad("cells.h5ad", **writing)
    message = refusal("fit", "cells.h5ad", *QUICK, *words, "-o", "space")
    assert "cells.h5ad" in message
    return message


def genes_of(space="space"):
    rows = run("trends", space, "--root", 0, "--to", 1, "--shortest", "--top", 1000, "--tolerance", 0.3)
    return {row["feature"] for row in rows}


@pytest.mark.parametrize(
    ("convert", "writing"),
    [
        (sparse.csc_matrix, {}),
        (lambda x: x.toarray(), {}),
        (lambda x: x.toarray().astype(np.uint16), {"compression": "gzip"}),
        (lambda x: x.astype(np.int64), {"compression": "gzip"}),
    ],
    ids=["csc", "dense", "dense gzip", "csr gzip"],
)
def test_the_space_does_not_depend_on_how_the_counts_are_stored(cells, convert, writing):
    expected = fitted(cells, "--genes", 20)[1]
    cells.X = convert(cells.X)
    assert fitted(cells, "--genes", 20, **writing)[1] == expected


def test_the_space_holds_the_names_the_labels_and_the_counts_at_the_median_depth(cells):
    cells = cells[:119].copy()
    cells.obs_names = ["=1+1", *cells.obs_names[1:]]
    fitted(cells, "--label-column", "fate", "--keep-data")
    depths = np.ravel(cells.X.sum(1))
    stored = sparse.load_npz(next(Path("space").glob("data*"))).toarray()
    np.testing.assert_allclose(stored, cells.X.toarray() / depths[:, None] * np.median(depths), 1e-6)
    rows = run("pseudotime", "space", "--root", "cell7")
    assert [row["name"] for row in rows] == ["'=1+1", *cells.obs_names[1:]]
    assert float(rows[7]["pseudotime"]) == 0
    root = np.argmin(computed("pseudotime", "space", "--root-label", "B"))
    assert cells.obs["fate"].iloc[root] == "B"


def test_the_most_variable_genes_are_kept_unless_the_user_has_chosen():
    random = np.random.default_rng(0)
    rates = np.full((300, 200), 5.0)
    rates[:, :10] *= np.where(random.uniform(size=(300, 10)) < 0.5, 0.1, 1.9)
    rates[:, 100:] *= 4  # These have more variance, and no more than counting explains.
    data = anndata.AnnData(random.poisson(rates * np.exp(0.3 * random.normal(size=(300, 1)))).astype(np.float32))
    data.var_names = [f"g{i}" for i in range(200)]
    assert "the 20 most variable" in fitted(data, "--genes", 20, "--keep-column", "g150")[0]
    assert genes_of() >= {f"g{i}" for i in (*range(10), 150)}
    data.var["highly_variable"] = np.isin(np.arange(200), [50, 60, 70])
    assert "highly_variable" in fitted(data)[0]
    assert genes_of() == {"g50", "g60", "g70"}


def test_values_that_are_no_counts_are_named_with_the_layer_that_has_them(cells):
    expected = fitted(cells)[1]
    logged = cells.copy()
    logged.X = logged.X.log1p()
    assert "principal components" in fitted(logged)[0]
    fitted(logged, "--likelihood", "gaussian")
    assert "not counts" in fitted(logged, "--likelihood", "poisson")[0]
    logged.raw = cells
    assert "--layer raw" in refused(logged)
    logged.layers["counts"] = cells.X
    assert "--layer counts" in refused(logged)
    for layer in ("counts", "raw"):
        assert fitted(logged, "--layer", layer)[1]["codes.npy"] == expected["codes.npy"]
    logged.write_h5ad("logged.h5ad")
    np.testing.assert_allclose(computed("encode", "space", "logged.h5ad"), np.load("space/codes.npy"), atol=1e-4)


def test_new_cells_are_matched_by_gene_and_encoded_alike_at_any_depth(cells):
    fitted(cells, "--genes", 20)
    other = cells[:, ::-1].copy()
    other.X = 3 * other.X
    other.write_h5ad("other.h5ad")
    np.testing.assert_allclose(computed("encode", "space", "other.h5ad"), np.load("space/codes.npy"), atol=1e-4)
    lost = sorted(genes_of())[0]
    other[:, other.var_names != lost].write_h5ad("other.h5ad")
    assert lost in refusal("encode", "space", "other.h5ad", "-o", "codes.npy")


def test_cells_without_counts_and_repeated_genes_are_taken(cells):
    cells.X = cells.X.toarray()
    cells.X[3] = 0
    cells.var_names = ["twin", "twin", *cells.var_names[2:]]
    notes = fitted(cells, "--covariate", "batch,time")[0]
    assert "1 row(s) hold only zeros" in notes
    assert "the geometry is that of 'first'" in notes
    assert np.isfinite(np.load("space/codes.npy")).all()
    assert {"twin", "twin-1"} <= genes_of()


def test_mistakes_are_named(cells):
    assert "did you mean 'batch'" in refused(cells, "--covariate", "bacth")
    assert "unknown layer" in refused(cells, "--layer", "counts")
    cells.obs["id"] = cells.obs_names
    assert "120 categories" in refused(cells, "--covariate", "id")
    cells.obs.loc["cell5", "batch"] = np.nan
    assert "cell 5" in refused(cells, "--covariate", "batch")
    cells.X.data[0] = np.nan
    assert "cell 0" in refused(cells)
    np.save("rows.npy", np.ones((5, 3)))
    assert ".h5ad" in refusal("fit", "rows.npy", *QUICK, "--layer", "counts", "-o", "space")


@pytest.mark.parametrize(("part", "value"), [("X/indices", 40), ("X/indices", -1), ("X/indptr", 10**6)])
def test_a_damaged_matrix_is_refused(cells, part, value):
    cells.write_h5ad("cells.h5ad")
    with h5py.File("cells.h5ad", "r+") as file:
        file[part][-1] = value
    assert "again" in refusal("fit", "cells.h5ad", *QUICK, "-o", "space")


def test_a_cut_file_is_refused(cells):
    cells.write_h5ad("cells.h5ad")
    whole = Path("cells.h5ad").read_bytes()
    for size in (0, 100, len(whole) // 2):
        Path("cells.h5ad").write_bytes(whole[:size])
        assert "cells.h5ad" in refusal("fit", "cells.h5ad", *QUICK, "-o", "space")
