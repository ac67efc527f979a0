"""Times geodesica and stochman on each workload, and judges both by ONNX Runtime."""

import tempfile
from pathlib import Path

import numpy as np
from judge_paths import Workload
from peer_paths import Tuning, solve
from program import ROOT, geodesica, print_header, print_row

# The best settings found for stochman on these very pairs.
TUNINGS = {
    "digits2": Tuning(10, 16, 3.0, 0.8, 36),
    "fashion16": Tuning(8, 10, 1.5, 0.9, 100),
    "conv32": Tuning(12, 16, 0.6, 0.9, 110),
}


def verdict(workload: Workload, curves: np.ndarray) -> str:
    excess = workload.excess(curves)
    return f"{(excess <= 0.01).sum()}/{len(excess)}, worst {excess.max():+.1%}"


def compare(name: str, scratch: Path) -> None:
    folder = ROOT / "bench/workloads" / name
    workload = Workload(folder)
    geodesica("import", folder / "decoder.onnx", "--codes", folder / "codes.npy", "-o", scratch / name)
    ours = geodesica("path", scratch / name, "--pairs", folder / "pairs.npy", "-o", scratch / "curves.npy", repeats=5)
    curves = np.load(scratch / "curves.npy")
    misprint = max(
        abs(float(row["length"]) / workload.length(curve) - 1) for row, curve in zip(ours.rows, curves, strict=True)
    )
    remark = f"{ours.megabytes:.0f} MB; printed lengths within {misprint:.2%}"
    print_row(name, "geodesica", f"{ours.seconds:.3f}", 1, verdict(workload, curves), remark)
    for title, tuning in [("stochman, defaults", None), ("stochman, tuned", TUNINGS[name])]:
        curves, seconds, _ = solve(folder / "decoder.onnx", workload.pairs, tuning)
        print_row(name, title, f"{seconds:.2f}", f"{seconds / ours.seconds:.1f}", verdict(workload, curves), "")


if __name__ == "__main__":
    print_header("workload", "solver", "seconds", "ratio", "within 1%", "")
    with tempfile.TemporaryDirectory() as scratch:
        for name in TUNINGS:
            compare(name, Path(scratch))
