"""Kernel densities of the codes outside class 3: Euclidean, geodesic, and geodesic while avoiding that class."""

import numpy as np
from common import arguments, four_classes, nearest_labels, panels

from geodesica import Manifold

args = arguments(__doc__)
space = four_classes(args.data)
points = space.codes[space.labels != "3"][:60]
low, high = np.quantile(space.codes, [0.002, 0.998], 0)
grid = low + (high - low) * np.mgrid[0:1:24j, 0:1:24j].reshape(2, -1).T
inside = nearest_labels(space, grid) == "3"
geometries = {"Euclidean": Manifold.named("euclidean:2"), "geodesic": space, "avoiding 3": space.steer(avoid=3)}
figure, axes = panels(list(geometries), 3)
for ax, (name, geometry) in zip(axes, geometries.items(), strict=True):
    density = geometry.density(grid, points, tolerance=0.05).value
    ax.contourf(*grid.T.reshape(2, 24, 24), density.reshape(24, 24), 12, cmap="Blues")
    ax.scatter(*space.codes[space.labels == "3"].T, s=2, color="#E69F00", linewidths=0)
    ax.scatter(*points.T, s=4, color="black", linewidths=0)
    ax.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]))
    print(f"{name}: {density[inside].sum() / density.sum():.1%} of the grid's density lies in class 3")
figure.savefig(args.picture, dpi=80)
