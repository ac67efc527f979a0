"""One shortest path, or a batch of them."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

import geodesica._native as _native

from .._base.docstrings import public
from .._base.types import Array, ArrayLike, Data, File, Numbers, Selection, Texts
from .._data.annotated import counts_for
from .trends import Trends

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True)
class PathDetails:
    """How a `Path` came about. For a batch of n paths, each attribute has the shape (n,).

    Attributes
    ----------
    route
        Where its first guess came from: "straight", "grid", "table", "codes", "arch" or "initial". It is "formula" or
        "tangents" if none was needed, and "through_data" if the path follows the codes.
    starts
        How many first guesses were tried.
    segments
        How many the solver gave it. In a batch, paths are then filled up to one number of `points`.
    passes
        Of one point through the decoder and back, for this pair alone. One that only goes forward counts half.
    tether_share
        The tether's share of the length that the solver minimized.
    ending
        Why the solver stopped: the "tolerance" was met, the "budget" of passes was spent, the "resolution" of the
        numbers was reached, the "time" was up, the metric is "undefined", or every line was "blocked" by a keep-out.
    """

    route: Texts
    starts: Numbers
    segments: Numbers
    passes: Numbers
    tether_share: Numbers
    ending: Texts

    def __getitem__(self, index: Selection) -> "PathDetails":
        return PathDetails(*(part[index] for part in vars(self).values()))


def detail_arrays(native: tuple[Any, ...]) -> tuple[Array, ...]:
    """The fields of `PathDetails`, from what the native module gives."""
    routes, *numbers, endings = native
    return np.array(routes, object), *numbers, np.array(endings, object)


class PathJob(NamedTuple):
    """The pairs whose paths are wanted, and where those should go."""

    starts: Array
    ends: Array
    initial: Array | None
    via: Array
    through_data: bool


@dataclass(frozen=True)
class Path:
    """A path as a chain of straight segments, from `Manifold.path`.

    In a batch of n paths, every attribute but `space` has one more axis in front, and ``path[i]`` picks one path.

    Attributes
    ----------
    points
        Shape (nodes, dim), from the first end to the second. They are not evenly spaced; `sample` gives such points.
    length
        Under the metric: for a plain decoder, the length of the decoded curve.
    error
        An estimate of the error in `length`, plus how much longer this chain is than the smooth shortest path beside
        it.
    status
        How the solver ended, as for an `Estimate`. It is "converged" if `error` is at most the tolerance times
        `length`.
    steps
        Shape (nodes − 1,): the length of each segment.
    space
        The manifold that the path lies in.
    reach
        How far out its farthest point lies, where 1 is the edge of the bulk of the codes; 0 if there are no codes. Past
        3, it passes where the decoder was never trained.
    details
        The `PathDetails`: how it came about. None in a pickle from a release that had none.
    """

    points: Array = field(repr=False)
    length: Numbers
    error: Numbers
    status: Texts
    steps: Array = field(repr=False)
    space: Any = field(repr=False)
    reach: Numbers = field(default=0.0, repr=False)
    details: PathDetails | None = field(default=None, repr=False)
    # The AnnData object that `cells.paths` found it in, whose counts `trends` shows. A pickle does not hold them.
    _cells: Any = field(default=None, repr=False, compare=False)

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "_cells"}

    def __getitem__(self, index: Selection) -> "Path":
        if self.points.ndim == 2:
            raise TypeError("this is a single path; its nodes are in `points`")
        reach = np.broadcast_to(self.reach, len(self.points))
        parts = (
            np.asarray(part)[index] for part in (self.points, self.length, self.error, self.status, self.steps, reach)
        )
        points, length, error, status, steps, reach = parts
        return Path(points, length, error, status, steps, self.space, reach, self.details and self.details[index])

    def _packed(self) -> tuple[Array, Array]:
        """As the native module takes a batch."""
        steps = np.array(self.steps, ndmin=2)
        return np.array(self.points.reshape(len(steps), np.prod(self.points.shape[-2:]))), steps

    @property
    def gap(self) -> Numbers:
        """How far the path gets from the nearest code, in units of the codes' spacing there: a number, or shape (n,).

        Past 2, it crosses a region without data.
        """
        gaps = _native.gaps_of(self.space.codes, *self._packed())
        return gaps[0] if self.points.ndim == 2 else gaps

    @public
    def trends(self, frames: int = 50, *, data: Data | None = None, layer: str | None = None) -> Trends:
        """What each output of the decoder, such as a gene, does along the path, or on average along a batch of paths.

        Parameters
        ----------
        frames
            At how many points, at equal steps of length, each path is decoded.
        data
            A row for each code, which is drawn beside the trends: an array, a data frame or an AnnData object. By
            default it is that which the space keeps, or the cells that `cells.paths` was given; or else the decoded
            codes stand in.
        {layer}

        Returns
        -------
        The `Trends`.
        """
        if not hasattr(self.space, "_source"):
            raise _native.InputError("trends are those of a decoder's outputs; give a path of a Space")
        native, cells = self.space._source, self._cells
        data = cells if data is None else data
        return Trends(_native.find_trends(native, *self._packed(), frames, counts_for(native, data, layer)))

    @public
    def sample(self, count: int = 10) -> Array:
        """Points along the path between which the decoded output changes at an even pace, whatever the steering.

        They lie on a smooth curve through the path's `points`.

        Parameters
        ----------
        count
            How many points, with both ends.

        Returns
        -------
        Shape (count, dim), or (n, count, dim) for a batch.
        """
        if count < 0:
            raise _native.InputError(f"the count is {count}; ask for some points")
        with self.space._lock:
            points: Array = self.space._manifold.frames(*self._packed(), max(count, 2))
        return points.reshape(*self.points.shape[:-2], max(count, 2), self.points.shape[-1])[..., :count, :]

    @public
    def decode(self, count: int = 10) -> Array:
        """The interpolation itself: the decoder's mean at the points that `sample` gives.

        Parameters
        ----------
        count
            How many frames, with both ends.

        Returns
        -------
        Shape (count, ...), or (n, count, ...) for a batch, where ... is the space's `output_shape`.
        """
        points = self.sample(count)
        frames: Array = self.space.decode(points.reshape(-1, points.shape[-1]), frame=False)
        return frames.reshape(*points.shape[:-1], *frames.shape[1:])

    @public
    def save_movie(self, file: File, frames: int = 50) -> None:
        """Writes the decoded pictures along the path as a film. The paths of a batch play side by side.

        Parameters
        ----------
        file
            The name of the GIF file.
        frames
            How many pictures, as `sample` spaces them; 2 or more.
        """
        _native.require_movie_output(file)
        if frames < 2 or self.points.size == 0:
            raise _native.InputError("a movie needs a path and 2 frames or more")
        shape = self.space.output_shape
        _native.write_movie(file, self.decode(frames).reshape(-1, np.prod(shape)), shape, frames)

    @public
    def plot(
        self,
        ax: "Axes | None" = None,
        frames: int = 10,
        *,
        color_by: ArrayLike | None = None,
        embedding: ArrayLike | None = None,
        thumbnails: int = 0,
        **style: Any,
    ) -> "Axes":
        """Draws the path over the codes with matplotlib. One that has not converged is dotted.

        Above two dimensions, the picture shows the plane of the codes' first two principal axes.

        Parameters
        ----------
        ax
            The axes to draw on. By default a new figure is made.
        frames
            How many decoded pictures a new figure shows below the path, if the decoder gives pictures.
        {color_by, embedding, thumbnails}
        **style
            Any keywords of matplotlib's lines, such as `color` and `linewidth`.

        Returns
        -------
        The axes. ``ax.figure.savefig`` writes the picture, also as PDF or SVG.
        """
        from .plot import plot_paths

        return plot_paths(self, ax, frames, color_by, embedding, thumbnails, style)
