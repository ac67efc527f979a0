"""What the experiments of Arvanitidis, Hauberg and Schölkopf (2021) share."""

import argparse
import gzip
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import pyplot

from geodesica import Space

COLORS = ["#56B4E9", "#E69F00", "#009E73", "#CC79A7", "#0072B2", "#D55E00", "#F0E442"]


def arguments(description: str | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("picture", type=Path, help="the PNG file to write")
    parser.add_argument(
        "--data", type=Path, default="/usr/share/datasets/fashion-mnist", help="a folder of MNIST files"
    )
    return parser.parse_args()


def images(folder: Path, classes: list[int], each: int) -> tuple[np.ndarray, np.ndarray]:
    """The first training images of some classes, from 0 to 1, and their labels."""

    def read(name: str, header: int) -> np.ndarray:
        file = next(file for file in sorted(folder.glob(f"train-{name}*")) if file.is_file())
        return np.frombuffer(
            (gzip.decompress if file.suffix == ".gz" else bytes)(file.read_bytes()), np.uint8, -1, header
        )

    labels = read("labels", 8)
    rows = np.sort(np.concatenate([np.flatnonzero(labels == label)[:each] for label in classes]))
    return read("images", 16).reshape(-1, 28, 28)[rows].astype(np.float32) / 255, labels[rows]


def four_classes(folder: Path) -> Space:
    """A 2-D VAE on the classes 0, 1, 3 and 4: in Fashion-MNIST T-shirts, trousers, dresses and coats."""
    data, labels = images(folder, [0, 1, 3, 4], 1000)
    return Space.fit(data, 2, labels, hidden=[256, 128])


def panels(titles: list[str], columns: int, size: tuple[float, float] = (3, 3)) -> tuple[Any, list[Any]]:
    rows = -(-len(titles) // columns)
    figure, axes = pyplot.subplots(rows, columns, figsize=(columns * size[0], rows * size[1]), layout="constrained")
    for ax, title in zip(axes.flat, titles, strict=True):
        ax.set(title=title, xticks=[], yticks=[])
    return figure, list(axes.flat)


def scatter(ax: Any, points: np.ndarray, groups: Any, size: float = 3) -> None:
    for color, group in zip(COLORS, np.unique(groups), strict=False):
        ax.scatter(*points[groups == group].T, s=size, color=color, linewidths=0, label=group)


def tile(ax: Any, frames: np.ndarray) -> None:
    """Shows (rows, columns, height, width) as one picture."""
    ax.imshow(np.vstack([np.hstack(row) for row in frames]), cmap="gray", vmin=0, vmax=1)


def nearest_labels(space: Space, points: np.ndarray) -> np.ndarray:
    assert space.labels is not None
    return space.labels[np.linalg.norm(points[..., None, :] - space.codes, axis=-1).argmin(-1)]
