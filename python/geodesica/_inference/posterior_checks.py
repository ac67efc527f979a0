"""The results of checking a posterior."""

from dataclasses import dataclass

import numpy as np

import geodesica._native as _native

from .._base.docstrings import public
from .._base.results import status_of
from .._base.types import Array


class Calibration:
    """How true parameters rank among a flow's samples, from `Flow.check`. If the flow is right, the ranks are even.

    Attributes
    ----------
    ranks
        Shape (cases, dim): the share of the samples below the true value.
    p_values
        Shape (dim + 1,): for each parameter, and last for all together, the chance that a right flow gives ranks so
        uneven, overall or in a part of the prior.
    status
        The worst status of the samples.
    """

    ranks: Array
    p_values: Array

    def __init__(self, native: _native.Calibration) -> None:
        self._calibration = native
        self.ranks, self.p_values, self.status = native.ranks.copy(), native.p_values(), status_of(native.status)

    @public
    def coverage(self, level: float) -> Array:
        """How often a credible region holds the truth. For a right flow, that is the level.

        Parameters
        ----------
        level
            The posterior's mass in the region, such as 0.95.

        Returns
        -------
        Shape (dim + 1,): for each parameter's central interval, and last for the likeliest region of all together.
        """
        return np.asarray(self._calibration.coverage(level))

    @public
    def least_coverage(self, level: float) -> Array:
        """The `coverage` in each parameter's worst fifth of the cases, when they are sorted by its posterior mean.

        Parameters
        ----------
        level
            The posterior's mass in the interval, such as 0.95.

        Returns
        -------
        Shape (dim + 1,). The last is that of all parameters together, over all cases.
        """
        return np.asarray(self._calibration.least_coverage(level))

    @public
    def histogram(self, bins: int = 10) -> Array:
        """Counts the ranks.

        Parameters
        ----------
        bins
            How many equal parts the range from 0 to 1 is cut into.

        Returns
        -------
        Shape (bins, dim).
        """
        return np.asarray(self._calibration.histogram(bins), int)


@dataclass(frozen=True)
class PredictiveCheck:
    """How an observation lies among simulations from its own posterior, from `Flow.check_predictions`.

    Attributes
    ----------
    names
        The statistics that are compared: each value of a vector; for each channel of a set or a series its mean,
        standard deviation, least and greatest value, and for a series also the correlation of neighbouring steps.
    observed
        Shape (statistics,): those of the observation.
    predicted
        Shape (simulations, statistics).
    p_values
        Shape (statistics,): twice the share of the simulations at or beyond the observed value, on its nearer side. A
        small one says that the simulator cannot make such an observation, or that the posterior is wrong.
    """

    names: list[str]
    observed: Array
    predicted: Array
    p_values: Array
