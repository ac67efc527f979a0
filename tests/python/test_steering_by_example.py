"""Steering by examples, by features, by contrast and by a function, against formulas."""

import pickle
import warnings
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image
from scipy.interpolate import make_interp_spline
from support import ROOT, Builder, assert_close, call, column, jacobians, mlp, refusal, run, saved
from torch import nn

from geodesica import InputError, Space

CODES = np.random.default_rng(0).normal(size=(300, 4))
ROUTES = pytest.mark.parametrize("route", ["native", "callback"])
PATTERNS = torch.tensor(np.random.default_rng(1).normal(size=(4, 3 * 8 * 8)) * [[0.1], [0.1], [0.1], [0.03]]).float()


def pictures(z):
    """The last latent is a faint attribute, which distances between pictures hardly show."""
    return (0.5 + z @ PATTERNS).reshape(-1, 3, 8, 8)


def decoded(points):
    return pictures(torch.tensor(points).float()).numpy()


def factors(steered, plain, points):
    return steered.tensor(points)[:, 0, 0] / plain.tensor(points)[:, 0, 0]


@ROUTES
@pytest.mark.parametrize("wish", ["avoid_like", "prefer_like"])
def test_examples_steer_by_what_they_share(wish, route):
    random, sign = np.random.default_rng(2), 1 if wish == "avoid_like" else -1
    examples = np.c_[random.normal(size=(16, 3)), random.normal(2, 0.3, 16)]
    space = Space.from_torch(pictures, CODES, route=route)
    steered = space.steer(**{wish: decoded(examples)})
    assert sign * np.corrcoef(np.log(factors(steered, space, CODES[:60])), CODES[:60, 3])[0, 1] > 0.75
    path = steered.path([-1, 1, 0, 1], [1, -1, 0, 1])
    assert path.status == "converged"
    assert sign * (path.sample(3)[1, 3] - 1) < -0.7


@ROUTES
def test_a_folder_of_larger_pictures_steers_as_their_array_does(route):
    examples = decoded(CODES[CODES[:, 3] > 1.3]).clip(0, 1)
    Path("examples").mkdir()
    for i, picture in enumerate(examples):
        image = Image.fromarray((255 * picture).round().astype(np.uint8).transpose(1, 2, 0))
        image.resize((8 + 56 * (i % 2),) * 2, Image.Resampling.NEAREST).save(f"examples/{i}.png")
    space = Space.from_torch(pictures, CODES, route=route)
    logs = [np.log(factors(space.steer(avoid_like=given), space, CODES[:40])) for given in (examples, "examples")]
    assert np.corrcoef(*logs)[0, 1] > 0.95


def test_large_pictures_are_learned_from_as_thumbnails():
    small = Space.from_torch(pictures, CODES[:100])
    large = Space.from_torch(lambda z: nn.functional.interpolate(pictures(z), scale_factor=16), CODES[:100])
    found = [factors(s.steer(avoid_like=s.decode(CODES[CODES[:, 3] > 1.3])), s, CODES[:9]) for s in (small, large)]
    np.testing.assert_allclose(*found, rtol=0.02)


def test_examples_that_share_nothing_are_warned_of():
    space = Space.from_points(CODES)
    with pytest.warns(UserWarning, match="nothing clearly sets"):
        space.steer(avoid_like=np.r_[CODES[:10], -CODES[:10]])
    with pytest.raises(InputError, match="rows of 4 values"):
        space.steer(avoid_like=np.zeros((5, 3)))


@pytest.mark.parametrize("unit", [1, 1e12])
def test_a_likeness_multiplies_other_terms_in_any_units(unit):
    space, examples = Space.from_points((CODES + 1e5) * unit), (CODES[CODES[:, 0] > 1] + 1e5) * unit
    usual = Space.from_points(CODES)
    expected = factors(usual.steer(avoid_like=CODES[CODES[:, 0] > 1]), usual, CODES[:9])
    steered = space.steer({"term": [{"kind": "euclidean", "weight": 3}]}, avoid_like=examples)
    np.testing.assert_allclose(factors(steered, space, space.codes[:9]), 3 * expected, rtol=0.01)


@ROUTES
def test_the_contrast_term_is_its_formula(route):
    space, x = Space.from_torch(pictures, CODES, route=route), decoded(CODES[:5])
    squares = sum((np.diff(x, axis=axis) ** 2).mean((1, 2, 3)) for axis in (2, 3)) / 2
    steered = space.steer({"term": [{"kind": "contrast", "typical": 0.2, "weight": 1.5}]})
    u = 1.01 / (squares / 0.04 + 0.01)
    np.testing.assert_allclose(factors(steered, space, CODES[:5]), ((1 + u**4) / 2) ** (1.5 / 4), rtol=5e-3)
    with pytest.raises(InputError, match="no pictures"):
        Space.from_points(CODES[:, :3]).steer(typical=True)


@ROUTES
def test_features_of_a_module_give_its_pull_back_and_survive_a_pickle(route):
    torch.manual_seed(0)
    network = nn.Sequential(nn.Conv2d(3, 2, 3), nn.BatchNorm2d(2), nn.Tanh())
    recipe = {"term": [{"kind": "features", "network": network}]}
    steered = pickle.loads(pickle.dumps(Space.from_torch(pictures, CODES, route=route).steer(recipe)))
    assert network.training
    assert network[1].num_batches_tracked == 0
    j = jacobians(lambda z: network.eval()(torch.tensor(decoded(z))).detach().numpy(), CODES[:3])
    assert_close(steered.tensor(CODES[:3]), j.mT @ j, 5e-3)


