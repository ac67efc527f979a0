"""Cells in the Poincaré disk, beside UMAP and PCA in the plane.

Usage: disk.py CELLS.h5ad LABEL_COLUMN [PICTURE.png]
All three get the same 50 principal components of scanpy's usual preparation, and are judged against those.
"""

import sys
import time

import numpy as np
import scanpy
from program import print_header, print_row
from scipy.sparse.csgraph import shortest_path
from scipy.spatial.distance import pdist, squareform
from scipy.stats import spearmanr
from sklearn.manifold import trustworthiness
from sklearn.neighbors import kneighbors_graph
from umap import UMAP

from geodesica import Hierarchy

NEIGHBORS, SEED = 15, 1


def in_disk(model: Hierarchy) -> np.ndarray:
    rooms = 1 - (model.points**2).sum(1)
    return np.asarray(2 * np.arcsinh(squareform(pdist(model.points)) / np.sqrt(np.outer(rooms, rooms))))


def main(file: str, label_column: str, picture: str = "") -> None:
    cells = scanpy.read_h5ad(file)
    scanpy.pp.normalize_total(cells)
    scanpy.pp.log1p(cells)
    scanpy.pp.highly_variable_genes(cells, n_top_genes=1000, subset=True)
    x = scanpy.pp.pca(cells.X, 50).astype(float)
    direct = squareform(pdist(x))
    along = shortest_path(kneighbors_graph(x, NEIGHBORS, mode="distance"), directed=False)
    pairs, nearest = np.triu_indices(len(x), 1), direct.argsort(1)[:, 1 : NEIGHBORS + 1]

    def judge(name: str, distances: np.ndarray, began: float) -> None:
        seconds = time.perf_counter() - began
        found = distances.argsort(1)[:, 1 : NEIGHBORS + 1]
        scores = [(found[:, :, None] == nearest[:, None]).any(2).mean()]
        # It takes the neighbours from the second argument, so this penalizes true neighbours that were torn apart.
        scores.append(trustworthiness(distances, x, n_neighbors=NEIGHBORS, metric="precomputed"))
        scores += [spearmanr(truth[pairs], distances[pairs]).statistic for truth in (direct, along)]
        print_row(name, *(f"{score:.3f}" for score in scores), f"{seconds:.0f}")

    print_header("method", "neighbours kept", "continuity", "Spearman, direct", "along the graph", "seconds")
    for name, embed in {
        "PCA": lambda: squareform(pdist(x[:, :2])),
        "UMAP": lambda: squareform(pdist(UMAP(NEIGHBORS, random_state=SEED, n_jobs=1).fit_transform(x))),
        "disk": lambda: in_disk(Hierarchy.embed(x, seed=SEED)),
    }.items():
        began = time.perf_counter()
        judge(name, embed(), began)
    if picture:
        Hierarchy.embed(file, label_column=label_column, seed=SEED).report().save(picture)


if __name__ == "__main__":
    main(*sys.argv[1:])
