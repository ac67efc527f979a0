"""Every way to a length gives what the single pair gives."""

import functools
import itertools
from types import SimpleNamespace

import numpy as np
import pytest
from support import mlp

geodesica = pytest.importorskip("geodesica")

TOLERANCE = 0.01
# The routes work on the first POINTS codes. The first ROWS of those are joined to each, one pair at a time.
POINTS, ROWS = 30, 4
STEERING = {
    "plain": {},
    "steered": {"metric": {"projection": {"components": 8}, "term": [{"kind": "local_covariance"}]}},
    "cost": {"avoid": 1},
}


def assert_agree(lengths, singles):
    """Each is within the tolerance of the truth."""
    excess = np.abs(lengths - singles) / np.maximum(lengths + singles, 1e-300)
    assert excess.max() <= TOLERANCE, f"{np.sum(excess > TOLERANCE)} of {excess.size} differ, by {2 * excess.max():.1%}"


def converged(result):
    status = np.ravel(result.status)
    assert set(status) == {"converged"}, f"{np.sum(status != 'converged')} of {status.size} did not converge"
    return result


def tethered(path):
    """The length that the solver minimizes."""
    return path.length / (1 - path.details.tether_share)


@functools.cache
def case_of(dim, steering):
    random = np.random.default_rng(dim)
    codes = random.normal(size=(120, dim))
    if (dim, steering) == (8, "plain"):
        # From 4,096 codes on, the paths from one root to near codes start from each other, if there is no grid.
        codes = np.r_[codes, random.normal(random.choice(codes[:POINTS], 4000), 0.02)]
    labels = (np.linalg.norm(codes[:, :2] - [0.5, 0], axis=1) < 0.6).astype(int)
    space = geodesica.Space.from_onnx(mlp(dim, 12, seed=dim), codes, labels)
    space = space.steer(**STEERING[steering]) if STEERING[steering] else space
    singles = [[converged(space.path(i, j, progress=False)) for j in range(POINTS)] for i in range(ROWS)]
    lengths = np.array([[path.length for path in row] for row in singles])
    return SimpleNamespace(
        space=space, points=codes[:POINTS], singles=singles, lengths=lengths, steered=steering != "plain"
    )


def batch(case):
    starts, ends = np.indices(case.lengths.shape).reshape(2, -1)
    paths = converged(case.space.path(case.points[starts], case.points[ends]))
    assert "table" not in paths.details.route
    assert_agree(paths.length, case.lengths.ravel())


def table(case):
    starts, ends = np.triu_indices(POINTS, 1)
    paths = converged(case.space.path(case.points[starts], case.points[ends])[starts < ROWS])
    assert np.mean(paths.details.route == "table") > 0.5
    assert_agree(paths.length, case.lengths[starts[starts < ROWS], ends[starts < ROWS]])


def matrix(case):
    # Only with two latents does the size of a matrix change its route.
    others = None if case.space.dim == 2 else case.points[:ROWS]
    assert_agree(converged(case.space.distances(case.points, others)).value[:, :ROWS].T, case.lengths)


def neighbors(case):
    found = converged(case.space.neighbors(case.points, 4))
    assert_agree(found.distances[:ROWS], np.take_along_axis(case.lengths, found.indices[:ROWS], 1))
    # Lengths that are each within the tolerance are so in every rank, so a wrong neighbour shows here.
    assert_agree(found.distances[:ROWS], np.sort(case.lengths)[:, 1:5])


def pseudotime(case):
    times = case.space.pseudotime(0, shortest=True)
    assert set(times.status[:POINTS]) == {"converged"}
    assert_agree(times.value[:POINTS], case.lengths[0])


def mean(case):
    found = converged(case.space.mean(case.points[:10]))
    lengths = [converged(case.space.path(found.point, point)).length for point in case.points[:10]]
    assert_agree(np.sqrt(found.variance), np.sqrt(np.mean(np.square(lengths))))


def log(case):
    """A vector is as long as its path, under the metric with the tether. A short step along it measures that."""
    start, share = case.points[0], 0.002
    found = case.space.log(start, case.points[1:9])
    # Its status is that of a shot along the vector, which steering can throw far off however right the path is.
    steps = share / 2 * (found if case.steered else converged(found)).value
    norms = tethered(case.space.path(start - steps, start + steps, start="straight")) / share
    assert_agree(norms, np.array([tethered(path) for path in case.singles[0][1:9]]))


CASES = [
    pytest.param(dim, steering, route, id=f"{dim}-{steering}-{route.__name__}")
    for dim, steering, route in itertools.product(
        (2, 3, 8), STEERING, (batch, table, matrix, neighbors, pseudotime, mean, log)
    )
    if route is not table or dim == 2
]


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(("dim", "steering", "route"), CASES)
def test_a_route_agrees_with_the_single_pair(dim, steering, route):
    route(case_of(dim, steering))
