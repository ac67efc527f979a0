"""The mean of two classes: the average of the codes, and the Fréchet mean without and with steering."""

import numpy as np
from common import arguments, four_classes, nearest_labels, panels, scatter, tile

args = arguments(__doc__)
space = four_classes(args.data)
points = np.concatenate([space.codes[space.labels == label][:100] for label in ("0", "1")])
steered = space.steer(avoid=3)
means = {"average": points.mean(0), "Fréchet mean": space.mean(points).point, "avoiding 3": steered.mean(points).point}
figure, axes = panels([*means, "decoded"], 4)
for ax, (name, mean), geometry in zip(axes, means.items(), (None, space, steered), strict=False):
    scatter(ax, space.codes, space.labels)
    for curve in (
        geometry.path(mean, points[::10]).points if geometry else [np.stack([mean, end]) for end in points[::10]]
    ):
        ax.plot(*curve.T, color="black", linewidth=0.7)
    ax.plot(*mean, "o", color="white", markeredgecolor="black")
    print(f"{name}: at {mean.round(2)}, nearest to a code of class {nearest_labels(space, mean)}")
axes[0].legend(markerscale=4, title="class")
tile(axes[3], space.decode(np.stack(list(means.values())))[None])
figure.savefig(args.picture, dpi=80)
