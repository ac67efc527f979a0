"""Locally adaptive normal distributions (Arvanitidis, Hansen and Hauberg, 2016)."""

import math
from dataclasses import astuple, dataclass
from typing import Any

import numpy as np

import geodesica._native as _native

from ._geometry import Geometry
from ._inputs import Array
from ._progress import TOLERANCE, Show, options_of
from ._results import Estimate, estimate_of, status_code, status_of


@dataclass(frozen=True)
class Land:
    """exp(−½ vᵀ·covariance⁻¹·v − log_normalizer), where v is the logarithm at the centre, in an orthonormal frame.

    `error` is that of `log_normalizer`. A component that has lost its points has the weight 0.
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


def _parts(land: Land) -> tuple[Any, ...]:
    return *astuple(land)[:-1], status_code(land.status)


@dataclass(frozen=True)
class Mixture:
    """Densities are for a unit of the manifold's volume; add `log_volume` for a unit of coordinate volume."""

    manifold: Geometry
    components: list[Land]

    def _log_joint(self, parts: list[Any], rows: Array, options: Any) -> Any:
        return _native.land_log_joint(self.manifold._manifold, parts, rows, options)

    def _draw(self, parts: Any, count: int, options: Any, seed: int) -> Any:
        return _native.sample_land(self.manifold._manifold, parts, count, options, seed)

    def log_joint(
        self,
        points: Any,
        *,
        tolerance: float = TOLERANCE,
        time_limit: float = math.inf,
        start: str = "auto",
        progress: bool | Show = True,
    ) -> Estimate:
        """log(weight·density) of each component, (points, components)."""
        options = options_of(tolerance, time_limit, start, progress)
        rows, single = self.manifold._points(points)
        with self.manifold._solver("paths", options) as native:
            parts = [_parts(land) for land in self.components]
            return estimate_of(self._log_joint(parts, rows, native), single)

    def log_density(
        self,
        points: Any,
        *,
        tolerance: float = TOLERANCE,
        time_limit: float = math.inf,
        start: str = "auto",
        progress: bool | Show = True,
    ) -> Estimate:
        """Of the whole mixture."""
        joint = self.log_joint(points, tolerance=tolerance, time_limit=time_limit, start=start, progress=progress)
        return Estimate(np.logaddexp.reduce(joint.value, axis=-1), joint.error, joint.status)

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
        """Points from one component or from the mixture, and the component of each."""
        options = options_of(tolerance, time_limit, start, progress)
        weights = [land.weight for land in self.components]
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
                points[chosen == k] = self._draw(_parts(self.components[k]), int(draws), native, seed + int(k))
        return points, chosen


class Gaussians(Mixture):
    """The components are Gaussians in the coordinates, and their `log_normalizer` is left at 0."""

    def _log_joint(self, parts: list[Any], rows: Array, options: Any) -> Any:
        return _native.gaussian_log_joint(self.manifold._manifold, parts, rows)

    def _draw(self, parts: Any, count: int, options: Any, seed: int) -> Any:
        return _native.sample_gaussian(parts, count, seed)
