"""Runs a user's decoder in its own framework."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol

import numpy as np

from ._inputs import Array
from ._outputs import Reading

Pull = Callable[[Sequence[Any]], Array]


class Backend(Protocol):
    """`head` maps the decoder's outputs to a few small arrays, in the framework and on its device."""

    reading: Reading

    @property
    def xp(self) -> Any:
        """The framework's namespace of array functions."""

    def constant(self, values: Array) -> Any: ...

    def run(self, points: Array, head: Callable[[list[Any]], list[Any]], keeps: bool) -> tuple[list[Array], Pull]:
        """The head's results, and with `keeps` the function from their cotangents to the gradient in the points."""


def padded(rows: Array, most: int) -> Array:
    """Repeats the last row up to a power of two, or `most`. JAX compiles each operation anew for each size of batch."""
    size = min(1 << (len(rows) - 1).bit_length(), most)
    return np.pad(rows, ((0, max(size - len(rows), 0)), (0, 0)), "edge") if len(rows) else rows


class JaxBackend:
    reading = Reading()
    """An older pickle has none of its own."""

    def __init__(self, function: Callable[[Any], Any], reading: Reading) -> None:
        self.function, self.reading = function, reading

    @property
    def xp(self) -> Any:
        import jax.numpy

        return jax.numpy

    def constant(self, values: Array) -> Any:
        return self.xp.asarray(values)

    def run(self, points: Array, head: Callable[[list[Any]], list[Any]], keeps: bool) -> tuple[list[Array], Pull]:
        import jax

        def whole(z: Any) -> list[Any]:
            return head(self.reading(self.function(z)))

        # On a GPU, JAX rounds float32 products to TF32 by default, which would drown a short segment's length.
        with jax.default_matmul_precision("highest"):
            results, pull = jax.vjp(whole, self.constant(points)) if keeps else (whole(self.constant(points)), None)

        def gradient(cotangents: Sequence[Any]) -> Array:
            assert pull is not None
            return np.asarray(pull([self.xp.asarray(c, r.dtype) for c, r in zip(cotangents, results, strict=True)])[0])

        return [np.asarray(result) for result in results], gradient
