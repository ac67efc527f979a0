"""Means, clusters, mixtures and samples, on any manifold."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

import geodesica._native as _native

from ._concepts import Concepts
from ._inputs import Array, labels_of, numbers_of, points_of
from ._mixture import Gaussians, Mixture, land_of
from ._pairwise import Pairwise
from ._progress import TOLERANCE, Options, Show, options_of, progress_bar
from ._results import Clusters, Mean, PrincipalGeodesics, Samples, estimate_of, status_of


def _mean(parts: tuple[Array, float, float, int]) -> Mean:
    return Mean(*parts[:3], status_of(parts[3]))


def _weights(weights: Any) -> Array:
    return np.empty(0) if weights is None else numbers_of(weights).ravel()


class Statistics(Pairwise):
    """A manifold's methods that summarize a set of points."""

    def mean(
        self,
        points: Any = None,
        weights: Any = None,
        *,
        tolerance: float = TOLERANCE,
        time_limit: float = math.inf,
        start: str = "auto",
        progress: bool | Show = True,
    ) -> Mean:
        """The Fréchet mean: the point with the least weighted sum of squared distances."""
        options = options_of(tolerance, time_limit, start, progress)
        with self._solver("paths", options) as native:
            return _mean(_native.mean(self._manifold, self._set(points), _weights(weights), native))

    def pga(
        self,
        points: Any = None,
        k: int | None = None,
        weights: Any = None,
        *,
        tolerance: float = TOLERANCE,
        time_limit: float = math.inf,
        start: str = "auto",
        progress: bool | Show = True,
    ) -> PrincipalGeodesics:
        """Principal geodesic analysis, with `k` components or all."""
        options = options_of(tolerance, time_limit, start, progress)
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

    def kmeans(
        self,
        points: Any = None,
        *,
        k: int,
        seed: int = 0,
        tolerance: float = TOLERANCE,
        time_limit: float = math.inf,
        start: str = "auto",
        progress: bool | Show = True,
    ) -> Clusters:
        """Clusters around Fréchet means."""
        options = options_of(tolerance, time_limit, start, progress)
        return self._cluster(_native.kmeans, points, k, seed, options)

    def kmedoids(
        self,
        points: Any = None,
        *,
        k: int,
        seed: int = 0,
        tolerance: float = TOLERANCE,
        time_limit: float = math.inf,
        start: str = "auto",
        progress: bool | Show = True,
    ) -> Clusters:
        """Clusters around some of the points."""
        options = options_of(tolerance, time_limit, start, progress)
        return self._cluster(_native.kmedoids, points, k, seed, options)

    def lands(
        self,
        points: Any = None,
        *,
        k: int = 1,
        seed: int = 0,
        tolerance: float = TOLERANCE,
        time_limit: float = math.inf,
        start: str = "auto",
        progress: bool | Show = True,
    ) -> Mixture:
        """Fits a mixture of `k` locally adaptive normal distributions."""
        options = options_of(tolerance, time_limit, start, progress)
        with self._solver("paths", options) as native:
            return Mixture(
                self,
                [land_of(parts) for parts in _native.fit_lands(self._manifold, self._set(points), k, native, seed)],
            )

    def gmm(self, points: Any = None, *, k: int = 1, seed: int = 0) -> Mixture:
        """A mixture of Gaussians in the coordinates. It ignores the metric, and is there to compare with."""
        components = _native.fit_gaussians(self._manifold, self._set(points), k, seed)
        return Gaussians(self, [land_of(parts) for parts in components])

    def land(
        self,
        center: Any,
        covariance: Any,
        *,
        seed: int = 0,
        tolerance: float = TOLERANCE,
        time_limit: float = math.inf,
        start: str = "auto",
        progress: bool | Show = True,
    ) -> Mixture:
        """One such distribution, with its normalizer. The covariance is in an orthonormal frame at the centre."""
        options = options_of(tolerance, time_limit, start, progress)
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

    def sample(
        self, count: int, *, radius: float = 0, log_scale: float = math.nan, seed: int = 0, progress: bool | Show = True
    ) -> Samples:
        """From the density 1 / (1 + volume / scale) in a ball. By default the codes set the radius and the scale."""
        with self._lock, progress_bar("steps", progress) as show:
            points, *figures, code = _native.sample_by_metric(
                self._manifold, self.codes, count, radius, log_scale, seed, show
            )
        return Samples(points, figures[0], figures[1], figures[2], figures[3], status_of(code))
