"""Simulated cells with known times and transient genes, from the counts to the trends."""

import os
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import spearmanr
from simulated_cells import simulate
from support import blocks, computed, run

import geodesica
from geodesica import InputError, Space, cells

QUICK = {"epochs": 100, "hidden": [64, 64], "progress": False}


@pytest.fixture(scope="module")
def fitted():
    data = simulate(600, 120, seed=1, batch_effect=0.5)
    return data, cells.fit(data, 4, covariate="batch", **QUICK)


@pytest.fixture
def adata(fitted):
    return fitted[0].copy()


@pytest.fixture
def space(fitted):
    return fitted[1]


def test_pseudotime_recovers_the_time_in_both_batches(adata, space):
    cells.pseudotime(adata, space, adata.obs["time"] < 0.03)
    obs = adata.obs
    assert spearmanr(obs["pseudotime"], obs["time"])[0] > 0.93
    assert (obs["pseudotime_status"] == "converged").all()
    assert obs["time"].iloc[adata.uns["iroot"]] < 0.03
    excess = obs["pseudotime"] - np.polyval(np.polyfit(obs["time"], obs["pseudotime"], 4), obs["time"])
    assert np.ptp(excess.groupby(obs["batch"]).mean()) < 0.1 * obs["pseudotime"].std()
    assert (space.pseudotime(list(obs.index[obs["time"] < 0.03])).value == obs["pseudotime"]).all()
    adata.write_h5ad("result.h5ad")


def test_a_shallower_sequencing_changes_the_codes_by_little(adata, space):
    adata = adata[::3].copy()
    root = space.codes[np.argmin(adata.obs["time"]) * 3]
    before = space.distance(root, adata.obsm["X_geodesica"]).value
    adata.X.data = np.random.default_rng(0).binomial(adata.X.data.astype(int), 0.3).astype(np.float32)
    cells.embed(adata, space)
    after = space.distance(root, adata.obsm["X_geodesica"]).value
    assert spearmanr(before, after)[0] > 0.95
    assert np.mean(after) == pytest.approx(np.mean(before), 0.05)
    assert np.median(space.decode(space.codes).sum(1)) == pytest.approx(space.depth, 0.1)


def test_the_transient_genes_of_a_fate_peak_in_their_order(adata, space):
    obs, var = adata.obs, adata.var
    path = cells.paths(adata, space, (obs["fate"] == "A") & (obs["time"] > 0.9), obs["time"] < 0.03)
    assert path.length.shape == (10,)
    assert path.gap.max() < 1
    trends = path.trends()
    transient = var.index[(var["kind"] == "transient") & (var["fate"] == "A")]
    peaking = trends.peaking(len(transient))
    assert peaking.index.isin(transient).mean() > 0.8
    assert spearmanr(trends.summary(transient)["position"], var.loc[transient, "time"])[0] > 0.9
    assert set(var.loc[trends.changing(10).index, "kind"]) <= {"early", "late"}

    observed = trends.observed(transient)
    codes, positions = (observed.index.get_level_values(level) for level in ("code", "position"))
    assert spearmanr(positions, obs["time"].iloc[codes])[0] > 0.95
    first = (obs["batch"].iloc[codes] == "first").to_numpy()
    curves = trends.table(transient).pivot(index="position", columns="feature", values="mean")
    expected = sum(np.interp(positions[first], trends.positions, curves[gene]).sum() for gene in transient)
    assert observed[first].to_numpy().sum() == pytest.approx(expected, 0.2)
    given = path.trends(data=adata).observed(transient)
    assert given.to_numpy().sum() == pytest.approx(observed.to_numpy().sum(), 0.1)
    assert transient[0] in trends.plot(transient).svg()


def test_paths_are_drawn_along_their_cells_in_any_embedding(adata, space):
    obs = adata.obs
    adata.obsm["X_umap"] = np.c_[obs["time"], obs["fate"].map({"root": 0, "A": 1, "B": -1}).astype(float)]
    path = cells.paths(adata, space, obs["fate"] == "B", obs["time"] < 0.03, count=2)
    for line in cells.plot_paths(adata, path).lines:
        time, fate = line.get_xydata().T
        assert spearmanr(time, np.arange(len(time)))[0] > 0.95
        assert fate[time > 0.6].max() < -0.9


def test_python_and_the_command_line_make_the_same_space(adata):
    adata.write_h5ad("cells.h5ad")
    run("fit", "cells.h5ad", "--dim", 2, "--epochs", 1, "--genes", 50, "--covariate", "batch", "-o", "space")
    for data in (adata, "cells.h5ad"):
        space = Space.fit(data, 2, epochs=1, genes=50, covariate="batch")
        assert (space.codes == np.load("space/codes.npy")).all()
    space = pickle.loads(pickle.dumps(space))
    assert space.names == list(adata.obs_names)
    curve = computed("path", "space", "--from", 0, "--to", 1, "--through-data")[0]
    for threads in (1, 0):
        geodesica.set_threads(threads)
        assert (Space.load("space").path(0, 1, through_data=True).points == curve).all()


