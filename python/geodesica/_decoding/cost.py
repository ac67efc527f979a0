"""A cost that is a Python function of the decoded points, on any space."""

import math
import sys
from typing import Any

import numpy as np

import geodesica._native as _native

from .._base.types import Array
from .backends import Backend, JaxBackend
from .callback import Callback, Cost
from .outputs import Reading

_PROBED_VALUES = 2**20


def _first(outputs: list[Any], *_: Any) -> list[Any]:
    return outputs[:1]


def _backend_of(cost: Cost, decoder: Backend | None, outputs: Array) -> Any:
    """What differentiates the cost: PyTorch or JAX. None if it takes and gives NumPy arrays."""
    failure = None
    if "torch" in sys.modules:
        from .in_torch import TorchBackend

        place = decoder.constant(outputs) if isinstance(decoder, TorchBackend) else None
        backend = TorchBackend(cost, place, outputs.shape[1:], Reading())
        try:
            (values,), pull = backend.run(outputs, list, True)
            pull([np.ones_like(values)])
        except _native.InputError:
            raise
        except Exception as error:  # A function for another framework can fail in any way.
            failure = error
        else:
            return backend
    try:
        values = cost(outputs)
    except Exception as error:
        reasons = f"on a NumPy array ({error})" + (f", and on a tensor ({failure})" if failure else "")
        raise _native.InputError(f"the cost fails {reasons}; it gets decoded points, {outputs.shape}") from error
    is_jax = type(values).__module__.startswith("jax")
    return JaxBackend(lambda x: cost(x.reshape(len(x), *outputs.shape[1:])), Reading()) if is_jax else None


class OwnCost:
    """Once the cost has been infinite anywhere, every segment is searched for such a place."""

    def __init__(self, source: _native.Space, callback: Callback | None, cost: Cost) -> None:
        self.source, self.callback, self.cost, self.shape = source, callback, cost, tuple(source.output_shape)
        self.probes = min(_PROBED_VALUES // math.prod(self.shape), 2**14)
        self.has_met_infinity = self.is_guarded = False
        codes = source.codes.reshape(-1, source.dim)
        points = codes[np.linspace(0, len(codes) - 1, 3).astype(int)] if len(codes) else source.sample_prior(3, 0)
        means = source.decode(points)
        self.backend = _backend_of(cost, callback.backend if callback else None, means.reshape(3, *self.shape))
        values = self(means, False)[0]
        if len(codes) and (values <= 0).any():
            raise _native.InputError(f"the cost is {values.min():.3g} at a code; give a positive factor, as 1 + cost")
        if len(codes) and self.probes:
            ends = codes[np.random.default_rng(0).integers(len(codes), size=(2, self.probes))]
            self(source.decode(ends[0] + np.linspace(0, 1, self.probes)[:, None] * (ends[1] - ends[0])), False)

    def __call__(self, means: Array, with_gradients: bool) -> tuple[Array, Array]:
        """Its value on each flat row, and perhaps its gradient there."""
        rows = self.backend.padded(means, max(len(means), self.probes)) if self.backend else means
        outputs, slopes = rows.reshape(len(rows), *self.shape), means[:0]
        if self.backend is None:
            values = np.asarray(self.cost(outputs))
        else:
            (values,), pull = self.backend.run(outputs, _first, with_gradients, None)
        if values.size != len(rows):
            raise _native.InputError(f"the cost gives {values.shape} for {len(rows)} points; give a number for each")
        if with_gradients:
            slopes = pull([np.ones_like(values)]).reshape(rows.shape)[: len(means)]
        self.has_met_infinity |= bool(np.isposinf(values).any())
        return np.array(values.ravel()[: len(means)], np.float64), np.array(slopes, np.float32, order="C")

    def times(self, metric: _native.Metric) -> _native.Metric:
        """The native metric with this cost. In the framework of a decoder that is called there, it runs beside that."""
        self.is_guarded, beside = self.has_met_infinity, None
        if self.callback and type(self.backend) is type(self.callback.backend) and not self.is_guarded:
            beside = self.callback.linker((lambda x: self.backend(x)[0]) if callable(self.backend) else self.cost)
        return _native.with_own_cost(metric, self, self.backend is not None, self.is_guarded, beside)

    def needs_guard_for(self, curves: Array) -> bool:
        """Searches some results for an infinite cost, and tells whether it is the first to be met."""
        for curve in () if self.is_guarded else curves:
            points = _native.fill_up(np.array(curve), max(self.probes // len(curves), 2 * len(curve)))
            for some in np.array_split(points, -(-len(points) // max(self.probes, 1))):
                self(self.source.decode(some), False)
        return self.has_met_infinity and not self.is_guarded
