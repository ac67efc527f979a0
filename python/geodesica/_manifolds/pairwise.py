"""What is made of the distances between many points."""

import math
import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import geodesica._native as _native

from .._base.docstrings import public
from .._base.progress import TOLERANCE, Options, Show, options_of
from .._base.results import (
    Distances,
    Estimate,
    Fates,
    Neighbors,
    distances_of,
    estimate_of,
    status_of,
)
from .._base.types import Array, ArrayLike, File, Labels
from .._data.inputs import labels_of
from .._data.rows import chosen_rows
from .._data.tables import label_of
from . import dask_jobs
from .geometry import Geometry

if TYPE_CHECKING:
    from distributed import Client


def _discard_if_done(found: _native.Distances, checkpoint: File) -> None:
    if checkpoint and not found.is_cut_short():
        _native.discard_checkpoint(os.fspath(checkpoint))


class Pairwise(Geometry):
    """A manifold's methods on the distances within a set of points."""

    def _set(self, points: ArrayLike | None) -> Array:
        rows = self.codes if points is None else self._points(points)[0]
        if len(rows) == 0:
            raise _native.InputError("there are no points; give some, or a space with codes")
        return rows

    def _distances(
        self, a: Array, b: Array, fast: bool, shard: tuple[int, int], checkpoint: File, options: Options
    ) -> _native.Distances:
        with self._solver("blocks", options) as native:
            return _native.distances(self._manifold, a, b, native, fast, *shard, os.fspath(checkpoint))

    @public
    def distances(
        self,
        points: ArrayLike | None = None,
        others: ArrayLike | None = None,
        *,
        fast: bool = False,
        checkpoint: File = "",
        client: "Client | None" = None,
        tolerance: float = TOLERANCE,
        time_limit: float = math.inf,
        start: str = "auto",
        progress: bool | Show = True,
    ) -> Distances:
        """The matrix of the lengths of the shortest paths between all points, or from each to each of `others`.

        Parameters
        ----------
        {points}
        others
            Shape (m, dim): the points for the columns. By default, `points` again.
        fast
            Whether to estimate the distances without solving their paths: from the routes of a grid or, above three
            dimensions, mostly from straight lines. Their status is then "rough"; see the result's `sampled_errors`.
        {checkpoint}
        client
            A Dask client, whose workers then share the work. The numbers are the same, and no checkpoint is kept.
        {tolerance, time_limit, start, progress}

        Returns
        -------
        `Distances` whose `value` has the shape (n, n), or (n, m). NumPy takes the result as that matrix.
        """
        options = options_of(tolerance, time_limit, start, progress)
        a = self._set(points)
        b = a[:0] if others is None else self._set(others)
        if client is None:
            found = self._distances(a, b, fast, (0, 1), checkpoint, options)
            _discard_if_done(found, checkpoint)
        else:
            found = dask_jobs.distances(client, self, a, b, fast, options)
        return distances_of(found)

    @public
    def save_shard(
        self,
        folder: File,
        shard: int,
        shards: int,
        points: ArrayLike | None = None,
        others: ArrayLike | None = None,
        *,
        fast: bool = False,
        checkpoint: File = "",
        tolerance: float = TOLERANCE,
        time_limit: float = math.inf,
        start: str = "auto",
        progress: bool | Show = True,
    ) -> None:
        """Computes one part of `distances` and writes it, so that several machines can share a large matrix.

        Give each the same arguments but `folder` and `shard`, and put their folders together with `merge`.

        Parameters
        ----------
        folder
            Where to write this part.
        shard
            Which part to compute. Count from 0 or from 1: part `shards` is part 0.
        shards
            How many parts there are.
        {points}
        others
            Shape (m, dim): the points for the columns. By default, `points` again.
        fast
            Whether to estimate the distances without solving their paths, as for `distances`.
        {checkpoint, tolerance, time_limit, start, progress}
        """
        options = options_of(tolerance, time_limit, start, progress)
        _native.Distances.require_output(folder)
        a = self._set(points)
        b = a[:0] if others is None else self._set(others)
        found = self._distances(a, b, fast, (0 if shard == shards else shard, shards), checkpoint, options)
        found.save(folder)
        _discard_if_done(found, checkpoint)
        status_of(found.status())

    @public
    def neighbors(
        self,
        points: ArrayLike | None = None,
        k: int = 10,
        *,
        tolerance: float = TOLERANCE,
        time_limit: float = math.inf,
        start: str = "auto",
        progress: bool | Show = True,
    ) -> Neighbors:
        """Each point's nearest others, by the length of the shortest path.

        Only likely candidates are solved, so this is far quicker than `distances`. In a decoder's space it can miss a
        true neighbour.

        Parameters
        ----------
        {points}
        k
            How many neighbours to find for each point, without itself.
        {tolerance, time_limit, start, progress}

        Returns
        -------
        `Neighbors` with indices and distances of shape (n, k).
        """
        options = options_of(tolerance, time_limit, start, progress)
        with self._solver("pairs", options) as native:
            indices, distances, errors, codes = self._manifold.neighbors(self._set(points), k, native)
        return Neighbors(indices, distances, errors, status_of(codes.reshape(indices.shape)))

    def _central(self, codes: Array, rows: list[int]) -> int:
        with self._lock:
            return int(_native.central_code(self._manifold, codes, rows))

    @public
    def pseudotime(
        self,
        root: Labels,
        *,
        shortest: bool = False,
        tolerance: float = TOLERANCE,
        time_limit: float = math.inf,
        start: str = "auto",
        progress: bool | Show = True,
    ) -> Estimate:
        """Each code's distance from a root along the data, which orders the states of a process.

        Parameters
        ----------
        {root, shortest, tolerance, time_limit, start, progress}

        Returns
        -------
        An `Estimate` whose `value` has the shape (codes,).
        """
        options = options_of(tolerance, time_limit, start, progress)
        rows = chosen_rows(root, len(self.codes), getattr(self, "names", ()))
        return self._pseudotime(self.codes, rows, shortest, options)

    def _pseudotime(self, codes: Array, roots: list[int], shortest: bool, options: Options) -> Estimate:
        with self._solver("paths", options) as native:
            return estimate_of(_native.pseudotime(self._manifold, codes, roots, native, shortest))

    @public
    def fates(
        self,
        root: Labels,
        ends: Mapping[Any, Any] | None = None,
        *,
        tolerance: float = TOLERANCE,
        time_limit: float = math.inf,
        progress: bool | Show = True,
    ) -> Fates:
        """Each code's probability of reaching each end of a branching process.

        Parameters
        ----------
        {root}
        ends
            For the name of each end, its codes in any form that `root` takes. By default, ends are proposed at the tips
            of the data.
        tolerance
            The error allowed in a probability.
        {time_limit, progress}

        Returns
        -------
        The `Fates`.
        """
        names, labels = getattr(self, "names", ()), getattr(self, "labels", None)
        groups = {label_of(key): chosen_rows(end, len(self.codes), names) for key, end in (ends or {}).items()}
        options = options_of(tolerance, time_limit, "auto", progress)
        return self._fates(self.codes, chosen_rows(root, len(self.codes), names), groups, labels, names, options)

    def _fates(
        self,
        codes: Array,
        roots: list[int],
        ends: dict[str, list[int]],
        labels: Labels | None,
        names: Sequence[str],
        options: Options,
    ) -> Fates:
        with self._solver("codes", options) as native:
            parts, times, found = _native.fates(self._manifold, codes, roots, list(ends.values()), native)
        titles = list(ends) or _native.end_names(found, labels_of(labels), list(names))
        estimate = estimate_of(parts)
        return Fates(estimate.value, estimate.error, estimate.status, times, dict(zip(titles, found, strict=True)))

    @public
    def bandwidth(self, points: ArrayLike | None = None) -> float:
        """The width of the kernels that `density` takes by default.

        Parameters
        ----------
        {points}

        Returns
        -------
        A typical distance from one of the n points to its √n-th nearest neighbour.
        """
        with self._lock:
            return float(_native.typical_bandwidth(self._manifold, self._set(points)))

    @public
    def density(
        self,
        queries: ArrayLike,
        points: ArrayLike | None = None,
        bandwidth: float | None = None,
        *,
        log: bool = False,
        tolerance: float = TOLERANCE,
        time_limit: float = math.inf,
        start: str = "auto",
        progress: bool | Show = True,
    ) -> Estimate:
        """A kernel density estimate, with distances along shortest paths.

        Parameters
        ----------
        queries
            Where to estimate the density: shape (dim,), the index of a code, or shape (m, dim).
        points
            Shape (n, dim): the sample whose density it is. By default, the space's codes.
        bandwidth
            The width of the kernels, as a distance. By default the method `bandwidth` chooses it.
        log
            Whether to give the logarithm and its error. It stays finite far from the points, where the sum rounds to 0.
        {tolerance, time_limit, start, progress}

        Returns
        -------
        An `Estimate` whose `value` is a number, or has the shape (m,): the sum of exp(−distance² / (2·bandwidth²)) over
        the points. It is not normalized.
        """
        options = options_of(tolerance, time_limit, start, progress)
        rows, single = self._points(queries)
        with self._solver("queries", options) as native:
            return estimate_of(_native.density(self._manifold, rows, self._set(points), bandwidth, log, native), single)
