"""Rounds, parallel simulators, the comparison of models, and checks at one observation."""

import os
import pickle
from pathlib import Path

import numpy as np
import pandas
import pytest
import torch
from scipy import stats
from support import call, column, run, saved

from geodesica import Flow, InputError

QUICK = {"epochs": 1, "blocks": 1, "hidden": 8}


def normal_prior(dim, seed=0):
    random = np.random.default_rng(seed)
    return lambda n: random.normal(size=(n, dim))


def noisy(theta, rng):
    return rng.normal(theta, 0.5)


def test_rounds_spend_the_simulations_at_the_posterior_and_keep_it_right():
    random, simulated = np.random.default_rng(0), []

    def simulate(theta, rng):
        simulated.append(theta.copy())
        return rng.normal(theta, 0.3)

    flow = Flow.from_simulator(lambda n: random.uniform(-10, 10, (n, 2)), simulate, 3001, observation=[10, 2], rounds=3)
    tried = np.concatenate(simulated)
    assert len(tried) == 3001
    assert np.abs(tried).max() <= 10
    assert (np.abs(tried[1000:] - [10, 2]).max(1) < 2).mean() > 0.95
    samples = flow.sample(4000).value
    assert samples.max() <= 10
    assert stats.kstest(samples[:, 0], stats.truncnorm(-20, 0, 10, 0.3).cdf).statistic < 0.08
    assert stats.kstest(samples[:, 1], stats.norm(2, 0.3).cdf).statistic < 0.08
    assert flow.check(near=[10, 2]).p_values.min() > 0.002

    again = pickle.loads(pickle.dumps(flow))
    assert (again.sample(5, np.float32([10, 2])).value == flow.sample(5).value).all()
    with pytest.warns(UserWarning, match="another observation"):
        again.sample(1, [9.5, 2])
    flow.save("flow")
    words = ["flow", "sample", "flow", "--count", 1, "-o", "s.npy"]
    assert "another observation" in call(*words, "--given", saved("seen", [0, 0])).stderr
    assert call(*words).stderr == ""
    assert flow.report(simulator=simulate).figures[-2:] == ["local", "predictive"]


def test_rounds_leave_an_open_prior_open():
    flow = Flow.from_simulator(normal_prior(1), noisy, 8000, observation=[3], rounds=3)
    samples = flow.sample(4000).value
    assert (samples.mean(), samples.std()) == pytest.approx((2.4, 0.2**0.5), abs=0.07)
    assert np.isfinite(flow.log_prob([[-7], [7]]).value).all()


def test_a_prior_may_give_tensors_or_a_frame_with_words():
    random = np.random.default_rng(0)
    flow = Flow.from_simulator(
        lambda n: torch.rand(n, 2), lambda t: t + 0.1 * t.normal_(), 400, observation=[0.5, 0.5], rounds=2, **QUICK
    )
    assert flow.sample(3).value.shape == (3, 2)

    def prior(n):
        return pandas.DataFrame({"shape": random.choice(["flat", "steep"], n), "offset": random.normal(size=n)})

    def simulate(table, rng):
        return rng.normal(np.c_[table["shape"] == "steep", table["offset"]], 0.5)

    flow = Flow.from_simulator(prior, simulate, 4000, observation=[0.75, 1], rounds=2, epochs=15)
    assert flow.probabilities(column="shape")["steep"] == pytest.approx(1 / (1 + np.exp(-1)), abs=0.06)
    table = flow.frame(flow.sample(2000))
    assert (set(table["shape"]), table["offset"].mean()) == ({"flat", "steep"}, pytest.approx(0.8, abs=0.1))
    assert flow.check_predictions(simulate).p_values.min() > 0.1


def test_workers_give_the_same_flow_as_one_process():
    alone, shared = (Flow.from_simulator(normal_prior(2), noisy, 300, workers=workers, **QUICK) for workers in (1, 2))
    assert (alone.sample(5, [0, 1]).value == shared.sample(5, [0, 1]).value).all()


