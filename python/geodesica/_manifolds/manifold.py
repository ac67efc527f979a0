"""The manifolds that need no decoder."""

from collections.abc import Callable
from typing import Any

import numpy as np

import geodesica._native as _native

from .._base.docstrings import public
from .._base.types import Array, ArrayLike
from .._data.inputs import points_of
from .summaries import Statistics


class Manifold(Statistics):
    """A set of points with a *metric*: a rule that says how long a small step is, which may differ from place to place.

    Paths, distances and statistics all follow from the metric. Make a manifold with `named` or `from_tensors`. The
    latent space of a decoder is a `Space`, which has all these methods too.

    A method takes one point of shape (dim,) or a batch of shape (n, dim), and answers alike. Arrays of any framework,
    lists and data frames serve, and an integer stands for the code with that index. Points of a sphere or of the
    Lorentz model have dim + 1 values wherever a shape says dim. A result that has not converged says so in its
    `status`, and gives a `ConvergenceWarning`.

    Attributes
    ----------
    codes
        Shape (codes, dim): the points that show which part of the space matters. There may be none.
    """

    _recipe: tuple[Callable[..., "Manifold"], tuple[Any, ...]]

    @staticmethod
    @public
    def named(name: str) -> "Manifold":
        """A standard space, whose paths are given exactly by a formula.

        Parameters
        ----------
        name
            A kind and its dimension: "euclidean:3" is flat; "sphere:2" has the unit vectors of 3 values; "poincare:2"
            is hyperbolic space within the unit ball; "lorentz:2" is the same space as a hyperboloid, with 3 values and
            time first. A product, such as "sphere:2,euclidean:3", puts the values of its parts side by side.

        Returns
        -------
        The manifold. It has no codes.
        """
        native = _native.closed_form(name)
        manifold = Manifold(native, np.empty((0, native.coordinates)))
        manifold._recipe = (Manifold.named, (name,))
        return manifold

    @staticmethod
    @public
    def from_tensors(function: Callable[[Array], Any], dim: int, codes: ArrayLike | None = None) -> "Manifold":
        """A space with a metric of your own.

        Parameters
        ----------
        function
            Maps a NumPy array of points, (n, dim), to their metric tensors, (n, dim, dim). Each is a symmetric,
            positive definite matrix M, by which a small step dz has the length √(dzᵀ·M·dz). Give NaN outside the
            metric's domain.
        dim
            The number of values in a point.
        codes
            Shape (codes, dim): points that show the solvers which part of the space matters.

        Returns
        -------
        The manifold.
        """
        if dim < 1:
            raise _native.InputError(f"the dimension is {dim}; give 1 or more")
        codes = np.empty((0, dim)) if codes is None else points_of(codes)
        manifold = Manifold(_native.tensor_field(dim, lambda points: points_of(function(points)), codes), codes)
        manifold._recipe = (Manifold.from_tensors, (function, dim, codes))
        return manifold

    def __reduce__(self) -> tuple[Any, ...]:
        return self._recipe
