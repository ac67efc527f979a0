"""Fig. 8: a 2-D VAE on four digits, under LDA, a local covariance, their sum, and a cost. No number is set by hand."""

import numpy as np
from common import arguments, four_classes, panels, scatter
from scipy.spatial import cKDTree

from geodesica import Path, Space

PAIRS, FRAMES = 24, 60


def three_points(space: Space, ends: np.ndarray) -> np.ndarray:
    """In the middle of the 3s, which the plain paths leave aside, and lined up in the direction of those paths."""
    threes, direction = space.codes[space.labels == "3"], ends[1].mean(0) - ends[0].mean(0)
    along = (threes - np.median(threes, 0)) @ direction / (direction @ direction)
    return np.asarray(np.median(threes, 0) + np.outer(np.quantile(along, [0.25, 0.5, 0.75]), direction))


def shares(space: Space, paths: Path, *groups: np.ndarray) -> list[float]:
    """Of the frames whose nearest code is in each group of rows."""
    nearest = cKDTree(space.codes).query(paths.sample(FRAMES))[1]
    return [np.isin(nearest, rows).mean() for rows in groups]


args = arguments(__doc__)
NAMES = ["Euclidean", "LDA: 2 against the rest", "local covariance", "their sum", "the sum and a cost"]
figure, axes = panels(NAMES + [""] * 10, 5, (2.4, 2.4))
for seed in range(3):
    space = four_classes(args.data, seed)
    random = np.random.default_rng(seed)
    ends = np.stack([random.choice(space.codes[space.labels == label], PAIRS) for label in "10"])
    points = three_points(space, ends)
    around = np.unique(cKDTree(space.codes).query(points, 100)[1])
    lda = {"kind": "local_lda", "groups": [[0, 1, 3], [2]]}
    covariance = {"kind": "local_covariance", "data": space.decode(space.codes[around])}
    cost = {"kind": "cost", "data": covariance["data"]}
    recipes = [[{"kind": "euclidean"}], [lda], [covariance], [lda, covariance], [lda, covariance, cost]]
    for ax, name, terms in zip(axes[5 * seed :], NAMES, recipes, strict=False):
        paths = space.steer({"projection": {"components": 10}, "term": terms}).path(*ends)
        scatter(ax, space.codes, space.labels)
        paths[:8].plot(ax, linewidth=1, markersize=2)
        ax.scatter(*points.T, color="red", marker="x", zorder=9)
        ax.set(xlabel="", ylabel="")
        twos, near = shares(space, paths, np.flatnonzero(space.labels == "2"), around)
        print(f"seed {seed}, {name}: {twos:.1%} of the frames among the 2s, and {near:.1%} around the three points")
axes[0].legend(markerscale=4, loc="best")
figure.savefig(args.picture, dpi=80)
