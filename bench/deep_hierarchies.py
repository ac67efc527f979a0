"""The memory of training on hierarchies whose closure would not fit in it."""

import tempfile
from contextlib import chdir
from pathlib import Path

import numpy as np
from program import geodesica, print_header, print_row

EPOCHS = 2


def comb(count: int = 1_000_000, spine: int = 400) -> list[tuple[int, int]]:
    """Half of the nodes hang from a chain, the others from those, and one in fifty has a second parent."""
    random, half = np.random.default_rng(0), count // 2
    parents = np.r_[np.arange(spine - 1), random.integers(spine, size=half - spine), random.integers(spine, half, half)]
    second = zip(random.integers(half, count, count // 50), random.integers(half, size=count // 50), strict=True)
    return [*enumerate(parents, 1), *second]


print_header("hierarchy", "nodes", "pairs", "MB", "seconds an epoch")
with tempfile.TemporaryDirectory() as folder, chdir(folder):
    for name, links in {"comb": comb(), "chain": [(i + 1, i) for i in range(99_999)]}.items():
        Path("edges.tsv").write_text("".join(f"n{child}\tn{parent}\n" for child, parent in links))
        run = geodesica("hierarchy", "fit", "edges.tsv", "--epochs", EPOCHS, "-o", "model")
        print_row(
            name, run.rows[0]["nodes"], run.rows[0]["pairs"], f"{run.megabytes:.0f}", f"{run.seconds / EPOCHS:.1f}"
        )
