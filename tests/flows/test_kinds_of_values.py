"""Skewed, offset, whole and categorical columns, against closed forms."""

from pathlib import Path

import numpy as np
import pytest
from scipy import stats
from support import assert_close, column, computed, refusal, run, runtime, saved


def fit(theta, x, *words):
    return run("flow", "fit", saved("theta", theta), "--given", saved("x", x), *words, "-o", "flow")[0]


def posterior(observation, count=4000):
    return computed("flow", "sample", "flow", "--given", saved("seen", observation), "--count", count)


@pytest.mark.parametrize(
    ("truth", "sign"),
    [
        (stats.lognorm(3), 1),
        (stats.lognorm(2), -1),
        (stats.lognorm(3, 1e9), 1),
        (stats.expon(), 1),
        (stats.gamma(0.2), 1),
        (stats.pareto(0.7), 1),
        (stats.cauchy(), 1),
        (stats.loguniform(1e-9, 1e3), 1),
        (stats.norm(-3e12, 0.5), 1),
    ],
    ids=lambda value: getattr(getattr(value, "dist", None), "name", str(value)),
)
def test_a_skewed_or_offset_column_gets_its_distribution_and_its_density(truth, sign):
    data = sign * truth.rvs(3000, random_state=1)
    printed = run("flow", "fit", saved("data", data), "--epochs", 10, "-o", "flow")[0]
    samples = sign * computed("flow", "sample", "flow", "--count", 4000)[:, 0]
    assert stats.kstest(samples, truth.cdf).statistic < 0.05
    assert samples.min() >= 0 or truth.support()[0] < 0
    points = truth.ppf(np.linspace(0.02, 0.98, 25))
    densities = computed("flow", "log-prob", "flow", saved("points", sign * points))
    assert np.abs(densities - truth.logpdf(points)).mean() < 0.15
    assert float(printed["loss"]) == pytest.approx(-truth.logpdf(sign * data).mean(), abs=0.15)
    codes = computed("flow", "encode", "flow", "points.npy")
    assert_close(truth.cdf(sign * computed("flow", "decode", "flow", saved("z", codes))[:, 0]), truth.cdf(points), 1e-3)


def test_time_stamps_keep_their_digits_as_parameters_and_observations_in_a_table():
    random, origin = np.random.default_rng(0), 1_100_000_000.4
    theta = origin + random.uniform(-0.1, 0.1, 2000)
    for name, values in [("theta", theta), ("x", theta + 0.01 * random.normal(size=2000)), ("seen", [origin + 0.05])]:
        np.savetxt(f"{name}.csv", values, "%.6f", header="time", comments="")
    words = [f"--bounds={origin - 0.1}:{origin + 0.1}", "--epochs", 5]
    run("flow", "fit", "theta.csv", "--given", "x.csv", *words, "-o", "flow")
    run("flow", "sample", "flow", "--given", "seen.csv", "--count", 2000, "-o", "s.csv")
    run("flow", "abc", "theta.csv", "x.csv", "--given", "seen.csv", "-o", "abc.csv")
    for file in ("s.csv", "abc.csv"):
        samples = np.loadtxt(file, skiprows=1) - origin
        assert (samples.mean(), samples.std()) == pytest.approx((0.05, 0.01), abs=0.003)
    assert computed("flow", "log-prob", "flow", saved("past", [origin + 0.11]), "--given", "seen.csv") == -np.inf


def test_a_scale_over_many_orders_of_magnitude_is_inferred_from_such_an_observation():
    random = np.random.default_rng(0)
    logs = 3 * random.normal(size=4000)
    fit(np.exp(logs), np.exp(logs + 0.3 * random.normal(size=4000)), "--epochs", 10)
    for seen in (-5, 0, 5):
        samples = np.log(posterior([np.exp(seen)]))
        assert (samples.mean(), samples.std()) == pytest.approx((seen * 9 / 9.09, 0.2985), abs=0.06)


@pytest.mark.parametrize(
    ("values", "noise", "seen"), [(np.arange(1, 6), 0.5, 3), (np.array([10, 20, 50]), 8, 14), (np.arange(60), 0.6, 41)]
)
def test_whole_numbers_get_their_exact_probabilities(values, noise, seen):
    random = np.random.default_rng(0)
    theta = np.c_[random.uniform(0, 1, 6000), random.choice(values, 6000)]
    fit(theta, theta + [0.1, noise] * random.normal(size=theta.shape), "--bounds", f"0:1,{values[0]}:{values[-1]}")
    right = stats.norm.pdf(seen, values, noise)
    right /= right.sum()
    samples = posterior([0.5, seen], 20_000)
    rows = run("flow", "probabilities", "flow", "--given", "seen.npy")
    assert (column(rows, "value") == values).all()
    assert np.abs(column(rows, "probability") - right).max() < 0.06
    assert np.abs((samples[:, 1:] == values).mean(0) - column(rows, "probability")).max() < 0.015
    assert np.isin(samples[:, 1], values).all()
    assert column(run("flow", "check", "flow"), "p_value").min() > 0.002


