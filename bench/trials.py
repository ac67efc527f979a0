"""One flow for 1 to 50 trials of a conjugate model, against its exact posterior.

Usage: trials.py [SIMULATIONS [SEED]]
Two means have the prior N(0, 1), and each trial adds noise with the standard deviations 1 and 2.
"""

import sys

import numpy as np
from program import print_header, print_row

from geodesica import Flow

NOISE = np.array([1.0, 2.0])
CASES = 100


def trials(means: np.ndarray, rng: np.random.Generator) -> list[np.ndarray]:
    return [rng.normal(mean, NOISE, (rng.integers(1, 51), 2)) for mean in means]


def main(count: int = 30_000, seed: int = 1) -> None:
    random = np.random.default_rng(seed)
    flow = Flow.from_simulator(lambda n: random.normal(size=(n, 2)), trials, count, summary="set", seed=seed)
    print_header("trials", "mean's miss in deviations: mean", "worst", "deviation's miss: mean", "worst")
    for size in (1, 2, 3, 5, 10, 20, 50):
        seen = random.normal(random.normal(size=(CASES, 1, 2)), NOISE, (CASES, size, 2))
        samples = np.stack([flow.sample(10_000, each).value for each in seen])
        variance = 1 / (1 + size / NOISE**2)
        shifts = np.abs(samples.mean(1) - variance * seen.sum(1) / NOISE**2) / np.sqrt(variance)
        widths = np.abs(samples.std(1) / np.sqrt(variance) - 1)
        print_row(size, f"{shifts.mean():.3f}", f"{shifts.max():.3f}", f"{widths.mean():.1%}", f"{widths.max():.1%}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
