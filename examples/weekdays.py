"""From each weekday to the one three days later inside distilgpt2, on the straight line and on the shortest path.

usage: weekdays.py PICTURE.png
"""

import sys

import numpy as np
from matplotlib import pyplot
from transformers import AutoTokenizer

from geodesica import Space

MODEL, LAYER, FRAMES = "distilbert/distilgpt2", 3, 65
DAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]
COLORS = ["#56B4E9", "#E69F00", "#009E73", "#CC79A7", "#0072B2", "#D55E00", "#999999"]

tokenizer = AutoTokenizer.from_pretrained(MODEL)
tokens = [tokenizer.encode(f" {day}")[0] for day in DAYS]
prompts = [f"The meetings are on {DAYS[i - 1]}, {day} and" for i, day in enumerate(DAYS)]
space = Space.from_language_model(MODEL, LAYER, prompts, tokens=4)
print("the likeliest next day:", [DAYS[i] for i in space.decode(space.codes)[:, tokens].argmax(1)])

starts = np.arange(7)
ends = (starts + 3) % 7
paths = space.path(space.codes[starts], space.codes[ends])
print(f"{np.sum(paths.status == 'converged')} of 7 paths converged")
curves = {
    "straight line": np.linspace(space.codes[starts], space.codes[ends], FRAMES, axis=1),
    "shortest path": paths.sample(FRAMES),
}
figure, axes = pyplot.subplots(1, 2, figsize=(8, 2.8), sharey=True, layout="constrained")
for ax, (name, curve) in zip(axes, curves.items(), strict=True):
    chances = np.stack([space.decode(points) for points in curve])
    roots = np.sqrt(chances, dtype=float)
    length = 2 * np.linalg.norm(np.diff(roots, axis=1), axis=2).sum(1)
    # No path is shorter than the great circle between its ends' distributions.
    bound = 4 * np.arcsin(np.linalg.norm(roots[:, 0] - roots[:, -1], axis=1) / 2)
    # The days in between would be followed by the days 2 and 3 after the start.
    between = np.stack([chances[i][:, [tokens[(i + k) % 7] for k in (2, 3)]].sum(1) for i in starts])
    rise = between.max(1) - between[:, [0, -1]].max(1)
    print(f"{name}: {np.mean(length / bound):.3f} times the bound; days in between gain {rise.mean():.3f} on the way")
    for day, token, color in zip(DAYS, tokens, COLORS, strict=True):
        ax.plot(np.linspace(0, 1, FRAMES), chances[0, :, token], color=color, label=day)
    ax.set(title=name, xlabel="from Monday to Thursday")
axes[0].set_ylabel("probability of the next word")
figure.legend(handles=axes[0].lines, loc="outside right center", frameon=False)
figure.savefig(sys.argv[1], dpi=90)
