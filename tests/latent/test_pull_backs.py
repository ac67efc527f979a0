"""The metrics of stochastic decoders, against finite differences in ONNX Runtime."""

from pathlib import Path

import numpy as np
import pytest
from scipy.special import expit, softmax
from support import Builder, assert_close, column, computed, jacobians, mlp, refusal, run, runtime, saved

POINTS = np.random.default_rng(0).normal(size=(5, 2))


def output(index, model="decoder.onnx"):
    return lambda z: runtime(model, z=np.float32(z))[index].astype(float)


def gram(j, inner=None):
    return j.transpose(0, 2, 1) @ (j if inner is None else inner @ j)


def tensors(*words):
    return computed("tensor", "space", saved("z", POINTS), *words)


@pytest.mark.parametrize("noise", ["relaxed", "exact", "none"])
def test_noise_under_a_projection(noise):
    run("import", mlp(std=True), "-o", "space")
    random = np.random.default_rng(1)
    p, root, center = random.normal(size=(4, 9)), random.normal(size=(4, 4)), random.normal(size=9)
    saved("p", p), saved("m", [root @ root.T]), saved("c", center)
    Path("r.toml").write_text(
        '[projection]\nmatrix = "p.npy"\n[[term]]\nkind = "mixture"\ncenters = "c.npy"\nmatrices = "m.npy"\n'
        '[[term]]\nkind = "cost"\ncenters = "c.npy"\nbandwidth = 9\nstrength = 5'
    )
    cost = 1 + 5 * np.exp(-(((output(0)(POINTS) - center) @ p.T) ** 2).sum(1) / 162)
    inner = p.T @ (root @ root.T + cost[:, None, None] * np.eye(4)) @ p
    for_std = {"relaxed": inner, "exact": inner * np.eye(9), "none": 0 * inner}[noise]
    expected = gram(jacobians(output(0), POINTS), inner) + gram(jacobians(output(1), POINTS), for_std)
    assert_close(tensors("--metric", "r.toml", "--noise", noise), expected, 1e-3)


def test_the_sampled_metric_is_the_expectation_over_the_noise():
    run("import", mlp(std=True), "-o", "space")
    Path("r.toml").write_text(
        f'noise = "sampled"\ndraws = 256\n[[term]]\nkind = "cost"\ncenters = {[0] * 9}\nbandwidth = 2.5\nstrength = 20'
    )
    draws = np.random.default_rng(0).normal(size=(20000, 1, 9))
    cost = 1 + 20 * np.exp(-((output(0)(POINTS) + draws * output(1)(POINTS)) ** 2).sum(-1) / 12.5)
    j = jacobians(output(0), POINTS) + draws[..., None] * jacobians(output(1), POINTS)
    assert_close(tensors("--metric", "r.toml"), np.einsum("sn,snij,snik->njk", cost, j, j) / len(draws), 0.05)


@pytest.mark.parametrize("logits", [False, True])
@pytest.mark.parametrize(
    ("likelihood", "op", "link", "variance"),
    [
        ("bernoulli", "Sigmoid", expit, lambda p: p * (1 - p)),
        ("categorical", "Softmax", lambda x: softmax(x, -1), lambda p: p),
        ("poisson", "Exp", np.exp, lambda rate: rate),
        ("negative-binomial", "Exp", np.exp, lambda mean: mean + mean**2 / np.arange(1, 7) ** 6),
    ],
)
def test_fisher_rao_metrics_match_the_fisher_information(likelihood, op, link, variance, logits):
    b = Builder()
    weights = b.normal(2, 6)
    scores = b.Gemm(b.input("z", ["n", 2]), weights)
    b.save(y=scores if logits else b.Add(getattr(b, op)(scores), 0.0))
    extra = ["--dispersion", saved("r", np.arange(1, 7) ** 6)] if likelihood == "negative-binomial" else []
    run("import", "decoder.onnx", "--likelihood", likelihood, *extra, *["--logits"] * logits, "-o", "space")
    mean = link(POINTS @ weights)
    assert_close(computed("decode", "space", saved("z", POINTS)), mean, 1e-5)
    assert_close(
        tensors(), gram(jacobians(lambda z: link(z @ weights), POINTS) / np.sqrt(variance(mean))[..., None]), 1e-3
    )


@pytest.mark.parametrize("clip", [False, True])
def test_a_saturated_bernoulli_is_half_a_turn_from_its_opposite(clip):
    b = Builder()
    p = b.Sigmoid(b.input("z", ["n", 1]))
    run("import", b.save(y=b.Clip(p, 0.0, 1.0) if clip else p), "--likelihood", "bernoulli", "-o", "space")
    assert column(run("path", "space", "--pairs", saved("pair", [[[-300], [300]]])), "length") == pytest.approx(
        np.pi, 1e-3
    )


def test_a_fisher_rao_metric_refuses_a_projection():
    run("import", mlp(), "--likelihood", "poisson", "--logits", "--codes", saved("z", POINTS), "-o", "space")
    Path("r.toml").write_text(f'[projection]\nmatrix = "{saved("p", np.eye(9))}"')
    assert "--noise none" in refusal("tensor", "space", "z.npy", "--metric", "r.toml", "-o", "g.npy")


def test_an_ensemble_has_the_mean_of_its_members_metrics():
    members = [mlp(std=seed == 0, path=f"{seed}.onnx", seed=seed) for seed in range(3)]
    run("import", *members, "-o", "space")
    parts = [output(0, member) for member in members]
    assert_close(tensors(), sum(gram(jacobians(part, POINTS)) for part in [*parts, output(1, members[0])]) / 3, 1e-3)
    assert_close(computed("decode", "space", "z.npy"), sum(part(POINTS) for part in parts) / 3, 1e-5)
    assert "decoder 2" in refusal("import", members[0], mlp(3), "-o", "space")


def test_one_standard_deviation_counts_for_every_output():
    b = Builder()
    z = b.input("z", ["n", 2])
    run("import", b.save(mean=b.Gemm(z, np.eye(2, 5)), std=b.Gemm(z, np.eye(2, 1), [9.0])), "-o", "space")
    assert_close(tensors()[0], np.diag([6.0, 1]), 1e-6)
