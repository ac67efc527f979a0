"""Usage: pyramid.py PICTURE. Embeds the patches of an image pyramid with position flat and scale hyperbolic.

A patch at (x, y) with side s is the point (x, y, c·s) of the upper half-space. The true distance between two patches is
the number of steps from one to the other, each to a neighbour of the same size or to an overlapping one of half or
twice the size. The flat rival is the best of metric scaling in three dimensions.
"""

import sys

import numpy as np
from matplotlib import pyplot
from PIL import Image
from scipy.sparse.csgraph import shortest_path
from scipy.spatial.distance import pdist, squareform
from sklearn.datasets import load_sample_image
from sklearn.manifold import smacof

from geodesica import Manifold

SIDES = [32, 16, 8, 4, 2, 1]
patches = np.array([(x, y, s) for s in SIDES for x in np.arange(s / 2, 32, s) for y in np.arange(s / 2, 32, s)])
gaps = np.abs(patches[:, None, :2] - patches[:, :2]).max(2)
ratios = patches[:, 2, None] / patches[:, 2]
steps = shortest_path(
    ((ratios == 1) & (gaps == patches[:, 2])) | ((ratios == 0.5) & (gaps < patches[:, 2] / 2)), directed=False
)


def distortion(distances: np.ndarray) -> float:
    """The mean relative error of the pairs, after the best scaling."""
    shares = distances / squareform(steps)
    return float(np.abs(shares * shares.sum() / (shares**2).sum() - 1).mean())


def hyperbolic(c: float) -> np.ndarray:
    x, y, h = (patches * [1, 1, c]).T
    ball = np.c_[2 * x, 2 * y, x**2 + y**2 + h**2 - 1] / (x**2 + y**2 + (h + 1) ** 2)[:, None]
    return squareform(Manifold.named("poincare:3").distances(ball).value, checks=False)


error, c = min((distortion(hyperbolic(c)), c) for c in (0.35, 0.5, 0.7, 1, 1.4, 2))
layout = np.c_[patches[:, :2] / 4, np.log2(patches[:, 2])]
print(f"{len(patches)} patches, half-space with c = {c}: {error:.1%}")
print(f"flat, as (x, y, log side): {distortion(pdist(layout)):.1%}")
print(f"flat, by metric scaling: {distortion(pdist(smacof(steps, init=layout, n_components=3, n_init=1)[0])):.1%}")

photo = Image.fromarray(load_sample_image("china.jpg")[:400, 60:460])
half_space = Manifold.from_tensors(lambda p: np.eye(3) / np.where(p[:, 2] > 0, p[:, 2], np.nan)[:, None, None] ** 2, 3)
ends = np.array([[120, 130, 30 * c], [330, 300, 30 * c]])
figure, axes = pyplot.subplots(2, figsize=(9, 2.6), layout="constrained")
for ax, title, curve in zip(
    axes, ("straight", "geodesic"), (np.linspace(ends[0], ends[1], 10), half_space.path(*ends).sample(10)), strict=True
):
    boxes = [(x - h / c / 2, y - h / c / 2, x + h / c / 2, y + h / c / 2) for x, y, h in curve]
    ax.imshow(np.hstack([np.asarray(photo.crop(box).resize((96, 96))) for box in boxes]))
    ax.set(ylabel=title, xticks=[], yticks=[])
figure.savefig(sys.argv[1], dpi=80)
