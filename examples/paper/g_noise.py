"""The relaxed metric (Eq. 9) and the exact rule for σ, against the mean over draws of the decoder's noise (Eq. 8)."""

import time

import numpy as np
from common import arguments, four_classes, panels, scatter

args = arguments(__doc__)
space = four_classes(args.data)
RECIPE = {"projection": {"components": 10}, "term": [{"kind": "cost", "label": 2}]}
spaces = {noise: space.steer(RECIPE, noise=noise) for noise in ("sampled", "relaxed", "exact")}
ends = np.random.default_rng(0).choice(space.codes[space.labels != "2"], (2, 20))


def sampled_length(curve: np.ndarray) -> float:
    steps = np.diff(curve, axis=0)
    return float(np.sqrt(spaces["sampled"].inner(curve[:-1] + steps / 2, steps, steps)).sum())


figure, axes = panels(list(spaces), 3)
lengths = {}
for ax, (name, steered) in zip(axes, spaces.items(), strict=True):
    began = time.process_time()
    paths = steered.path(ends[0], ends[1])
    seconds = time.process_time() - began
    lengths[name] = np.array([sampled_length(curve) for curve in paths.sample(200)])
    excess = lengths[name] / lengths["sampled"] - 1
    print(
        f"{name}: median excess {np.median(excess):.1%}, largest {excess.max():.1%}, under the sampled metric; "
        f"{np.sum(paths.status == 'converged')} of 20 converged in {seconds:.1f} s"
    )
    scatter(ax, space.codes, space.labels)
    paths.plot(ax, linewidth=1, markersize=2)
    ax.set(xlabel="", ylabel="")
axes[0].legend(markerscale=4, title="digit")
figure.savefig(args.picture, dpi=80)
