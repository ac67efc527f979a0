"""Times geodesica and stochman on each workload, and judges both by ONNX Runtime."""

import tempfile
import time
from pathlib import Path

import numpy as np
from judge_paths import Workload
from peer_paths import Tuning, solve
from program import ROOT, geodesica, print_header, print_row, timed
from torch_decoder import TorchDecoder

from geodesica import Space

WORKLOADS = ROOT / "bench/workloads"
# The best settings found for stochman on these very pairs.
TUNINGS = {
    "digits2": Tuning(10, 16, 3.0, 0.8, 36),
    "fashion16": Tuning(8, 10, 1.5, 0.9, 100),
    "conv32": Tuning(12, 16, 0.6, 0.9, 110),
}


def verdict(workload: Workload, curves: np.ndarray) -> str:
    excess = workload.excess(curves)
    return f"{(excess <= 0.01).sum()}/{len(excess)}, worst {excess.max():+.1%}"


def in_python(space: Space, pairs: np.ndarray) -> tuple[np.ndarray, float]:
    """The curves and the median time, each run with a new roadmap."""
    times = []
    for _ in range(3):
        fresh, began = space.steer(), time.perf_counter()
        curves = fresh.path(pairs[:, 0], pairs[:, 1]).points
        times.append(time.perf_counter() - began)
    return curves, float(np.median(times))


def compare(folder: Path, tuning: Tuning, scratch: Path) -> tuple[float, list[object]]:
    """Prints a workload's rows. Gives stochman's time for a pair, and a row of other figures."""
    workload, space, model = Workload(folder), scratch / folder.name, folder / "decoder.onnx"
    # Each solver is judged in the metric that it has: the peer's is bare.
    tethered = Workload(folder, tethered=(folder / "tether.npy").exists())
    imported = geodesica("import", model, "--codes", folder / "codes.npy", "-o", space)
    words = ["path", space, "--pairs", folder / "pairs.npy", "-o", scratch / "curves.npy"]
    ours = geodesica(*words, repeats=7)
    # Loading takes one thread and a good part of so short a run, so threads are compared on five times the pairs.
    np.save(
        scratch / "more.npy",
        np.concatenate([np.stack([workload.pairs[:, 0], np.roll(workload.pairs[:, 1], i, 0)], 1) for i in range(5)]),
    )
    more = ["path", space, "--pairs", scratch / "more.npy", "--threads"]
    speed_up = np.median([geodesica(*more, 1).seconds / geodesica(*more, 2).seconds for _ in range(3)])
    engine = {
        name: float(value) for name, value in timed("bench/engine_bench", space, folder / "pairs.npy").rows[0].items()
    }

    def row(
        solver: str, curves: np.ndarray, seconds: float, rows: float | None = None, judge: Workload = tethered
    ) -> None:
        count = "" if rows is None else f"{rows:.0f}"
        print_row(folder.name, solver, f"{seconds:.3f}", f"{seconds / ours.seconds:.1f}", count, verdict(judge, curves))

    curves = np.load(scratch / "curves.npy")
    row("geodesica", curves, ours.seconds, engine["rows"])
    seconds = geodesica(*words, "--tether", 0, repeats=7).seconds
    row("geodesica, --tether 0", np.load(scratch / "curves.npy"), seconds, judge=workload)
    misprint = max(
        abs(float(line["length"]) / workload.length(curve) - 1) for line, curve in zip(ours.rows, curves, strict=True)
    )
    if (folder / "steer.toml").exists():
        seconds = geodesica(*words, "--metric", folder / "steer.toml", repeats=7).seconds
        row("geodesica, steered", np.load(scratch / "curves.npy"), seconds, judge=Workload(folder, steered=True))
    row("from Python", *in_python(Space.load(space), workload.pairs))
    callback = Space.from_torch(
        TorchDecoder(model, True), np.load(folder / "codes.npy"), likelihood="gaussian", route="callback", verbose=False
    )
    row("from Python, calling PyTorch", *in_python(callback, workload.pairs))
    usual = solve(model, workload.pairs, None)
    row("stochman, defaults", *usual, workload)
    row("stochman, tuned", *solve(model, workload.pairs, tuning), workload)
    alone = np.mean([solve(model, pair[None], None)[1] for pair in workload.pairs[:5]]) / engine["alone"]
    others = [
        f"{imported.seconds:.2f}",
        f"{alone:.0f}",
        f"{speed_up:.2f}",
        f"{engine['share_of_peak']:.0%}",
    ]
    return usual[1] / len(workload.pairs), [folder.name, *others, f"{ours.megabytes:.0f}", f"{misprint:.2%}"]


def many_pairs(name: str, peer: float, scratch: Path) -> None:
    codes = np.load(WORKLOADS / name / "codes.npy")
    for count in (1000, 10000):
        np.save(scratch / "pairs.npy", codes[np.random.default_rng(0).integers(len(codes), size=(count, 2))])
        run = geodesica("path", scratch / name, "--pairs", scratch / "pairs.npy", "-o", scratch / "curves.npy")
        output = (scratch / "curves.npy").stat().st_size / 2**20
        print_row(
            name,
            count,
            f"{run.seconds:.2f}",
            f"{peer * count / run.seconds:.0f}",
            f"{run.megabytes:.0f}",
            f"{output:.0f}",
        )


def main(scratch: Path) -> None:
    print_header("workload", "solver", "seconds", "ratio", "rows a pair", "within 1%")
    results = {name: compare(WORKLOADS / name, tuning, scratch) for name, tuning in TUNINGS.items()}
    print_header(
        "workload", "import, s", "one pair, × stochman", "two threads, × one", "share of peak", "MB", "lengths off by"
    )
    for _, row in results.values():
        print_row(*row)
    print_header("workload", "pairs", "seconds", "× stochman", "MB", "output, MB")
    for name in ("digits2", "fashion16"):
        many_pairs(name, results[name][0], scratch)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
