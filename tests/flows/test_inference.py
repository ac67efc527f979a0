"""Posteriors against closed forms."""

from pathlib import Path

import numpy as np
import pytest
from scipy import stats
from support import assert_close, call, column, computed, refusal, run, saved


def fit(theta, x, *words):
    return run("flow", "fit", saved("theta", theta), "--given", saved("x", x), *words, "-o", "flow")[0]


def posterior(observation, count=4000):
    return computed("flow", "sample", "flow", "--given", saved("seen", observation), "--count", count)


def test_any_scale_and_constant_columns_give_the_gaussian_posterior():
    random, scales = np.random.default_rng(0), np.array([1e-6, 1e6])
    theta = random.normal(size=(4000, 2))
    x = np.c_[(theta + random.normal(size=theta.shape)) * scales[::-1], np.full(4000, 7.0)]
    fit(np.c_[theta * scales, np.full(4000, 3.0)], x, "--epochs", 5)
    samples = posterior([1e6, -2e-6, 7])
    assert_close((samples[:, :2] / scales).mean(0), [0.5, -1], 0.1)
    assert_close((samples[:, :2] / scales).var(0), [0.5, 0.5], 0.15)
    assert_close(samples[:, 2], np.full(4000, 3.0), 1e-4)


def test_samples_stay_in_a_bounded_prior_and_follow_the_truncated_normal():
    random = np.random.default_rng(0)
    theta = random.uniform(0.1, 1.1, 6000)
    fit(theta, random.normal(theta, 0.2), "--bounds", "0.1:1.1", "--epochs", 20)
    samples = posterior([1.1])[:, 0]
    assert stats.kstest(samples, stats.truncnorm(-5, 0, 1.1, 0.2).cdf).statistic < 0.08
    wild = computed("flow", "decode", "flow", saved("codes", [[-50.0], [50.0]]), "--given", "seen.npy")
    assert 0.1 <= min(samples.min(), wild.min()) <= max(samples.max(), wild.max()) <= 1.1
    grid = np.arange(0.0005, 1.2, 0.001)
    densities = np.exp(computed("flow", "log-prob", "flow", saved("grid", grid), "--given", "seen.npy"))
    assert densities.sum() * 0.001 == pytest.approx(1, abs=0.02)
    assert not densities[(grid < 0.1) | (grid > 1.1)].any()


def test_failed_simulations_are_dropped_and_counted_in_arrays_and_tables():
    theta = np.random.default_rng(0).normal(size=(500, 2))
    x = theta.copy()
    x[:7, 0], x[7:9, 1] = np.nan, np.inf
    assert fit(theta, x, "--epochs", 1)["dropped"] == "9"
    Path("x.csv").write_text(
        "a,b\n" + "".join(f"{a},{b}\n" for a, b in x).replace("nan", "", 3).replace("nan", "NA", 2)
    )
    assert run("flow", "fit", "theta.npy", "--given", "x.csv", "--epochs", 1, "-o", "flow")[0]["dropped"] == "9"


def test_only_an_observation_far_from_all_simulations_gets_a_warning():
    random = np.random.default_rng(0)
    angles = random.uniform(0, 2 * np.pi, 3000)
    fit(angles, np.c_[np.cos(angles), np.sin(angles)] + 0.02 * random.normal(size=(3000, 2)), "--epochs", 1)
    for seen, far in [([0, 1], False), ([-0.7, 0.72], False), ([0, 0], True), ([5, 0], True)]:
        result = call("flow", "sample", "flow", "--given", saved("seen", seen), "--count", 5, "-o", "s.npy")
        assert (result.returncode, "far from all simulations" in result.stderr) == (0, far)
    assert "give one" in refusal("flow", "sample", "flow", "--count", 5, "-o", "s.npy")


def test_a_set_gives_the_same_posterior_in_any_order():
    random = np.random.default_rng(0)
    theta = random.normal(size=3000)
    fit(theta, random.normal(theta[:, None], 2, (3000, 12)), "--summary", "set", "--epochs", 4)
    seen = random.normal(1, 2, 12)
    samples = posterior(seen)
    assert (samples.mean(), samples.std()) == pytest.approx((seen.sum() / 16, 0.5), abs=0.08)
    assert_close(posterior(seen[::-1]), samples, 1e-4)


def test_a_series_tells_what_only_its_order_holds():
    random = np.random.default_rng(0)
    memory = random.uniform(-0.9, 0.9, 3000)
    x = random.normal(size=(3000, 50))
    for t in range(1, 50):
        x[:, t] = memory * x[:, t - 1] + np.sqrt(1 - memory**2) * x[:, t]
    fit(memory[:2700], x[:2700], "--summary", "series", "--epochs", 20, "--blocks", 2)
    medians = computed("flow", "decode", "flow", saved("z", np.zeros((300, 1))), "--given", saved("seen", x[2700:]))
    assert np.std(medians[:, 0] - memory[2700:]) < 0.18


def test_calibration_passes_a_right_flow_and_catches_a_wrong_one():
    random = np.random.default_rng(0)
    theta = random.normal(size=(6400, 2))
    x = theta + 0.3 * random.normal(size=theta.shape)
    fit(theta[:6000], x[:6000], "--epochs", 2, "--blocks", 2)
    fresh = [saved("truth", theta[6000:]), "--given"]
    for rows in (run("flow", "check", "flow"), run("flow", "check", "flow", *fresh, saved("seen", x[6000:]))):
        assert [row["parameter"] for row in rows] == ["0", "1", "all"]
        assert_close(column(rows, "coverage_80"), [0.8] * 3, 0.1)
        assert column(rows, "p_value").min() > 0.002
    noisier = saved("seen", x[6000:] + 0.5 * random.normal(size=(400, 2)))
    rows = run("flow", "check", "flow", *fresh, noisier, "-o", "ranks.npy")
    assert column(rows, "coverage_80").max() < 0.6
    ranks = np.load("ranks.npy")[:, 0]
    assert rows[0]["histogram"].split() == [str(count) for count in np.histogram(ranks, 10, (0, 1))[0]]
    assert float(rows[0]["p_value"]) < 1e-4


def test_rejection_keeps_the_nearest_simulations_in_units_of_their_spread():
    random = np.random.default_rng(0)
    theta, x = random.normal(size=(500, 3)), (random.normal(size=(500, 2)) * [1, 1000]).astype(np.float32)
    words = [saved("theta", theta), saved("x", x), "--given", saved("seen", [0.5, 100]), "--count", 20]
    nearest = np.linalg.norm((x - [0.5, 100]) / x.std(0), axis=1).argsort()[:20]
    assert_close(computed("flow", "abc", *words), theta[nearest], 1e-6)
