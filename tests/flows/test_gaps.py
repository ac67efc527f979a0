"""Sets and series of any size, and missing values, against closed forms."""

from pathlib import Path

import numpy as np
import pytest
from support import assert_close, computed, refusal, run, saved


def fit(theta, x, *words):
    return run("flow", "fit", saved("theta", theta), "--given", saved("x", x), *words, "-o", "flow")[0]


def posterior(observation, count=4000):
    return computed("flow", "sample", "flow", "--given", saved("seen", observation), "--count", count)


def sample_refusal(observation):
    return refusal("flow", "sample", "flow", "--given", saved("seen", observation), "--count", 1, "-o", "s.npy")


def cut(x, sizes):
    x[np.arange(x.shape[1]) >= sizes[:, None]] = np.nan
    return x


def test_one_flow_serves_any_number_of_trials():
    random = np.random.default_rng(0)
    theta = random.normal(size=10_000)
    x = cut(random.normal(theta[:, None], 1, (10_000, 50)), random.integers(1, 51, 10_000))
    assert fit(theta, x, "--summary", "set")["dropped"] == "0"
    for count in (1, 2, 5, 20, 50):
        seen = random.normal(0.7, 1, count)
        samples, deviation = posterior(seen), (1 + count) ** -0.5
        assert abs(samples.mean() - seen.sum() / (1 + count)) < 0.15 * deviation
        assert samples.std() == pytest.approx(deviation, rel=0.15)
    assert_close(posterior(np.r_[np.nan, seen[:9], np.nan]), posterior(seen[8::-1]), 1e-4)
    assert "up to 50 members" in sample_refusal(np.zeros(51))


def test_a_size_that_was_never_simulated_is_refused():
    random = np.random.default_rng(0)
    x = cut(random.normal(size=(300, 8, 2)), random.integers(4, 9, 300))
    fit(random.normal(size=300), x, "--summary", "set", "--epochs", 1)
    Path("seen.csv").write_text("1,2\n3,4\n0,1\n2,2\n")
    words = ["flow", "sample", "flow", "--count", 3, "--given"]
    assert (computed(*words, "seen.csv") == posterior([[[1, 2], [3, 4], [0, 1], [2, 2]]], 3)).all()
    assert "fewer than 4" in sample_refusal(np.zeros((3, 2)))
    assert "column 2" in sample_refusal([[0, np.nan], *np.zeros((4, 2))])


def test_a_longer_series_tells_more():
    random = np.random.default_rng(0)
    memory = random.uniform(-0.9, 0.9, 4000)
    x = random.normal(size=(4000, 60))
    for t in range(1, 60):
        x[:, t] = memory * x[:, t - 1] + np.sqrt(1 - memory**2) * x[:, t]
    fit(
        memory[:3700],
        cut(x[:3700], random.integers(10, 61, 3700)),
        "--summary",
        "series",
        "--epochs",
        20,
        "--blocks",
        2,
    )
    misses = []
    for length in (12, 60):
        words = [saved("z", np.zeros((300, 1))), "--given", saved("seen", x[3700:, :length])]
        misses.append(np.std(computed("flow", "decode", "flow", *words)[:, 0] - memory[3700:]))
    assert misses[1] < 0.17 < misses[0] < 0.33


@pytest.mark.parametrize("missing", ["simulated", "random"])
def test_a_missing_value_widens_the_posterior_as_it_should(missing):
    random = np.random.default_rng(0)
    theta = random.normal(size=8000)
    x = random.normal(theta[:, None], [1, 0.5, 2], (8000, 3))
    if missing == "simulated":
        x[:, :2][random.uniform(size=(8000, 2)) < 0.3] = np.nan
    x[:5, 2] = np.inf
    assert fit(theta, x, "--missing", missing, "--epochs", 20)["dropped"] == "5"
    for seen in np.array([[1, 0.5, -1], [1, np.nan, -1], [np.nan, np.nan, 2], [np.nan, -1, 0]]):
        weights = np.array([1, 4, 0.25]) * ~np.isnan(seen)
        samples, variance = posterior(seen), 1 / (1 + weights.sum())
        assert abs(samples.mean() - variance * np.nansum(weights * seen)) < 0.15 * variance**0.5
        assert samples.std() == pytest.approx(variance**0.5, rel=0.12)
    assert "all NaN" in sample_refusal([np.nan] * 3)
    if missing == "simulated":
        assert "column 3, which training never saw missing" in sample_refusal([0, 0, np.nan])
    assert min(float(row["p_value"]) for row in run("flow", "check", "flow")) > 0.002


def test_an_empty_cell_is_a_missing_value():
    random = np.random.default_rng(0)
    np.savetxt("x.csv", random.normal(size=(300, 2)), delimiter=",", header="a,b", comments="")
    words = ["flow", "fit", saved("theta", random.normal(size=300)), "--given", "x.csv", "--epochs", 1, "-o", "flow"]
    Path("seen.csv").write_text("b,a\n,0.5\n")
    run(*words)
    assert "--missing random" in refusal("flow", "sample", "flow", "--given", "seen.csv", "--count", 3, "-o", "s.npy")
    run(*words, "--missing", "random")
    assert (
        computed("flow", "sample", "flow", "--given", "seen.csv", "--count", 3) == posterior([0.5, np.nan], 3)
    ).all()
    Path("seen.csv").write_text("b,a\ninf,0.5\n")
    assert "infinite" in refusal("flow", "sample", "flow", "--given", "seen.csv", "--count", 3, "-o", "s.npy")
