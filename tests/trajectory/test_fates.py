"""Pseudotime along the data, fates, and trends on branches, against known processes."""

import anndata
import h5py
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.stats import spearmanr
from support import computed, refusal, run, saved

import geodesica
from geodesica import InputError, Space, cells


def fork(seed=0, count=900):
    """A stem that splits in two at the time 1."""
    rng = np.random.default_rng(seed)
    times, sides = np.sort(rng.uniform(0, 2, count)), rng.choice([-1, 1], count)
    points = np.c_[np.minimum(times, 1 + (times - 1) / 2), sides * np.maximum(times - 1, 0)]
    return points + rng.normal(0, 0.02, points.shape), times, sides


def sample(seed=0, count=200, genes=30):
    rng = np.random.default_rng(seed)
    age = rng.random(count)
    rates = np.exp(1.5 + np.outer(age - 0.5, np.random.default_rng(9).normal(0, 3, genes)))
    data = anndata.AnnData(rng.poisson(rates).astype("f4"), pd.DataFrame({"age": age}, [f"c{i}" for i in range(count)]))
    data.var_names = [f"g{j}" for j in range(genes)]
    return data


def fitted(data, **options):
    return cells.fit(data, 2, hidden=[16], epochs=100, **options)


def order(data):
    return spearmanr(data.obs["age"], data.obs["pseudotime"])[0]


def test_pseudotime_is_the_length_along_an_arc_that_turns_back():
    angles = np.linspace(0, 5.5, 600)
    space = Space.from_points(np.c_[np.cos(angles), np.sin(angles)])
    np.testing.assert_allclose(space.pseudotime(0).value, angles, atol=0.12)
    np.testing.assert_allclose(space.pseudotime(0, shortest=True).value, 2 * np.sin(angles / 2), atol=0.02)
    np.testing.assert_allclose(space.pseudotime([0, 599]).value, np.minimum(angles, 5.5 - angles), atol=0.12)


def test_two_batches_that_touch_only_at_their_end_share_one_order():
    times = np.tile(np.linspace(0, 1, 300), 2)
    shifts = np.repeat([0, 0.035], 300) * np.minimum(10 * (1 - times), 1)
    assert spearmanr(Space.from_points(np.c_[times, shifts]).pseudotime(0).value, times)[0] > 0.98


def test_fates_are_even_on_the_stem_and_certain_on_the_branches():
    points, times, sides = fork()
    ends = {side: (times > 1.9) & (sides == side) for side in (-1, 1)}
    found = Space.from_points(points).fates(0, ends)
    np.testing.assert_allclose(found.value.sum(1), 1)
    assert set(found.status) == {"converged"} and list(found.ends) == ["-1", "1"]
    assert np.abs(found.value[times < 0.8, 1] - 0.5).max() < 0.25
    np.testing.assert_allclose(found.value[times > 1.3, 1], sides[times > 1.3] > 0, atol=0.01)
    with pytest.raises(InputError, match="two ends"):
        Space.from_points(points).fates(0, {"a": [5, 6], "b": 6})


@pytest.mark.parametrize("seed", range(3))
def test_the_tips_are_proposed_as_ends(seed):
    points, times, sides = fork(seed)
    ends = Space.from_points(points).fates(0).ends.values()
    assert sorted(sides[end].mean() for end in ends) == [-1, 1] and all(times[end].min() > 1.8 for end in ends)
    assert len(Space.from_points(points[sides > 0]).fates(0).ends) == 1


def test_the_command_gives_the_same_fates_with_trends_at_any_thread_count():
    points, times, sides = fork()
    labels = np.where(times > 1.9, np.where(sides > 0, "up", "down"), "way")
    Space.from_points(points, labels).save("space")
    words = ("fates", "space", "--root", 0, "--to-label", "up,down")
    found = [computed(*words, "--threads", count) for count in (1, 2)]
    assert (found[0] == found[1]).all()
    assert (found[0] == Space.load("space").fates(0, {name: labels == name for name in ("up", "down")}).value).all()
    run(*words, "--data", saved("x", points), "--trends", "t.csv", "--plot", "t.svg", "--heat-map", "h.png")
    ends = pd.read_csv("t.csv").query("feature == 1").groupby("end").last()
    np.testing.assert_allclose(ends.loc[["up", "down"], "mean"], [1, -1], atol=0.08)


def test_the_band_holds_the_true_mean_19_times_in_20():
    rng = np.random.default_rng(0)
    times = rng.random(800)
    data = anndata.AnnData(np.sin(4 * times)[:, None] + rng.normal(size=(800, 200)) * (0.5 + times[:, None]))
    space = cells.fit(data, 2)
    data.obs["fates_pseudotime"], data.obsm["fates"] = times, pd.DataFrame({"end": 1.0}, data.obs_names)
    trends = cells.trends(data, space)
    truth = np.sin(4 * trends.pseudotime)[..., None]
    assert 0.93 < ((trends.low < truth) & (truth < trends.high)).mean() < 0.97
    assert len(trends.plot(["0", "1"])) == 2 and len(trends.heat_map().get_yticklabels()) == 40
    assert trends.table("3")["mean"].tolist() == trends.mean[0, :, 3].tolist()


