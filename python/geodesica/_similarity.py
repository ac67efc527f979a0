"""Metric learning."""

from collections.abc import Sequence
from typing import Any

import numpy as np

import geodesica._native as _native

from ._inputs import Array, File, data_of, points_of
from ._manifold import Manifold
from ._progress import Show, progress_bar
from ._stored import Stored
from ._training import training


class Similarity(Stored):
    """An encoder under which distance reflects labels or triplets. Make one with `fit` or `load`."""

    _native = _native.Similarity

    @property
    def space(self) -> Manifold:
        """The closed form that the codes lie in."""
        return Manifold.named(self._model.space())

    @staticmethod
    def fit(
        data: Any,
        labels: Any = None,
        *,
        triplets: Any = None,
        dim: int = 16,
        geometry: str = "euclidean",
        architecture: str = "dense",
        hidden: Sequence[int] = (),
        label_column: str = "",
        image_size: int = 0,
        keep_column: Any = None,
        epochs: int = 0,
        batch: int = 0,
        learning_rate: float = 0,
        validation: float = 0.05,
        seed: int = 0,
        checkpoint: File = "",
        progress: bool | Show = True,
    ) -> "Similarity":
        """As `geodesica similarity fit`. A triplet numbers three rows: an anchor, one like it, and one less so."""
        hyperbolic = _native.find_name(geometry, ["euclidean", "poincare"], "geometry") == 1
        convolutional = _native.find_name(architecture, ["dense", "conv"], "architecture") == 1
        rows = np.empty((0, 3)) if triplets is None else points_of(triplets)
        with training(epochs, batch, learning_rate, validation, seed, checkpoint, progress) as options:
            known = data_of(data, labels, label_column, image_size, keep_column=keep_column)
            return Similarity(
                *_native.Similarity.fit(known, rows, dim, hyperbolic, convolutional, list(hidden), options)
            )

    def encode(self, data: Any, *, progress: bool | Show = True) -> Array:
        """The codes of a batch."""
        with progress_bar("rows", progress) as show:
            return np.asarray(self._model.encode(data_of(data, expected=self._model.schema), show))
