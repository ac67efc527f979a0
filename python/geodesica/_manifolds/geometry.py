"""Paths and the maps of Riemannian geometry, for any manifold."""

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

import geodesica._native as _native

from .._base.docstrings import public
from .._base.forks import SpaceLock
from .._base.progress import TOLERANCE, Options, Show, options_of, solver
from .._base.results import Estimate, estimate_of, status_code, status_of
from .._base.types import Array, ArrayLike, Numbers
from .._data.inputs import array_of, numbers_of
from .._data.tables import Note, is_frame, tell
from . import dask_jobs
from .path import Path, PathDetails, PathJob, detail_arrays

if TYPE_CHECKING:
    from distributed import Client


class Geometry:
    """A manifold's methods on single points and pairs of them."""

    codes: Array

    _schema: _native.Schema | None = None
    """The names of the coordinates, if the points are rows of a table."""

    _latent_shape: tuple[int, ...] = ()
    """Of one point as the decoder takes it, if that is known."""

    _has_told = False
    """Whether some paths were solved, with the note on the steering."""

    def __init__(self, native: _native.Manifold, codes: Array) -> None:
        self._manifold = native
        self._lock = SpaceLock()
        self.codes = codes

    @property
    def dim(self) -> int:
        """The number of dimensions: for a decoder, the size of a code."""
        return int(self._manifold.dim)

    @contextmanager
    def _solver(self, title: str, options: Options) -> Iterator[_native.Options]:
        with self._lock, solver(title, **options) as native:
            yield native

    def _points(self, values: object, indexes: bool = True) -> tuple[Array, bool]:
        """The rows, and whether they were given as a single one."""
        size = self._manifold.coordinates
        array = array_of(values)
        if indexes and array.ndim == 0 and array.dtype.kind in "iu" and len(self.codes):
            if not -len(self.codes) <= array < len(self.codes):
                raise _native.InputError(f"there is no code {array}; choose one from 0 to {len(self.codes) - 1}")
            return self.codes[[int(array)]], True
        array = numbers_of(values if is_frame(values) else array, self._schema)
        if array.shape in ((size,), self._latent_shape or (size,)) or (array.ndim == 0 and size == 1):
            return array.reshape(1, size), True
        if array.ndim == 0 or array.size != len(array) * size:
            shape = f"shape {array.shape}{' without columns of ids and text' if is_frame(values) else ''}"
            raise _native.InputError(f"{shape}, but points have {size} value(s); give (n, {size}) or one")
        return array.reshape(-1, size), False

    def _batch(self, *arguments: object) -> tuple[list[Array], bool]:
        """The same for arguments that go together. A single row serves for all."""
        rows, singles = zip(*map(self._points, arguments), strict=True)
        counts = {len(array) for array in rows} - {1}
        if len(counts) > 1:
            raise _native.InputError(f"the batches have {[len(array) for array in rows]} rows; give as many of each")
        return [np.ascontiguousarray(array) for array in np.broadcast_arrays(*rows)], all(singles)

    def _solve(self, name: str, options: Options, *arguments: object) -> Estimate:
        rows, single = self._batch(*arguments)
        with self._solver(name, options) as native:
            return estimate_of(getattr(self._manifold, name)(*rows, native), single)

    def _evaluate(self, name: str, *arguments: object) -> Any:
        rows, single = self._batch(*arguments)
        with self._lock:
            values = getattr(self._manifold, name)(*rows)
        return values[0] if single else values

    def _unsteered(self) -> _native.Manifold | None:
        """What the next paths are compared with, to tell how much the steering changes."""
        return None

    def _curves(self, initial: Path | ArrayLike, count: int) -> Array:
        """One for each of `count` pairs."""
        size = self._manifold.coordinates
        curves = numbers_of(initial.points if isinstance(initial, Path) else initial, self._schema)
        if curves.ndim not in (2, 3) or curves.shape[-2] < 2 or curves.shape[-1] != size:
            cure = f"give a Path, curves (n, points, {size}) or one curve (points, {size}), with 2 points or more"
            raise _native.InputError(f"initial has the shape {curves.shape}; {cure}")
        if curves.ndim == 3 and len(curves) not in (1, count):
            cure = "give one for each, or one for all"
            raise _native.InputError(f"initial has {len(curves)} curves for {count} pair(s); {cure}")
        curves = np.broadcast_to(curves, (count, *curves.shape[-2:]))
        for i, curve in enumerate(curves):
            self._manifold.require(curve.copy(), f"initial curve {i}")
        return curves

    def _paths(self, job: PathJob, options: Options) -> tuple[tuple[Array, ...], list[Note]]:
        """The arrays of a `Path`, then those of its details; and the notes."""
        initial = None if job.initial is None else [curve.copy() for curve in job.initial]
        with self._solver("paths", options) as native:
            routes = self._through_data if job.through_data else None
            (points, steps, lengths, reaches, details), notes = _native.find_paths(
                self._manifold, self.codes, job.starts, job.ends, job.via, initial, routes, self._unsteered(), native
            )
        points = points.reshape(len(steps), steps.shape[1] + 1, job.starts.shape[1])
        return (points, steps, *lengths, reaches, *detail_arrays(details)), [
            Note(str(note), note.is_info) for note in notes
        ]

    @cached_property
    def _through_data(self) -> _native.ThroughData:
        return _native.ThroughData(self._manifold, self.codes)

    @public
    def path(
        self,
        a: ArrayLike,
        b: ArrayLike,
        *,
        via: Iterable[ArrayLike] | int = (),
        initial: Path | ArrayLike | None = None,
        client: "Client | None" = None,
        through_data: bool = False,
        tolerance: float = TOLERANCE,
        time_limit: float = math.inf,
        start: str = "auto",
        progress: bool | Show = True,
    ) -> Path:
        """The shortest path from `a` to `b`, also called the geodesic.

        In a decoder's space a path is as long as the curve that it decodes to, so the shortest one changes the output
        as little as it can. It is seldom the straight line between the codes.

        Parameters
        ----------
        a, b
            The two ends. Each is a point of shape (dim,), the index of a code, or a batch of shape (n, dim). Row i of
            `a` goes with row i of `b`, and a single point goes with all rows.
        via
            A list of points, or of indices of codes, that every path passes in that order.
        initial
            Where the search begins: a `Path`, curves of shape (n, points, dim), or one of shape (points, dim) for all
            pairs. Each is moved to its pair's ends, and the result is the geodesic beside it, even if another is
            shorter. With ``start="roadmap"`` the usual starts are tried too.
        client
            A Dask client, whose workers then share the pairs.
        through_data
            Whether to follow the codes from neighbour to neighbour, in place of the shortest path, which may cut
            through a region without data.
        {tolerance, time_limit, start, progress}

        Returns
        -------
        One `Path`, or a batch of n. Its `status` says whether the tolerance was met.
        """
        options = options_of(tolerance, time_limit, start, progress)
        (a, b), single = self._batch(a, b)
        via = () if via is None else [via] if isinstance(via, int | np.integer) else via
        stops = np.concatenate([a[:0], *(self._points(stop)[0] for stop in via)])
        job = PathJob(a, b, None if initial is None else self._curves(initial, len(a)), stops, through_data)
        parts, notes = self._paths(job, options) if client is None else dask_jobs.paths(client, self, job, options)
        tell([note for note in notes if progress is True or not note.is_info])
        points, steps, length, error, codes, reach, *details = (part[0] if single else part for part in parts)
        self._has_told |= np.size(codes) > 0 and not np.any(codes == status_code("time_limit"))
        return Path(points, length, error, status_of(codes), steps, self, reach, PathDetails(*details))

    @public
    def distance(
        self,
        a: ArrayLike,
        b: ArrayLike,
        *,
        tolerance: float = TOLERANCE,
        time_limit: float = math.inf,
        start: str = "auto",
        progress: bool | Show = True,
    ) -> Estimate:
        """The length of the shortest path from `a` to `b`. For all pairs of a set, see `distances`.

        Parameters
        ----------
        a, b
            The two ends, as for `path`: shape (dim,), the index of a code, or shape (n, dim).
        {tolerance, time_limit, start, progress}

        Returns
        -------
        An `Estimate` whose `value` is a number, or has the shape (n,).
        """
        options = options_of(tolerance, time_limit, start, progress)
        return self._solve("distance", options, a, b)

    @public
    def exp(
        self,
        points: ArrayLike,
        vectors: ArrayLike,
        *,
        tolerance: float = TOLERANCE,
        time_limit: float = math.inf,
        progress: bool | Show = True,
    ) -> Estimate:
        """The exponential map: where one arrives by setting out with a velocity and never turning.

        It is the curved space's ``points + vectors``, and undoes `log`.

        Parameters
        ----------
        points
            Where to set out: shape (dim,), the index of a code, or shape (n, dim).
        vectors
            The first velocities, of shape (dim,) or (n, dim). The way is as long as its vector is under the metric.
        tolerance
            The error allowed in the end, as a share of the way's length.
        {time_limit, progress}

        Returns
        -------
        An `Estimate` of the ends, of shape (dim,) or (n, dim). Its `error` is a distance.
        """
        options = options_of(tolerance, time_limit, "auto", progress)
        return self._solve("exp", options, points, numbers_of(vectors))

    @public
    def log(
        self,
        a: ArrayLike,
        b: ArrayLike,
        *,
        tolerance: float = TOLERANCE,
        time_limit: float = math.inf,
        start: str = "auto",
        progress: bool | Show = True,
    ) -> Estimate:
        """The logarithmic map: the velocity with which the shortest path leaves `a` for `b`.

        It is the curved space's ``b - a``: under the metric it is as long as the path, and `exp` takes it back to `b`.

        Parameters
        ----------
        a, b
            The two ends, as for `path`: shape (dim,), the index of a code, or shape (n, dim).
        {tolerance, time_limit, start, progress}

        Returns
        -------
        An `Estimate` of the vectors, of shape (dim,) or (n, dim). Its `error` is the distance by which `exp` misses
        `b`.
        """
        options = options_of(tolerance, time_limit, start, progress)
        return self._solve("log", options, a, b)

    @public
    def transport(
        self,
        a: ArrayLike,
        b: ArrayLike,
        vectors: ArrayLike,
        *,
        tolerance: float = TOLERANCE,
        time_limit: float = math.inf,
        start: str = "auto",
        progress: bool | Show = True,
    ) -> Estimate:
        """Parallel transport: carries a vector along the shortest path, without turning or stretching it on the way.

        This applies an edit that was found at one code to another code, where the same latent step would mean something
        else.

        Parameters
        ----------
        a, b
            The two ends, as for `path`: shape (dim,), the index of a code, or shape (n, dim).
        vectors
            Directions at `a`, of shape (dim,) or (n, dim).
        tolerance
            The error allowed, as a share of the vector's length.
        {time_limit, start, progress}

        Returns
        -------
        An `Estimate` of the vectors at `b`, of shape (dim,) or (n, dim).
        """
        options = options_of(tolerance, time_limit, start, progress)
        return self._solve("transport", options, a, b, numbers_of(vectors))

    @public
    def curvature(
        self,
        points: ArrayLike,
        *,
        tolerance: float = TOLERANCE,
        time_limit: float = math.inf,
        progress: bool | Show = True,
    ) -> Estimate:
        """The Gaussian curvature of a two-dimensional space: 0 if flat, positive as on a ball, negative as on a saddle.

        Parameters
        ----------
        points
            Shape (2,), the index of a code, or shape (n, 2).
        tolerance
            The error allowed, as a share of the curvature.
        {time_limit, progress}

        Returns
        -------
        An `Estimate` whose `value` is a number, or has the shape (n,). A sphere of radius r has 1/r².
        """
        options = options_of(tolerance, time_limit, "auto", progress)
        return self._solve("curvature", options, points)

    @public
    def tensor(self, points: ArrayLike) -> Array:
        """The metric tensor: the matrix M by which a small step dz from a point has the length √(dzᵀ·M·dz).

        For a plain decoder with the Jacobian J, it is JᵀJ. It includes any steering, but not the tether.

        Parameters
        ----------
        points
            Shape (dim,), the index of a code, or shape (n, dim).

        Returns
        -------
        Shape (dim, dim), or (n, dim, dim).
        """
        flat: Array = self._evaluate("tensors", points)
        return flat.reshape(*flat.shape[:-1], self._manifold.coordinates, self._manifold.coordinates)

    @public
    def inner(self, points: ArrayLike, u: ArrayLike, v: ArrayLike) -> Numbers:
        """The inner product uᵀ·M·v of two directions at a point, where M is the `tensor` there.

        Parameters
        ----------
        points
            Shape (dim,), the index of a code, or shape (n, dim).
        u, v
            Shape (dim,) or (n, dim). If they are the same, the result is that vector's squared length.

        Returns
        -------
        A number, or shape (n,).
        """
        return self._evaluate("inner", points, numbers_of(u), numbers_of(v))

    @public
    def log_volume(self, points: ArrayLike) -> Numbers:
        """The logarithm of the factor by which the decoder magnifies a small volume: ½·log det of the `tensor`.

        It is high where the output changes fast, as in the gap between two classes.

        Parameters
        ----------
        points
            Shape (dim,), the index of a code, or shape (n, dim).

        Returns
        -------
        A number, or shape (n,).
        """
        return self._evaluate("log_volume", points)