def test_cells_are_found_by_their_names():
    data = sample()
    space, young = fitted(data), data.obs["age"] < 0.05
    for root in young.astype(int), young[::-1]:
        cells.pseudotime(data, space, root)
        assert order(data) > 0.95
    later = data[::-1][10:].copy()
    cells.pseudotime(later, space)
    assert order(later) > 0.95
    with pytest.raises(InputError, match="no longer"):
        cells.pseudotime(data[~young].copy(), space)
    other = sample(1)
    cells.embed(other, space)
    cells.pseudotime(other, space, int(other.obs["age"].argmin()))
    assert order(other) > 0.95
    other.obs_names = ["twice", "twice", *other.obs_names[2:]]
    with pytest.raises(InputError, match="name of more than one row"):
        cells.pseudotime(other, space, "twice")


def test_results_record_their_options_and_can_be_written():
    data = sample()
    space = fitted(data)
    data.obs["end"] = np.where(data.obs["age"] > 0.9, "old", None)
    cells.fates(data, space, "end", data.obs["age"] < 0.05)
    data.write_h5ad("all.h5ad")
    kept = anndata.read_h5ad("all.h5ad")
    records = kept.uns["geodesica"]
    assert (records["fit"]["beta"], records["fit"]["epochs"], records["fates"]["ends"]) == (4, 100, "end")
    cells.pseudotime(kept, space)
    assert list(kept.obsm["fates"]) == ["old"] and order(kept) > 0.95


def test_a_number_that_is_a_name_and_another_index_is_refused():
    anndata.AnnData(sample().X)[50:].copy().write_h5ad("a.h5ad")
    run("fit", "a.h5ad", "--dim", 2, "--epochs", 2, "-o", "space")
    assert "'name:60' or 'index:60'" in refusal("pseudotime", "space", "--root", 60)
    roots = [computed("pseudotime", "space", "--root", root).argmin() for root in ("name:60", "index:60", 199)]
    assert roots == [10, 60, 149]


def test_an_entry_of_obsm_loses_its_batch_and_is_remembered():
    data = sample(count=400)
    rng = np.random.default_rng(1)
    data.obs["batch"] = rng.choice(["a", "b"], 400)
    data.obsm["X_pca"] = rng.normal(size=(400, 5))
    data.obsm["X_pca"][:, 0] += 30 * data.obs["age"] + 20 * (data.obs["batch"] == "b")
    space = cells.fit(data, use_rep="X_pca", covariate="batch")
    cells.pseudotime(data, space, data.obs["age"] < 0.03)
    assert order(data) > 0.95
    data.write_h5ad("a.h5ad")
    run("fit", "a.h5ad", "--obsm", "X_pca", "--covariate", "batch", "--dim", 10, "-o", "space")
    np.testing.assert_allclose(computed("encode", "space", "a.h5ad"), space.codes, atol=1e-5)
    data.obs["batch"] = "c"
    with pytest.raises(InputError, match="unknown batch 'c'"):
        cells.embed(data, Space.load("space"))


def test_decoded_counts_add_up_in_shallow_cells():
    rng = np.random.default_rng(0)
    time, lineage, role = rng.random((1000, 1)), rng.integers(0, 4, (1000, 1)), rng.integers(0, 12, 200)
    means = 0.03 + 3 * (role == lineage) * time**2 + 0.3 * (role >= 8)
    means *= 80 / means.sum(1, keepdims=True)
    space = cells.fit(anndata.AnnData(rng.poisson(means).astype("f4")))
    found, late = space.decode(space.codes), (role == lineage) & (time > 0.75)
    np.testing.assert_allclose([found.sum(), found[late].sum()], [means.sum(), means[late].sum()], 0.05)


@pytest.mark.parametrize("group", ["matrix", "mm10"])
def test_cell_rangers_file_is_read_as_its_counts(group):
    data = sample()
    matrix = sparse.csc_matrix(data.X.T.astype("i4"))
    genes = np.array(data.var_names, "S")
    names = ["features/name", "features/id", "features/feature_type"] if group == "matrix" else ["gene_names", "genes"]
    parts = {name: getattr(matrix, name) for name in ("data", "indices", "indptr", "shape")}
    with h5py.File("counts.h5", "w") as file:
        for name, values in (parts | dict.fromkeys(names, genes) | {"barcodes": np.array(data.obs_names, "S")}).items():
            file[f"{group}/{name}"] = values
    run("fit", "counts.h5", "--dim", 2, "--epochs", 2, "-o", "space")
    space = geodesica.Space.load("space")
    assert space.names == list(data.obs_names)
    for source in data, "counts.h5":
        assert (Space.fit(source, 2, epochs=2).codes == space.codes).all()


def test_awkward_files_give_the_codes_of_a_plain_one():
    data = sample()
    data.var["highly_variable"] = np.arange(30) < 12
    right = Space.fit(data, 2, epochs=2).codes
    whole = sparse.csr_matrix(data.X)
    times = whole.data.astype(int)
    starts = np.r_[0, np.cumsum(times)][whole.indptr]
    split = sparse.csr_matrix((np.ones(times.sum(), "f4"), np.repeat(whole.indices, times), starts), whole.shape)
    other = anndata.AnnData(split, data.obs, data.var, layers={"X": sample(1).X})
    other.raw = anndata.AnnData(data.X, data.obs, data.var[[]])
    other.write_h5ad("a.h5ad", compression="lzf")
    for layer in "X", "raw":
        run("fit", "a.h5ad", "--layer", layer, "--dim", 2, "--epochs", 2, "-o", "space")
        assert (np.load("space/codes.npy") == right).all()
        assert (Space.fit(anndata.read_h5ad("a.h5ad", backed="r"), 2, layer=layer, epochs=2).codes == right).all()
