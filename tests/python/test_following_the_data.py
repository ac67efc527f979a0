"""Paths at default options, on data whose true shape is known."""

import numpy as np
import pytest

from geodesica import InputError, Space

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def densely(nodes, count=100):
    return np.linspace(nodes[:-1], nodes[1:], count, axis=1).reshape(-1, nodes.shape[1])


def spiral(dim, count=1500, seed=0):
    """Its inner turns are ten times as dense, and as close, as the outer ones. Gives points and the true curve."""
    random, angles = np.random.default_rng(seed), np.linspace(0, 4 * np.pi, count)
    radii = np.exp(0.18 * angles)[:, None]
    curve = radii * np.c_[np.cos(angles), np.sin(angles)] @ np.linalg.qr(random.normal(size=(dim, 2)))[0].T
    return curve + radii * random.normal(0, 0.03 / dim**0.5, curve.shape), curve


def miss(nodes, curve):
    """The farthest that the true curve is from a path, as a share of the radius there."""
    return (np.linalg.norm(curve[:, None] - densely(nodes, 20), axis=2).min(1) / np.linalg.norm(curve, axis=1)).max()


@pytest.mark.parametrize("dim", [2, 3, 8])
@pytest.mark.parametrize("unit", [1, 1e-6])
def test_both_wishes_follow_a_spiral_of_uneven_density(dim, unit):
    points, curve = spiral(dim)
    space = Space.from_points(points * unit)
    for path in (space.steer(stay_near_data=True).path(0, 1499), space.path(0, 1499, through_data=True)):
        assert path.status == "converged"
        assert miss(path.points / unit, curve) < 0.2


def test_a_local_covariance_follows_a_thin_curve_with_its_default_numbers():
    angles = np.linspace(0, 5, 800)
    points = np.c_[np.cos(angles), np.sin(angles)] + np.random.default_rng(1).normal(0, 0.04, (800, 2))
    path = Space.from_points(points).steer({"term": [{"kind": "local_covariance"}]}).path(0, 799)
    assert np.abs(np.linalg.norm(densely(path.points), axis=1) - 1).max() < 0.25


@pytest.mark.parametrize("recipe", [None, {"projection": {"components": 2}}])
def test_a_fitted_std_keeps_a_path_on_an_arc_also_under_a_projection(recipe):
    random = np.random.default_rng(1)
    angles, axes = random.uniform(0, 4.5, 600), random.normal(size=(20, 2))
    axes = np.linalg.qr(axes - axes.mean(0))[0]
    data = np.c_[np.cos(angles), np.sin(angles)] @ axes.T + random.normal(0, 0.02, (600, 20))
    space = Space.fit(data, 2, hidden=[32, 32], progress=False)
    path = (space.steer(recipe) if recipe else space).path(int(angles.argmin()), int(angles.argmax()))
    assert np.linalg.norm(path.decode(100) @ axes, axis=1).min() > 0.85


@pytest.fixture
def field():
    """A square with two discs of other classes on the line from (−1, 0) to (1, 0)."""
    points = np.random.default_rng(0).uniform(-1.1, 1.1, (3000, 2))
    within = [np.linalg.norm(points - [x, 0], axis=1) < 0.3 for x in (-0.45, 0.45)]
    return Space.from_points(points, np.select(within, ["a", "b"], "rest"))


def depth(path, x):
    return 0.3 - np.linalg.norm(densely(path.points) - [x, 0], axis=1).min()


@pytest.mark.parametrize("through_data", [False, True])
def test_each_avoided_class_is_left_out_and_a_second_wish_takes_nothing_away(field, through_data):
    ends = {"a": [-1.0, 0], "b": [1.0, 0], "through_data": through_data}
    one, both = (field.steer(avoid=labels).path(**ends) for labels in ("a", ["a", "b"]))
    assert max(depth(one, -0.45), depth(both, -0.45), depth(both, 0.45)) < 0.03
    assert depth(field.steer(avoid="a", prefer="b", stay_near_data=True).path(**ends), -0.45) < 0.03


def test_the_strength_scales_a_wish(field):
    weak, usual = (field.steer(avoid="a", strength=s).tensor([[-0.45, 0]])[0, 0, 0] for s in (0.01, 1))
    assert weak == pytest.approx(11, rel=0.1)
    assert usual > 950
    with pytest.raises(InputError, match="there is none"):
        field.steer(strength=2)
    with pytest.raises(InputError, match="from 0.001 to 1000"):
        field.steer(avoid="a", strength=0)


@pytest.mark.parametrize("through_data", [False, True])
def test_frames_are_even_in_the_output_however_the_path_is_steered(field, through_data):
    frames = field.steer(avoid="a").path([-0.45, 0.1], [1, 0.5], through_data=through_data).decode(151)
    steps = np.linalg.norm(np.diff(frames, axis=0), axis=1).reshape(30, 5).sum(1)
    np.testing.assert_allclose(steps, steps.mean(), rtol=0.1)


@pytest.mark.parametrize("dim", [2, 5])
@pytest.mark.parametrize("radius", [0.02, 0.5])
def test_an_infinite_cost_is_a_keep_out(dim, radius):
    space = Space.from_points(np.random.default_rng(0).uniform(-1.2, 1.2, (500, dim)))
    steered = space.steer(cost=lambda x: np.where(np.linalg.norm(x, axis=1) < radius, np.inf, 1))
    path = steered.path(-np.eye(dim)[0], np.eye(dim)[0])
    assert np.linalg.norm(densely(path.points), axis=1).min() >= radius
    assert path.length == pytest.approx(2 * np.sqrt(1 - radius**2) + 2 * radius * np.arcsin(radius), rel=0.03)


@pytest.mark.parametrize("names", [np.array([3, 7]), np.array(["07", "cat"])])
def test_a_term_takes_its_own_labels_as_an_array(names):
    data = np.random.default_rng(0).normal(size=(200, 2))
    labels, space = names[(data[:, 0] > 0).astype(int)], Space.from_points(data)
    np.save("labels.npy", labels)
    term = {"kind": "cost", "data": data, "label": str(names[0])}
    given, read = (space.steer({"term": [term | {"labels": each}]}) for each in (labels, "labels.npy"))
    np.testing.assert_array_equal(given.tensor(data), read.tensor(data))
    with pytest.raises(ValueError, match="199 labels for 200 rows"):
        space.steer({"term": [term | {"labels": labels[1:]}]})
