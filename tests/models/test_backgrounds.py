"""Values that hardly varied in training do not throw a model off when they vary in new rows."""

import numpy as np
import pytest
from sklearn.decomposition import PCA

from geodesica import Flow, Space


def spots(count, seed):
    """A small spot near the middle of 16 × 16 pixels, most of which stay dark."""
    rows, columns = np.random.default_rng(seed).normal(8, 0.8, (2, count, 1, 1))
    return np.exp(-((np.arange(16)[:, None] - rows) ** 2 + (np.arange(16) - columns) ** 2) / 3)


def in_bytes(pictures):
    return np.round(255 * pictures)


FORMS = {
    "floats": lambda pictures: pictures,
    "bytes": in_bytes,
    "on white": lambda pictures: 255 - in_bytes(pictures),
    "on grey": lambda pictures: in_bytes(0.5 + 0.5 * (pictures - np.roll(pictures, 2, axis=2))),
    "flat": lambda pictures: in_bytes(pictures).reshape(len(pictures), -1),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_small_object_decodes_better_than_by_principal_components(form):
    given, new = FORMS[form](spots(150, 0)), FORMS[form](spots(300, 1))
    space = Space.fit(given, 2, hidden=[64, 64])
    decoded = space.decode(np.asarray(space.encode(new))).reshape(len(new), -1)
    linear = PCA(2).fit(given.reshape(len(given), -1))
    rows = new.reshape(len(new), -1)
    assert np.mean((decoded - rows) ** 2) < np.mean((linear.inverse_transform(linear.transform(rows)) - rows) ** 2)
    assert given.min() - 1e-3 <= decoded.min() <= decoded.max() <= given.max() + 1e-3


def test_a_flow_takes_one_grey_level_in_the_background_calmly():
    given = in_bytes(spots(150, 0))
    flow = Flow.fit(given, epochs=2)
    touched = given[:10].copy()
    touched[:, 0, 0] = 1
    assert np.abs(np.subtract(flow.log_prob(touched), flow.log_prob(given[:10]))).max() < 100


@pytest.mark.parametrize("model", ["vae", "ae"])
def test_a_column_that_was_constant_does_not_move_a_code(model):
    angles = np.random.default_rng(0).uniform(0, 3, 200)
    rows = np.c_[np.cos(angles), np.sin(angles), np.zeros(200)]
    space = Space.fit(rows, 1, model=model)
    np.testing.assert_allclose(np.asarray(space.encode(rows + np.array([0, 0, 0.1]))), space.codes, atol=1e-4)
