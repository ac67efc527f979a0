"""The manifolds that need no decoder."""

from collections.abc import Callable
from typing import Any

import numpy as np

import geodesica._native as _native

from ._inputs import Array, points_of
from ._statistics import Statistics


class Manifold(Statistics):
    """A space with a geometry. Where `points` may be left out, the codes serve."""

    _recipe: tuple[Callable[..., "Manifold"], tuple[Any, ...]]

    @staticmethod
    def named(name: str) -> "Manifold":
        """A closed form: "euclidean:3", "sphere:2", "poincare:2", "lorentz:5", or a product, "sphere:2,euclidean:3"."""
        native = _native.closed_form(name)
        manifold = Manifold(native, np.empty((0, native.coordinates)))
        manifold._recipe = (Manifold.named, (name,))
        return manifold

    @staticmethod
    def from_tensors(function: Callable[[Array], Any], dim: int, codes: Any = None) -> "Manifold":
        """Your own metric: `function` maps points (n, dim) to tensors (n, dim, dim), with NaN outside its domain."""
        if dim < 1:
            raise _native.InputError(f"the dimension is {dim}; give 1 or more")
        codes = np.empty((0, dim)) if codes is None else points_of(codes)
        manifold = Manifold(_native.tensor_field(dim, lambda points: points_of(function(points)), codes), codes)
        manifold._recipe = (Manifold.from_tensors, (function, dim, codes))
        return manifold

    def __reduce__(self) -> tuple[Any, ...]:
        return self._recipe
