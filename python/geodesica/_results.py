"""What the solvers return."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ._checks import warn
from ._inputs import Array

_STATUS = np.array(["converged", "iteration_limit", "time_limit", "not_finite", "out_of_range"], dtype=object)


class ConvergenceWarning(UserWarning):
    """Some results did not converge. Their `status` tells which."""


def status_of(codes: Any) -> Any:
    """The names of native status codes. It warns if any has not converged."""
    if failed := np.count_nonzero(codes):
        message = f"{failed} of {np.size(codes)} result(s) did not converge; see their status"
        warn(message, ConvergenceWarning)
    return _STATUS[codes]


def status_code(name: str) -> int:
    return list(_STATUS).index(name)


@dataclass(frozen=True)
class Estimate:
    """Values with an estimate of their error, and how the solver ended. NumPy takes it as its `value`."""

    value: Any
    error: Any
    status: Any

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self.value, dtype=dtype, copy=copy)

    def __float__(self) -> float:
        return float(self.value)


def estimate_of(parts: tuple[Array, Array, Array], single: bool = False) -> Estimate:
    values, errors, codes = (part[0] if single else part for part in parts)
    return Estimate(values, errors, status_of(codes))


@dataclass(frozen=True)
class Distances(Estimate):
    """A matrix with a status for each entry. `error` is each row's largest, as a share of its distance.

    Fast distances have no error bound; `sampled_errors` holds their signed relative errors against solved ones.
    """

    sampled_errors: Array


def distances_of(native: Any) -> Distances:
    status = status_of(native.status().reshape(native.values.shape))
    return Distances(native.values.copy(), native.errors.copy(), status, native.sampled_errors.copy())


@dataclass(frozen=True)
class Neighbors:
    """Each array is (points, k), from the nearest neighbour on. A point is not its own neighbour."""

    indices: Array
    distances: Array
    error: Array
    status: Array

    def graph(self) -> Any:
        """The distances as a SciPy sparse matrix."""
        from scipy.sparse import csr_matrix

        count, k = self.indices.shape
        return csr_matrix((self.distances.ravel(), self.indices.ravel(), k * np.arange(count + 1)), (count, count))


@dataclass(frozen=True)
class Mean:
    """`variance` is the mean squared distance to the points, and `error` a distance."""

    point: Array
    variance: float
    error: float
    status: str


@dataclass(frozen=True)
class PrincipalGeodesics:
    """`directions` are unit tangent vectors at the mean, and `scores` the points' components along them."""

    mean: Mean
    directions: Array
    variances: Array
    scores: Estimate


@dataclass(frozen=True)
class Clusters:
    """`labels` and `distances` (to its centre) are for each point; the others for each cluster."""

    centers: Array
    labels: Array
    distances: Estimate
    status: Array
    medoids: Array | None


@dataclass(frozen=True)
class Samples:
    """Points from many Markov chains. They have converged if `effective_size` is a quarter of their number."""

    points: Array
    radius: float
    log_scale: float
    acceptance: float
    effective_size: float
    status: str


@dataclass(frozen=True)
class Training:
    """For a generator, `error` is the root mean square distance from a row to its decoded code."""

    epochs: float
    loss: float
    validation_loss: float
    error: float = float("nan")


class Score(NamedTuple):
    """The share of the samples among the real points, and of the real points among the samples."""

    precision: float
    recall: float
