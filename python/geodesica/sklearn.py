"""scikit-learn estimators that measure distances along shortest paths. Their samples are points of a manifold."""

from typing import Self

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, ClusterMixin, DensityMixin, TransformerMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from ._base.docstrings import public
from ._base.types import Array, ArrayLike
from ._manifolds.manifold import Manifold

__all__ = ["GeodesicDistances", "GeodesicKMeans", "GeodesicKernelDensity", "GeodesicNeighbors", "LandMixture"]


class _OnManifold(BaseEstimator):
    space: Manifold | None
    tolerance: float

    def _start(self, X: ArrayLike, least: int = 1) -> Array:
        points: Array = validate_data(self, X, dtype=np.float64, ensure_min_samples=least, copy=True)
        self.space_ = Manifold.named(f"euclidean:{points.shape[1]}") if self.space is None else self.space
        return points

    def _check(self, X: ArrayLike) -> Array:
        check_is_fitted(self)
        return np.asarray(validate_data(self, X, dtype=np.float64, reset=False))

    def _distances(self, X: ArrayLike, others: Array) -> Array:
        return np.asarray(self.space_.distances(self._check(X), others, tolerance=self.tolerance))


def _seed(random_state: int | np.random.RandomState | None) -> int:
    return int(check_random_state(random_state).randint(2**31))


class GeodesicDistances(ClassNamePrefixFeaturesOutMixin, TransformerMixin, _OnManifold):
    """Gives each sample's distances to the fitted ones, for estimators with ``metric="precomputed"``.

    Parameters
    ----------
    space
        The `Space` or other `Manifold` that the samples are points of. By default the flat one.
    tolerance
        The error allowed in a distance, as a share of it.

    Attributes
    ----------
    space_
        The manifold in use.
    points_
        Shape (fitted, dim): the fitted samples.
    """

    def __init__(self, space: Manifold | None = None, tolerance: float = 0.01) -> None:
        self.space, self.tolerance = space, tolerance

    @public
    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        """Keeps the samples to measure distances to.

        Parameters
        ----------
        {X, y}

        Returns
        -------
        The estimator itself.
        """
        self.points_ = self._start(X)
        self._n_features_out = len(self.points_)
        return self

    @public
    def transform(self, X: ArrayLike) -> Array:
        """The distances from samples to the fitted ones.

        Parameters
        ----------
        {X}

        Returns
        -------
        Shape (n, fitted).
        """
        check_is_fitted(self)
        return self._distances(X, self.points_)

    @public
    def fit_transform(self, X: ArrayLike, y: ArrayLike | None = None) -> Array:
        """Keeps the samples, and gives the distances between them.

        Parameters
        ----------
        {X, y}

        Returns
        -------
        A symmetric matrix of shape (n, n).
        """
        return np.asarray(self.fit(X).space_.distances(self.points_, tolerance=self.tolerance))


class GeodesicNeighbors(ClassNamePrefixFeaturesOutMixin, TransformerMixin, _OnManifold):
    """Gives a sparse graph of the distances to the nearest fitted samples, as ``KNeighborsTransformer`` does.

    Parameters
    ----------
    space
        The `Space` or other `Manifold` that the samples are points of. By default the flat one.
    n_neighbors
        How many neighbours a sample has. A row of the graph has one entry more, since a fitted sample is its own
        nearest.
    tolerance
        The error allowed in a distance, as a share of it.

    Attributes
    ----------
    space_
        The manifold in use.
    points_
        Shape (fitted, dim): the fitted samples.
    """

    def __init__(self, space: Manifold | None = None, n_neighbors: int = 5, tolerance: float = 0.01) -> None:
        self.space, self.n_neighbors, self.tolerance = space, n_neighbors, tolerance

    @public
    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        """Keeps the samples among which neighbours are sought.

        Parameters
        ----------
        {X, y}

        Returns
        -------
        The estimator itself.
        """
        self.points_ = self._start(X, self.n_neighbors + 1)
        self._n_features_out = len(self.points_)
        return self

    def _graph(self, indices: Array, distances: Array) -> "csr_matrix":
        starts = indices.shape[1] * np.arange(len(indices) + 1)
        return csr_matrix((distances.ravel(), indices.ravel(), starts), (len(indices), len(self.points_)))

    @public
    def transform(self, X: ArrayLike) -> "csr_matrix":
        """The nearest fitted samples of new ones.

        Three times as many as are wanted are chosen by a rough distance, and only their paths are solved.

        Parameters
        ----------
        {X}

        Returns
        -------
        A SciPy CSR matrix of distances, of shape (n, fitted).
        """
        queries, count = self._check(X), self.n_neighbors + 1
        rough = self.space_.distances(queries, self.points_, fast=True).value
        near = np.sort(np.argsort(rough, kind="stable")[:, : 3 * count])
        solved = self.space_.distance(
            queries.repeat(near.shape[1], 0), self.points_[near.ravel()], tolerance=self.tolerance
        )
        distances = solved.value.reshape(near.shape)
        order = np.argsort(distances, kind="stable")[:, :count]
        return self._graph(np.take_along_axis(near, order, 1), np.take_along_axis(distances, order, 1))

    @public
    def fit_transform(self, X: ArrayLike, y: ArrayLike | None = None) -> "csr_matrix":
        """Keeps the samples, and gives their neighbours among each other.

        Parameters
        ----------
        {X, y}

        Returns
        -------
        A SciPy CSR matrix of distances, of shape (n, n).
        """
        found = self.fit(X).space_.neighbors(self.points_, self.n_neighbors, tolerance=self.tolerance)
        own = np.arange(len(self.points_))
        return self._graph(np.c_[own, found.indices], np.c_[0.0 * own, found.distances])


