"""Paths beside the compiled peer, on one core: on the stored dense decoders, and on the fresh ones of accuracy.py."""

import argparse
import os
import statistics
import warnings
from collections.abc import Callable
from pathlib import Path

os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})  # JAX sizes its pool of threads when it is imported.

import jax.numpy as jnp  # noqa: E402
import numpy as np  # noqa: E402
import torch  # noqa: E402
from accuracy import REPORTED_SEEDS, STORED, TOLERANCE, fresh_cases, reference  # noqa: E402
from fresh_decoders import Case  # noqa: E402
from judge_paths import Workload  # noqa: E402
from peer_compiled import CompiledMetric, processor_seconds, solve  # noqa: E402
from program import print_header, print_row  # noqa: E402
from reference_paths import Metric  # noqa: E402

import geodesica  # noqa: E402

Judge = Callable[[np.ndarray], np.ndarray]


def own_seconds(make_space: Callable[[], geodesica.Space], pairs: np.ndarray) -> tuple[float, float, np.ndarray]:
    """After a first call on 64 other pairs, and without that call; and the curves."""
    warm: list[float] = []
    cold: list[float] = []
    for _ in range(3):
        used, fresh = make_space(), make_space()
        used.path(used.codes[:64], used.codes[-64:], progress=False)
        for space, times in ((used, warm), (fresh, cold)):
            times.append(processor_seconds(lambda space=space: space.path(*pairs.swapaxes(0, 1), progress=False)))  # type: ignore[misc]
    return min(warm), min(cold), used.path(*pairs.swapaxes(0, 1), progress=False).points


def compare(
    name: str, make_space: Callable[[], geodesica.Space], metric: CompiledMetric, pairs: np.ndarray, judge: Judge
) -> float:
    """Prints a row, and gives its ratio."""
    theirs, their_excess = solve(metric, make_space().codes, pairs, judge)
    ours, first, curves = own_seconds(make_space, pairs)
    shares = (f"{np.mean(excess <= TOLERANCE):.0%}" for excess in (judge(curves), their_excess))
    print_row(name, f"{theirs / ours:.2f}", *(f"{1000 * seconds:.1f}" for seconds in (ours, first, theirs)), *shares)
    return theirs / ours


def on_stored(folder: Path) -> float:
    judge, codes = Workload(folder, tethered=(folder / "tether.npy").exists()), np.load(folder / "codes.npy")
    root = None if judge.tether is None else np.linalg.cholesky(judge.tether).astype("f4")
    model = folder / "decoder.onnx"
    metric = CompiledMetric(model, root)
    return compare(folder.name, lambda: geodesica.Space.from_onnx(model, codes), metric, judge.pairs, judge.excess)


def whole_metric(case: Case, metric: Metric) -> CompiledMetric:
    """The peer gets the case's likelihood, steering and tether."""
    compiled = CompiledMetric(case.folder / "space/decoder.onnx", metric.tether.numpy())
    if metric.manifest["likelihood"] == "poisson":
        compiled.flatten = lambda mean: 2 * jnp.sqrt(mean)
    if metric.r is not None:
        r = metric.r.numpy()
        compiled.flatten = lambda mean: 2 * np.sqrt(r) * jnp.arcsinh(jnp.sqrt(mean / r))
    if cost := metric.cost:
        centers, rate = metric.centers.numpy(), -0.5 / cost["bandwidth"] ** 2
        compiled.factor = lambda mean: (
            1 + cost["strength"] * jnp.exp(rate * ((mean[..., None, :] - centers) ** 2).sum(-1)).sum(-1, keepdims=True)
        )
    return compiled


def on_fresh(case: Case) -> float:
    metric, recipe = Metric(case.folder), case.folder / "steer.toml"
    best = reference(case, metric)

    def make_space() -> geodesica.Space:
        space = geodesica.Space.load(case.folder / "space")
        return space.steer(recipe) if recipe.exists() else space

    def judge(curves: np.ndarray) -> np.ndarray:
        return np.asarray(metric.lengths(torch.tensor(curves, dtype=torch.float32)).numpy() / best - 1)

    return compare(case.name, make_space, whole_metric(case, metric), np.load(case.folder / "pairs.npy"), judge)


def summarize(ratios: list[float]) -> None:
    slower = sum(ratio < 1 for ratio in ratios)
    print(f"\nmedian {statistics.median(ratios):.2f}, from {min(ratios):.2f} to {max(ratios):.1f}; {slower} under 1")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=REPORTED_SEEDS[0])
    seed = parser.parse_args().seed
    geodesica.set_threads(1)
    warnings.simplefilter("ignore")  # Some paths leave the codes, and say so.
    COLUMNS = ("× the peer", "ms", "as a first call", "the peer's ms", "within 1%", "the peer's share")
    print_header("decoder", *COLUMNS)
    # XLA's transposed convolutions are slow, so the ratio on conv32 would say nothing.
    summarize([on_stored(folder) for folder in STORED if folder.name != "conv32"])
    print_header("latents, decoder", *COLUMNS)
    summarize([on_fresh(case) for case in fresh_cases(seed)])
