"""Pictures of paths."""

import math
from typing import Any

import numpy as np
from matplotlib import pyplot
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.offsetbox import AnnotationBbox, OffsetImage

import geodesica._native as _native

from .._base.types import Array, ArrayLike
from .._data.inputs import points_of

# Okabe and Ito's colours, which most colour-blind readers can tell apart.
COLORS = ["#56B4E9", "#E69F00", "#009E73", "#CC79A7", "#F0E442", "#0072B2", "#D55E00", "#999999"]
MAX_STRIPS = 4
MARKERS = "o^sDv"
THUMBNAIL_POINTS = 24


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


def in_unit_range(images: Array) -> Array:
    return np.asarray((images - images.min()) / max(np.ptp(images), 1e-30))


def for_each_code(values: ArrayLike, columns: int, space: Any, name: str) -> Array:
    rows = points_of(values)
    _native.require_row_for_each_code(rows, columns, len(space.codes), name)
    return rows


def plot_thumbnails(ax: Axes, space: Any, places: Array, count: int) -> None:
    ax.figure.figure.draw_without_rendering()  # Settles the limits and the layout, which say what overlaps.
    chosen = _native.choose_apart(ax.transData.transform(places) * 72 / ax.figure.dpi, count, 1.1 * THUMBNAIL_POINTS)
    images = as_images(space.decode(space.codes[chosen], frame=False)) if chosen and hasattr(space, "decode") else None
    if images is None:
        raise _native.InputError("the space has no codes that decode to images; leave out the thumbnails")
    for place, image in zip(places[chosen], in_unit_range(images), strict=True):
        picture = OffsetImage(image, zoom=THUMBNAIL_POINTS / max(image.shape[:2]), cmap="gray", norm=Normalize(0, 1))
        ax.add_artist(AnnotationBbox(picture, tuple(place), frameon=False, zorder=1.5))


def plot_codes(ax: Axes, codes: Array, labels: Array | None, owns_figure: bool) -> None:
    names = np.unique(labels) if labels is not None else np.array([])
    if not 0 < len(names) <= len(MARKERS) * len(COLORS):
        ax.scatter(codes[:, 0], codes[:, 1], s=4, color="0.75", linewidths=0)
        return
    for i, name in enumerate(names):
        x, y = codes[labels == name].T
        ax.scatter(x, y, s=6, linewidths=0, color=COLORS[i % len(COLORS)], marker=MARKERS[i // len(COLORS)])
    # Only a figure with a layout engine makes room beside its axes.
    figure = ax.figure.figure
    beside: dict[str, Any] = (
        {"loc": "upper left", "bbox_to_anchor": (1, 1), "frameon": False} if figure.get_layout_engine() else {}
    )
    texts = [name.replace("$", r"\$") for name in names]
    legend = ax.legend(ax.collections[-len(names) :], texts, markerscale=2.5, ncols=-(-len(names) // 14), **beside)
    if owns_figure:
        figure.set_figwidth(figure.get_figwidth() + legend.get_window_extent().width / figure.dpi)


def plane_of(codes: Array, curves: Array) -> tuple[Array, str]:
    """Two axes as columns, and their name."""
    size = curves.shape[2]
    if size <= 2:
        return np.eye(size, 2), "z"
    cloud = codes if len(codes) > 2 else np.nan_to_num(curves.reshape(-1, size))
    return np.linalg.svd(cloud - cloud.mean(0), full_matrices=False)[2][:2].T, "principal axis "


def plot_paths(
    path: Any,
    ax: Axes | None,
    frames: int,
    color_by: ArrayLike | None,
    embedding: ArrayLike | None,
    thumbnails: int,
    style: dict[str, Any],
) -> Axes:
    space, batch = path.space, path.points.ndim == 3
    curves = path.points if batch else path.points[None]
    numbers = None if color_by is None else for_each_code(color_by, 1, space, "color_by")[:, 0]
    places = None if embedding is None else for_each_code(embedding, 2, space, "embedding")
    if owns_figure := ax is None:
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
            below.imshow(in_unit_range(strip), cmap="gray")
            below.axis("off")

    if places is None:
        axes, name = plane_of(space.codes, curves)
        places, lines = space.codes @ axes, list(curves @ axes)
    else:
        # An embedding bends even a straight segment.
        fine = (_native.fill_up(np.array(curve), 4 * len(curve) + 61) for curve in curves)
        lines, name = [_native.place_among(space.codes, places, curve) for curve in fine], "embedding "
    if numbers is not None:
        dots = ax.scatter(places[:, 0], places[:, 1], c=numbers, s=6, linewidths=0)
        ax.figure.colorbar(dots, ax=ax, label=str(getattr(color_by, "name", "") or "").replace("$", r"\$"))
    elif not ax.collections:
        plot_codes(ax, places, getattr(space, "labels", None), owns_figure)
    for curve, status in zip(lines, np.atleast_1d(path.status), strict=True):
        usual: dict[str, Any] = {
            "color": "black",
            "linestyle": "-" if status == "converged" else ":",
            "marker": "o",
            "markersize": 4,
        }
        ax.plot(*curve.T, markevery=[0, len(curve) - 1], **usual | style)
    ax.set(xlabel=f"{name}1", ylabel=f"{name}2")
    if thumbnails > 0:
        plot_thumbnails(ax, space, places, thumbnails)
    return ax
