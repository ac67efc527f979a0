"""The generative classifier."""

from dataclasses import dataclass
from typing import Any

import numpy as np

import geodesica._native as _native

from ._inputs import Array, File, data_of
from ._progress import Show, progress_bar
from ._report import Report
from ._stored import Stored
from ._training import training


@dataclass(frozen=True)
class Prediction:
    """`outlier_scores` counts robust standard deviations from the training data's log-likelihoods."""

    labels: Array
    log_posteriors: Array
    log_likelihoods: Array
    outlier_scores: Array


class Classifier(Stored):
    """A flow to one Gaussian for each class. Make one with `fit` or `load`."""

    _native = _native.Classifier

    @property
    def classes(self) -> Array:
        """The labels as text, in the order of the posteriors."""
        return np.array(self._model.classes)

    @staticmethod
    def fit(
        data: Any,
        labels: Any = None,
        *,
        beta: float = 1,
        blocks: int = 0,
        hidden: int = 0,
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
    ) -> "Classifier":
        """As `geodesica classifier fit`."""
        with training(epochs, batch, learning_rate, validation, seed, checkpoint, progress) as options:
            known = data_of(data, labels, label_column, image_size, keep_column=keep_column)
            return Classifier(*_native.Classifier.fit(known, beta, blocks, hidden, options))

    def _rows(self, data: Any) -> Any:
        return data_of(data, expected=self._model.schema)

    def predict(self, data: Any, *, progress: bool | Show = True) -> Prediction:
        """By Bayes' rule, for a batch."""
        with progress_bar("rows", progress) as show:
            posteriors, likelihoods, scores = self._model.predict(self._rows(data), show)
        return Prediction(self.classes[posteriors.argmax(1)], posteriors, likelihoods, scores)

    def heat_maps(self, data: Any, *, progress: bool | Show = True) -> Array:
        """(rows, classes, positions…). Each map sums to its class's log posterior."""
        with progress_bar("rows", progress) as show:
            maps: Array = self._model.heat_maps(self._rows(data), show)
        return maps.reshape(len(maps), len(self.classes), *self._model.positions)

    def report(self, data: Any, *, title: str = "") -> Report:
        """The heat maps of some of the rows."""
        return Report(lambda options: _native.Report.of_classifier(self._model, self._rows(data), options), title)
