"""Statistics on any manifold, and the manifolds that need no decoder."""

import math
from collections.abc import Callable
from typing import Any, Unpack

import numpy as np

import geodesica._native as _native

from . import _cluster
from ._concepts import Concepts
from ._geometry import Geometry
from ._inputs import Array, File, labels_of, numbers_of, points_of
from ._mixture import Gaussians, Mixture, land_of
from ._progress import Options, Show, progress_bar
from ._results import (
    Clusters,
    Distances,
    Estimate,
    Mean,
    Neighbors,
    PrincipalGeodesics,
    Samples,
    distances_of,
    estimate_of,
    status_of,
)
from ._rows import chosen_rows
from ._training import resumable


def _mean(parts: tuple[Array, float, float, int]) -> Mean:
    return Mean(*parts[:3], status_of(parts[3]))


def _weights(weights: Any) -> Array:
    return np.empty(0) if weights is None else numbers_of(weights).ravel()


class Manifold(Geometry):
    """A space with a geometry. Where `points` may be left out, the codes serve."""

    _recipe: tuple[Callable[..., "Manifold"], tuple[Any, ...]]

    @staticmethod
    def named(name: str) -> "Manifold":
        """A closed form: "euclidean:3", "sphere:2", "poincare:2", "lorentz:5", or a product, "sphere:2,euclidean:3"."""
        native = _native.closed_form(name)
        manifold = Manifold(native, np.empty((0, native.coordinates)))
        manifold._recipe = (Manifold.named, (name,))
        return manifold

    @staticmethod
    def from_tensors(function: Callable[[Array], Any], dim: int, codes: Any = None) -> "Manifold":
        """Your own metric: `function` maps points (n, dim) to tensors (n, dim, dim), with NaN outside its domain."""
        if dim < 1:
            raise _native.InputError(f"the dimension is {dim}; give 1 or more")
        codes = np.empty((0, dim)) if codes is None else points_of(codes)
        manifold = Manifold(_native.tensor_field(dim, lambda points: points_of(function(points)), codes), codes)
        manifold._recipe = (Manifold.from_tensors, (function, dim, codes))
        return manifold

    def __reduce__(self) -> tuple[Any, ...]:
        return self._recipe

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
        **options: Unpack[Options],
    ) -> Distances:
        """The matrix between all points, or from each to each of `others`.

        `fast` uses the roadmap alone. A stopped job goes on from its `checkpoint` folder. A Dask `client` shares out
        the work, and gives the same numbers.
        """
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
        **options: Unpack[Options],
    ) -> None:
        """Computes one part of `distances`, for `geodesica.merge`. Shards count from 0 or from 1."""
        _native.Distances.require_output(folder)
        a = self._set(points)
        b = a[:0] if others is None else self._set(others)
        with resumable(checkpoint) as state:
            found = self._distances(a, b, fast, (0 if shard == shards else shard, shards), state, options)
            found.save(folder)
        status_of(found.status())

    def neighbors(self, points: Any = None, k: int = 10, **options: Unpack[Options]) -> Neighbors:
        """Each point's `k` nearest others."""
        with self._solver("pairs", options) as native:
            indices, distances, errors, codes = self._manifold.neighbors(self._set(points), k, native)
        return Neighbors(indices, distances, errors, status_of(codes.reshape(indices.shape)))

    def _central(self, codes: Array, rows: list[int]) -> int:
        with self._lock:
            return int(_native.central_code(self._manifold, codes, rows))

    def _late(self, codes: Array, root: int, rows: list[int], count: int) -> list[int]:
        with self._lock:
            return list(_native.late_codes(self._manifold, codes, root, rows, count))

    def pseudotime(self, root: Any, **options: Unpack[Options]) -> Estimate:
        """Each code's distance from the `root`: an index or a name. Of a list or a mask, the middle one is taken."""
        rows = chosen_rows(root, len(self.codes), getattr(self, "names", ()))
        with self._solver("paths", options) as native:
            return estimate_of(_native.pseudotime(self._manifold, self.codes, rows, native))

    def mean(self, points: Any = None, weights: Any = None, **options: Unpack[Options]) -> Mean:
        """The Fréchet mean: the point with the least weighted sum of squared distances."""
        with self._solver("paths", options) as native:
            return _mean(_native.mean(self._manifold, self._set(points), _weights(weights), native))

    def pga(
        self, points: Any = None, k: int | None = None, weights: Any = None, **options: Unpack[Options]
    ) -> PrincipalGeodesics:
        """Principal geodesic analysis, with `k` components or all."""
        with self._solver("paths", options) as native:
            count = self.dim if k is None else k
            mean, directions, variances, scores = _native.pga(
                self._manifold, self._set(points), count, _weights(weights), native
            )
        return PrincipalGeodesics(_mean(mean), directions, variances, estimate_of(scores))

    def _cluster(self, method: Callable[..., Any], points: Any, k: int, seed: int, options: Options) -> Clusters:
        with self._solver("paths", options) as native:
            centers, labels, distances, codes, medoids = method(self._manifold, self._set(points), k, native, seed)
        return Clusters(
            centers, np.array(labels), estimate_of(distances), status_of(codes), np.array(medoids) if medoids else None
        )

    def kmeans(self, points: Any = None, *, k: int, seed: int = 0, **options: Unpack[Options]) -> Clusters:
        """Clusters around Fréchet means."""
        return self._cluster(_native.kmeans, points, k, seed, options)

    def kmedoids(self, points: Any = None, *, k: int, seed: int = 0, **options: Unpack[Options]) -> Clusters:
        """Clusters around some of the points."""
        return self._cluster(_native.kmedoids, points, k, seed, options)

    def lands(self, points: Any = None, *, k: int = 1, seed: int = 0, **options: Unpack[Options]) -> Mixture:
        """Fits a mixture of `k` locally adaptive normal distributions."""
        with self._solver("paths", options) as native:
            return Mixture(
                self,
                [land_of(parts) for parts in _native.fit_lands(self._manifold, self._set(points), k, native, seed)],
            )

    def gmm(self, points: Any = None, *, k: int = 1, seed: int = 0) -> Mixture:
        """A mixture of Gaussians in the coordinates. It ignores the metric, and is there to compare with."""
        components = _native.fit_gaussians(self._manifold, self._set(points), k, seed)
        return Gaussians(self, [land_of(parts) for parts in components])

    def land(self, center: Any, covariance: Any, *, seed: int = 0, **options: Unpack[Options]) -> Mixture:
        """One such distribution, with its normalizer. The covariance is in an orthonormal frame at the centre."""
        centers = self._points(center)[0]
        if len(centers) != 1:
            raise _native.InputError(f"{len(centers)} centres; give one point")
        with self._solver("paths", options) as native:
            parts = _native.make_land(self._manifold, centers[0], points_of(covariance), native, seed)
        return Mixture(self, [land_of(parts)])

    def concepts(self, examples: Any = None, labels: Any = None) -> Concepts:
        """An axis for each label, by default of a space's own codes. A label may list several, as "round;red"."""
        own = getattr(self, "labels", None) if examples is None else None
        return Concepts(self, self._set(examples), labels_of(own if labels is None else labels))

    def bandwidth(self, points: Any = None) -> float:
        """A typical distance from one of n points to its √n-th neighbour."""
        with self._lock:
            return float(_native.typical_bandwidth(self._manifold, self._set(points)))

    def density(
        self, queries: Any, points: Any = None, bandwidth: float | None = None, **options: Unpack[Options]
    ) -> Estimate:
        """At each query, the sum of exp(−distance² / 2·bandwidth²) over the points."""
        rows, single = self._points(queries)
        width = self.bandwidth(points) if bandwidth is None else bandwidth
        with self._solver("queries", options) as native:
            return estimate_of(_native.density(self._manifold, rows, self._set(points), width, native), single)

    def sample(
        self, count: int, *, radius: float = 0, log_scale: float = math.nan, seed: int = 0, progress: bool | Show = True
    ) -> Samples:
        """From the density 1 / (1 + volume / scale) in a ball. By default the codes set the radius and the scale."""
        with self._lock, progress_bar("steps", progress) as show:
            points, *figures, code = _native.sample_by_metric(
                self._manifold, self.codes, count, radius, log_scale, seed, show
            )
        return Samples(points, figures[0], figures[1], figures[2], figures[3], status_of(code))
