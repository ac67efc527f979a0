"""Usage: avoid.py PICTURE. Draws shortest paths between digits, plain and avoiding the 2s."""

import sys
from pathlib import Path

import numpy as np
from matplotlib import pyplot

from geodesica import Space

folder = Path(__file__).parent / "digits2"
codes, labels, pairs = (np.load(folder / f"{name}.npy") for name in ("codes", "labels", "pairs"))
space = Space.from_onnx(folder / "decoder.onnx", codes, labels)
pairs = pairs[(labels[np.linalg.norm(pairs[:, :, None] - codes, axis=3).argmin(2)] != 2).all(1)][:30]

figure, axes = pyplot.subplots(1, 2, figsize=(9, 4.2), sharey=True, layout="constrained")
for ax, title, geometry in zip(axes, ("shortest", "avoiding 2"), (space, space.steer(avoid=2)), strict=True):
    geometry.path(pairs[:, 0], pairs[:, 1]).plot(ax, linewidth=1, markersize=2).set(title=title)
axes[0].get_legend().remove()
figure.savefig(sys.argv[1], dpi=90)
