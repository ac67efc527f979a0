"""Means, clusters, mixtures and samples, on any manifold."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

import geodesica._native as _native

from .._base.docstrings import public
from .._base.progress import TOLERANCE, Options, Show, options_of, progress_bar
from .._base.results import Clusters, Mean, PrincipalGeodesics, Samples, estimate_of, status_of
from .._base.types import Array, ArrayLike, Labels
from .._data.inputs import labels_of, numbers_of, points_of
from .._data.tables import tell
from .concepts import Concepts
from .mixture import Gaussians, Land, Mixture, land_of
from .pairwise import Pairwise


def _mean(parts: tuple[Array, float, float, int]) -> Mean:
    return Mean(*parts[:3], status_of(parts[3]))


def _weights(weights: ArrayLike | None) -> Array:
    return np.empty(0) if weights is None else numbers_of(weights).ravel()


class Statistics(Pairwise):
    """A manifold's methods that summarize a set of points."""

    @public
    def mean(
        self,
        points: ArrayLike | None = None,
        weights: ArrayLike | None = None,
        *,
        tolerance: float = TOLERANCE,
        time_limit: float = math.inf,
        start: str = "auto",
        progress: bool | Show = True,
    ) -> Mean:
        """The Fréchet mean: the point with the least sum of squared distances to the given ones.

        In a flat space that is their average. In a curved one there can be several local minima, and one of them is
        found.

        Parameters
        ----------
        {points, weights}
        tolerance
            The error allowed in the mean's place, as a share of its root mean square distance to the points.
        {time_limit, start, progress}

        Returns
        -------
        A `Mean`, whose `point` has the shape (dim,).
        """
        options = options_of(tolerance, time_limit, start, progress)
        with self._solver("paths", options) as native:
            return _mean(_native.mean(self._manifold, self._set(points), _weights(weights), native))

    @public
    def pga(
        self,
        points: ArrayLike | None = None,
        k: int | None = None,
        weights: ArrayLike | None = None,
        *,
        tolerance: float = TOLERANCE,
        time_limit: float = math.inf,
        start: str = "auto",
        progress: bool | Show = True,
    ) -> PrincipalGeodesics:
        """Principal geodesic analysis, the PCA of a curved space: the directions in which points spread most.

        It is a PCA of the vectors that `log` gives from the `mean` to each point.

        Parameters
        ----------
        {points}
        k
            How many directions to keep. By default all.
        {weights, tolerance, time_limit, start, progress}

        Returns
        -------
        `PrincipalGeodesics` with directions of shape (k, dim), and scores of shape (n, k).
        """
        options = options_of(tolerance, time_limit, start, progress)
        with self._solver("paths", options) as native:
            count = self.dim if k is None else k
            mean, directions, variances, scores = _native.pga(
                self._manifold, self._set(points), count, _weights(weights), native
            )
        return PrincipalGeodesics(_mean(mean), directions, variances, estimate_of(scores))

    def _components(self, points: ArrayLike | None, k: int, is_flat: bool, seed: int, options: Options) -> list[Land]:
        with self._solver("paths", options) as native:
            components, notes = _native.fit_mixture(self._manifold, self._set(points), k, is_flat, native, seed)
        tell(notes)
        return [land_of(parts) for parts in components]

    def _cluster(
        self, method: Callable[..., Any], points: ArrayLike | None, k: int, seed: int, options: Options
    ) -> Clusters:
        with self._solver("paths", options) as native:
            centers, labels, distances, codes, medoids = method(self._manifold, self._set(points), k, native, seed)
        return Clusters(
            centers, np.array(labels), estimate_of(distances), status_of(codes), np.array(medoids) if medoids else None
        )

    @public
    def kmeans(
        self,
        points: ArrayLike | None = None,
        *,
        k: int,
        seed: int = 0,
        tolerance: float = TOLERANCE,
        time_limit: float = math.inf,
        start: str = "auto",
        progress: bool | Show = True,
    ) -> Clusters:
        """Clusters by k-means, with distances along shortest paths and each cluster's `mean` as its centre.

        Parameters
        ----------
        {points}
        k
            The number of clusters.
        {seed, tolerance, time_limit, start, progress}

        Returns
        -------
        `Clusters` with centres of shape (k, dim), and labels of shape (n,).
        """
        options = options_of(tolerance, time_limit, start, progress)
        return self._cluster(_native.kmeans, points, k, seed, options)

    @public
    def kmedoids(
        self,
        points: ArrayLike | None = None,
        *,
        k: int,
        seed: int = 0,
        tolerance: float = TOLERANCE,
        time_limit: float = math.inf,
        start: str = "auto",
        progress: bool | Show = True,
    ) -> Clusters:
        """Clusters around the medoids: those k of the points with the least sum of distances to their members.

        The medoids are chosen among a sample of 1,000 points in two dimensions, and of 200 in more.

        Parameters
        ----------
        {points}
        k
            The number of clusters.
        {seed, tolerance, time_limit, start, progress}

        Returns
        -------
        `Clusters` with centres of shape (k, dim), their indices in `medoids`, and labels of shape (n,).
        """
        options = options_of(tolerance, time_limit, start, progress)
        return self._cluster(_native.kmedoids, points, k, seed, options)

    @public
    def lands(
        self,
        points: ArrayLike | None = None,
        *,
        k: int = 1,
        seed: int = 0,
        tolerance: float = TOLERANCE,
        time_limit: float = math.inf,
        start: str = "auto",
        progress: bool | Show = True,
    ) -> Mixture:
        """Fits a mixture of LANDs, or locally adaptive normal distributions: Gaussians that bend with the space.

        Parameters
        ----------
        {points}
        k
            The number of components.
        {seed, tolerance, time_limit, start, progress}

        Returns
        -------
        A `Mixture`, which gives densities and samples.
        """
        options = options_of(tolerance, time_limit, start, progress)
        return Mixture(self, self._components(points, k, False, seed, options))

    @public
    def gmm(self, points: ArrayLike | None = None, *, k: int = 1, seed: int = 0) -> Mixture:
        """Fits a mixture of plain Gaussians, which ignores the metric. It is there to compare `lands` with.

        Parameters
        ----------
        {points}
        k
            The number of components.
        {seed}

        Returns
        -------
        A `Mixture`, whose densities are in the same unit as those of `lands`. Its covariances are in the coordinates.
        """
        return Gaussians(self, self._components(points, k, True, seed, {}))

    @public
    def land(
        self,
        center: ArrayLike,
        covariance: ArrayLike,
        *,
        seed: int = 0,
        tolerance: float = TOLERANCE,
        time_limit: float = math.inf,
        start: str = "auto",
        progress: bool | Show = True,
    ) -> Mixture:
        """Makes one LAND, a Gaussian that bends with the space, from its centre and its covariance.

        Parameters
        ----------
        center
            Shape (dim,), or the index of a code.
        covariance
            Shape (dim, dim), along axes that are perpendicular and of length 1 under the metric at the centre. So s²
            times the identity spreads by a distance of s in each direction.
        {seed, tolerance, time_limit, start, progress}

        Returns
        -------
        A `Mixture` of that one component.
        """
        options = options_of(tolerance, time_limit, start, progress)
        centers = self._points(center)[0]
        if len(centers) != 1:
            raise _native.InputError(f"{len(centers)} centres; give one point")
        with self._solver("paths", options) as native:
            parts = _native.make_land(self._manifold, centers[0], points_of(covariance), native, seed)
        return Mixture(self, [land_of(parts)])

    @public
    def concepts(self, examples: ArrayLike | None = None, labels: Labels | None = None) -> Concepts:
        """Finds a direction for each label, such as "smiling", along which points can be moved and scored.

        Parameters
        ----------
        examples
            Shape (n, dim): points that show the concepts. By default, the space's codes.
        labels
            Shape (n,): each example's concept, or several as in "round;red". By default, the labels of the codes.

        Returns
        -------
        The `Concepts`.
        """
        own = getattr(self, "labels", None) if examples is None else None
        return Concepts(self, self._set(examples), labels_of(own if labels is None else labels))

    @public
    def sample(
        self, count: int, *, radius: float = 0, log_scale: float = math.nan, seed: int = 0, progress: bool | Show = True
    ) -> Samples:
        """Draws points that shun the places where the decoder stretches, as it does across a gap in its data.

        Their density is proportional to 1 / (1 + volume / scale) within a ball around the origin, where the volume is
        the exponential of `log_volume`. They come from many Markov chains.

        Parameters
        ----------
        count
            How many points to draw.
        radius
            Of the ball, in latent coordinates. With 0, it holds 99% of the codes.
        log_scale
            The `log_volume` at which the density has fallen to a half. With NaN, its median at the codes.
        {seed, progress}

        Returns
        -------
        `Samples` whose `points` have the shape (count, dim).
        """
        with self._lock, progress_bar("steps", progress) as show:
            points, *figures, code = _native.sample_by_metric(
                self._manifold, self.codes, count, radius, log_scale, seed, show
            )
        return Samples(points, figures[0], figures[1], figures[2], figures[3], status_of(code))
