"""Each generator, against its definition, ONNX Runtime and scikit-learn."""

import shutil
import signal
import subprocess
import tomllib
from pathlib import Path

import numpy as np
import onnx
import pytest
from shapes import CIRCLE, along, blobs, ring, seven_gaussians
from sklearn.decomposition import PCA
from support import (
    BUILD,
    Builder,
    assert_close,
    await_checkpoint,
    call,
    computed,
    jacobians,
    refusal,
    run,
    runtime,
    saved,
)


def fit(data, *words, dim=2, output="space"):
    return run("fit", saved("data", data), "--dim", dim, "-o", output, *words)[0]


def decode(points):
    return computed("decode", "space", saved("points", points))


def unexplained(data):
    """The share of the variance that is lost from encoding to decoding."""
    return (decode(computed("encode", "space", saved("new", data))) - data).var() / data.var(0).mean()


def contents(folder):
    return {file.name: file.read_bytes() for file in Path(folder).iterdir()}


@pytest.mark.parametrize(
    ("words", "bound"),
    [
        (["--model", "vae", "--epochs", 150], 0.03),
        (["--model", "ae", "--epochs", 150], 0.03),
        (["--model", "wgan", "--epochs", 200], 0.2),
        (["--model", "gplvm", "--epochs", 200, "--inducing", 32], 0.03),
        (["--architecture", "conv", "--epochs", 100], 0.03),
        (["--likelihood", "bernoulli", "--epochs", 200], 0.15),
    ],
)
def test_a_model_reconstructs_new_images_and_runs_in_onnx_runtime(words, bound):
    fit(blobs(), *words)
    assert unexplained(blobs(100, seed=1)) < bound
    onnx.checker.check_model("space/decoder.onnx", full_check=True)
    codes = np.load("space/codes.npy").astype(np.float32)
    assert codes.shape == (400, 2)
    assert_close(decode(codes), runtime("space/decoder.onnx", z=codes)[0], 1e-4)
    assert len(run("path", "space", "--from", "0,1,2", "--to", "3,4,5")) == 3


@pytest.mark.parametrize("shape", [(3, 9, 14), (9, 14, 3)])
@pytest.mark.parametrize("model", ["vae", "wgan"])
def test_convolutions_take_colour_and_odd_sides(shape, model):
    images = np.random.default_rng(0).integers(256, size=(40, *shape), dtype=np.uint8)
    fit(images, "--architecture", "conv", "--hidden", "4,6", "--model", model, "--epochs", 3, "--learning-rate", 1e-3)
    onnx.checker.check_model("space/decoder.onnx", full_check=True)
    codes = np.load("space/codes.npy").astype(np.float32)
    assert decode(codes).shape == images.shape
    assert_close(decode(codes), runtime("space/decoder.onnx", z=codes)[0], 1e-4)
    if model == "vae":
        assert_close(runtime("space/encoder.onnx", x=images.reshape(40, -1).astype(np.float32))[0], codes, 1e-4)


@pytest.mark.parametrize("size", [6, 300])
def test_ppca_matches_scikit_learn(size):
    random = np.random.default_rng(0)
    data = (
        5 + random.normal(size=(500, size)) / np.arange(1, size + 1) @ np.linalg.qr(random.normal(size=(size, size)))[0]
    )
    fit(data, "--model", "ppca", dim=3)
    pca = PCA(3, whiten=True, svd_solver="full").fit(data)
    assert_close(np.load("space/codes.npy"), pca.transform(data), 1e-4)
    mean, std = runtime("space/decoder.onnx", z=pca.transform(data).astype(np.float32))
    assert_close(mean, pca.inverse_transform(pca.transform(data)), 1e-4)
    np.testing.assert_allclose(std**2, pca.noise_variance_, rtol=1e-3)
    assert_close(computed("tensor", "space", saved("p", np.ones((1, 3))))[0], np.diag(pca.explained_variance_), 1e-4)


