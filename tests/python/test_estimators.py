import numpy as np
import pytest
from geodesica.sklearn import GeodesicDistances, GeodesicKernelDensity, GeodesicKMeans, GeodesicNeighbors, LandMixture
from shapes import ring
from sklearn.cluster import DBSCAN
from sklearn.neighbors import KernelDensity, KNeighborsTransformer
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks
from support import assert_close

from geodesica import Space

pytestmark = pytest.mark.filterwarnings("ignore::geodesica.ConvergenceWarning")


@parametrize_with_checks(
    [GeodesicDistances(), GeodesicNeighbors(), GeodesicKMeans(), LandMixture(), GeodesicKernelDensity()]
)
def test_estimator_checks(estimator, check):
    check(estimator)


def test_in_flat_space_they_are_scikit_learns_own():
    points, new = ring(60), ring(9, seed=1)
    assert_close(
        GeodesicNeighbors().fit_transform(points).toarray(),
        KNeighborsTransformer().fit_transform(points).toarray(),
        1e-12,
    )
    assert_close(
        GeodesicNeighbors().fit(points).transform(new).toarray(),
        KNeighborsTransformer().fit(points).transform(new).toarray(),
        1e-12,
    )
    assert_close(
        *(kind(bandwidth=0.3).fit(points).score_samples(new) for kind in (GeodesicKernelDensity, KernelDensity)), 1e-6
    )


def test_a_log_density_is_that_of_a_gaussian_however_far_the_sample_lies():
    distances = np.array([0, 1, 10, 1e4])
    logs = GeodesicKernelDensity(bandwidth=0.2).fit([[0, 0]]).score_samples(np.c_[distances, 0 * distances])
    np.testing.assert_allclose(logs, -(distances**2) / 0.08 - np.log(2 * np.pi * 0.04))


def test_a_learned_space_serves_in_a_pipeline():
    points = np.r_[ring(150, 0.02), 3 * ring(150, 0.01)]
    space = Space.from_points(points).steer(stay_near_data=True)
    labels = make_pipeline(GeodesicDistances(space), DBSCAN(3, metric="precomputed")).fit_predict(points[::3])
    assert labels.tolist() == [0] * 50 + [1] * 50
