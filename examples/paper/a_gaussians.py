"""A WGAN on seven Gaussians: samples from the prior and by the metric, and LANDs against a GMM."""

import numpy as np
from common import arguments, panels, scatter
from sklearn.mixture import GaussianMixture

from geodesica import Space, score

args = arguments(__doc__)
angles = 2 * np.pi * np.arange(7) / 7
figures = []
for seed in range(5):
    random = np.random.default_rng(seed)
    data = 2 * np.c_[np.cos(angles), np.sin(angles)][random.integers(7, size=3500)] + 0.1 * random.normal(
        size=(3500, 2)
    )
    space = Space.fit(data, 2, model="wgan", seed=seed).steer({"term": [{"kind": "support"}]})
    samples = [space.decode(z) for z in (space.sample_prior(3500, seed=seed), space.sample(3500, seed=seed).points)]
    figures.append([(1 - precision, recall) for precision, recall in (score(data, points) for points in samples)])
for name, (off, recall) in zip(("prior", "metric"), np.median(figures, 0), strict=True):
    print(f"{name}: {off:.1%} off the data, recall {recall:.3f}, as the median of 5 seeds")

# The generator folds over itself, so the data's own codes are scattered over its sheets. Samples by the metric are not.
codes = space.sample(700).points
lands = space.lands(codes, k=7, tolerance=0.1)
mixtures = [GaussianMixture(7, n_init=3, random_state=0).fit(codes).sample(1400), lands.sample(1400, tolerance=0.1)]
figure, axes = panels(["from the prior", "by the metric", "from a GMM on those", "from a mixture of LANDs"], 4)
for ax, points in zip(axes, samples, strict=False):
    ax.scatter(*points.T, s=2, color="black", linewidths=0)
for ax, name, (z, components) in zip(axes[2:], ("GMM", "LANDs"), mixtures, strict=True):
    scatter(ax, space.decode(z), components)
    print(f"{name}: {1 - score(data, space.decode(z)).precision:.1%} off the data")
print("LANDs:", ", ".join(land.status for land in lands.components))
for ax in axes:
    ax.set(xlim=(-3, 3), ylim=(-3, 3))
figure.savefig(args.picture, dpi=80)
