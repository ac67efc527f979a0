"""A cost that is a Python function of the decoded points, on any space."""

import math
import sys
from typing import Any

import numpy as np

import geodesica._native as _native

from ._backends import JaxBackend, padded
from ._external import Cost, ExternalSpace, scale_of
from ._inputs import Array
from ._outputs import Reading

# The values that are decoded at once.
_BLOCK_VALUES = 2**22
_PROBED_VALUES = 2**20


def _backend_of(cost: Cost, source: Any, outputs: Array) -> Any:
    """What differentiates the cost: PyTorch or JAX. None if it takes and gives NumPy arrays."""
    failure = None
    if "torch" in sys.modules:
        from ._torch import TorchBackend

        decoder = getattr(source, "backend", None)
        place = decoder.constant(outputs) if isinstance(decoder, TorchBackend) else None
        backend = TorchBackend(cost, place, outputs.shape[1:], Reading())
        try:
            (values,), pull = backend.run(outputs, lambda values: values, True)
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


class Factors:
    """The cost at latent points, and its gradient: by the chain rule, or for NumPy by central differences.

    Where the cost is infinite, the factor is 1, and `is_infinite` tells the solver to keep out.
    """

    def __init__(self, source: Any, cost: Cost) -> None:
        self.source, self.cost, self.shape = source, cost, tuple(source.output_shape)
        codes = source.codes.reshape(-1, source.dim)
        self.steps = np.diag(np.finfo(np.float32).eps ** (1 / 3) * scale_of(codes))
        points = codes[np.linspace(0, len(codes) - 1, 3).astype(int)] if len(codes) else source.sample_prior(3, 0)
        self.backend = _backend_of(cost, source, self._decode(points))
        self.rows = getattr(source, "batch", None) or max(_BLOCK_VALUES // math.prod(self.shape), 1)
        self.has_met_infinity = False
        values = self._block(points, False)[0]
        if len(codes) and (values <= 0).any():
            raise _native.InputError(f"the cost is {values.min():.3g} at a code; give a positive factor, as 1 + cost")
        if len(codes):
            ends = codes[np.random.default_rng(0).integers(len(codes), size=(2, self.probes))]
            self.is_infinite(ends[0] + np.linspace(0, 1, self.probes)[:, None] * (ends[1] - ends[0]))

    @property
    def probes(self) -> int:
        """How many points may be decoded to look for an infinite cost."""
        return min(_PROBED_VALUES // math.prod(self.shape), 2**14)

    def _decode(self, points: Array) -> Array:
        return np.asarray(self.source.decode(np.ascontiguousarray(points))).reshape(len(points), *self.shape)

    def _block(self, points: Array, with_gradients: bool) -> tuple[Array, Array]:
        outputs, gradients = self._decode(points), np.zeros_like(points)
        if self.backend is None:
            values = np.asarray(self.cost(outputs))
        else:
            (values, *_), pull = self.backend.run(outputs, lambda values: values[:1], with_gradients)
        if values.size != len(points):
            raise _native.InputError(f"the cost gives {values.shape} for {len(points)} points; give a number for each")
        if with_gradients and self.backend is None:
            for axis, step in enumerate(self.steps):
                ahead, behind = (self._block(points + sign * step, False)[0] for sign in (1, -1))
                with np.errstate(invalid="ignore"):
                    slope = (ahead - behind) / (2 * step[axis])
                gradients[:, axis] = np.where(np.isposinf(ahead) | np.isposinf(behind), 0, slope)
        elif with_gradients:
            slopes = np.array(pull([np.ones_like(values)]), np.float32).reshape(len(points), -1)
            is_external = isinstance(self.source, ExternalSpace)
            gradients = self.source.pull(points, slopes) if is_external else _native.pull(self.source, points, slopes)
        return values.astype(np.float64).ravel(), gradients

    def _costs(self, points: Array, with_gradients: bool) -> tuple[Array, Array]:
        batches = [points[first : first + self.rows] for first in range(0, len(points), self.rows)]
        if isinstance(self.backend, JaxBackend):
            batches = [padded(batch, self.rows) for batch in batches]
        blocks = [(np.empty(0), points[:0]), *(self._block(batch, with_gradients) for batch in batches)]
        values, gradients = (np.concatenate(parts)[: len(points)] for parts in zip(*blocks, strict=True))
        self.has_met_infinity |= bool(np.isposinf(values).any())
        return values, np.ascontiguousarray(gradients, np.float64)

    def is_infinite(self, points: Array) -> Array:
        return np.isposinf(self._costs(points, False)[0]).astype(np.float64)

    def __call__(self, points: Array, with_gradients: bool) -> tuple[Array, Array]:
        values, gradients = self._costs(points, with_gradients)
        gradients[np.isposinf(values)] = 0
        return np.where(values >= 0, np.where(np.isposinf(values), 1, values), np.nan), gradients


class CostedManifold:
    """The native manifold under a cost. Once that has been infinite anywhere, every segment is searched for it."""

    def __init__(self, source: Any, metric: Any, cost: Cost) -> None:
        self.source, self.metric, self.factors = source, metric, Factors(source, cost)
        self._build()

    def _build(self) -> None:
        source, factors = self.source, self.factors
        self.is_guarded, codes = factors.has_met_infinity, source.codes.reshape(-1, source.dim)
        # A cost in the framework of a decoder that is called there runs beside it, on its device.
        if isinstance(source, ExternalSpace) and type(factors.backend) is type(source.backend) and not self.is_guarded:
            cost = (lambda x: factors.backend(x)[0]) if callable(factors.backend) else factors.cost
            self.native = source.manifold(self.metric, cost)
        else:
            test = factors.is_infinite if self.is_guarded else None
            self.native = _native.scaled_manifold(source.manifold(self.metric), codes, factors, test, scale_of(codes))

    def is_outdated_by(self, curves: Array) -> bool:
        """Searches some results for an infinite cost. If it is the first to be met, `native` is made anew."""
        if self.is_guarded:
            return False
        for curve in curves:
            count = max(self.factors.probes // len(curves), 2 * len(curve))
            self.factors.is_infinite(_native.fill_up(np.array(curve), count))
        if self.factors.has_met_infinity:
            self._build()
        return self.is_guarded