@pytest.mark.parametrize("noise", ["relaxed", "exact"])
def test_features_of_an_inner_value_of_an_onnx_model_add_to_other_terms(noise):
    b = Builder()
    weights = b.normal(9, 5)
    inner = b.Tanh(b.MatMul(b.input("x", ["n", 9]), weights))
    b.save("features.onnx", y=b.MatMul(inner, b.normal(5, 2)))
    space = Space.from_onnx(mlp(4, std=True), CODES)
    term = {"kind": "features", "network": "features.onnx", "output": inner, "weight": 2}
    j = jacobians(lambda z: np.tanh(space.decode(z) @ weights), CODES[:3])
    assert_close(space.steer({"term": [term]}, noise=noise).tensor(CODES[:3]), 2 * j.mT @ j, 2e-3)
    both = space.steer({"term": [term, {"kind": "euclidean"}], "weights": "raw"}, noise=noise)
    assert_close(both.tensor(CODES[:3]), 2 * j.mT @ j + space.tensor(CODES[:3]), 2e-3)
    with pytest.raises(InputError, match="unknown output"):
        space.steer({"term": [term | {"output": "missing"}]})


def doubling():
    b = Builder()
    return b.save(mean=b.Mul(b.input("z", ["n", 2]), 2.0))


@pytest.mark.parametrize("framework", ["numpy", "jax.numpy", "torch"])
@pytest.mark.parametrize(
    "make",
    [
        lambda codes: Space.from_points(codes, tether=0),
        lambda codes: Space.from_onnx([doubling(), doubling()], codes, tether=0),
        lambda codes: Space.from_torch(lambda z: 2 * z, codes, route="callback", tether=0),
        lambda codes: Space.from_function(lambda z: 2 * z, codes, tether=0),
    ],
)
def test_a_cost_in_any_framework_makes_any_space_the_half_plane(make, framework):
    xp = __import__(framework, fromlist=["exp"])
    space = make(np.exp(CODES[:20, :2] / 2)).steer(cost=lambda x: xp.exp(-2 * xp.log(x[:, 1])))
    path = space.path([-1, 1], [1, 1], start="straight")
    assert (path.status, path.length) == ("converged", pytest.approx(1.762747, rel=0.01))


def test_a_cost_leaves_its_model_alone_and_a_wrong_one_is_refused():
    model = nn.Sequential(nn.Linear(4, 1), nn.BatchNorm1d(1), nn.Softplus())
    space = Space.from_points(CODES)
    steered = pickle.loads(pickle.dumps(space.steer(cost=model)))
    assert (model.training, model[1].num_batches_tracked) == (True, 0)
    expected = model.eval()(torch.tensor(CODES[:3]).float()).detach().numpy()[:, 0]
    np.testing.assert_allclose(factors(steered, space, CODES[:3]), expected, rtol=1e-5)
    for cost, message in [(lambda x: -abs(x[:, 0]), "positive"), (abs, "a number for each"), (int, "cost fails")]:
        with pytest.raises(InputError, match=message):
            space.steer(cost=cost)
    for wish in (steered.explore, lambda: steered.save("space", "metric")):
        with pytest.raises(InputError, match="cost in Python"):
            wish()


def test_steering_says_how_much_it_changed(digits, capsys):
    space = Space.from_points(CODES)
    with pytest.warns(UserWarning, match="next to nothing.* 2 times"):
        space.steer(cost=lambda x: 4 + 0 * x[:, 0]).path(0, 1)
    with warnings.catch_warnings(action="error"):
        space.steer(cost=lambda x: (1 + x[:, 0]) ** 2 + 0.0 * x[:, 1] + 1e-9).path([0, 0, 0, 0], [1, 0, 0, 0])
    assert "counts 1.03 to 1.97 times its plain length on the straight" in capsys.readouterr().err

    far = saved("far", np.full((1, 784), 9.0))
    Path("far.toml").write_text(f'[[term]]\nkind = "cost"\ncenters = "{far}"\nbandwidth = 1')
    words = ["path", digits, "--from", 0, "--to", 1500]
    assert "warning: steering changes next to nothing" in call(*words, "--metric", "far.toml").stderr
    assert "steering" not in call(*words).stderr


def test_the_command_line_avoids_and_prefers_digits_like_eight_examples(digits):
    space, labels = Space.load(digits), np.load(ROOT / "examples/digits2/labels.npy")
    twos = saved("twos", space.decode(space.codes[labels == 2][:8]))
    pairs = saved("pairs", np.stack([space.codes[labels == label][:10] for label in (0, 1)], 1))

    def share_of_twos(*options):
        run("path", digits, "--pairs", pairs, "--tolerance", 0.05, "-o", "curves.npy", *options)
        curves = np.load("curves.npy")
        places = np.pad(np.linalg.norm(np.diff(curves, axis=1), axis=2).cumsum(1), [(0, 0), (1, 0)])
        nodes = np.concatenate(
            [
                make_interp_spline(at, curve, 1)(np.linspace(0, at[-1], 50))
                for at, curve in zip(places, curves, strict=True)
            ]
        )[:, None]
        return np.mean(labels[np.linalg.norm(nodes - space.codes, axis=2).argmin(1)] == 2)

    assert 1.5 * share_of_twos("--avoid-like", twos) < share_of_twos() < share_of_twos("--prefer-like", twos)
    words = ["path", digits, "--from", 0, "--to", 1500]
    run("metric", digits, "--avoid-like", twos, "--typical", "-o", "fitted")
    assert run(*words, "--metric", "fitted") == run(*words, "--avoid-like", twos, "--typical")
    assert column(run(*words, "--typical"), "length") != column(run(*words), "length")
    assert "missing.npy" in refusal(*words, "--avoid-like", "missing.npy")
