"""How far default paths between random codes exceed those of a tighter search, judged by ONNX Runtime."""

import tempfile
from pathlib import Path

import numpy as np
from judge_paths import Workload
from other_decoders import train
from paths import TUNINGS, WORKLOADS
from program import geodesica, print_header, print_row
from torch import nn

PAIRS = 50
TIGHT = 0.002
# The last two have more latents than their VAEs use.
SHAPES = {
    "12-D, ReLU": ([12, 128, 512, 784], nn.ReLU),
    "24-D, ReLU": ([24, 256, 256, 784], nn.ReLU),
    "20-D, tanh": ([20, 200, 200, 784], nn.Tanh),
}


def compare(name: str, folder: Path, scratch: Path) -> None:
    workload, codes = Workload(folder), np.load(folder / "codes.npy")
    geodesica("import", folder / "decoder.onnx", "--codes", folder / "codes.npy", "-o", scratch / name)
    np.save(scratch / "random.npy", codes[np.random.default_rng(0).integers(len(codes), size=(PAIRS, 2))])

    def lengths(*options: object) -> np.ndarray:
        geodesica("path", scratch / name, "--pairs", scratch / "random.npy", "-o", scratch / "curves.npy", *options)
        return np.array([workload.length(curve) for curve in np.load(scratch / "curves.npy")])

    excess = lengths() / lengths("--tolerance", TIGHT) - 1
    print_row(name, f"{(excess <= 0.01).mean():.0%}", f"{np.median(excess):.1%}", f"{excess.max():.1%}")


def main(scratch: Path) -> None:
    print_header("decoder", "within 1%", "median excess", "worst")
    for name in TUNINGS:
        compare(name, WORKLOADS / name, scratch)
    for name, (widths, activation) in SHAPES.items():
        train(widths, scratch, activation)
        compare(name, scratch, scratch)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
