"""What genes or other features do on the way to each end."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

import geodesica._native as _native

from .._base.docstrings import public
from .._base.types import Array, Labels
from .._data.inputs import labels_of

if TYPE_CHECKING:
    import pandas
    from matplotlib.axes import Axes


class BranchTrends:
    """The mean of each feature along each branch, from `cells.trends`.

    Attributes
    ----------
    names
        Of the features, such as genes.
    ends
        The name of each branch's end.
    pseudotime
        Shape (ends, frames).
    mean, low, high
        Shape (ends, frames, features): the mean at each pseudotime, and its pointwise 95% confidence band.
    """

    names: list[str]
    ends: list[str]
    pseudotime: Array
    mean: Array
    low: Array
    high: Array

    def __init__(self, native: _native.BranchTrends) -> None:
        ends, times, means, reaches = zip(*native.branches(), strict=True)
        self._trends, self.names, self.ends = native, native.names, list(ends)
        self.pseudotime, self.mean = np.array(times), np.array(means)
        self.low, self.high = self.mean - reaches, self.mean + reaches

    def __repr__(self) -> str:
        return f"<BranchTrends of {len(self.names)} features to {', '.join(self.ends)}>"

    def _chosen(self, features: Labels | None, count: int) -> list[int]:
        if features is None:
            return list(self._trends.changing(count))
        return [_native.find_feature(name, self.names) for name in labels_of(features)]

    @public
    def table(self, features: Labels | None = None) -> "pandas.DataFrame":
        """The curves, in the long form that plotting libraries take.

        Parameters
        ----------
        features
            One or several of the `names`. By default, the 40 that change most.

        Returns
        -------
        A data frame with the columns "feature", "end", "pseudotime", "mean", "low" and "high".
        """
        import pandas

        parts = [
            {"feature": self.names[k], "end": end, "pseudotime": self.pseudotime[branch]}
            | {name: getattr(self, name)[branch, :, k] for name in ("mean", "low", "high")}
            for k in self._chosen(features, 40)
            for branch, end in enumerate(self.ends)
        ]
        return pandas.concat(map(pandas.DataFrame, parts), ignore_index=True)

    @public
    def plot(self, features: Labels | None = None, *, ax: "Axes | Sequence[Axes] | Array | None" = None) -> Array:
        """Draws a panel for each feature with matplotlib, with a curve and a band for each branch.

        Parameters
        ----------
        features
            One or several of the `names`. By default those that change most: eight, or one for each of `ax`.
        ax
            Axes, or a list of them with one for each feature. By default a new figure is made.

        Returns
        -------
        The axes, as a flat array.
        """
        from matplotlib import pyplot

        chosen = self._chosen(features, 8 if ax is None else np.size(np.array(ax)))
        if ax is None:
            rows, columns = math.ceil(len(chosen) / 4), min(len(chosen), 4)
            figure = pyplot.figure(figsize=(2.8 * columns, 2.3 * rows), layout="constrained")
            ax = [figure.add_subplot(rows, columns, place + 1) for place in range(len(chosen))]
        axes = np.array(ax).ravel()
        if len(axes) != len(chosen):
            raise _native.InputError(f"{len(axes)} axes for {len(chosen)} features; give one for each")
        for panel, k in zip(axes, chosen, strict=True):
            for branch, (end, times) in enumerate(zip(self.ends, self.pseudotime, strict=True)):
                color = panel.plot(times, self.mean[branch, :, k], label=end)[0].get_color()
                panel.fill_between(times, self.low[branch, :, k], self.high[branch, :, k], color=color, alpha=0.2, lw=0)
            panel.set(xlabel="pseudotime", ylabel=self.names[k])
        axes[0].legend(axes[0].lines[-len(self.ends) :], self.ends, fontsize="small", frameon=False)
        return axes

    @public
    def heat_map(self, features: Labels | None = None, *, ax: "Axes | None" = None) -> "Axes":
        """Draws a row for each feature with matplotlib, scaled to its range, in the order of the peaks.

        Parameters
        ----------
        features
            One or several of the `names`. By default, the 40 that change most.
        ax
            The axes to draw on. By default a new figure is made.

        Returns
        -------
        The axes. The branches stand side by side, each from the root to its end.
        """
        from matplotlib import pyplot

        order, values = self._trends.heat(self._chosen(features, 40))
        count = len(self.ends)
        if ax is None:
            ax = pyplot.subplots(figsize=(2 + 1.3 * count, 1 + 0.16 * len(order)), layout="constrained")[1]
        ax.imshow(values, "Blues", aspect="auto", interpolation="nearest", extent=(0, count, len(order), 0))
        ax.vlines(range(1, count), 0, len(order), "black", linewidth=0.8)
        ax.set_xticks(np.arange(count) + 0.5, self.ends)
        ax.set_yticks(np.arange(len(order)) + 0.5, [self.names[k] for k in order], fontsize="small")
        ax.set_xlabel("from the root to each end")
        return ax
