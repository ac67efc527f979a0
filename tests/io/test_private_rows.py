"""A folder or a pickle holds no row of the data unless it is asked to, and every command works without."""

import pickle
from pathlib import Path

import numpy as np
import pytest
from support import run

import geodesica

RNG = np.random.default_rng(0)
BASE = RNG.normal(size=(800, 2))
X = np.c_[BASE * [3, 2] + [40, 30], BASE.sum(1) + RNG.normal(0, 0.3, 800)].astype(np.float32)
LABELS = (BASE[:, 0] > 0).astype(int)
QUICK = {"epochs": 3, "progress": False}
MODELS = {
    "fit": lambda **more: geodesica.Space.fit(X, 2, **QUICK, **more),
    "function": lambda **more: geodesica.Space.from_function(decoded, BASE, data=X, **more),
    "classifier": lambda **more: geodesica.Classifier.fit(X, LABELS, **QUICK, **more),
    "density": lambda **more: geodesica.Flow.fit(X, **QUICK, **more),
    "posterior": lambda **more: geodesica.Flow.fit(BASE, X, **QUICK, **more),
}


def decoded(z):
    return np.c_[z * [3, 2] + [40, 30], z.sum(1)]


def rows_in(contents):
    return sum(row.tobytes() in contents or row.astype(float).tobytes() in contents for row in X)


@pytest.mark.parametrize("name", MODELS)
def test_a_pickle_holds_rows_only_if_asked(name):
    assert rows_in(pickle.dumps(MODELS[name]())) == 0
    assert rows_in(pickle.dumps(MODELS[name](keep_data=True))) >= 32


@pytest.mark.parametrize(
    "command", [("fit", "--dim", 2), ("classifier", "fit", "--labels", "y.npy"), ("flow", "fit")], ids=str
)
def test_a_folder_holds_rows_only_if_asked(command):
    np.save("x.npy", X), np.save("y.npy", LABELS)
    for folder, more in ("plain", ()), ("kept", ("--keep-data",)):
        run(*command, "x.npy", "--epochs", 2, *more, "-o", folder)
        assert (rows_in(b"".join(file.read_bytes() for file in Path(folder).iterdir())) > 0) == bool(more)


def test_no_landmark_of_a_posterior_is_an_observation():
    MODELS["posterior"]().save("flow")
    landmarks = np.load("flow/landmarks.npy")
    assert len(landmarks) <= len(X) / 5


def test_a_pickled_callback_keeps_its_fitted_noise():
    space = MODELS["function"]()
    points = np.array([[0.0, 0], [6, 6]])
    np.testing.assert_allclose(pickle.loads(pickle.dumps(space)).tensor(points), space.tensor(points), 1e-3)


def test_counterfactuals_keep_the_laws_without_the_rows():
    MODELS["fit"]().save("space")
    rows = X[X[:, 0] < 38][:10]
    found = geodesica.Space.load("space").counterfactual(rows, lambda x: 1 / (1 + np.exp(44 - x[:, 0])), 1).value
    errors = found[:, 2] - (found[:, 0] - 40) / 3 - (found[:, 1] - 30) / 2
    assert (found[:, 0] > 44).all() and np.abs(errors).max() < 1


def test_stored_ranks_tell_what_the_rows_would():
    rng = np.random.default_rng(1)
    theta = rng.normal(size=(6000, 1))
    seen = theta + rng.normal(size=theta.shape)
    plain, kept = (geodesica.Flow.fit(theta, seen, keep_data=keeps, **QUICK) for keeps in (False, True))
    np.testing.assert_allclose(np.sort(plain.check().ranks, 0), np.sort(kept.check().ranks, 0))
    assert abs(plain.check(near=[1.0]).ranks.mean() - kept.check(near=[1.0]).ranks.mean()) < 0.05