@pytest.mark.parametrize("seed", [0, 1])
@pytest.mark.parametrize("size", [2, 50])
def test_the_shortest_path_follows_a_ring_and_not_its_gap(size, seed):
    random = np.random.default_rng(seed)
    plane = np.linalg.qr(random.normal(size=(size, 2)))[0]
    fit(ring(seed=seed) @ plane.T + 0.01 * random.normal(size=(800, size)), "--seed", seed)
    x, y = (decode(along(computed("path", "space", "--from", 3, "--to", 796)[0])) @ plane).T
    assert np.ptp(np.unwrap(np.arctan2(y, x))) > 4.2
    assert np.abs(np.hypot(x, y) - 1).max() < 0.25


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.full) for seed in range(1, 5))])
def test_the_wgan_covers_seven_gaussians_and_goes_on_linearly(seed):
    fit(seven_gaussians(seed=seed), "--model", "wgan", "--seed", seed)
    samples = decode(np.random.default_rng(0).normal(size=(2000, 2)))
    assert (np.linalg.norm(samples[:, None] - CIRCLE, axis=2) < 0.3).mean(0).min() > 0.08
    far = computed("tensor", "space", saved("far", [[3e4, 1e4]]))[0]
    np.testing.assert_allclose(np.linalg.eigvalsh(far), [2, 2], rtol=0.2)


@pytest.mark.parametrize("model", ["vae", "ae", "gplvm"])
def test_columns_of_very_different_scales_are_all_learned(model):
    random = np.random.default_rng(0)
    u, v = random.normal(size=(2, 600))
    data = np.stack([u, v, u + v, np.sin(u), v * v, 0 * u], 1) + 0.02 * random.normal(size=(600, 6)) * [
        1,
        1,
        1,
        1,
        1,
        0,
    ]
    data = data * [1e6, 1e-6, 1, 1e3, 1e-3, 1] + [0, 0, 100, 0, 0, 7]
    fit(data, "--model", model)
    errors = decode(np.load("space/codes.npy")) - data
    assert (errors.std(0)[:5] < 0.2 * data.std(0)[:5]).all()
    assert np.abs(errors[:, 5]).max() < 1e-3


@pytest.mark.parametrize("likelihood", ["poisson", "negative-binomial"])
def test_counts_give_their_rates_and_their_dispersion(likelihood):
    random = np.random.default_rng(0)
    rates = np.exp(2 + random.normal(size=(1500, 2)) @ random.normal(size=(2, 40)) / 2)
    fit(
        random.poisson(rates if likelihood == "poisson" else random.gamma(4, rates / 4)),
        "--likelihood",
        likelihood,
        "--epochs",
        100,
    )
    assert np.median(np.abs(np.log(decode(np.load("space/codes.npy")) / rates))) < 0.12
    if likelihood != "poisson":
        assert 3.2 < np.median(np.load("space/dispersion.npy")) < 5


def test_the_gplvm_has_the_expected_metric_of_its_process():
    fit(blobs(200), "--model", "gplvm", "--epochs", 60, "--inducing", 16)
    length = tomllib.loads(Path("space/space.toml").read_text())["gp"]["length"]
    inducing, factor, scales = (np.load(f"space/gp-{name}.npy") for name in ("inducing", "factor", "scales"))
    points = np.array([[0.1, 0.4], [2.5, -2], [40, 0]])
    mean = jacobians(decode, points)
    known = jacobians(lambda z: np.exp(-((z[:, None] - inducing) ** 2).sum(2) / (2 * length**2)) @ factor, points)
    expected = mean.mT @ mean + (scales**2).sum() * (np.eye(2) / length**2 - known.mT @ known)
    assert_close(computed("tensor", "space", saved("p", points)), expected, 2e-3)
    # Far from the data, only the prior is left.
    row = run("path", "space", "--pairs", saved("pairs", [[[40, 0], [43, 0]]]), "--tolerance", 1e-3)[0]
    assert float(row["length"]) == pytest.approx(3 * np.linalg.norm(scales) / length, rel=2e-3)


def test_an_imported_decoder_gets_codes_and_a_std_from_its_data():
    b = Builder(opset=11)
    weights = b.normal(2, 5)
    b.save(mean=b.Sin(b.MatMul(b.input("z", ["n", 2]), weights)))
    random = np.random.default_rng(0)
    codes = random.uniform(-1, 1, (2000, 2))
    noise = np.where(codes[:, :1] > 0, 0.04, 0.01)
    data = saved("data", np.sin(codes @ weights) + noise * random.normal(size=(2000, 5)))
    run("import", "decoder.onnx", "--codes", saved("codes", codes), "--data", data, "-o", "space")
    std = runtime("space/decoder.onnx", z=np.float32([[0.6, 0], [-0.6, 0], [3, 3]]))[1].mean(1)
    np.testing.assert_allclose(std[:2], [0.04, 0.01], rtol=0.4)
    assert std[2] > 10
    run("import", "decoder.onnx", "--data", data, "--no-std", "-o", "space")
    assert len(onnx.load("space/decoder.onnx").graph.output) == 1
    assert_close(computed("encode", "space", saved("clean", np.sin(codes[:50] @ weights))), codes[:50], 2e-3)


