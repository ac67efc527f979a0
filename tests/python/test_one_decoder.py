"""A decoder has the same geometry and the same features, however it came in."""

import pickle
from pathlib import Path

import numpy as np
import pytest
import torch
from support import assert_close

from geodesica import InputError, Space

RANDOM = np.random.default_rng(0)
CODES = RANDOM.normal(size=(200, 2))
WEIGHTS = RANDOM.normal(0, 0.5, (2, 6)).astype(np.float32)
DATA = np.tanh(CODES @ WEIGHTS) + RANDOM.normal(0, 0.02, (200, 6))
WAYS = ["native", "callback", "numpy", "jax"]


def in_numpy(z):
    return np.tanh(np.asarray(z) @ WEIGHTS)


def space_by(way, **options):
    if way == "numpy":
        return Space.from_function(in_numpy, CODES, **options)
    if way == "jax":
        import jax.numpy as jnp

        return Space.from_function(lambda z: jnp.tanh(z @ WEIGHTS), CODES, **options)
    return Space.from_torch(lambda z: (z @ torch.tensor(WEIGHTS)).tanh(), CODES, route=way, verbose=False, **options)


def decide(rows):
    p = 1 / (1 + np.exp(-20 * (np.asarray(rows)[:, 0] - 0.2)))
    return np.c_[1 - p, p]


@pytest.mark.parametrize("way", WAYS)
def test_data_gives_the_same_sigma_as_an_import_does(way):
    space_by("native").save("bare")
    imported = Space.from_onnx("bare/decoder.onnx", CODES, data=DATA)
    points = np.r_[CODES[:3], 1.5 * CODES[np.abs(CODES).max(1).argmax(), None]]
    assert_close(space_by(way, data=DATA).tensor(points), imported.tensor(points), 0.02)
    assert_close(space_by(way, data=DATA, fit_std=False).tensor(points), Space.load("bare").tensor(points), 0.01)


def test_a_callbacks_sigma_survives_a_pickle():
    space = space_by("numpy", data=DATA)
    assert_close(pickle.loads(pickle.dumps(space)).tensor(3 * CODES[:4]), space.tensor(3 * CODES[:4]), 1e-6)


@pytest.mark.parametrize("way", WAYS[1:])
def test_a_callback_has_every_feature(way):
    space, native = space_by(way), space_by("native")
    assert_close(space.encode(in_numpy(0.9 * CODES[:5])).value, 0.9 * CODES[:5], 0.01)
    assert_close(space.path(0, 1).trends().mean, native.path(0, 1).trends().mean, 0.03)
    rows = DATA[DATA[:, 0] < -0.2][:3]
    found, expected = (each.counterfactual(rows, decide, 1) for each in (space, native))
    assert (decide(found.value)[:, 1] > 0.5).all()
    np.testing.assert_allclose(found.distance, expected.distance, rtol=0.05)
    space.report(0, 1).save("report.html")
    assert "<html" in Path("report.html").read_text()


@pytest.mark.parametrize("way", ["native", "numpy"])
def test_a_cost_counts_in_a_counterfactual(way):
    space, rows = space_by(way), DATA[DATA[:, 0] < -0.2][:3]
    plain, dearer = (
        each.counterfactual(rows, decide, 1) for each in (space, space.steer(cost=lambda x: 9 + 0 * x[:, 0]))
    )
    np.testing.assert_allclose(dearer.distance, 3 * plain.distance, rtol=0.05)


@pytest.mark.parametrize("way", ["native", "callback", "numpy"])
def test_a_quantizer_is_refused_even_if_it_reports_a_slope(way):
    if way == "numpy":
        space = Space.from_function(lambda z: in_numpy(np.round(2 * z)), CODES)
    else:
        space = Space.from_torch(lambda z: z + ((2 * z).round() / 2 - z).detach(), CODES, route=way, verbose=False)
    with pytest.raises(InputError, match="only in jumps"):
        space.path(0, 1)


def test_jax_traces_a_function_once_and_may_update_its_argument():
    traced = []
    space = Space.from_function(lambda z: traced.append(z) or z.at[:, 0].multiply(2), CODES)
    traced.clear()
    found = space.path(CODES[:40], CODES[40:80])
    np.testing.assert_allclose(found.length, np.linalg.norm((CODES[:40] - CODES[40:80]) * [2, 1], axis=1), rtol=0.01)
    assert len(traced) <= 1