def test_workers_never_repeat_the_noise_of_a_generator_that_the_simulator_holds(tmp_path):
    held = np.random.default_rng(0)

    def simulate(theta):
        noise = np.c_[held.normal(size=len(theta)), np.random.normal(size=len(theta))]  # noqa: NPY002
        np.save(tmp_path / f"{os.getpid()}-{theta[0, 0]}.npy", noise)
        return theta + noise

    Flow.from_simulator(normal_prior(2), simulate, 300, workers=2, **QUICK)
    files = list(tmp_path.glob("*.npy"))
    assert str(os.getpid()) not in {file.name.split("-")[0] for file in files}
    assert len(np.unique(np.concatenate([np.load(file) for file in files]))) == 600


def test_models_are_compared_by_their_evidence_on_sets_of_any_size():
    def trials(theta, rng):
        return [rng.normal(mean, 1, rng.integers(1, 11)) for mean in theta[:, 0]]

    models = {"no effect": (lambda n: np.zeros((n, 1)), trials), "effect": (normal_prior(1), trials)}
    flow = Flow.from_models(models, 10_000, summary="set", epochs=20)
    sets = [np.array([0.2]), np.array([1.0, 0.2, 1.4]), np.linspace(-1.5, 1.7, 9)]
    factors = np.array([np.exp(x.sum() ** 2 / (2 + 2 * len(x))) / np.sqrt(1 + len(x)) for x in sets])
    assert flow.probabilities(sets)["effect"] == pytest.approx(factors / (1 + factors), abs=0.05)
    assert sum(flow.probabilities(sets[1]).values()) == pytest.approx(1)


def test_the_local_check_finds_a_fault_that_cancels_over_the_prior():
    random = np.random.default_rng(0)
    theta = random.normal(size=(4000, 1))
    # Observations that tell nothing teach the flow the prior.
    flow = Flow.fit(theta[:3000], random.normal(size=(3000, 1)), **QUICK)
    fresh = theta[3000:], random.normal(theta[3000:], 0.5)
    assert flow.check(*fresh).coverage(0.95) == pytest.approx(0.95, abs=0.02)
    assert flow.check(*fresh, near=[1]).p_values.min() < 1e-6
    flow.save("flow")
    words = [saved("theta", fresh[0]), "--given", saved("x", fresh[1]), "--near", saved("seen", [1])]
    assert column(run("flow", "check", "flow", *words), "p_value").min() < 1e-6


def test_the_predictive_check_finds_what_the_simulator_cannot_make():
    def steps(theta, rng):
        return rng.normal(theta, 1, (len(theta), 40))

    flow = Flow.from_simulator(normal_prior(1), steps, 1000, summary="series", **QUICK)
    usual = np.random.default_rng(1).normal(0.5, 1, 40)
    check = flow.check_predictions(steps, usual)
    assert check.observed[:4] == pytest.approx([usual.mean(), usual.std(), usual.min(), usual.max()])
    assert check.p_values.min() > 0.02
    check = flow.check_predictions(steps, np.sort(usual))
    assert [name for name, p in zip(check.names, check.p_values, strict=True) if p < 0.01] == ["autocorrelation"]
    flow.save("flow")
    predicted = saved("predicted", steps(flow.sample(500, usual).value, np.random.default_rng(2)))
    run("report", "flow", "--given", saved("seen", np.sort(usual)), "--predicted", predicted, "-o", "page.html")
    assert "The predictive check finds a fault" in Path("page.html").read_text()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rounds": 3}, "for one observation"),
        ({"observation": [1, 2, 3]}, "give 2 values"),
        ({"workers": 0}, "1 or more"),
        ({"simulator": lambda theta: theta[0]}, "an observation for each"),
        ({"prior": lambda n: np.zeros((3, 2))}, "draw n rows"),
    ],
)
def test_misuse_is_explained(options, message):
    with pytest.raises(InputError, match=message):
        Flow.from_simulator(**{"prior": normal_prior(2), "simulator": noisy, "count": 200, **QUICK, **options})
