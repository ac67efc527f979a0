"""A decoder that runs in its own framework, with the interface of a native space."""

import copy
import math
from collections.abc import Callable
from typing import Any

import numpy as np

import geodesica._native as _native

from ._backends import Backend, Pull
from ._inputs import Array, data_of

Cost = Callable[[Any], Any]


def scale_of(codes: Array) -> Array:
    """The extent of the space along each axis."""
    spread = codes.std(0) if len(codes) > 1 else np.ones(codes.shape[1])
    return np.where(spread > 0, spread, 1)


class Link:
    """Follows the solver's plan: it measures steps and projects outputs beside the decoder."""

    def __init__(
        self, backend: Backend, cost: Cost | None, measures: bool, projected: int, projection: Array, uses_std: bool
    ) -> None:
        self.backend, self.cost, self.measures, self.projected, self.uses_std = (
            backend,
            cost,
            measures,
            projected,
            uses_std,
        )
        self.projection = backend.constant(projection.T) if projection.size else None
        self.pull: Pull | None = None

    def head(self, outputs: list[Any], count: int, starts: Any, ends: Any) -> list[Any]:
        xp, mean = self.backend.xp, outputs[0]
        if self.uses_std and math.prod(outputs[1].shape) != math.prod(mean.shape):
            outputs = [mean, xp.broadcast_to(outputs[1], mean.shape)]
        flat = [output.reshape(count, -1) for output in outputs[: 1 + self.uses_std]]
        if self.measures:
            steps = sum(xp.square(y[ends] - y[starts]).sum(1) for y in flat)
        else:
            steps = xp.ones_like(flat[0][:, 0][starts])
        if self.cost is not None:
            costs = self.cost(mean).reshape(count)
            steps = steps * (costs[starts] + costs[ends]) / 2
        features = [y if self.projection is None else y @ self.projection for y in flat[: self.projected]]
        return [steps, xp.concatenate(features, 1) if features else xp.zeros_like(flat[0][:, :0])]

    def forward(self, points: Array, links: Array, keeps: bool) -> tuple[Array, Array]:
        ends = [self.backend.constant(column) for column in links.T] if len(links) else [slice(-1), slice(1, None)]
        self.pull = None
        (steps, features), pull = self.backend.run(
            points, lambda outputs: self.head(outputs, len(points), *ends), keeps
        )
        self.pull = pull if keeps else None
        return np.array(steps, np.float64), np.array(features, np.float32, order="C")

    def backward(self, weights: Array, cotangents: Array) -> Array:
        assert self.pull is not None
        pull, self.pull = self.pull, None
        return np.array(pull([weights, cotangents]), np.float64, order="C")


class ExternalSpace:
    tether = 0.0
    """A pickle of format 1 has none of its own."""
    native: Any = None
    """The same decoder in the native engine, if it could be exported."""

    def __init__(
        self, backend: Backend, codes: Array, labels: list[str], data: Array | None, batch: int | None
    ) -> None:
        self.backend, self.codes, self.labels, self.data = backend, codes, labels, data
        self.dim = codes.shape[1]
        probe = np.resize(codes if len(codes) else 0.0, (2, self.dim))
        outputs = backend.run(probe, lambda outputs: outputs, False)[0]
        if any(output.shape[:1] != (2,) for output in outputs):
            raise _native.InputError("the decoder must give one row for each point, also of σ; wrap it")
        if labels and len(labels) != (codes if len(codes) or data is None else data).shape[0]:
            raise _native.InputError(f"{len(labels)} labels, but {len(codes)} codes; give one label for each")
        self.output_shape, self.has_std = outputs[0].shape[1:], len(outputs) > 1
        self.batch = batch or int(np.clip(2**19 // outputs[0][0].size, 8, 1024))

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "native"}

    def with_tether(self, tether: float) -> "ExternalSpace":
        _native.validate_tether(tether)
        other = copy.copy(self)
        other.tether, other.native = tether, self.native and self.native.with_tether(tether)
        return other

    def decode(self, points: Array) -> Array:
        frames = np.empty((len(points), math.prod(self.output_shape)), np.float32)
        for first in range(0, len(points), self.batch):
            rows = points[first : first + self.batch]
            frames[first : first + self.batch] = self.backend.run(rows, lambda outputs: outputs[:1], False)[0][
                0
            ].reshape(len(rows), -1)
        return frames

    def sample_prior(self, count: int, seed: int) -> Array:
        return np.random.default_rng(seed).normal(size=(count, self.dim))

    def fit_metric(self, recipe: Any, seed: int) -> Any:
        data = data_of(self.data, self.labels)
        return _native.fit_external_metric(recipe, self.codes, self.output_shape, data, self.decode, seed)

    def manifold(self, metric: Any, cost: Cost | None = None) -> Any:
        def connect(measures: bool, projected: int, projection: Array, uses_std: bool) -> tuple[Any, Any]:
            link = Link(self.backend, cost, measures, projected, projection, uses_std)
            return link.forward, link.backward

        scale = scale_of(self.codes)
        return _native.external_manifold(
            self.codes, self.output_shape, self.has_std, scale, self.batch, metric, connect, self.tether
        )
