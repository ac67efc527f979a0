"""Runs a user's decoder in its own framework."""

import functools
from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any

import numpy as np

from .._base.types import Array
from .outputs import Reading

Pull = Callable[[Sequence[Any]], Array]
# From the decoder's outputs and some arrays to a few small arrays, in the framework and on its device.
Head = Callable[..., list[Any]]


class Backend:
    reading = Reading()
    """An older pickle has none of its own."""

    @property
    def xp(self) -> ModuleType:
        """The framework's namespace of array functions."""
        raise NotImplementedError

    def constant(self, values: Array) -> Any:
        return self.xp.asarray(values)

    def padded(self, rows: Array, most: int) -> Array:  # noqa: ARG002
        """The rows, and perhaps some more, as the framework likes its batches."""
        return rows

    def run(self, points: Array, head: Head, keeps: bool, *arrays: Any) -> tuple[list[Array], Pull]:
        """The head's results, and with `keeps` the function from their cotangents to the gradient in the points."""
        raise NotImplementedError


class JaxBackend(Backend):
    """The function, the head and their derivative are compiled as a whole, for a few sizes of batch."""

    def __init__(self, function: Callable[[Any], Any], reading: Reading) -> None:
        self.function, self.reading = function, reading

    def __getstate__(self) -> dict[str, Any]:
        return {"function": self.function, "reading": self.reading}

    @property
    def xp(self) -> ModuleType:
        import jax.numpy

        return jax.numpy

    def padded(self, rows: Array, most: int) -> Array:
        size = min(next(4**k for k in range(2, 32) if 4**k >= len(rows)), most)
        return np.pad(rows, ((0, max(size - len(rows), 0)), (0, 0)), "edge")

    def _passes(self, outputs: Callable[[Any], list[Any]]) -> tuple[Any, Any]:
        import jax

        def forward(head: Head, keeps: bool, z: Any, *arrays: Any) -> Any:
            def whole(z: Any) -> list[Any]:
                return head(outputs(z), *arrays)

            return jax.vjp(whole, z) if keeps else (whole(z), None)

        return forward, lambda pull, cotangents: pull(cotangents)[0]

    @functools.cached_property
    def _plain(self) -> tuple[Any, Any]:
        return self._passes(lambda z: self.reading(self.function(z)))

    @functools.cached_property
    def _compiled(self) -> tuple[Any, Any]:
        """The function is traced once, on one row, which is right since its rows do not affect each other."""
        import jax

        row = jax.jit(lambda z: [y[0] for y in self.reading(self.function(z[None]))])
        forward, backward = self._passes(jax.vmap(row))
        return jax.jit(forward, static_argnums=(0, 1)), jax.jit(backward)

    def run(self, points: Array, head: Head, keeps: bool, *arrays: Any) -> tuple[list[Array], Pull]:
        import jax

        # The calls that try a decoder have no arrays, and must see the function itself.
        forward, backward = self._compiled if arrays else self._plain
        # On a GPU, JAX rounds float32 products to TF32 by default, which would drown a short segment's length.
        with jax.default_matmul_precision("highest"):
            try:
                results, pull = forward(head, keeps, self.constant(points), *arrays)
            except (jax.errors.JAXTypeError, jax.errors.JAXIndexError):
                # A function that branches on values cannot be compiled.
                forward, backward = self._compiled = self._plain
                results, pull = forward(head, keeps, self.constant(points), *arrays)

        def gradient(cotangents: Sequence[Any]) -> Array:
            with jax.default_matmul_precision("highest"):
                return np.asarray(backward(pull, [c.astype(r.dtype) for c, r in zip(cotangents, results, strict=True)]))

        return [np.asarray(result) for result in results], gradient
