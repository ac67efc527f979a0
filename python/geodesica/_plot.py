"""Pictures of paths."""

import math
from typing import Any

import numpy as np
from matplotlib import pyplot

from ._inputs import Array

# Okabe and Ito's colours, which most colour-blind readers can tell apart.
COLORS = ["#56B4E9", "#E69F00", "#009E73", "#CC79A7", "#F0E442", "#0072B2", "#D55E00", "#999999"]
MAX_STRIPS = 4


def as_images(frames: Array) -> Array | None:
    """(n, height, width) or (n, height, width, 3), if the frames are pictures."""
    shape = [extent for extent in frames.shape[1:] if extent != 1]
    side = math.isqrt(frames[0].size)
    if len(shape) == 1 and side**2 == shape[0] and side >= 8:
        shape = [side, side]
    images = frames.reshape(len(frames), *shape)
    if len(shape) == 3 and shape[0] == 3:
        return np.moveaxis(images, 1, 3)
    return images if len(shape) == 2 or (len(shape) == 3 and shape[2] == 3) else None


def plot_codes(ax: Any, codes: Array, labels: Array | None) -> None:
    names = np.unique(labels) if labels is not None else np.array([])
    if not 0 < len(names) <= 2 * len(COLORS):
        ax.scatter(*codes.T, s=4, color="0.75", linewidths=0)
        return
    for i, name in enumerate(names):
        style = {"color": COLORS[i % len(COLORS)], "marker": "o^"[i // len(COLORS)], "label": name.replace("$", r"\$")}
        ax.scatter(*codes[labels == name].T, s=6, linewidths=0, **style)
    ax.legend(markerscale=2.5, loc="upper left", bbox_to_anchor=(1, 1), frameon=False)


def plot_paths(path: Any, ax: Any, frames: int, style: dict[str, Any]) -> Any:
    space, batch = path.space, path.points.ndim == 3
    curves = path.points if batch else path.points[None]
    if ax is None:
        decoded = (
            (path[:MAX_STRIPS] if batch else path).decode(frames) if hasattr(space, "decode") and frames > 1 else None
        )
        images = None if decoded is None else as_images(decoded.reshape(-1, *space.output_shape))
        if images is None:
            ax = pyplot.subplots(layout="constrained")[1]
        else:
            strip = np.vstack([np.hstack(row) for row in images.reshape(-1, frames, *images.shape[1:])])
            height = 6 * strip.shape[0] / strip.shape[1]
            ax, below = pyplot.subplots(
                2, figsize=(6.4, 4.8 + height), height_ratios=[4.5, height], layout="constrained"
            )[1]
            below.imshow((strip - strip.min()) / max(np.ptp(strip), 1e-30), cmap="gray")
            below.axis("off")

    size = curves.shape[2]
    axes, name = np.eye(size, 2), "z"
    if size > 2:
        cloud = space.codes if len(space.codes) > 2 else np.nan_to_num(curves.reshape(-1, size))
        axes, name = np.linalg.eigh(np.cov(cloud.T))[1][:, :-3:-1], "principal axis "
    if not ax.collections:
        plot_codes(ax, space.codes @ axes, getattr(space, "labels", None))
    for curve, status in zip(curves @ axes, np.atleast_1d(path.status), strict=True):
        usual = {"color": "black", "linestyle": "-" if status == "converged" else ":", "marker": "o", "markersize": 4}
        ax.plot(*curve.T, markevery=[0, len(curve) - 1], **usual | style)
    ax.set(xlabel=f"{name}1", ylabel=f"{name}2")
    return ax
