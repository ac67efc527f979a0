"""Draws shortest paths between MNIST digits, plain and with --avoid 2. Usage: avoid.py PROGRAM PICTURE"""

import subprocess
import sys
import tempfile
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

DIGITS = Path(__file__).parent / "digits2"


def main(program: str, picture: str, scratch: Path) -> None:
    codes, labels, pairs = (np.load(DIGITS / f"{name}.npy") for name in ("codes", "labels", "pairs"))
    nearest = np.linalg.norm(pairs[:, :, None] - codes, axis=3).argmin(2)
    np.save(scratch / "pairs.npy", pairs[(labels[nearest] != 2).all(1)][:30])
    parts = ["--codes", DIGITS / "codes.npy", "--labels", DIGITS / "labels.npy"]
    subprocess.run([program, "import", DIGITS / "decoder.onnx", *parts, "-o", scratch / "space"], check=True)
    figure, panels = plt.subplots(1, 2, figsize=(9, 4.4), sharex=True, sharey=True, layout="constrained")
    for axes, wish in zip(panels, ([], ["--avoid", "2"]), strict=True):
        files = ["--pairs", scratch / "pairs.npy", "-o", scratch / "curves.npy"]
        subprocess.run([program, "path", scratch / "space", *files, *wish], check=True, stdout=subprocess.DEVNULL)
        for label, colour in enumerate(["#56b4e9", "#009e73", "#d55e00", "#f0c442"]):
            axes.scatter(*codes[labels == label].T, s=5, color=colour, label=str(label))
        for curve in np.load(scratch / "curves.npy"):
            axes.plot(*curve.T, color="black", linewidth=0.9)
        axes.set(title=" ".join(wish) or "plain", xlabel="z₁", ylabel="z₂")
    panels[0].legend(title="digit", markerscale=3)
    figure.savefig(picture, dpi=90)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(sys.argv[1], sys.argv[2], Path(folder))
