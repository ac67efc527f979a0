"""Metric learning."""

from collections.abc import Sequence

import numpy as np

import geodesica._native as _native

from .._base.docstrings import public
from .._base.progress import Show, progress_bar
from .._base.training import training
from .._base.types import Array, ArrayLike, Data, File, Labels
from .._data.inputs import data_of, points_of
from .._manifolds.manifold import Manifold
from .stored import Stored


class Similarity(Stored):
    """An encoder that puts like rows near each other, as labels or triplets teach it. Make one with `fit` or `load`.

    Attributes
    ----------
    training
        How `fit` went; None for a model that was loaded from a folder.
    """

    _stored_as = _native.Similarity

    @property
    def space(self) -> Manifold:
        """The `Manifold` that the codes lie in. Use it for their distances and neighbours."""
        return Manifold.named(self._model.space())

    @staticmethod
    @public
    def fit(
        data: Data,
        labels: Labels | None = None,
        *,
        triplets: ArrayLike | None = None,
        dim: int = 16,
        geometry: str = "euclidean",
        architecture: str = "dense",
        hidden: Sequence[int] = (),
        label_column: str = "",
        image_size: int = 0,
        keep_column: Labels | None = None,
        epochs: int = 0,
        batch: int = 0,
        learning_rate: float = 0,
        validation: float = 0.05,
        seed: int = 0,
        checkpoint: File = "",
        progress: bool | Show = True,
    ) -> "Similarity":
        """Trains the encoder, as ``geodesica similarity fit`` does.

        Parameters
        ----------
        data
            Shape (n, ...): an array, a data frame, or the name of a file or of a folder of pictures.
        labels
            Shape (n,): each row's class, unless the data holds them. Rows of one class are alike.
        triplets
            In place of labels, shape (triplets, 3): the indices of a row, of one like it, and of one less so.
        dim
            The size of a code.
        geometry
            Where the codes lie: "euclidean", or "poincare", a hyperbolic space within the unit ball, which suits
            classes that form a tree.
        architecture
            "dense", or "conv" for pictures.
        hidden
            The widths of the layers, or the channels of the convolutions, from the data's side on. By default they are
            chosen from the size of a row.
        {label_column, image_size, keep_column, epochs, batch, learning_rate, validation, seed, checkpoint, progress}

        Returns
        -------
        The `Similarity`.
        """
        hyperbolic = _native.find_name(geometry, ["euclidean", "poincare"], "geometry") == 1
        convolutional = _native.find_name(architecture, ["dense", "conv"], "architecture") == 1
        rows = np.empty((0, 3)) if triplets is None else points_of(triplets)
        with training(epochs, batch, learning_rate, validation, seed, checkpoint, progress) as options:
            known = data_of(data, labels, label_column, image_size, keep_column=keep_column)
            return Similarity(
                *_native.Similarity.fit(known, rows, dim, hyperbolic, convolutional, list(hidden), options)
            )

    @public
    def encode(self, data: Data, *, progress: bool | Show = True) -> Array:
        """Maps rows to their codes, which are points of `space`.

        Parameters
        ----------
        data
            A batch of shape (n, ...), like the training data.
        {progress}

        Returns
        -------
        Shape (n, dim).
        """
        with progress_bar("rows", progress) as show:
            return np.asarray(self._model.encode(data_of(data, expected=self._model.schema), show))
