"""Kernel densities of some codes: Euclidean, geodesic, and geodesic while avoiding the digits around three spots."""

import numpy as np
from common import arguments, avoiding, four_classes, panels

from geodesica import Manifold

args = arguments(__doc__)
space = four_classes(args.data)
spots = np.stack([np.median(space.codes[space.labels == label], 0) for label in ("0", "2", "3")])
steered, chosen = avoiding(space, spots)


def are_chosen(points: np.ndarray) -> np.ndarray:
    nearest = space.codes[np.linalg.norm(points[:, None] - space.codes, axis=2).argmin(1)]
    return np.asarray((nearest[:, None] == chosen).all(2).any(1))


points = np.random.default_rng(0).choice(space.codes[~are_chosen(space.codes)], 60, replace=False)
low, high = np.quantile(space.codes, [0.01, 0.99], 0)
grid = low + (high - low) * np.mgrid[0:1:32j, 0:1:32j].reshape(2, -1).T
geometries = {"Euclidean": Manifold.named("euclidean:2"), "geodesic": space, "avoiding the crosses": steered}
figure, axes = panels(list(geometries), 3)
for ax, (name, geometry) in zip(axes, geometries.items(), strict=True):
    density = geometry.density(grid, points, tolerance=0.05).value
    ax.contourf(*grid.T.reshape(2, 32, 32), density.reshape(32, 32), 12, cmap="Blues")
    ax.scatter(*points.T, s=4, color="black", linewidths=0)
    ax.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]))
    print(f"{name}: {density[are_chosen(grid)].sum() / density.sum():.1%} of the grid's density is on chosen digits")
axes[2].scatter(*chosen.T, s=6, color="#D55E00", marker="x", linewidths=0.5)
figure.savefig(args.picture, dpi=80)
