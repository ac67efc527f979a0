"""Flows against closed forms, finite differences and ONNX Runtime."""

import numpy as np
import pytest
from support import assert_close, column, computed, jacobians, refusal, run, runtime, saved

MODELS = ["coupling", "spline", "autoregressive", "residual"]


def wave(count, seed):
    """Points along a bent wave, and their log densities."""
    u = np.random.default_rng(seed).normal(size=(count, 2))
    points = np.c_[u[:, 0], np.sin(2 * u[:, 0]) + u[:, 0] ** 2 / 2 + 0.2 * u[:, 1]]
    return points, -(u**2).sum(1) / 2 - np.log(2 * np.pi * 0.2)


def skewed(count, dim):
    u = np.random.default_rng(0).normal(size=(count, dim))
    return u + 0.5 * np.roll(u, 1, 1) ** 2


def fit(data, *words):
    return run("flow", "fit", saved("data", data), *words, "-o", "flow")[0]


def log_prob(points, *words):
    return computed("flow", "log-prob", "flow", saved("points", points), *words)


def by_jacobian(points, *words, step=2e-3):
    def encode(x):
        return computed("flow", "encode", "flow", saved("x", x), *words)

    slopes = np.linalg.slogdet(jacobians(encode, points, step))[1]
    return slopes - (encode(points) ** 2).sum(1) / 2 - points.shape[1] * np.log(2 * np.pi) / 2


@pytest.mark.parametrize("model", MODELS)
def test_each_family_learns_a_curved_density_that_integrates_to_one(model):
    fit(wave(5000, 0)[0], "--model", model, "--epochs", 40)
    points, truth = wave(2000, 1)
    assert abs(log_prob(points).mean() - truth.mean()) < 0.1
    grid = np.mgrid[-5:5:0.04, -3:14:0.04].reshape(2, -1).T
    assert np.exp(log_prob(grid)).sum() * 0.04**2 == pytest.approx(1, abs=0.01)
    samples = computed("flow", "sample", "flow", "--count", 4000)
    assert_close(np.cov(samples.T), np.cov(wave(50000, 2)[0].T), 0.15)


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("dim", [1, 5])
def test_conditioned_maps_invert_and_have_the_determinant_of_their_jacobian(model, dim):
    data = skewed(1500, dim)
    given = np.abs(data[:, :1]) + np.random.default_rng(1).normal(size=(1500, 2))
    fit(
        data,
        "--given",
        saved("given", given),
        "--model",
        model,
        "--bounds=-9:",
        "--epochs",
        8,
        "--blocks",
        3,
        "--validation",
        0,
    )
    points, words = data[:20], ["--given", saved("some", given[:20])]
    codes = computed("flow", "encode", "flow", saved("points", points), *words)
    assert_close(computed("flow", "decode", "flow", saved("codes", codes), *words), points, 1e-4)
    assert np.abs(log_prob(points, *words) - by_jacobian(points, *words)).max() < 0.03


def test_an_estimated_determinant_lies_within_its_error():
    data = skewed(1000, 10)
    fit(data, "--model", "residual", "--blocks", 2, "--epochs", 20, "--validation", 0)
    rows = run("flow", "log-prob", "flow", saved("points", data[:30]))
    misses = (column(rows, "log_prob") - by_jacobian(data[:30])) / column(rows, "error")
    assert 0.4 < np.sqrt(np.mean(misses**2)) < 2


@pytest.mark.parametrize(("shape", "model"), [((8, 8), "coupling"), ((3, 20, 6), "coupling"), ((6, 5, 3), "spline")])
def test_an_image_flow_inverts_and_exports(shape, model):
    images = np.random.default_rng(0).integers(100, size=(200, *shape)).cumsum(1).clip(0, 255).astype(np.uint8)
    fit(images, "--model", model, "--architecture", "conv", "--epochs", 4, "--blocks", 2, "--hidden", 8)
    codes = computed("flow", "encode", "flow", saved("points", images[:5]))
    assert_close(computed("flow", "decode", "flow", saved("codes", codes)), images[:5], 1e-4)
    run("flow", "export", "flow", "-o", "decoder.onnx")
    assert_close(runtime("decoder.onnx", z=codes.astype(np.float32))[0], images[:5], 1e-4)


def test_a_convolutional_flow_has_the_determinant_of_its_jacobian():
    data = skewed(400, 16)
    fit(data.reshape(-1, 4, 4), "--architecture", "conv", "--epochs", 20, "--blocks", 2, "--hidden", 8)
    assert np.abs(log_prob(data[:5]) - by_jacobian(data[:5], step=1e-2)).max() < 0.01


def test_an_exported_flow_is_a_space_whose_paths_are_straight_in_the_data():
    data = wave(2000, 0)[0]
    fit(data, "--model", "coupling", "--epochs", 10)
    codes = computed("flow", "encode", "flow", "data.npy")
    run("flow", "export", "flow", "-o", "decoder.onnx")
    run("import", "decoder.onnx", "--codes", saved("codes", codes), "-o", "space")
    lengths = column(run("path", "space", "--from", "0,1,2", "--to", "3,4,5"), "length")
    np.testing.assert_allclose(lengths, np.linalg.norm(data[:3] - data[3:6], axis=1), rtol=0.011)


def test_whole_numbers_get_the_mass_of_their_cells():
    counts = np.random.default_rng(0).binomial(3, 0.3, (4000, 1))
    fit(counts, "--epochs", 20)
    samples = computed("flow", "sample", "flow", "--count", 8000).round()
    assert_close([(samples == k).mean() for k in range(4)], [0.343, 0.441, 0.189, 0.027], 0.08)


def test_bad_input_is_refused_with_its_cure():
    data = saved("data", skewed(300, 2))
    assert "past its bounds" in refusal("flow", "fit", data, "--bounds", "0:1", "-o", "flow")
    assert "LOW:HIGH" in refusal("flow", "fit", data, "--bounds", "0:1,2", "-o", "flow")
    assert "300 rows, but 3 observations" in refusal(
        "flow", "fit", data, "--given", saved("few", np.ones(3)), "-o", "f"
    )
    assert "dense layers" in refusal("flow", "fit", data, "--architecture", "conv", "-o", "flow")
    assert "flow fit" in refusal("flow", "sample", ".", "--count", 1, "-o", "s.npy")
    fit(skewed(300, 2), "--model", "autoregressive", "--epochs", 1)
    assert "coupling" in refusal("flow", "export", "flow", "-o", "decoder.onnx")
    assert "without observations" in refusal("flow", "sample", "flow", "--given", data, "--count", 1, "-o", "s.npy")
