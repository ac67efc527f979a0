"""What is made of the distances between many points."""

import math
from typing import Any

import geodesica._native as _native

from . import _cluster
from ._geometry import Geometry
from ._inputs import Array, File
from ._progress import TOLERANCE, Options, Show, options_of
from ._results import (
    Distances,
    Estimate,
    Neighbors,
    distances_of,
    estimate_of,
    status_of,
)
from ._rows import chosen_rows
from ._training import resumable


class Pairwise(Geometry):
    """A manifold's methods on the distances within a set of points."""

    def _set(self, points: Any) -> Array:
        rows = self.codes if points is None else self._points(points)[0]
        if len(rows) == 0:
            raise _native.InputError("there are no points; give some, or a space with codes")
        return rows

    def _distances(
        self, a: Array, b: Array, fast: bool, shard: tuple[int, int], checkpoint: str, options: Options
    ) -> Any:
        with self._solver("blocks", options) as native:
            return _native.distances(self._manifold, a, b, native, fast, *shard, checkpoint)

    def distances(
        self,
        points: Any = None,
        others: Any = None,
        *,
        fast: bool = False,
        checkpoint: File = "",
        client: Any = None,
        tolerance: float = TOLERANCE,
        time_limit: float = math.inf,
        start: str = "auto",
        progress: bool | Show = True,
    ) -> Distances:
        """The matrix between all points, or from each to each of `others`.

        `fast` uses the roadmap alone. A stopped job goes on from its `checkpoint` folder. A Dask `client` shares out
        the work, and gives the same numbers.
        """
        options = options_of(tolerance, time_limit, start, progress)
        a = self._set(points)
        b = a[:0] if others is None else self._set(others)
        if client is None:
            with resumable(checkpoint) as folder:
                found = self._distances(a, b, fast, (0, 1), folder, options)
        else:
            found = _cluster.distances(client, self, a, b, fast, options)
        return distances_of(found)

    def save_shard(
        self,
        folder: File,
        shard: int,
        shards: int,
        points: Any = None,
        others: Any = None,
        *,
        fast: bool = False,
        checkpoint: File = "",
        tolerance: float = TOLERANCE,
        time_limit: float = math.inf,
        start: str = "auto",
        progress: bool | Show = True,
    ) -> None:
        """Computes one part of `distances`, for `geodesica.merge`. Shards count from 0 or from 1."""
        options = options_of(tolerance, time_limit, start, progress)
        _native.Distances.require_output(folder)
        a = self._set(points)
        b = a[:0] if others is None else self._set(others)
        with resumable(checkpoint) as state:
            found = self._distances(a, b, fast, (0 if shard == shards else shard, shards), state, options)
            found.save(folder)
        status_of(found.status())

    def neighbors(
        self,
        points: Any = None,
        k: int = 10,
        *,
        tolerance: float = TOLERANCE,
        time_limit: float = math.inf,
        start: str = "auto",
        progress: bool | Show = True,
    ) -> Neighbors:
        """Each point's `k` nearest others."""
        options = options_of(tolerance, time_limit, start, progress)
        with self._solver("pairs", options) as native:
            indices, distances, errors, codes = self._manifold.neighbors(self._set(points), k, native)
        return Neighbors(indices, distances, errors, status_of(codes.reshape(indices.shape)))

    def _central(self, codes: Array, rows: list[int]) -> int:
        with self._lock:
            return int(_native.central_code(self._manifold, codes, rows))

    def _late(self, codes: Array, root: int, rows: list[int], count: int) -> list[int]:
        with self._lock:
            return list(_native.late_codes(self._manifold, codes, root, rows, count))

    def pseudotime(
        self,
        root: Any,
        *,
        tolerance: float = TOLERANCE,
        time_limit: float = math.inf,
        start: str = "auto",
        progress: bool | Show = True,
    ) -> Estimate:
        """Each code's distance from the `root`: an index or a name. Of a list or a mask, the middle one is taken."""
        options = options_of(tolerance, time_limit, start, progress)
        rows = chosen_rows(root, len(self.codes), getattr(self, "names", ()))
        with self._solver("paths", options) as native:
            return estimate_of(_native.pseudotime(self._manifold, self.codes, rows, native))

    def bandwidth(self, points: Any = None) -> float:
        """A typical distance from one of n points to its √n-th neighbour."""
        with self._lock:
            return float(_native.typical_bandwidth(self._manifold, self._set(points)))

    def density(
        self,
        queries: Any,
        points: Any = None,
        bandwidth: float | None = None,
        *,
        tolerance: float = TOLERANCE,
        time_limit: float = math.inf,
        start: str = "auto",
        progress: bool | Show = True,
    ) -> Estimate:
        """At each query, the sum of exp(−distance² / 2·bandwidth²) over the points."""
        options = options_of(tolerance, time_limit, start, progress)
        rows, single = self._points(queries)
        width = self.bandwidth(points) if bandwidth is None else bandwidth
        with self._solver("queries", options) as native:
            return estimate_of(_native.density(self._manifold, rows, self._set(points), width, native), single)
