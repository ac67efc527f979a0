"""Locally adaptive normal distributions (Arvanitidis, Hansen and Hauberg, 2016)."""

import math
from dataclasses import astuple, dataclass
from typing import Any

import numpy as np

import geodesica._native as _native

from .._base.docstrings import public
from .._base.progress import TOLERANCE, Show, options_of
from .._base.results import Estimate, estimate_of, status_code, status_of
from .._base.types import Array, ArrayLike
from .geometry import Geometry


@dataclass(frozen=True)
class Land:
    """One component of a `Mixture`: a locally adaptive normal distribution, or Gaussian that bends with the space.

    Its density at a point is exp(−½·vᵀ·covariance⁻¹·v − log_normalizer), where v is the vector that `Manifold.log`
    gives from the centre to that point.

    Attributes
    ----------
    center
        Shape (dim,).
    covariance
        Shape (dim, dim), along axes that are perpendicular and of length 1 under the metric at the centre. NaN
        if the time ran out before there was one.
    log_normalizer
        What makes the density integrate to 1. It is estimated from samples.
    error
        The standard error of `log_normalizer`.
    weight
        Its share of the mixture; 0 if it has lost all its points.
    status
        How its fit ended, as for an `Estimate`.
    """

    center: Array
    covariance: Array
    log_normalizer: float
    error: float
    weight: float
    status: str


def land_of(parts: tuple[Any, ...]) -> Land:
    center, covariance, log_normalizer, error, weight, code = parts
    return Land(center, covariance, log_normalizer, error, weight, status_of(code))


@dataclass(frozen=True)
class Mixture:
    """A weighted sum of distributions on a manifold, from `Manifold.lands`, `Manifold.land` or `Manifold.gmm`.

    Densities are for a unit of volume as the metric measures it. Add `Manifold.log_volume` to a log density to get that
    for a unit of volume in the coordinates.

    Attributes
    ----------
    manifold
        The space that it lives in.
    components
        A `Land` for each.
    """

    manifold: Geometry
    components: list[Land]

    def _parts(self) -> tuple[Any, list[Any], bool]:
        """As the native module takes a mixture."""
        components = [(*astuple(land)[:-1], status_code(land.status)) for land in self.components]
        return self.manifold._manifold, components, isinstance(self, Gaussians)

    @public
    def log_joint(
        self,
        points: ArrayLike,
        *,
        tolerance: float = TOLERANCE,
        time_limit: float = math.inf,
        start: str = "auto",
        progress: bool | Show = True,
    ) -> Estimate:
        """The logarithm of each component's weight times its density. The largest tells which one a point belongs to.

        Parameters
        ----------
        points
            Shape (dim,), the index of a code, or shape (n, dim).
        {tolerance, time_limit, start, progress}

        Returns
        -------
        An `Estimate` whose `value` has the shape (components,) or (n, components). A point's error and status are those
        under its likeliest component.
        """
        options = options_of(tolerance, time_limit, start, progress)
        rows, single = self.manifold._points(points)
        with self.manifold._solver("paths", options) as native:
            return estimate_of(_native.mixture_log_joint(*self._parts(), rows, native), single)

    @public
    def log_density(
        self,
        points: ArrayLike,
        *,
        tolerance: float = TOLERANCE,
        time_limit: float = math.inf,
        start: str = "auto",
        progress: bool | Show = True,
    ) -> Estimate:
        """The logarithm of the whole mixture's density.

        Parameters
        ----------
        points
            Shape (dim,), the index of a code, or shape (n, dim).
        {tolerance, time_limit, start, progress}

        Returns
        -------
        An `Estimate` whose `value` is a number, or has the shape (n,).
        """
        joint = self.log_joint(points, tolerance=tolerance, time_limit=time_limit, start=start, progress=progress)
        return Estimate(np.logaddexp.reduce(joint.value, axis=-1), joint.error, joint.status)

    @public
    def sample(
        self,
        count: int,
        component: int | None = None,
        *,
        seed: int = 0,
        tolerance: float = TOLERANCE,
        time_limit: float = math.inf,
        start: str = "auto",
        progress: bool | Show = True,
    ) -> tuple[Array, Array]:
        """Draws points from the mixture, or from one of its components.

        Parameters
        ----------
        count
            How many points to draw.
        component
            The index of the only component to draw from. By default each is chosen by its weight.
        {seed, tolerance, time_limit, start, progress}

        Returns
        -------
        The points, of shape (count, dim), and the index of each one's component, of shape (count,).
        """
        options = options_of(tolerance, time_limit, start, progress)
        weights = [land.weight for land in self.components]
        if np.isnan(weights).any():
            raise _native.InputError("the time ran out before this mixture was fitted; raise its time_limit")
        if not 0 <= count < 2**27:
            raise _native.InputError(f"the count is {count}; choose from 0 to {2**27 - 1}")
        if component is not None and not 0 <= component < len(weights):
            raise _native.InputError(f"there is no component {component}; choose one from 0 to {len(weights) - 1}")
        chosen = np.random.default_rng(seed).choice(len(weights), count, p=weights)
        if component is not None:
            chosen[:] = component
        points = np.empty((count, len(self.components[0].center)))
        with self.manifold._solver("paths", options) as native:
            for k, draws in zip(*np.unique(chosen, return_counts=True), strict=True):
                points[chosen == k] = _native.sample_mixture(*self._parts(), int(k), int(draws), native, seed)
        return points, chosen


class Gaussians(Mixture):
    """The components are Gaussians in the coordinates, and their `log_normalizer` is left at 0."""
