"""The coverage and the width of posteriors, on ten simulators whose exact posterior is known.

Coverage is the mean share of the exact posterior that lies in the central 95% interval, which is how often that holds
the truth. Width is the median of the standard deviation over the exact one.
"""

import argparse
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from program import print_header, print_row
from scipy import stats

from geodesica import Flow

Random = np.random.Generator
DRAWS = 1000


@dataclass
class Task:
    prior: Callable[[Random, int], Any]
    simulate: Callable[[Random, Any], Any]
    exact: Callable[[Random, Any], Any]
    count: int
    summary: str = "vector"


def linear(design: Any, noise: float, count: int, summary: str = "vector") -> Task:
    dim, size = design.shape
    covariance = np.linalg.inv(np.eye(dim) + design @ design.T / noise**2)
    return Task(
        lambda rng, n: rng.normal(size=(n, dim)),
        lambda rng, theta: theta @ design + rng.normal(0, noise, (len(theta), size)),
        lambda rng, x: rng.multivariate_normal(covariance @ design @ x / noise**2, covariance, DRAWS),
        count,
        summary,
    )


def on_grid(ranges: list[tuple[float, float]], curve: Callable[[Any], Any], noise: float, *rest: Any) -> Task:
    """An even prior, and normal noise around a curve."""
    low, high = np.array(ranges).T
    steps = {1: 4000, 2: 200}[len(ranges)]
    cells = np.stack(np.meshgrid(*[np.arange(steps) + 0.5] * len(ranges)), -1).reshape(-1, len(ranges))
    grid = low + cells / steps * (high - low)
    curves = curve(grid).astype(np.float32)
    squares = (curves.astype(float) ** 2).sum(1)

    def exact(rng: Random, x: Any) -> Any:
        logs = (curves @ x.astype(np.float32) - squares / 2) / noise**2
        weights = np.exp(logs - logs.max())
        jitter = rng.uniform(-0.5, 0.5, (DRAWS, len(ranges))) * (high - low) / steps
        return rng.choice(grid, DRAWS, p=weights / weights.sum()) + jitter

    return Task(
        lambda rng, n: rng.uniform(low, high, (n, len(ranges))),
        lambda rng, theta: rng.normal(curve(theta), noise),
        exact,
        *rest,
    )


def tasks() -> dict[str, Task]:
    fixed, times = np.random.default_rng(0), np.linspace(0, 4, 1000)
    cosines = np.cos(np.outer(np.arange(6), times[::2]) * np.pi / 4)
    return {
        "1 parameter, 1 reading": on_grid([(-3, 3)], lambda theta: theta, 0.1, 1000),
        "3 linear, 20 readings": linear(fixed.normal(size=(3, 20)), 1, 1000),
        "10 linear, 10 readings": linear(np.eye(10), 0.5, 5000),
        "10 linear, 1,000 readings": linear(fixed.normal(size=(10, 1000)), 5, 10_000),
        "6 cosines, a series of 500": linear(cosines, 2, 5000, "series"),
        "a decay, 500 readings": on_grid([(0.2, 4)], lambda theta: 2 * np.exp(-theta * times[::2]), 0.1, 2000),
        "growth, 2 parameters, 1,000 readings": on_grid(
            [(1, 3), (1, 3)], lambda theta: 1 / (1 + np.exp(-theta[:, :1] * (times - theta[:, 1:]))), 0.3, 5000
        ),
        "a wave, 2 parameters, a series of 200": on_grid(
            [(0.5, 2), (1, 3)], lambda theta: theta[:, :1] * np.sin(theta[:, 1:] * times[::5]), 0.5, 3000, "series"
        ),
        "a rate, a set of 50 counts": Task(
            lambda rng, n: rng.gamma(3, 1, (n, 1)),
            lambda rng, theta: rng.poisson(theta, (len(theta), 50)).astype(float),
            lambda rng, x: rng.gamma(3 + x.sum(), 1 / 51, (DRAWS, 1)),
            2000,
            "set",
        ),
        "a variance, 100 readings": Task(
            lambda rng, n: 1 / rng.gamma(4, 1 / 4, (n, 1)),
            lambda rng, theta: rng.normal(size=(len(theta), 100)) * np.sqrt(theta),
            lambda rng, x: stats.invgamma(54, scale=4 + x @ x / 2).rvs((DRAWS, 1), rng),
            3000,
        ),
    }


def measure(task: Task, seed: int, cases: int, with_rounds: bool) -> tuple[float, float]:
    rng = np.random.default_rng(seed)

    def fit(**options: Any) -> Flow:
        simulator, prior = (lambda theta: task.simulate(rng, theta)), (lambda n: task.prior(rng, n))
        return Flow.from_simulator(prior, simulator, task.count, summary=task.summary, progress=False, **options)

    flow, held, widths = None if with_rounds else fit(seed=seed), [], []
    for case, truth in enumerate(task.prior(rng, cases)):
        seen = task.simulate(rng, truth[None])[0]
        found = (flow or fit(seed=seed, observation=seen)).sample(DRAWS, seen, seed=case).value
        exact, (low, high) = task.exact(rng, seen), np.quantile(found, [0.025, 0.975], 0)
        # The exact draws are as good as true values, and there are more of them.
        held.append(((low < exact) & (exact < high)).mean())
        widths.append(found.std(0) / exact.std(0))
    return float(np.mean(held)), float(np.median(widths))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=41)
    parser.add_argument("--cases", type=int, default=200, help="observations without rounds")
    parser.add_argument("--rounds", type=int, default=2, help="observations with rounds")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    print_header("", "simulations", "coverage", "width", "with rounds: coverage", "width", "seconds")
    for name, task in tasks().items():
        began = time.perf_counter()
        figures = [
            measure(task, options.seed, cases, with_rounds) if cases else (np.nan, np.nan)
            for cases, with_rounds in ((options.cases, False), (options.rounds, True))
        ]
        print_row(name, task.count, *(f"{x:.3f}" for x in np.ravel(figures)), f"{time.perf_counter() - began:.0f}")
