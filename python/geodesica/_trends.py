"""What the decoder's outputs do along paths."""

from typing import Any

import numpy as np

import geodesica._native as _native

from ._inputs import Array, labels_of
from ._report import Report


class Trends:
    """From `Path.trends`. A feature is an output of the decoder, and a position is a share of a path's length.

    Where `features` may be left out, the four that change most and the four that peak most are meant.
    """

    names: list[str]
    """Of the features: the data's columns, or else their numbers from 0."""
    positions: Array
    """Of the frames, from 0 to 1."""
    mean: Array
    """(frames, features), over the paths."""
    low: Array
    """A tenth of the paths lie below this."""
    high: Array
    """A tenth of the paths lie above this."""

    def __init__(self, native: Any) -> None:
        self._trends = native
        self.names = native.names
        self.positions, self.mean, self.low, self.high = (
            np.array(part) for part in (native.positions, native.mean, native.low, native.high)
        )

    def __repr__(self) -> str:
        return f"<Trends of {len(self.names)} features in {len(self.positions)} frames>"

    def _chosen(self, features: Any) -> list[int]:
        if features is None:
            return list(dict.fromkeys(self._trends.changing(4) + self._trends.peaking(4)))
        return [self._trends.find(name) for name in labels_of(features)]

    def _summary(self, chosen: list[int]) -> Any:
        import pandas

        mean = self.mean[:, chosen]
        columns = {"start": mean[0], "end": mean[-1], "highest": mean.max(0)}
        columns["position"] = self.positions[mean.argmax(0)]
        columns |= {"change": self._trends.change[chosen], "peak": self._trends.peak[chosen]}
        return pandas.DataFrame(columns, pandas.Index([self.names[k] for k in chosen], name="feature"))

    def summary(self, features: Any = None) -> Any:
        """A data frame with a row for each feature, as `geodesica trends` prints it."""
        return self._summary(self._chosen(features))

    def changing(self, count: int = 10) -> Any:
        """The same for the features that differ most between the two ends."""
        return self._summary(self._trends.changing(count))

    def peaking(self, count: int = 10) -> Any:
        """The same for the features that rise most above both ends."""
        return self._summary(self._trends.peaking(count))

    def table(self, features: Any = None) -> Any:
        """A data frame with a row for each feature and position, and the columns `mean`, `low` and `high`."""
        import pandas

        chosen = self._chosen(features)
        names = np.repeat([self.names[k] for k in chosen], len(self.positions))
        curves = {name: getattr(self, name)[:, chosen].T.ravel() for name in ("mean", "low", "high")}
        return pandas.DataFrame({"feature": names, "position": np.tile(self.positions, len(chosen))} | curves)

    def observed(self, features: Any = None) -> Any:
        """The data beside the paths, as a frame whose index holds each row's code and its position."""
        import pandas

        chosen, values = self._chosen(features), self._trends.observed()
        if len(values) == 0:
            raise _native.InputError("the space stores no data; give it to `trends`")
        index = pandas.MultiIndex.from_arrays(
            [self._trends.rows, self._trends.row_positions], names=["code", "position"]
        )
        return pandas.DataFrame(values[:, chosen], index, [self.names[k] for k in chosen])

    def plot(self, features: Any = None, *, title: str = "") -> Report:
        """A panel for each feature with its mean, its band and the data. A notebook shows it, and `save` writes it."""
        chosen = self._chosen(features)
        return Report(lambda options: _native.Report.of_trends(self._trends, chosen, options), title, progress=False)
