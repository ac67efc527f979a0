"""PyTorch, JAX, scikit-learn and Dask."""

import jax.numpy
import numpy as np
import torch
from distributed import Client, LocalCluster
from geodesica.sklearn import GeodesicDistances, GeodesicKernelDensity, GeodesicKMeans, GeodesicNeighbors, LandMixture

from geodesica import Manifold, Space

codes, labels, points = (np.load(f"{name}.npy") for name in ("codes", "labels", "points"))


class Doubling(torch.nn.Module):
    def __init__(self, returns=lambda mean: mean):
        super().__init__()
        self.returns = returns

    def forward(self, z):
        return self.returns(2 * z)


def assert_stretches(space, factor):
    assert abs(space.path(torch.zeros(2), torch.tensor([0.3, 0.4])).length / 0.5 - factor) < 0.01 * factor


space = Space.from_torch(Doubling(), codes, labels)
assert space.route == "native"
assert_stretches(space, 2)
for returns in (lambda mean: (mean, 1 + 0 * mean), lambda mean: torch.distributions.Normal(mean, 1)):
    called = Space.from_torch(Doubling(returns), codes, likelihood="gaussian", route="callback", batch=512)
    assert called.route == "callback"
    assert_stretches(called, 2)
assert_stretches(called.steer(cost=lambda decoded: 9 + 0 * torch.tanh(decoded[:, 0])), 6)
assert Space.from_function(jax.numpy.tanh, codes).decode(points).shape == (12, 2)

assert GeodesicDistances(space).fit_transform(points).shape == (12, 12)
assert GeodesicNeighbors(space, n_neighbors=3).fit_transform(points).shape == (12, 12)
assert GeodesicKMeans(space).fit_predict(points).shape == (12,)
for estimator in (LandMixture, GeodesicKernelDensity):
    assert estimator(Manifold.named("euclidean:2")).fit(points).score_samples(points[:3]).shape == (3,)

settings = {"n_workers": 1, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
with LocalCluster(processes=False, protocol="tcp://", **settings) as cluster, Client(cluster) as client:
    assert space.distances(points, client=client).value.shape == (12, 12)
    assert space.path(points[:2], points[2:4], client=client).length.shape == (2,)
