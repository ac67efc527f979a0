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
    """The cost at latent points, and its gradient: by the chain rule, or for NumPy by central differences."""

    def __init__(self, source: Any, cost: Cost) -> None:
        self.source, self.cost, self.shape = source, cost, tuple(source.output_shape)
        codes = source.codes.reshape(-1, source.dim)
        self.steps = np.diag(np.finfo(np.float32).eps ** (1 / 3) * scale_of(codes))
        points = codes[np.linspace(0, len(codes) - 1, 3).astype(int)] if len(codes) else source.sample_prior(3, 0)
        self.backend = _backend_of(cost, source, self._decode(points))
        values = self._block(points, False)[0]
        if len(codes) and (values <= 0).any():
            raise _native.InputError(f"the cost is {values.min():.3g} at a code; give a positive factor, as 1 + cost")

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
                gradients[:, axis] = (ahead - behind) / (2 * step[axis])
        elif with_gradients:
            slopes = np.array(pull([np.ones_like(values)]), np.float32).reshape(len(points), -1)
            is_external = isinstance(self.source, ExternalSpace)
            gradients = self.source.pull(points, slopes) if is_external else _native.pull(self.source, points, slopes)
        return values.astype(np.float64).ravel(), gradients

    def __call__(self, points: Array, with_gradients: bool) -> tuple[Array, Array]:
        rows = getattr(self.source, "batch", None) or max(_BLOCK_VALUES // math.prod(self.shape), 1)
        batches = [points[first : first + rows] for first in range(0, len(points), rows)]
        if isinstance(self.backend, JaxBackend):
            batches = [padded(batch, rows) for batch in batches]
        blocks = [(np.empty(0), points[:0]), *(self._block(batch, with_gradients) for batch in batches)]
        values, gradients = (np.concatenate(parts)[: len(points)] for parts in zip(*blocks, strict=True))
        return np.where(values >= 0, values, np.nan), np.ascontiguousarray(gradients, np.float64)


def manifold_of(source: Any, metric: Any, cost: Cost | None) -> Any:
    """A cost in the framework of a decoder that is called there runs beside it, on its device."""
    if cost is None:
        return source.manifold(metric)
    factors = Factors(source, cost)
    if isinstance(source, ExternalSpace) and type(factors.backend) is type(source.backend):
        return source.manifold(metric, (lambda x: factors.backend(x)[0]) if callable(factors.backend) else cost)
    return _native.scaled_manifold(source.manifold(metric), source.codes.reshape(-1, source.dim), factors)