def test_a_plain_path_across_an_empty_region_warns():
    angles = np.linspace(0, 1.5 * np.pi, 400)
    space = Space.from_points(np.c_[np.cos(angles), np.sin(angles)])
    with pytest.warns(UserWarning, match="1 of 1 path.s. cross a region without codes"):
        assert space.path(0, 399).gap > 3
    assert space.path(0, 399, through_data=True).gap < 0.1


def test_mistakes_are_named(adata, space):
    with pytest.raises(InputError, match="no root"):
        cells.pseudotime(adata, space)
    with pytest.raises(InputError, match="no code is chosen"):
        cells.pseudotime(adata, space, adata.obs["time"] < 0)
    with pytest.raises(InputError, match="mask has 3 values"):
        space.pseudotime([True, False, True])
    with pytest.raises(InputError, match="did you mean 'cell5'"):
        space.pseudotime("Cell5")
    with pytest.raises(InputError, match="embed"):
        cells.pseudotime(adata, Space.fit(adata, 4, epochs=1), 0)
    adata.layers["counts"], adata.X = adata.X, adata.X.log1p()
    with pytest.raises(InputError, match="layer='counts'"):
        cells.fit(adata)


@pytest.mark.full
@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("SCVI", {}),
        ("SCVI", {"gene_likelihood": "nb", "dispersion": "gene-batch", "encode_covariates": True}),
        ("SCVI", {"gene_likelihood": "poisson", "use_observed_lib_size": False}),
        ("LinearSCVI", {}),
    ],
)
def test_an_scvi_model_keeps_its_codes_its_means_and_its_fisher_information(adata, kind, options):
    from peer_scvi import scvi

    scvi.settings.seed = 0
    adata.layers["counts"], adata.X = adata.X, adata.X.log1p()
    getattr(scvi.model, kind).setup_anndata(adata, layer="counts", batch_key="batch")
    model = getattr(scvi.model, kind)(adata, n_latent=3, **options)
    model.train(2, enable_progress_bar=False)
    Space.from_scvi(model, batch="second").save("space")
    space = Space.load("space")
    assert (space.columns, space.names) == (list(adata.var_names), list(adata.obs_names))
    second = (adata.obs["batch"] == "second").to_numpy()
    codes = space.encode(adata[second], layer="counts").value
    np.testing.assert_allclose(codes, model.get_latent_representation()[second], atol=1e-3)

    def counts(z):
        import torch

        rows = torch.ones(len(z), 1)
        library = rows * float(np.log(np.median(np.ravel(adata.layers["counts"].sum(1)))))
        return model.module.eval().generative(torch.tensor(z).float(), library, rows.long())["px"]

    z, step = space.codes[:20], 1e-3 * np.ones(3)
    mu = counts(z).mean.detach().numpy()
    np.testing.assert_allclose(space.decode(z), mu, 0.01)
    variance = mu
    if "poisson" not in options.values():
        zeros = counts(z).zi_probs.detach().numpy() if hasattr(counts(z), "zi_probs") else 0
        variance = mu + mu**2 * (1 / counts(z).theta.detach().numpy() + zeros) / (1 - zeros)
    change = (space.decode(z + step) - space.decode(z - step)) / 2
    assert np.median(space.inner(z, step, step) / (change**2 / variance).sum(1)) == pytest.approx(1, 0.02)


@pytest.mark.full
def test_the_tutorial_runs():
    """On the worm if GEODESICA_WORM names its file, and else on simulated cells under its names."""
    if "GEODESICA_WORM" in os.environ:
        Path("worm.h5ad").symlink_to(os.environ["GEODESICA_WORM"])
    else:
        data = simulate(1000)
        data.obs["embryo.time"] = 210 + 570 * data.obs["time"]
        data.obs["cell.type"] = data.obs["fate"].replace("A", "ADL")
        data.var_names = ["hsp-16.41", "C18D4.6", *data.var_names[2:]]
        data.write_h5ad("worm.h5ad")
    script = "".join(blocks("cells.md", "py"))
    check = """
assert adata.obs["leiden"].nunique() > 2
# As in the benchmark, the median of three fits counts, since they differ by several hundredths.
orders = [adata.obs["pseudotime"].corr(adata.obs["embryo.time"], "spearman")]
for seed in (1, 2):
    geodesica.cells.pseudotime(adata, geodesica.cells.fit(adata, seed=seed), adata.obs["embryo.time"] <= 230)
    orders.append(adata.obs["pseudotime"].corr(adata.obs["embryo.time"], "spearman"))
print(orders)
assert sorted(orders)[1] > 0.85
"""
    subprocess.run([sys.executable, "-c", script + check], env=os.environ | {"MPLBACKEND": "agg"}, check=True)
    assert Path("genes.png").exists()


@pytest.mark.full
@pytest.mark.skipif("GEODESICA_WORM" not in os.environ, reason="needs the worm's file")
def test_paths_through_the_worm_pass_the_parents_of_adl():
    import anndata
    from trajectories import peaks, youngest

    worm = anndata.read_h5ad(os.environ["GEODESICA_WORM"])
    space = cells.fit(worm)
    cells.pseudotime(worm, space, youngest(worm))
    assert peaks(worm, space)["C18D4.6, through the data: peak count"] > 1
