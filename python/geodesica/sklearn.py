"""scikit-learn estimators whose samples are points of a manifold. Without a `space`, that is the Euclidean one."""

from typing import Any, Self

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, ClusterMixin, DensityMixin, TransformerMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from ._inputs import Array
from ._manifold import Manifold

__all__ = ["GeodesicDistances", "GeodesicKMeans", "GeodesicKernelDensity", "GeodesicNeighbors", "LandMixture"]


class _OnManifold(BaseEstimator):
    space: Manifold | None
    tolerance: float

    def _start(self, X: Any, least: int = 1) -> Array:
        points: Array = validate_data(self, X, dtype=np.float64, ensure_min_samples=least, copy=True)
        self.space_ = Manifold.named(f"euclidean:{points.shape[1]}") if self.space is None else self.space
        return points

    def _check(self, X: Any) -> Array:
        check_is_fitted(self)
        return np.asarray(validate_data(self, X, dtype=np.float64, reset=False))

    def _distances(self, X: Any, others: Array) -> Array:
        return np.asarray(self.space_.distances(self._check(X), others, tolerance=self.tolerance))


def _seed(random_state: Any) -> int:
    return int(check_random_state(random_state).randint(2**31))


class GeodesicDistances(ClassNamePrefixFeaturesOutMixin, TransformerMixin, _OnManifold):
    """Gives each sample's distances to the fitted ones, for estimators with `metric="precomputed"`."""

    def __init__(self, space: Manifold | None = None, tolerance: float = 0.01) -> None:
        self.space, self.tolerance = space, tolerance

    def fit(self, X: Any, y: Any = None) -> Self:
        self.points_ = self._start(X)
        self._n_features_out = len(self.points_)
        return self

    def transform(self, X: Any) -> Array:
        check_is_fitted(self)
        return self._distances(X, self.points_)

    def fit_transform(self, X: Any, y: Any = None) -> Array:
        return np.asarray(self.fit(X).space_.distances(self.points_, tolerance=self.tolerance))


class GeodesicNeighbors(ClassNamePrefixFeaturesOutMixin, TransformerMixin, _OnManifold):
    """Gives a sparse graph of distances, as `KNeighborsTransformer` does: with one more neighbour, a sample's own."""

    def __init__(self, space: Manifold | None = None, n_neighbors: int = 5, tolerance: float = 0.01) -> None:
        self.space, self.n_neighbors, self.tolerance = space, n_neighbors, tolerance

    def fit(self, X: Any, y: Any = None) -> Self:
        self.points_ = self._start(X, self.n_neighbors + 1)
        self._n_features_out = len(self.points_)
        return self

    def _graph(self, indices: Array, distances: Array) -> Any:
        starts = indices.shape[1] * np.arange(len(indices) + 1)
        return csr_matrix((distances.ravel(), indices.ravel(), starts), (len(indices), len(self.points_)))

    def transform(self, X: Any) -> Any:
        """For new samples, the nearest by rough distance are solved: three times as many as are wanted."""
        queries, count = self._check(X), self.n_neighbors + 1
        rough = self.space_.distances(queries, self.points_, fast=True).value
        near = np.sort(np.argsort(rough, kind="stable")[:, : 3 * count])
        solved = self.space_.distance(
            queries.repeat(near.shape[1], 0), self.points_[near.ravel()], tolerance=self.tolerance
        )
        distances = solved.value.reshape(near.shape)
        order = np.argsort(distances, kind="stable")[:, :count]
        return self._graph(np.take_along_axis(near, order, 1), np.take_along_axis(distances, order, 1))

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        found = self.fit(X).space_.neighbors(self.points_, self.n_neighbors, tolerance=self.tolerance)
        own = np.arange(len(self.points_))
        return self._graph(np.c_[own, found.indices], np.c_[0.0 * own, found.distances])


class GeodesicKMeans(ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin, _OnManifold):
    """k-means with Fréchet means. `transform` gives the distances to the centres."""

    def __init__(
        self, space: Manifold | None = None, n_clusters: int = 3, tolerance: float = 0.01, random_state: Any = None
    ) -> None:
        self.space, self.n_clusters, self.tolerance, self.random_state = space, n_clusters, tolerance, random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        points = self._start(X, self.n_clusters)
        found = self.space_.kmeans(points, k=self.n_clusters, seed=_seed(self.random_state), tolerance=self.tolerance)
        self.cluster_centers_, self.labels_, self.status_ = found.centers, found.labels, found.status
        self.inertia_ = float(np.sum(found.distances.value**2))
        self._n_features_out = self.n_clusters
        return self

    def transform(self, X: Any) -> Array:
        check_is_fitted(self)
        return self._distances(X, self.cluster_centers_)

    def predict(self, X: Any) -> Array:
        return np.asarray(np.asarray(self.transform(X)).argmin(1))

    def score(self, X: Any, y: Any = None) -> float:
        return -float(np.sum(np.asarray(self.transform(X)).min(1) ** 2))


class LandMixture(DensityMixin, _OnManifold):
    """A mixture of locally adaptive normal distributions. Densities are for a unit of the manifold's volume."""

    def __init__(
        self, space: Manifold | None = None, n_components: int = 1, tolerance: float = 0.01, random_state: Any = None
    ) -> None:
        self.space, self.n_components, self.tolerance, self.random_state = space, n_components, tolerance, random_state

    def fit(self, X: Any, y: Any = None) -> Self:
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

    def _log_joint(self, X: Any) -> Array:
        points = self._check(X)
        return np.asarray(self.mixture_.log_joint(points, tolerance=self.tolerance))

    def score_samples(self, X: Any) -> Array:
        return np.asarray(np.logaddexp.reduce(self._log_joint(X), axis=1))

    def score(self, X: Any, y: Any = None) -> float:
        return float(self.score_samples(X).mean())

    def predict(self, X: Any) -> Array:
        return np.asarray(self._log_joint(X).argmax(1))

    def predict_proba(self, X: Any) -> Array:
        logs = self._log_joint(X)
        return np.asarray(np.exp(logs - np.logaddexp.reduce(logs, axis=1, keepdims=True)))

    def sample(self, n_samples: int = 1) -> tuple[Array, Array]:
        check_is_fitted(self)
        return self.mixture_.sample(n_samples, seed=_seed(self.random_state), tolerance=self.tolerance)


class GeodesicKernelDensity(DensityMixin, _OnManifold):
    """Gaussian kernels of geodesic distance. They are normalized as in flat space, which suits a small bandwidth."""

    def __init__(self, space: Manifold | None = None, bandwidth: float | None = None, tolerance: float = 0.01) -> None:
        self.space, self.bandwidth, self.tolerance = space, bandwidth, tolerance

    def fit(self, X: Any, y: Any = None) -> Self:
        self.points_ = self._start(X, 2 if self.bandwidth is None else 1)
        self.bandwidth_ = self.space_.bandwidth(self.points_) if self.bandwidth is None else self.bandwidth
        return self

    def score_samples(self, X: Any) -> Array:
        queries = self._check(X)
        sums = self.space_.density(queries, self.points_, self.bandwidth_, tolerance=self.tolerance).value
        with np.errstate(divide="ignore"):
            return np.asarray(
                np.log(sums / len(self.points_)) - self.space_.dim / 2 * np.log(2 * np.pi * self.bandwidth_**2)
            )

    def score(self, X: Any, y: Any = None) -> float:
        return float(self.score_samples(X).sum())
