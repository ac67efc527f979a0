"""Runs a user's decoder in its own framework."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol

import numpy as np

import geodesica._native as _native

from ._inputs import Array

Pull = Callable[[Sequence[Any]], Array]


def outputs_of(result: Any) -> list[Any]:
    """The mean, and σ if there is one, from an array, a pair, a dict or a normal distribution."""
    if isinstance(result, dict):
        result = [result[key] for key in ("mean", "std", "sample") if key in result]
    elif hasattr(result, "stddev"):
        result = [result.mean, result.stddev]
    outputs = list(result) if isinstance(result, list | tuple) else [result]
    if len(outputs) not in (1, 2) or not all(hasattr(output, "shape") for output in outputs):
        raise _native.InputError("the decoder must give its mean, or its mean and its standard deviation; wrap it")
    return outputs


class Backend(Protocol):
    """`head` maps the decoder's outputs to a few small arrays, in the framework and on its device."""

    @property
    def xp(self) -> Any:
        """The framework's namespace of array functions."""

    def constant(self, values: Array) -> Any: ...

    def run(self, points: Array, head: Callable[[list[Any]], list[Any]], keeps: bool) -> tuple[list[Array], Pull]:
        """The head's results, and with `keeps` the function from their cotangents to the gradient in the points."""


class JaxBackend:
    def __init__(self, function: Callable[[Any], Any]) -> None:
        self.function = function

    @property
    def xp(self) -> Any:
        import jax.numpy

        return jax.numpy

    def constant(self, values: Array) -> Any:
        return self.xp.asarray(values)

    def run(self, points: Array, head: Callable[[list[Any]], list[Any]], keeps: bool) -> tuple[list[Array], Pull]:
        import jax

        def whole(z: Any) -> list[Any]:
            return head(outputs_of(self.function(z)))

        results, pull = jax.vjp(whole, self.constant(points)) if keeps else (whole(self.constant(points)), None)

        def gradient(cotangents: Sequence[Any]) -> Array:
            assert pull is not None
            return np.asarray(pull([self.xp.asarray(c, r.dtype) for c, r in zip(cotangents, results, strict=True)])[0])

        return [np.asarray(result) for result in results], gradient
