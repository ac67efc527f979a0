"""What the solvers return."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

import geodesica._native as _native

from .checks import warn
from .docstrings import public
from .types import Array

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix

_STATUS = np.array(
    ["converged", "iteration_limit", "time_limit", "not_finite", "out_of_range", "rough", "not_found"], dtype=object
)


class ConvergenceWarning(UserWarning):
    """Some results did not converge. Their `status` tells which, and why."""


def status_of(codes: Any) -> Any:
    """The names of native status codes. It warns if any has not converged, unless a rough result was asked for."""
    others = np.count_nonzero(codes)
    if failed := others and others - np.count_nonzero(codes == status_code("rough")):
        message = f"{failed} of {np.size(codes)} result(s) did not converge; see their status"
        warn(message, ConvergenceWarning)
    # A name takes 60 bytes, which is more than a large matrix can spare for each entry.
    if np.size(codes) > 2**16 and (others == 0 or np.ptp(codes) == 0):
        return np.broadcast_to(_STATUS[codes.flat[:1]], codes.shape)
    return _STATUS[codes]


def status_code(name: str) -> int:
    return list(_STATUS).index(name)


@dataclass(frozen=True)
class Estimate:
    """Values with an estimate of their error, and how the solver ended. NumPy takes it as its `value`.

    Attributes
    ----------
    value
        One result or, for a batch, an array with a row for each.
    error
        An estimate of each result's error, which is no bound: a number, or shape (n,).
    status
        A text for each result. "converged" has met the tolerance. "iteration_limit" ran out of steps or of precision,
        and "time_limit" out of time; both hold the best result so far. "not_finite" met NaN or infinity on the way.
        "out_of_range" marks data that lies far outside what the decoder can make. "rough" marks a quick estimate that
        was asked for, and that nothing has checked. "not_found" means that no way around a keep-out was found.
    """

    value: Any
    error: Any
    status: Any

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        return np.array(self.value, dtype=dtype, copy=copy)

    def __float__(self) -> float:
        return float(self.value)


def estimate_of(parts: tuple[Array, Array, Array], single: bool = False) -> Estimate:
    values, errors, codes = (part[0] if single else part for part in parts)
    return Estimate(values, errors, status_of(codes))


@dataclass(frozen=True)
class Distances(Estimate):
    """A matrix of distances, from `Manifold.distances` or `merge`. NumPy takes it as its `value`.

    Attributes
    ----------
    value
        Shape (n, m).
    error
        Shape (n,): each row's largest error, as a share of its distance. Fast distances have none.
    status
        Shape (n, m): how each entry's solver ended, as for an `Estimate`.
    sampled_errors
        For fast distances, the signed relative errors of a sample of them, against solved ones.
    """

    sampled_errors: Array


def distances_of(native: _native.Distances) -> Distances:
    status = status_of(native.status().reshape(native.values.shape))
    return Distances(native.values, native.errors.copy(), status, native.sampled_errors.copy())


@dataclass(frozen=True)
class Neighbors:
    """Each point's nearest others, from `Manifold.neighbors`. A point is not its own neighbour.

    Attributes
    ----------
    indices
        Shape (n, k): the neighbours' rows among the points, from the nearest on; −1 where the time ran out before
        there was a candidate.
    distances
        Shape (n, k).
    error
        Shape (n, k): an estimate of each distance's error.
    status
        Shape (n, k): how each solver ended, as for an `Estimate`.
    """

    indices: Array
    distances: Array
    error: Array
    status: Array

    @public
    def graph(self) -> "csr_matrix":
        """The neighbours as a graph, for tools that take precomputed distances.

        Returns
        -------
        A SciPy CSR matrix of shape (n, n), whose row i holds the distances from point i to its neighbours.
        """
        from scipy.sparse import csr_matrix

        known, count = self.indices >= 0, len(self.indices)
        starts = np.r_[0, np.cumsum(known.sum(1))]
        return csr_matrix((self.distances[known], self.indices[known], starts), (count, count))


@dataclass(frozen=True)
class Mean:
    """The centre of some points, from `Manifold.mean`.

    Attributes
    ----------
    point
        Shape (dim,).
    variance
        The weighted mean of the squared distances from there to the points.
    error
        An estimate of its distance from the true minimum.
    status
        How the solver ended, as for an `Estimate`.
    """

    point: Array
    variance: float
    error: float
    status: str


@dataclass(frozen=True)
class PrincipalGeodesics:
    """The main directions in which points spread, from `Manifold.pga`.

    Attributes
    ----------
    mean
        The `Mean`, where the directions start.
    directions
        Shape (k, dim), from the largest variance down. Under the metric at the mean they are perpendicular and of
        length 1. `Manifold.exp` follows a multiple of one.
    variances
        Shape (k,): of the points along each direction.
    scores
        An `Estimate` of shape (n, k): how far each point lies along each direction.
    """

    mean: Mean
    directions: Array
    variances: Array
    scores: Estimate


@dataclass(frozen=True)
class Clusters:
    """A division of n points into k groups, from `Manifold.kmeans` or `Manifold.kmedoids`.

    Attributes
    ----------
    centers
        Shape (k, dim); NaN if the time ran out before any were chosen.
    labels
        Shape (n,): each point's cluster, from 0; −1 for a point that no path has reached.
    distances
        An `Estimate` of shape (n,): from each point to its centre.
    status
        Shape (k,): how the search for each centre ended. A cluster that has lost all its points has not converged.
    medoids
        Shape (k,): the rows of the points that are the centres, or −1 if none were chosen in time. None for k-means.
    """

    centers: Array
    labels: Array
    distances: Estimate
    status: Array
    medoids: Array | None


@dataclass(frozen=True)
class Samples:
    """Points from many Markov chains, from `Manifold.sample`.

    Attributes
    ----------
    points
        Shape (count, dim).
    radius, log_scale
        Those of the density, as they were given or chosen.
    acceptance
        The share of the chains' proposals that were taken.
    effective_size
        How many independent draws the points are worth, in the coordinate that mixes worst.
    status
        "converged" if that is at least a quarter of their number.
    """

    points: Array
    radius: float
    log_scale: float
    acceptance: float
    effective_size: float
    status: str


@dataclass(frozen=True)
class Training:
    """How a model's training went.

    Attributes
    ----------
    epochs
        The passes that were made over the data; fewer than planned if the held-out loss stopped falling.
    loss
        On the last batches.
    validation_loss
        On the held-out rows, with the weights that were kept. NaN if none were held out.
    error
        From `Space.fit`, the root mean square distance from a row to its decoded code. NaN for other models.
    """

    epochs: float
    loss: float
    validation_loss: float
    error: float = float("nan")


class Score(NamedTuple):
    """How well generated data matches real data, from `score`.

    Attributes
    ----------
    precision
        The share of the samples that lie among the real points: how realistic they are.
    recall
        The share of the real points that lie among the samples: how much of the data they cover.
    """

    precision: float
    recall: float


@dataclass(frozen=True)
class Fates:
    """Where each code is going, from `Manifold.fates`.

    Attributes
    ----------
    value
        Shape (codes, ends): the probability of reaching each end first.
    error, status
        Shape (codes,), as for an `Estimate`.
    pseudotime
        Shape (codes,).
    ends
        For the name of each end, in the order of the columns, the indices of its codes.
    """

    value: Array
    error: Array
    status: Array
    pseudotime: Array
    ends: dict[str, list[int]]
