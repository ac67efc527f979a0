"""Pseudotime and fates on real cells, beside the model's own chord, scanpy's DPT and Palantir.

Each .h5ad file has the true time in obs["time"], and perhaps each cell's branch in obs["branch"]. The roots are the
earliest cells, and the ends the latest tenth of each branch. Palantir is left out unless it is installed.
"""

import argparse
import contextlib
import importlib.util
import io
import warnings
from pathlib import Path
from typing import Any

import anndata
import numpy as np
import pandas
import scanpy
from program import print_header, print_row
from scipy.spatial.distance import cdist
from scipy.stats import spearmanr
from trajectories import flat_coordinates

from geodesica import cells


def read(file: Path) -> Any:
    """The worm's ages and cell types are given those names too. A parent of two types belongs to no branch."""
    data = anndata.read_h5ad(file)
    if "embryo.time" in data.obs:
        kinds = data.obs["cell.type"].astype(str).replace({"ADL_parent": "ADL", "AWC_ON": "AWC"})
        data.obs["time"] = np.maximum(data.obs["embryo.time"], 230)
        data.obs["branch"] = kinds.where(~kinds.str.contains("ASG_AWA"))
    return data


def ends_and_tests(data: Any) -> tuple[Any, Any]:
    """The branch of its latest tenth, and of its earlier half; missing in other cells. Chance breaks ties."""
    times = data.obs["time"] + np.random.default_rng(0).random(data.n_obs) * 1e-3
    shares = times.groupby(data.obs["branch"], observed=True).rank(pct=True)
    return data.obs["branch"].where(shares > 0.9), data.obs["branch"].where(shares <= 0.5)


def right(fates: Any, tests: Any) -> float:
    return float((fates.fillna(0).idxmax(axis=1) == tests.astype(object))[tests.notna()].mean())


def middle(points: Any, chosen: Any) -> int:
    rows = np.flatnonzero(chosen)
    return int(rows[cdist(points[rows], points[rows], "sqeuclidean").sum(1).argmin()])


def ours(data: Any, seed: int) -> dict[str, float]:
    time = data.obs["time"]
    space = cells.fit(data, seed=seed, progress=False)
    cells.pseudotime(data, space, time == time.min())
    flat = flat_coordinates(space) if space.depth else space.decode(space.codes)
    chord = np.linalg.norm(flat - flat[data.uns["iroot"]], axis=1)
    found = {"geodesica": spearmanr(data.obs["pseudotime"], time)[0], "its chord": spearmanr(chord, time)[0]}
    if "branch" in data.obs:
        ends, tests = ends_and_tests(data)
        cells.fates(data, space, ends)
        found["fates: geodesica"] = right(data.obsm["fates"], tests)
    return found


def peers(data: Any) -> dict[str, float]:
    """On 30 principal components; counts are first prepared as in scanpy's tutorial."""
    time, values = data.obs["time"], data.X[:100]
    if (values != values.astype(int)).sum() == 0:
        scanpy.pp.normalize_total(data)
        scanpy.pp.log1p(data)
    if data.n_vars > 2000:
        scanpy.pp.highly_variable_genes(data, n_top_genes=2000, subset=True)
    scanpy.pp.pca(data, min(30, data.n_vars - 1))
    scanpy.pp.neighbors(data, use_rep="X_pca")
    data.uns["iroot"] = root = middle(data.obsm["X_pca"], time == time.min())
    scanpy.tl.diffmap(data)
    scanpy.tl.dpt(data)
    found = {"DPT": spearmanr(data.obs["dpt_pseudotime"], time)[0]}
    if importlib.util.find_spec("palantir") is None:
        return found
    palantir, tips = importlib.import_module("palantir"), None
    if "branch" in data.obs:
        ends, tests = ends_and_tests(data)
        tips = {data.obs_names[middle(data.obsm["X_pca"], ends == name)]: name for name in ends.dropna().unique()}
    with contextlib.redirect_stdout(io.StringIO()):
        palantir.utils.run_diffusion_maps(data, n_components=10)
        palantir.utils.determine_multiscale_space(data)
        last = list(tips or [data.obs_names[middle(data.obsm["X_pca"], time == time.max())]])
        result = palantir.core.run_palantir(data, data.obs_names[root], last, num_waypoints=500, n_jobs=1)
    found["Palantir"] = spearmanr(result.pseudotime[data.obs_names], time)[0]
    if tips:
        found["fates: Palantir"] = right(result.branch_probs.loc[data.obs_names].rename(columns=tips), tests)
    return found


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--seeds", type=int, nargs="+", default=[31, 32, 33], help="ours is the median over these")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    COLUMNS = ["geodesica", "its chord", "DPT", "Palantir", "fates: geodesica", "fates: Palantir"]
    print_header("", *COLUMNS)
    for path in options.files:
        row = dict(pandas.DataFrame([ours(read(path), seed) for seed in options.seeds]).median()) | peers(read(path))
        print_row(path.stem, *(f"{row[name]:.2f}" if name in row else "" for name in COLUMNS))
