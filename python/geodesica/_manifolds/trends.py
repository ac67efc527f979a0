"""What the decoder's outputs do along paths."""

from typing import TYPE_CHECKING

import numpy as np

import geodesica._native as _native

from .._base.checks import warn
from .._base.docstrings import public
from .._base.report import Report
from .._base.types import Array, Labels
from .._data.inputs import labels_of

if TYPE_CHECKING:
    import pandas


class Trends:
    """What the decoder's outputs do along paths, from `Path.trends`.

    A *feature* is one output of the decoder, such as a gene. A *position* is a share of a path's length.

    Attributes
    ----------
    names
        Of the features: the data's columns, or else their numbers from 0.
    positions
        Shape (frames,), from 0 to 1.
    mean
        Shape (frames, features): the mean over the paths.
    low, high
        Shape (frames, features): a tenth of the paths lie below the first, and a tenth above the second.
    """

    names: list[str]
    positions: Array
    mean: Array
    low: Array
    high: Array

    def __init__(self, native: _native.Trends) -> None:
        self._trends = native
        self.names = native.names
        self.positions, self.mean, self.low, self.high = (
            np.array(part) for part in (native.positions, native.mean, native.low, native.high)
        )

    def __repr__(self) -> str:
        return f"<Trends of {len(self.names)} features in {len(self.positions)} frames>"

    def _chosen(self, features: Labels | None) -> list[int]:
        return self._trends.chosen(labels_of(features), 4)

    def _summary(self, chosen: list[int]) -> "pandas.DataFrame":
        import pandas

        mean = self.mean[:, chosen]
        columns = {"start": mean[0], "end": mean[-1], "highest": mean.max(0)}
        columns["position"] = self.positions[mean.argmax(0)]
        columns |= {"change": self._trends.change[chosen], "peak": self._trends.peak[chosen]}
        return pandas.DataFrame(columns, pandas.Index([self.names[k] for k in chosen], name="feature"))

    @public
    def summary(self, features: Labels | None = None) -> "pandas.DataFrame":
        """The course of some features, in a few numbers each.

        Parameters
        ----------
        {features}

        Returns
        -------
        A data frame with a row for each feature. "start" and "end" are its mean at the two ends; "highest" is its
        largest mean, and "position" where that is. "change" is how far it goes from start to end, and "peak" how far it
        rises above both, in the unit of lengths: for counts, the standard deviation of a single count.
        """
        return self._summary(self._chosen(features))

    @public
    def changing(self, count: int = 10) -> "pandas.DataFrame":
        """The features that differ most between the two ends.

        Parameters
        ----------
        count
            How many features.

        Returns
        -------
        A data frame as from `summary`, from the largest change down.
        """
        return self._summary(self._trends.changing(count))

    @public
    def peaking(self, count: int = 10) -> "pandas.DataFrame":
        """The features that rise most above both ends, such as genes that are active only on the way.

        Parameters
        ----------
        count
            The most features to list.

        Returns
        -------
        A data frame as from `summary`, from the highest peak down.
        """
        return self._summary(self._trends.peaking(count))

    @public
    def table(self, features: Labels | None = None) -> "pandas.DataFrame":
        """The whole curves, in the long form that plotting libraries take.

        Parameters
        ----------
        {features}

        Returns
        -------
        A data frame with a row for each feature and position, and the columns "feature", "position", "mean", "low" and
        "high".
        """
        import pandas

        chosen = self._chosen(features)
        names = np.repeat([self.names[k] for k in chosen], len(self.positions))
        curves = {name: getattr(self, name)[:, chosen].T.ravel() for name in ("mean", "low", "high")}
        return pandas.DataFrame({"feature": names, "position": np.tile(self.positions, len(chosen))} | curves)

    @public
    def observed(self, features: Labels | None = None) -> "pandas.DataFrame":
        """The real rows that lie beside the paths, to check the curves against.

        Parameters
        ----------
        {features}

        Returns
        -------
        A data frame with a column for each feature. Its index holds each row's "code" and the "position" that it is
        nearest to.
        """
        import pandas

        chosen, values = self._chosen(features), self._trends.observed()
        if len(values) == 0:
            raise _native.InputError("the space has no codes; make it with some")
        if self._trends.is_decoded:
            warn("the space keeps no data, so these are its decoded codes; for real rows, give data to `trends`")
        index = pandas.MultiIndex.from_arrays(
            [self._trends.rows, self._trends.row_positions], names=["code", "position"]
        )
        return pandas.DataFrame(values[:, chosen], index, [self.names[k] for k in chosen])

    @public
    def plot(self, features: Labels | None = None, *, title: str = "") -> Report:
        """Draws a panel for each feature, with its mean, the band from `low` to `high`, and the real rows as dots.

        Parameters
        ----------
        {features, title}

        Returns
        -------
        A `Report`, which a notebook shows and `Report.save` writes.
        """
        chosen = self._chosen(features)
        return Report(lambda options: _native.Report.of_trends(self._trends, chosen, options), title, progress=False)
