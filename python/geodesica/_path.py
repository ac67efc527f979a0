"""One shortest path, or a batch of them."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

import geodesica._native as _native

from ._anndata import counts_for
from ._inputs import Array, File
from ._trends import Trends


def resample(points: Array, steps: Array, count: int) -> Array:
    """`count` points at equal steps of length along one polyline."""
    marks = np.r_[0, np.cumsum(steps)] if np.sum(steps) > 0 else np.arange(len(points))
    return np.stack([np.interp(np.linspace(0, marks[-1], count), marks, axis) for axis in points.T], 1)


@dataclass(frozen=True)
class Path:
    """A polyline. For a batch, each field has one more axis in front, and `path[i]` picks a path."""

    points: Array = field(repr=False)
    length: Any
    """Of this polyline under the metric."""
    error: Any
    """An estimate of the error in `length`, plus the polyline's excess over the geodesic beside it."""
    status: Any
    """One of converged, iteration_limit, time_limit and not_finite."""
    steps: Array = field(repr=False)
    """The length of each segment."""
    space: Any = field(repr=False)
    reach: Any = field(default=0.0, repr=False)
    """How far out its farthest point lies, where 1 is the edge of the bulk of the codes; 0 if there are none."""

    def __getitem__(self, index: Any) -> "Path":
        if self.points.ndim == 2:
            raise TypeError("this is a single path; its nodes are in `points`")
        reach = np.broadcast_to(self.reach, len(self.points))
        parts = (part[index] for part in (self.points, self.length, self.error, self.status, self.steps, reach))
        points, length, error, status, steps, reach = parts
        return Path(points, length, error, status, steps, self.space, reach)

    def _packed(self) -> tuple[Array, Array]:
        """As the native module takes a batch."""
        steps = np.array(self.steps, ndmin=2)
        return np.array(self.points.reshape(len(steps), np.prod(self.points.shape[-2:]))), steps

    @property
    def gap(self) -> Any:
        """How far it gets from the nearest code, in units of the codes' spacing there. Past 2, the region is empty."""
        gaps = _native.gaps_of(self.space.codes, *self._packed())
        return gaps[0] if self.points.ndim == 2 else gaps

    def trends(self, frames: int = 50, *, data: Any = None, layer: str | None = None) -> Trends:
        """What each output of the decoder does along these paths, at that many `frames`.

        `data` has a row for each code, in `layer` if it is an AnnData object. It is drawn beside the trends, and is
        needed only if the space was too large to store it.
        """
        if not hasattr(self.space, "_need_native"):
            raise _native.InputError("trends are those of a decoder's outputs; give a path of a Space")
        native = self.space._need_native("a trend")
        return Trends(_native.find_trends(native, *self._packed(), frames, counts_for(native, data, layer)))

    def sample(self, count: int = 10) -> Array:
        """`count` points at equal steps of length, with both ends."""
        if self.points.ndim == 2:
            return resample(self.points, self.steps, count)
        return np.stack([resample(points, steps, count) for points, steps in zip(self.points, self.steps, strict=True)])

    def decode(self, count: int = 10) -> Array:
        """The decoder's mean at those points."""
        points = self.sample(count)
        frames: Array = self.space.decode(points.reshape(-1, points.shape[-1]), frame=False)
        return frames.reshape(*points.shape[:-1], *frames.shape[1:])

    def save_movie(self, file: File, frames: int = 50) -> None:
        """Writes a GIF of that many decoded `frames` at equal steps. The paths of a batch play side by side."""
        _native.require_movie_output(file)
        if frames < 2 or self.points.size == 0:
            raise _native.InputError("a movie needs a path and 2 frames or more")
        shape = self.space.output_shape
        _native.write_movie(file, self.decode(frames).reshape(-1, np.prod(shape)), shape, frames)

    def plot(
        self,
        ax: Any = None,
        frames: int = 10,
        *,
        color_by: Any = None,
        embedding: Any = None,
        thumbnails: int = 0,
        **style: Any,
    ) -> Any:
        """Draws the path over the codes with matplotlib, and gives the axes; `.figure.savefig` writes PDF or SVG.

        ax: where to draw. A new figure also gets that many decoded `frames` below.
        color_by: a number for each code, which colours it in place of its label.
        embedding: each code's place in two dimensions, such as a UMAP gives. The path follows its nearest codes.
        thumbnails: the most decoded codes to draw at their places.
        style: keywords for the path's line.
        """
        from ._plot import plot_paths

        return plot_paths(self, ax, frames, color_by, embedding, thumbnails, style)