class GeodesicKMeans(ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin, _OnManifold):
    """k-means with distances along shortest paths, as `Manifold.kmeans`.

    Parameters
    ----------
    space
        The `Space` or other `Manifold` that the samples are points of. By default the flat one.
    n_clusters
        The number of clusters.
    tolerance
        The error allowed in a distance, as a share of it.
    random_state
        A seed or a NumPy ``RandomState``, for results that repeat.

    Attributes
    ----------
    space_
        The manifold in use.
    cluster_centers_
        Shape (n_clusters, dim).
    labels_
        Shape (n,): each fitted sample's cluster.
    status_
        Shape (n_clusters,): how the search for each centre ended, as for an `Estimate`.
    inertia_
        The sum of the fitted samples' squared distances to their centres.
    """

    def __init__(
        self,
        space: Manifold | None = None,
        n_clusters: int = 3,
        tolerance: float = 0.01,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.space, self.n_clusters, self.tolerance, self.random_state = space, n_clusters, tolerance, random_state

    @public
    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        """Finds the clusters.

        Parameters
        ----------
        {X, y}

        Returns
        -------
        The estimator itself.
        """
        points = self._start(X, self.n_clusters)
        found = self.space_.kmeans(points, k=self.n_clusters, seed=_seed(self.random_state), tolerance=self.tolerance)
        self.cluster_centers_, self.labels_, self.status_ = found.centers, found.labels, found.status
        self.inertia_ = float(np.sum(found.distances.value**2))
        self._n_features_out = self.n_clusters
        return self

    @public
    def transform(self, X: ArrayLike) -> Array:
        """The distances from samples to the centres.

        Parameters
        ----------
        {X}

        Returns
        -------
        Shape (n, n_clusters).
        """
        check_is_fitted(self)
        return self._distances(X, self.cluster_centers_)

    @public
    def predict(self, X: ArrayLike) -> Array:
        """The cluster whose centre is nearest to each sample.

        Parameters
        ----------
        {X}

        Returns
        -------
        Its index, of shape (n,).
        """
        return np.asarray(np.asarray(self.transform(X)).argmin(1))

    @public
    def score(self, X: ArrayLike, y: ArrayLike | None = None) -> float:
        """How near the samples lie to the centres; higher is better.

        Parameters
        ----------
        {X, y}

        Returns
        -------
        Minus the sum of their squared distances to the nearest centre.
        """
        return -float(np.sum(np.asarray(self.transform(X)).min(1) ** 2))


class LandMixture(DensityMixin, _OnManifold):
    """A mixture of Gaussians that bend with the space, as from `Manifold.lands`.

    Densities are for a unit of volume as the metric measures it.

    Parameters
    ----------
    space
        The `Space` or other `Manifold` that the samples are points of. By default the flat one.
    n_components
        The number of components.
    tolerance
        The error allowed in a distance, as a share of it.
    random_state
        A seed or a NumPy ``RandomState``, for results that repeat.

    Attributes
    ----------
    space_
        The manifold in use.
    mixture_
        The fitted `Mixture`.
    weights_
        Shape (n_components,).
    means_
        Shape (n_components, dim): the centres.
    covariances_
        Shape (n_components, dim, dim), each as in a `Land`.
    converged_
        Whether all components converged.
    """

    def __init__(
        self,
        space: Manifold | None = None,
        n_components: int = 1,
        tolerance: float = 0.01,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.space, self.n_components, self.tolerance, self.random_state = space, n_components, tolerance, random_state

    @public
    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        """Fits the mixture by expectation maximization.

        Parameters
        ----------
        {X, y}

        Returns
        -------
        The estimator itself.
        """
        points = self._start(X, max(self.n_components, 2))
        self.mixture_ = self.space_.lands(
            points, k=self.n_components, seed=_seed(self.random_state), tolerance=self.tolerance
        )
        lands = self.mixture_.components
        self.weights_ = np.array([land.weight for land in lands])
        self.means_ = np.array([land.center for land in lands])
        self.covariances_ = np.array([land.covariance for land in lands])
        self.converged_ = all(land.status == "converged" for land in lands)
        return self

    def _log_joint(self, X: ArrayLike) -> Array:
        points = self._check(X)
        return np.asarray(self.mixture_.log_joint(points, tolerance=self.tolerance))

    @public
    def score_samples(self, X: ArrayLike) -> Array:
        """The log density of the mixture at each sample.

        Parameters
        ----------
        {X}

        Returns
        -------
        Shape (n,).
        """
        return np.asarray(np.logaddexp.reduce(self._log_joint(X), axis=1))

    @public
    def score(self, X: ArrayLike, y: ArrayLike | None = None) -> float:
        """How well the mixture explains the samples; higher is better.

        Parameters
        ----------
        {X, y}

        Returns
        -------
        The mean of their log densities.
        """
        return float(self.score_samples(X).mean())

    @public
    def predict(self, X: ArrayLike) -> Array:
        """The likeliest component of each sample.

        Parameters
        ----------
        {X}

        Returns
        -------
        Its index, of shape (n,).
        """
        return np.asarray(self._log_joint(X).argmax(1))

    @public
    def predict_proba(self, X: ArrayLike) -> Array:
        """The probability that each sample comes from each component.

        Parameters
        ----------
        {X}

        Returns
        -------
        Shape (n, n_components).
        """
        logs = self._log_joint(X)
        return np.asarray(np.exp(logs - np.logaddexp.reduce(logs, axis=1, keepdims=True)))

    @public
    def sample(self, n_samples: int = 1) -> tuple[Array, Array]:
        """Draws points from the mixture.

        Parameters
        ----------
        n_samples
            How many points to draw.

        Returns
        -------
        The points, of shape (n_samples, dim), and the index of each one's component, of shape (n_samples,).
        """
        check_is_fitted(self)
        return self.mixture_.sample(n_samples, seed=_seed(self.random_state), tolerance=self.tolerance)


class GeodesicKernelDensity(DensityMixin, _OnManifold):
    """A kernel density estimate with distances along shortest paths, as `Manifold.density`.

    Its Gaussian kernels are normalized as in a flat space, which suits a small bandwidth.

    Parameters
    ----------
    space
        The `Space` or other `Manifold` that the samples are points of. By default the flat one.
    bandwidth
        The width of the kernels, as a distance. By default `Manifold.bandwidth` chooses it.
    tolerance
        The error allowed in a distance, as a share of it.

    Attributes
    ----------
    space_
        The manifold in use.
    points_
        Shape (fitted, dim): the fitted samples.
    bandwidth_
        The width in use.
    """

    def __init__(self, space: Manifold | None = None, bandwidth: float | None = None, tolerance: float = 0.01) -> None:
        self.space, self.bandwidth, self.tolerance = space, bandwidth, tolerance

    @public
    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        """Keeps the samples whose density is estimated, and chooses the bandwidth if none was given.

        Parameters
        ----------
        {X, y}

        Returns
        -------
        The estimator itself.
        """
        self.points_ = self._start(X, 2 if self.bandwidth is None else 1)
        self.bandwidth_ = self.space_.bandwidth(self.points_) if self.bandwidth is None else self.bandwidth
        return self

    @public
    def score_samples(self, X: ArrayLike) -> Array:
        """The log density at each sample.

        Parameters
        ----------
        {X}

        Returns
        -------
        Shape (n,).
        """
        queries = self._check(X)
        logs = self.space_.density(queries, self.points_, self.bandwidth_, log=True, tolerance=self.tolerance).value
        return np.asarray(
            logs - np.log(len(self.points_)) - self.space_.dim / 2 * np.log(2 * np.pi * self.bandwidth_**2)
        )

    @public
    def score(self, X: ArrayLike, y: ArrayLike | None = None) -> float:
        """How well the density explains the samples; higher is better.

        Parameters
        ----------
        {X, y}

        Returns
        -------
        The sum of their log densities.
        """
        return float(self.score_samples(X).sum())
