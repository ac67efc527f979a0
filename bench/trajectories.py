"""Pseudotime and genes along paths on the embryo of C. elegans (Packer et al., 2019), and on many simulated cells."""

import argparse
import tempfile
import time
import warnings
from pathlib import Path
from typing import Any

import anndata
import numpy as np
from program import geodesica, print_header, print_row
from scipy.stats import spearmanr
from simulated_cells import simulate
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier

from geodesica import Space, cells

DIM = 10
TRANSIENT = ["hsp-16.41", "C18D4.6"]


def youngest(worm: Any) -> Any:
    return np.flatnonzero(worm.obs["embryo.time"] <= 230)


def flat_coordinates(space: Space) -> np.ndarray:
    """Of the decoded codes: 2·√r·asinh √(μ / r). In these, the negative binomial's Fisher-Rao metric is Euclidean."""
    with tempfile.TemporaryDirectory() as folder:
        space.save(Path(folder, "space"))
        r = np.load(Path(folder, "space/dispersion.npy"))
    return np.asarray(2 * np.sqrt(r) * np.arcsinh(np.sqrt(np.asarray(space.decode(space.codes)) / r)))


def orders(worm: Any, space: Space) -> dict[str, float]:
    """Spearman correlations with the embryo's age. The chord is in the same metric as the paths."""
    cells.embed(worm, space)
    cells.pseudotime(worm, space, youngest(worm), progress=False)
    root, flat = worm.uns["iroot"], flat_coordinates(space)
    times = {
        "pseudotime": worm.obs["pseudotime"],
        "latent distance": np.linalg.norm(space.codes - space.codes[root], axis=1),
        "chord": np.linalg.norm(flat - flat[root], axis=1),
    }
    found = {name: spearmanr(values, worm.obs["embryo.time"])[0] for name, values in times.items()}
    return found | {"converged": np.mean(worm.obs["pseudotime_status"] == "converged")}


def peaks(worm: Any, space: Space) -> dict[str, float]:
    """Of the mean over ten paths, as a multiple of the mean in the real cells that lie on the way.

    A gene is taken as its share of the modelled genes' counts, and as its count at one depth of the whole cell.
    """
    kind, age = worm.obs["cell.type"], worm.obs["embryo.time"]
    between = (kind.isin(["ADL", "ADL_parent"]) & age.between(350, 450)).to_numpy()
    real, genes = worm[between, space.columns].X.toarray(), [space.columns.index(gene) for gene in TRANSIENT]
    usual = {
        "share": (real / real.sum(1, keepdims=True))[:, genes].mean(0),
        "count": (real * space.depth / np.asarray(worm.X[between].sum(1)))[:, genes].mean(0),
    }
    late, found = (kind == "ADL") & (age >= 600), {}
    for name, through_data in (("through the data", True), ("geodesic", False)):
        with warnings.catch_warnings(action="ignore"):  # The geodesics leave the data.
            points = cells.paths(worm, space, late, through_data=through_data).sample(50)
        frames = np.stack([space.decode(curve) for curve in points])
        for measure, values in (("share", frames / frames.sum(2, keepdims=True)), ("count", frames)):
            for gene, curve in zip(TRANSIENT, (values.mean(0)[:, genes] / usual[measure]).T, strict=True):
                found[f"{gene}, {name}: peak {measure}"] = curve.max()
                found[f"{gene}, {name}: its position"] = curve.argmax() / 49
    return found


def after_thinning(worm: Any, space: Space, seed: int) -> dict[str, float]:
    """A new model is fitted, to cells of which half keep 30% of their counts."""
    random, thinned = np.random.default_rng(seed), worm.copy()
    shares = np.repeat(np.where(random.permutation(worm.n_obs) % 2, 0.3, 1), np.diff(worm.X.indptr))
    thinned.X.data = random.binomial(worm.X.data.astype(int), shares).astype(np.float32)
    marked, found = thinned.copy(), {}
    marked.var["highly_variable"] = marked.var_names.isin(space.columns)
    for name, data in (("thinned, on the same genes", marked), ("thinned, with genes chosen anew", thinned)):
        cells.pseudotime(data, cells.fit(data, DIM, seed=seed, progress=False), youngest(worm), progress=False)
        found[name] = spearmanr(worm.obs["pseudotime"], data.obs["pseudotime"])[0]
    return found