@pytest.mark.parametrize("model", ["spline", "autoregressive"])
def test_discrete_and_other_columns_depend_on_each_other_and_invert(model):
    random = np.random.default_rng(0)
    first = random.integers(2, size=4000)
    second = first + random.integers(2, size=4000)
    fit(
        np.c_[first, 3 * second + random.normal(size=4000), second],
        random.normal(size=4000),
        "--model",
        model,
        "--epochs",
        10,
    )
    samples, given = posterior([0]), ["--given", "seen.npy"]
    assert np.isin(samples[:, 2] - samples[:, 0], [0, 1]).mean() > 0.98
    assert np.std(samples[:, 1] - 3 * samples[:, 2]) == pytest.approx(1, abs=0.08)
    assert_close(column(run("flow", "probabilities", "flow", *given), "probability"), [0.5, 0.5, 0.25, 0.5, 0.25], 0.12)
    grid = np.array([(a, b, c) for a in range(2) for b in np.arange(-6, 12, 0.05) for c in range(4)])
    densities = np.exp(computed("flow", "log-prob", "flow", saved("grid", grid), *given))
    assert densities.sum() * 0.05 == pytest.approx(1, abs=0.01)
    codes = computed("flow", "encode", "flow", saved("points", samples[:50]), *given)
    assert_close(computed("flow", "decode", "flow", saved("z", codes), *given), samples[:50], 1e-4)
    if model == "spline":
        run("flow", "export", "flow", *given, "-o", "decoder.onnx")
        assert_close(runtime("decoder.onnx", z=codes.astype(np.float32))[0], samples[:50], 1e-4)


def test_many_whole_numbers_are_sampled_whole_and_within_their_bounds():
    random = np.random.default_rng(0)
    theta = random.integers(0, 1001, 3000)
    fit(theta, random.normal(theta, 3), "--bounds", "0:1000", "--epochs", 10)
    samples = posterior([1000])
    assert (samples == samples.round()).all()
    assert 985 < samples.mean() < samples.max() == 1000
    assert "draw samples" in refusal("flow", "probabilities", "flow", "--given", "seen.npy")


def test_a_bent_flow_exports():
    run(
        "flow",
        "fit",
        saved("data", np.exp(np.random.default_rng(0).normal(size=(500, 2)) * [3, 0.1])),
        "--epochs",
        2,
        "-o",
        "flow",
    )
    run("flow", "export", "flow", "-o", "decoder.onnx")
    z = np.random.default_rng(1).normal(size=(20, 2)).astype(np.float32)
    np.testing.assert_allclose(runtime("decoder.onnx", z=z)[0], computed("flow", "decode", "flow", saved("z", z)), 1e-3)


@pytest.mark.parametrize("observes", [False, True])
def test_categories_are_read_and_written_as_words(observes):
    random = np.random.default_rng(0)
    kinds = random.choice(["fast", "=slow"], 3000, p=[0.25, 0.75])
    rates = random.normal(2 * (kinds == "fast"))
    Path("t.csv").write_text("kind,rate\n" + "".join(f"{k},{r}\n" for k, r in zip(kinds, rates, strict=True)))
    words = ["--given", saved("x", random.normal(size=3000))] if observes else []
    assert "--categorical auto" in refusal("flow", "fit", "t.csv", *words, "-o", "flow")
    run("flow", "fit", "t.csv", *words, "--categorical", "auto", "--epochs", 5, "-o", "flow")
    given = ["--given", saved("seen", [0])] if observes else []
    run("flow", "sample", "flow", *given, "--count", 3000, "-o", "s.csv")
    header, *rows = (line.split(",") for line in Path("s.csv").read_text().splitlines())
    assert (header, {row[0] for row in rows}) == (["kind", "rate"], {"fast", "'=slow"})
    assert np.mean([float(rate) for kind, rate in rows if kind == "fast"]) == pytest.approx(2, abs=0.15)
    Path("p.csv").write_text("rate,kind\n2,fast\n")
    density = np.exp(computed("flow", "log-prob", "flow", "p.csv", *given))
    assert density == pytest.approx(0.25 * stats.norm.pdf(0), rel=0.15)
