"""The generator's faces, at the size that the judges take."""

from pathlib import Path

import numpy as np

from geodesica import Space

KNOWN = 600


def shrink(pictures: np.ndarray, side: int) -> np.ndarray:
    *front, height, _ = pictures.shape
    step = height // side
    rows = pictures.reshape(*front, side, step, height).mean(-2, dtype=np.float32)
    return rows.reshape(*front, side, side, step).mean(-1)


def render(space: Space, points: np.ndarray) -> np.ndarray:
    return np.stack([shrink(space.decode(point), 256) for point in points])


def known_faces(space: Space, folder: Path) -> np.ndarray:
    """Those of the first codes. They take a minute, and so are kept in the folder."""
    if not (folder / "faces.npy").exists():
        np.save(folder / "faces.npy", render(space, space.codes[:KNOWN]).astype(np.float16))
    return np.asarray(np.load(folder / "faces.npy"), np.float32)
