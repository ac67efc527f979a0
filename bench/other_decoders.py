"""The time of `path` against stochman's defaults: on the zoo, and on the fresh decoders of accuracy.py."""

import statistics
import tempfile
from pathlib import Path

import numpy as np
import torch
from accuracy import REPORTED_SEEDS, TOLERANCE, fresh_cases, reference
from judge_paths import Workload
from peer_paths import Energetic, solve, solve_on
from program import ROOT, geodesica, print_header, print_row
from reference_paths import Metric


def compare(name: str, words: list[object], peer_seconds: float, peer_excess: np.ndarray) -> float:
    """Prints a row, and gives its ratio."""
    seconds = geodesica("path", *words, repeats=3).seconds
    print_row(name, f"{seconds:.3f}", f"{peer_seconds / seconds:.1f}", f"{(peer_excess <= TOLERANCE).mean():.0%}")
    return peer_seconds / seconds


def summarize(ratios: list[float]) -> None:
    mean, median = statistics.geometric_mean(ratios), statistics.median(ratios)
    print(f"\ngeometric mean {mean:.1f}, median {median:.1f}, from {min(ratios):.1f} to {max(ratios):.1f}")


def at_peers_accuracy(workload: Workload, space: Path, peer_seconds: float, peer_excess: float) -> None:
    """At the loosest of some tolerances whose median excess is no more than the peer's."""
    curves = space.parent / "curves.npy"
    for tolerance in np.array([4, 3, 2, 1.5, 1]) * peer_excess:
        words = ["path", space, "--pairs", workload.folder / "pairs.npy", "--tolerance", tolerance, "-o", curves]
        seconds = geodesica(*words, repeats=3).seconds
        if (excess := np.median(workload.excess(np.load(curves)))) <= peer_excess:
            break
    name = f"with --tolerance {tolerance:.3f}: median excess {excess:.1%}, the peer's {peer_excess:.1%}"
    print_row(name, f"{seconds:.3f}", f"{peer_seconds / seconds:.1f}", "")


def on_zoo(scratch: Path) -> list[float]:
    """The peer has the bare decoder, as its users would."""
    ratios = []
    for folder in sorted((ROOT / "bench/zoo").iterdir()):
        workload, space = Workload(folder, tethered=True), scratch / folder.name
        geodesica("import", folder / "decoder.onnx", "--codes", folder / "codes.npy", "-o", space)
        curves, seconds, _ = solve(folder / "decoder.onnx", workload.pairs, None)
        excess = workload.excess(curves)
        ratios.append(compare(folder.name, [space, "--pairs", folder / "pairs.npy"], seconds, excess))
        if folder.name == "gan":
            at_peers_accuracy(workload, space, seconds, float(np.median(excess)))
    return ratios


def on_fresh() -> list[float]:
    """The peer has the whole metric, with its steering and its tether."""
    ratios = []
    for case in fresh_cases(REPORTED_SEEDS[0]):
        metric = Metric(case.folder)
        curves, seconds = solve_on(Energetic(metric.energies), np.load(case.folder / "pairs.npy"), None)
        excess = metric.lengths(torch.tensor(curves)).numpy() / reference(case, metric) - 1
        ratios.append(compare(case.name, case.options, seconds, excess))
    return ratios


if __name__ == "__main__":
    COLUMNS = ("seconds", "× stochman's defaults", "its share within 1%")
    print_header("zoo", *COLUMNS)
    with tempfile.TemporaryDirectory() as temporary:
        summarize(on_zoo(Path(temporary)))
    print_header("latents, decoder", *COLUMNS)
    summarize(on_fresh())
