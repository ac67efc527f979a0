"""Concept axes."""

import math
from typing import Any

import numpy as np

import geodesica._native as _native

from ._geometry import Geometry
from ._inputs import Array, numbers_of
from ._progress import TOLERANCE, Show, options_of
from ._results import Estimate, estimate_of
from ._tables import label_of


class Concepts:
    """One axis for each label, from a manifold's `concepts`."""

    names: list[str]
    accuracies: Array
    """How often `activity` is right on the examples."""

    def __init__(self, geometry: Geometry, examples: Array, labels: list[str]) -> None:
        self._geometry = geometry
        with geometry._lock:
            self._concepts = _native.fit_concepts(geometry._manifold, examples, labels)
        self.names, self.accuracies = self._concepts.names, self._concepts.accuracies.copy()

    def activity(self, points: Any) -> Array:
        """The probability that each point shows each concept."""
        rows, single = self._geometry._points(points)
        with self._geometry._lock:
            chances: Array = _native.concept_activity(self._geometry._manifold, self._concepts, rows)
        return chances[0] if single else chances

    def active(self, point: Any, threshold: float = 0.5) -> list[tuple[str, float]]:
        """The concepts of one point with their probabilities, from the likeliest down."""
        chances = self.activity(point).reshape(len(self.names))
        return [(self.names[k], float(chances[k])) for k in np.argsort(-chances) if chances[k] >= threshold]

    def move(
        self,
        concept: Any,
        points: Any,
        amount: Any = 1,
        *,
        straight: bool = False,
        tolerance: float = TOLERANCE,
        time_limit: float = math.inf,
        start: str = "auto",
        progress: bool | Show = True,
    ) -> Estimate:
        """Along a geodesic, in the direction carried parallel to each point. Several amounts add an axis.

        An amount of 1 is the way from the others' mean to the concept's.
        """
        options = options_of(tolerance, time_limit, start, progress)
        (rows, single), amounts = self._geometry._points(points), numbers_of(amount)
        with self._geometry._solver("points", options) as native:
            moved = _native.move_along(
                self._geometry._manifold, self._concepts, label_of(concept), rows, amounts.ravel(), straight, native
            )
        values, errors, codes = (part.reshape(len(rows), *amounts.shape, *part.shape[1:]) for part in moved)
        return estimate_of((values, errors, codes), single)