def test_a_metric_decides_what_the_reconstruction_keeps():
    data = np.random.default_rng(0).normal(size=(600, 3))
    Path("recipe.toml").write_text(
        '[[term]]\nkind = "mixture"\ncenters = [[0, 0, 0]]\nmatrices = [[1, 100, 1]]\nbandwidth = 1'
    )
    fit(data, "--model", "ae", "--metric", "recipe.toml", "--epochs", 200, dim=1)
    errors = (decode(np.load("space/codes.npy")) - data).std(0)
    assert errors[1] < 0.2 * min(errors[0], errors[2])


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_run_leaves_the_old_space_and_resumes_to_the_same_bytes(stop):
    fit(ring(), "--model", "ppca")
    before = contents("space")
    # Long enough to be stopped midway; the sanitizers make each epoch far longer.
    epochs = "700" if BUILD.name == "release" else "30"
    words = ["fit", "data.npy", "--dim", "2", "--hidden", "256,256", "--threads", "1", "--epochs", epochs, "-o"]
    process = subprocess.Popen([BUILD / "geodesica", *words, "space"], stderr=subprocess.DEVNULL)
    await_checkpoint(process, "space")
    process.send_signal(stop)
    assert process.wait() in (130, -9)
    assert contents("space") == before
    shutil.copytree("space.checkpoint", "other.checkpoint")
    assert "resuming" not in call("fit", "data.npy", "--dim", 2, "--epochs", 2, "-o", "other").stderr
    assert "resuming" in call(*words, "space").stderr
    assert not Path("space.checkpoint").exists()
    run(*words, "whole")
    assert contents("space") == contents("whole")


@pytest.mark.parametrize(
    ("data", "words", "message"),
    [
        (np.ones((9, 3)), [], "all rows are the same"),
        (np.ones((1, 3)), [], "one row"),
        (np.float32([[1, 2], [np.nan, 3]]), [], "[1, 0] is NaN"),
        (ring(), ["--likelihood", "poisson"], "never negative"),
        (ring() + 5, ["--likelihood", "bernoulli"], "from 0 to 1"),
        (ring(), ["--architecture", "conv"], "no images"),
        (ring()[:, :1], ["--model", "ppca"], "1 column"),
        (ring(), ["--model", "wgan", "--likelihood", "poisson"], "takes no likelihood"),
        (ring(), ["--batch", -1], "batch"),
    ],
)
def test_what_cannot_be_fitted_is_refused_with_the_cause(data, words, message):
    assert message in refusal("fit", saved("data", data), "--dim", 2, "-o", "space", *words)
    assert not Path("space").exists()


@pytest.mark.parametrize("latent", ["hyperbolic", "sphere"])
def test_a_curved_latent_keeps_its_codes_paths_and_means_on_itself(latent):
    fit(blobs(), "--latent", latent, "--epochs", 200)
    assert unexplained(blobs(100, seed=1)) < 0.05
    onnx.checker.check_model("space/decoder.onnx", full_check=True)
    codes = np.load("space/codes.npy")
    assert_close(decode(codes), runtime("space/decoder.onnx", z=codes.astype(np.float32))[0], 1e-4)
    curves = computed("path", "space", "--from", "0,1,2", "--to", "3,4,5", "--stay-near-data")
    mean, draws = computed("mean", "space", saved("few", codes[:20])), computed("sample", "space", "--count", 99)
    norms = np.linalg.norm(np.vstack([codes, *curves, mean, draws]), axis=1)
    assert norms.max() < 1 if latent == "hyperbolic" else np.abs(norms - 1).max() < 0.03
    assert computed("distances", {"hyperbolic": "poincare:2", "sphere": "sphere:2"}[latent], "few.npy").max() > 1
