"""What all methods of a space share."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np

import geodesica._native as _native

from .._base.progress import Options
from .._base.results import Training
from .._base.types import Array
from .._data.tables import Note
from .._decoding.callback import Callback, Cost
from .._decoding.cost import OwnCost
from .._manifolds.manifold import Manifold
from .._manifolds.path import PathJob


class BaseSpace(Manifold):
    """A native space with its steering. The groups of methods that make up a `Space` build on it."""

    labels: Array | None
    output_shape: tuple[int, ...]
    route: str
    device: str | None = None
    training: Training | None = None
    _settled: Mapping[str, Any] = {}

    def __init__(
        self,
        source: _native.Space,
        callback: Callback | None = None,
        metric: _native.Metric | None = None,
        cost: Cost | None = None,
    ) -> None:
        self._source, self._callback = source, callback if source.is_called else None
        self._fitted, self._cost = metric or _native.Metric(), cost
        self.route = "callback" if source.is_called else "native"
        self.labels = np.array(source.labels) if source.labels else None
        self.output_shape = tuple(source.output_shape)
        self._schema = source.schema_of_codes()
        self._latent_shape = callback.latent_shape if callback else ()
        self._own_cost = None if cost is None else OwnCost(source, self._callback, cost)
        self._metric = self._own_cost.times(self._fitted) if self._own_cost else self._fitted
        super().__init__(source.manifold(self._metric), source.codes.reshape(-1, source.dim))

    def _paths(self, job: PathJob, options: Options) -> tuple[tuple[Array, ...], list[Note]]:
        found = super()._paths(job, options)
        with self._lock:
            if self._own_cost is None or not self._own_cost.needs_guard_for(found[0][0]):
                return found
            self._metric = self._own_cost.times(self._fitted)
            self._manifold = self._source.manifold(self._metric)
            vars(self).pop("_through_data", None)
        return super()._paths(job, options)

    def _unsteered(self) -> _native.Manifold | None:
        return self._source.manifold(_native.Metric()) if self._metric.steers and not self._has_told else None

    def _like(self, source: _native.Space, metric: _native.Metric, cost: Cost | None) -> Self:
        """Another space of the same decoder."""
        space = type(self)(source, self._callback, metric, cost)
        space.training, space.device, space._latent_shape = self.training, self.device, self._latent_shape
        return space

    def _need_recipe(self, wish: str) -> None:
        if self._cost is not None:
            raise _native.InputError(f"{wish} cannot use a cost in Python; steer with a recipe or with examples")
