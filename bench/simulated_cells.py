"""Cells that develop from one root into two fates, with known times and genes that rise and fall on the way."""

from typing import Any

import anndata
import numpy as np
import pandas
from scipy import sparse

FORK = 0.3
KINDS = ["early", "late", "transient", "flat"]


def simulate(cells: int, genes: int = 200, *, depth: float = 1500, seed: int = 0, batch_effect: float = 0) -> Any:
    """`obs` has each cell's `time`, `fate` and `batch`; `var` has each gene's `kind`, `fate` and `time`."""
    random = np.random.default_rng(seed)
    time, fate, batch = random.uniform(size=cells), random.integers(2, size=cells), random.uniform(size=cells) < 0.4
    kind = np.array(KINDS)[np.arange(genes) % 4]
    gene_fate, when = random.integers(2, size=genes), random.uniform(0.45, 0.7, genes)
    when = np.where(kind == "transient", when, random.uniform(np.where(kind == "late", FORK, 0.05), 0.95))
    level, shift = np.exp(0.5 * random.normal(size=genes)), batch_effect * random.normal(size=genes)
    sizes = depth * np.exp(0.4 * random.normal(size=cells))

    def block(rows: slice) -> Any:
        since, own = (time[rows, None] - when) / 0.08, fate[rows, None] == gene_fate
        shapes = [1 / (1 + np.exp(since)), own / (1 + np.exp(-since)), 2 * own * np.exp(-(since**2) / 2)]
        rates = level * (0.03 + np.select([kind == name for name in KINDS[:3]], shapes, 0.5))
        rates *= np.exp(batch[rows, None] * shift)
        means = rates / rates.sum(1, keepdims=True) * sizes[rows, None]
        return sparse.csr_matrix(random.poisson(means * random.gamma(10, 0.1, means.shape)).astype(np.float32))

    counts = sparse.vstack([block(slice(first, first + 2000)) for first in range(0, cells, 2000)], "csr")
    obs = {"time": time, "fate": np.where(time < FORK, "root", np.array(["A", "B"])[fate])}
    obs["batch"] = np.where(batch, "second", "first")
    var = {"kind": kind, "fate": np.array(["A", "B"])[gene_fate], "time": when}
    return anndata.AnnData(
        counts,
        pandas.DataFrame(obs, [f"cell{i}" for i in range(cells)]),
        pandas.DataFrame(var, [f"{name}{i}" for i, name in enumerate(kind)]),
    )
