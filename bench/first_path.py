"""The whole `path` command for one pair, in spaces that `fit` makes from the same pictures with 8, 2 and 3 latents."""

import statistics
import tempfile
from pathlib import Path

import numpy as np
from program import fashion, geodesica, print_header, print_row

PAIRS = 20


def main(scratch: Path) -> None:
    np.save(scratch / "data.npy", fashion("t10k")[0][:3000, ::2, ::2] / np.float32(255))
    print_header("latents", "median seconds", "× 8 latents", "the slowest pair", "MB")
    medians = []
    for dim in (8, 2, 3):
        geodesica("fit", scratch / "data.npy", "--dim", dim, "-o", scratch / "space")
        runs = [geodesica("path", scratch / "space", "--from", i, "--to", PAIRS + i, repeats=3) for i in range(PAIRS)]
        medians.append(statistics.median(run.seconds for run in runs))
        slowest, memory = max(run.seconds for run in runs), max(run.megabytes for run in runs)
        print_row(dim, f"{medians[-1]:.3f}", f"{medians[-1] / medians[0]:.1f}", f"{slowest:.2f}", f"{memory:.0f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
