"""The generative classifier."""

from dataclasses import dataclass

import numpy as np

import geodesica._native as _native

from .._base.checks import warn
from .._base.docstrings import public
from .._base.progress import Show, progress_bar
from .._base.report import Report
from .._base.training import training
from .._base.types import Array, Data, File, Labels
from .._data.inputs import data_of
from .stored import Stored


@dataclass(frozen=True)
class Prediction:
    """What `Classifier.predict` says of n rows.

    Attributes
    ----------
    labels
        Shape (n,): each row's likeliest class, as text.
    log_posteriors
        Shape (n, classes): the log probability of each of the classifier's `Classifier.classes`.
    log_likelihoods
        Shape (n,): each row's log density under the model.
    outlier_scores
        Shape (n,): how many robust standard deviations that lies from those of the training data, to either side. A
        high score marks a row unlike any that the model has seen.
    """

    labels: Array
    log_posteriors: Array
    log_likelihoods: Array
    outlier_scores: Array


class Classifier(Stored):
    """A generative classifier, which also tells how unusual a row is and which of its parts speak for a class.

    An invertible network maps the data to one Gaussian for each class, and Bayes' rule classifies. Make one with `fit`
    or `load`.

    Attributes
    ----------
    training
        How `fit` went; None for a model that was loaded from a folder.
    """

    _stored_as = _native.Classifier

    @property
    def classes(self) -> Array:
        """The labels as text, of shape (classes,), in the order of all results."""
        return np.array(self._model.classes)

    @staticmethod
    @public
    def fit(
        data: Data,
        labels: Labels | None = None,
        *,
        beta: float = 1,
        blocks: int = 0,
        hidden: int = 0,
        label_column: str = "",
        image_size: int = 0,
        keep_column: Labels | None = None,
        keep_data: bool = False,
        epochs: int = 0,
        batch: int = 0,
        learning_rate: float = 0,
        validation: float = 0.05,
        seed: int = 0,
        checkpoint: File = "",
        progress: bool | Show = True,
    ) -> "Classifier":
        """Trains a classifier, as ``geodesica classifier fit`` does. Pictures get convolutions.

        Parameters
        ----------
        data
            Shape (n, ...): an array, a data frame, or the name of a file or of a folder of pictures.
        labels
            Shape (n,): each row's class, unless the data holds them.
        beta
            The weight of classifying well, against modelling the data's density. More gives sharper borders.
        {blocks, hidden, label_column, image_size, keep_column, keep_data, epochs, batch, learning_rate, validation}
        {seed, checkpoint, progress}

        Returns
        -------
        The `Classifier`.
        """
        with training(epochs, batch, learning_rate, validation, seed, checkpoint, progress) as options:
            known = data_of(data, labels, label_column, image_size, keep_column=keep_column)
            return Classifier(*_native.Classifier.fit(known, beta, blocks, hidden, keep_data, options))

    def _rows(self, data: Data) -> _native.Data:
        return data_of(data, expected=self._model.schema)

    @public
    def predict(self, data: Data, *, progress: bool | Show = True) -> Prediction:
        """Each row's class, and how unusual the row is.

        Parameters
        ----------
        data
            A batch of shape (n, ...), like the training data.
        {progress}

        Returns
        -------
        A `Prediction`.
        """
        with progress_bar("rows", progress) as show:
            posteriors, likelihoods, scores = self._model.predict(self._rows(data), show)
        return Prediction(self.classes[posteriors.argmax(1)], posteriors, likelihoods, scores)

    @public
    def heat_maps(self, data: Data, *, progress: bool | Show = True) -> Array:
        """How much each part of a row speaks for each class and against its rivals.

        Parameters
        ----------
        data
            A batch of shape (n, ...), like the training data.
        {progress}

        Returns
        -------
        Shape (n, classes, height, width) for pictures, on a coarser grid than their pixels. For a table it is (n,
        classes, columns), and holds Shapley values. Each map sums to its class's log posterior.
        """
        if self._model.maps_latents:
            warn("the heat maps have an entry for each latent; fit the classifier again for one for each column")
        with progress_bar("rows", progress) as show:
            maps: Array = self._model.heat_maps(self._rows(data), show)
        return maps.reshape(len(maps), len(self.classes), *self._model.positions)

    @public
    def report(self, data: Data, *, title: str = "") -> Report:
        """Shows the heat maps of up to eight rows.

        Parameters
        ----------
        data
            A batch of shape (n, ...), like the training data.
        {title}

        Returns
        -------
        A `Report`, which a notebook shows and `Report.save` writes.
        """
        return Report(lambda options: _native.Report.of_classifier(self._model, self._rows(data), options), title)