def from_file(file: Path, root: Any, seed: int, scratch: Path) -> tuple[Space, dict[str, float]]:
    fit = geodesica("fit", file, "--dim", DIM, "--seed", seed, "-o", scratch / "space")
    roots = ",".join(f"index:{row}" for row in root)
    run = geodesica("fates", scratch / "space", "--root", roots, "--pseudotime", scratch / "times.npy")
    cost = {"seconds": fit.seconds + run.seconds, "MB": max(fit.megabytes, run.megabytes)}
    return Space.load(scratch / "space"), cost


def trained_scvi(data: Any, seed: int, **options: Any) -> Any:
    from peer_scvi import scvi

    scvi.settings.seed = seed
    scvi.model.SCVI.setup_anndata(data)
    model = scvi.model.SCVI(data)
    model.train(enable_progress_bar=False, **options)
    return model


def print_runs(runs: list[dict[str, float]]) -> None:
    print_header("", "median", "each seed")
    for name in runs[0]:
        values = [run[name] for run in runs]
        print_row(name, f"{np.median(values):.3g}", ", ".join(f"{value:.3g}" for value in values))


def own_model(file: Path, seeds: list[int], scratch: Path) -> None:
    worm, runs = anndata.read_h5ad(file), []
    for seed in seeds:
        space, cost = from_file(file, youngest(worm), seed, scratch)
        runs.append(cost | orders(worm, space) | peaks(worm, space) | after_thinning(worm, space, seed))
    print_runs(runs)


def betas(file: Path, seeds: list[int], scratch: Path) -> None:
    """The order of the cells, and how often the 15 nearest codes of a cell of known type tell that type."""
    worm, runs = anndata.read_h5ad(file), []
    known = worm.obs["cell.type"].notna().to_numpy()
    types = worm.obs["cell.type"].cat.codes[known]
    for seed in seeds:
        run = {}
        for beta in (1, 4, 8):
            space = cells.fit(worm, DIM, seed=seed, beta=beta, progress=False)
            run[f"beta {beta}: pseudotime"] = orders(worm, space)["pseudotime"]
            run[f"beta {beta}: type"] = cross_val_score(KNeighborsClassifier(15), space.codes[known], types).mean()
        runs.append(run)
    print_runs(runs)


def scvi_model(file: Path, seeds: list[int], scratch: Path) -> None:
    worm = anndata.read_h5ad(file)
    worm = worm[:, Space.fit(worm, DIM, epochs=1).columns].copy()
    print_runs([orders(worm, Space.from_scvi(trained_scvi(worm, seed))) for seed in seeds])


def many_cells(file: Path, seeds: list[int], scratch: Path) -> None:
    """scVI's default for so many cells is 80 epochs, of which one is timed."""
    data = simulate(100_000, 2000, depth=500, seed=seeds[0])
    data.write_h5ad(scratch / "many.h5ad")
    roots = np.argsort(data.obs["time"].to_numpy())[:100]
    _, cost = from_file(scratch / "many.h5ad", roots, seeds[0], scratch)
    order = spearmanr(np.load(scratch / "times.npy"), data.obs["time"])[0]
    began = time.perf_counter()
    trained_scvi(data, seeds[0], max_epochs=1)
    print_runs([cost | {"pseudotime": order, "seconds of one epoch of scVI": time.perf_counter() - began}])


if __name__ == "__main__":
    PARTS = {"own": own_model, "beta": betas, "scvi": scvi_model, "many": many_cells}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("worm", type=Path, help="the .h5ad file, with `embryo.time` and `cell.type` in obs")
    parser.add_argument("parts", nargs="*", default=list(PARTS), help="by default all")
    parser.add_argument("--seeds", type=int, nargs="+", default=[11, 12, 13], help="the defaults were chosen on 0 to 2")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for part in options.parts:
            PARTS[part](options.worm, options.seeds, Path(folder))
