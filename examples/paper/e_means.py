"""The mean of zeros and ones: the codes' average, the Fréchet mean, and one that avoids the digits around that."""

import numpy as np
from common import arguments, avoiding, four_classes, panels, scatter, tile

args = arguments(__doc__)
space = four_classes(args.data)
points = np.concatenate([space.codes[space.labels == label][:100] for label in ("0", "1")])
plain = space.mean(points)
steered, chosen = avoiding(space, plain.point[None])
moved = steered.mean(points)
means = {"average": points.mean(0), "Fréchet mean": plain.point, "avoiding the crosses": moved.point}
figure, axes = panels([*means, "decoded"], 4)
for ax, (name, mean), geometry in zip(axes, means.items(), (None, space, steered), strict=False):
    scatter(ax, space.codes, space.labels)
    for curve in (
        geometry.path(mean, points[::10]).points if geometry else [np.stack([mean, end]) for end in points[::10]]
    ):
        ax.plot(*curve.T, color="black", linewidth=0.7)
    ax.plot(*mean, "o", color="white", markeredgecolor="black")
    gap = np.linalg.norm(space.decode(chosen) - space.decode(mean), axis=(1, 2)).min()
    print(f"{name}: at {mean.round(2)}; its picture lies {gap:.2f} from the nearest chosen one")
print(f"statuses: {plain.status}, {moved.status}")
axes[2].scatter(*chosen.T, s=10, color="#D55E00", marker="x", linewidths=0.7)
axes[0].legend(markerscale=4, title="digit")
tile(axes[3], space.decode(np.stack(list(means.values())))[None])
figure.savefig(args.picture, dpi=80)
