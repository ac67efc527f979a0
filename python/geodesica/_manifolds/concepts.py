"""Concept axes."""

import math

import numpy as np

import geodesica._native as _native

from .._base.docstrings import public
from .._base.progress import TOLERANCE, Show, options_of
from .._base.results import Estimate, estimate_of
from .._base.types import Array, ArrayLike
from .._data.inputs import numbers_of
from .._data.tables import label_of
from .geometry import Geometry


class Concepts:
    """For each label, the direction from the other examples to its own. Make them with `Manifold.concepts`.

    Attributes
    ----------
    names
        The concepts, in the order of all results.
    accuracies
        Shape (concepts,): the share of the examples on which `activity` is right.
    """

    names: list[str]
    accuracies: Array

    def __init__(self, geometry: Geometry, examples: Array, labels: list[str]) -> None:
        self._geometry = geometry
        with geometry._lock:
            self._concepts = _native.fit_concepts(geometry._manifold, examples, labels)
        self.names, self.accuracies = self._concepts.names, self._concepts.accuracies.copy()

    @public
    def activity(self, points: ArrayLike) -> Array:
        """The probability that points show each concept, by a logistic model that was fitted to the examples.

        Parameters
        ----------
        points
            Shape (dim,), the index of a code, or shape (n, dim).

        Returns
        -------
        Shape (concepts,), or (n, concepts).
        """
        rows, single = self._geometry._points(points)
        with self._geometry._lock:
            chances: Array = _native.concept_activity(self._geometry._manifold, self._concepts, rows)
        return chances[0] if single else chances

    @public
    def active(self, point: ArrayLike, threshold: float = 0.5) -> list[tuple[str, float]]:
        """The concepts that one point shows.

        Parameters
        ----------
        point
            Shape (dim,), or the index of a code.
        threshold
            The least probability at which a concept is listed.

        Returns
        -------
        Pairs of a name and its probability, from the likeliest down.
        """
        chances = self.activity(point).reshape(len(self.names))
        return [(self.names[k], float(chances[k])) for k in np.argsort(-chances) if chances[k] >= threshold]

    @public
    def move(
        self,
        concept: str | int,
        points: ArrayLike,
        amount: ArrayLike = 1,
        *,
        straight: bool = False,
        tolerance: float = TOLERANCE,
        time_limit: float = math.inf,
        start: str = "auto",
        progress: bool | Show = True,
    ) -> Estimate:
        """Moves points towards a concept, as in adding a smile to faces.

        The concept's direction is carried to each point by `Manifold.transport`, and followed by `Manifold.exp`.

        Parameters
        ----------
        concept
            One of the `names`.
        points
            Shape (dim,), the index of a code, or shape (n, dim).
        amount
            A number, or shape (amounts,). 1 is the whole way from the other examples' mean to the concept's, and a
            negative amount moves away.
        straight
            Whether to simply add the direction to each point, as latent arithmetic does.
        {tolerance, time_limit, start, progress}

        Returns
        -------
        An `Estimate` of the moved points, of shape (n, amounts, dim). It lacks the first axis for a single point, and
        the second for a single amount.
        """
        options = options_of(tolerance, time_limit, start, progress)
        (rows, single), amounts = self._geometry._points(points), numbers_of(amount)
        with self._geometry._solver("points", options) as native:
            moved = _native.move_along(
                self._geometry._manifold, self._concepts, label_of(concept), rows, amounts.ravel(), straight, native
            )
        values, errors, codes = (part.reshape(len(rows), *amounts.shape, *part.shape[1:]) for part in moved)
        return estimate_of((values, errors, codes), single)
