"""A 2-D VAE on four classes, under LDA, local covariance, a cost and their sums."""

from typing import Any

import numpy as np
from common import arguments, four_classes, nearest_labels, panels, scatter

args = arguments(__doc__)
space = four_classes(args.data)
LDA = {"kind": "local_lda", "groups": [[0, 1, 3], [2]]}
COVARIANCE = {"kind": "local_covariance"}
COST = {"kind": "cost", "label": 2}
RECIPES: dict[str, list[Any]] = {
    "Euclidean": [{"kind": "euclidean"}],
    "LDA: 2 against the rest": [LDA],
    "local covariance": [COVARIANCE],
    "cost on 2": [COST],
    "LDA + cost": [LDA, COST],
    "LDA + covariance + cost": [LDA, COVARIANCE, COST],
}
ends = np.random.default_rng(0).choice(space.codes[space.labels != "2"], (2, 100))
figure, axes = panels(list(RECIPES), 3)
for ax, (name, terms) in zip(axes, RECIPES.items(), strict=True):
    paths = space.steer({"projection": {"components": 10}, "term": terms}).path(ends[0], ends[1])
    scatter(ax, space.codes, space.labels)
    paths[:15].plot(ax, linewidth=1, markersize=2)
    ax.set(xlabel="", ylabel="")
    points = np.stack([curve[np.linspace(0, len(curve) - 1, 30).astype(int)] for curve in paths.points])
    print(f"{name}: {(nearest_labels(space, points) == '2').mean():.1%} of the nodes lie in class 2")
axes[0].legend(markerscale=4, title="class", loc="best")
figure.savefig(args.picture, dpi=80)
