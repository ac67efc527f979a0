"""Posteriors that are not too sure, against exact ones."""

import numpy as np
import pytest
from exact_posteriors import measure, tasks

from geodesica import Flow


@pytest.mark.parametrize("name", ["a decay, 500 readings", "a variance, 100 readings", "3 linear, 20 readings"])
def test_intervals_hold_the_truth(name):
    coverage, width = measure(tasks()[name], 5, 100, False)
    assert 0.91 < coverage < 0.985
    assert 0.85 < width < 1.25


@pytest.mark.parametrize("name", ["1 parameter, 1 reading", "3 linear, 20 readings"])
def test_rounds_keep_the_tails(name):
    coverage, width = measure(tasks()[name], 5, 2, True)
    assert coverage > 0.92
    assert width == pytest.approx(1, 0.12)


def test_one_telling_value_among_many_is_not_lost_to_principal_components():
    rng = np.random.default_rng(0)
    theta, x = rng.normal(size=(3000, 1)), rng.normal(size=(3000, 50))
    x[:, 7] = theta[:, 0] + 0.2 * x[:, 7]
    flow = Flow.fit(theta, given=x, progress=False)
    assert flow.sample(2000, x[0]).value.std() == pytest.approx(0.2, 0.2)


def test_the_check_finds_a_posterior_that_is_too_sure_in_one_part_of_the_prior():
    rng = np.random.default_rng(0)
    theta = rng.uniform(-5, 5, (4000, 1))
    flow = Flow.fit(theta, given=theta + rng.normal(0, 0.1, theta.shape), progress=False)
    theta = theta[:500] * 0.9
    errors = rng.normal(0, 0.1, theta.shape)
    right, wrong = (flow.check(theta, theta + errors * scale) for scale in (1, np.where(theta > 2.7, 1.7, 0.8)))
    assert right.p_values[0] > 0.01
    assert wrong.coverage(0.95)[0] > 0.92
    assert wrong.least_coverage(0.95)[0] < 0.85
    assert wrong.p_values[0] < 0.001


def test_few_simulations_do_not_make_a_posterior_too_sure():
    held = []
    for seed in range(4):
        rng = np.random.default_rng(seed)
        theta = rng.normal(size=(2300, 4))
        x = np.tanh(theta @ rng.normal(size=(4, 30))) + rng.normal(size=(2300, 30))
        flow = Flow.fit(theta[:300], given=x[:300], progress=False)
        held.append(flow.check(theta[300:600], x[300:600]).coverage(0.95)[:4].mean())
    assert np.mean(held) > 0.92


def test_a_later_round_may_draw_closer_to_the_edge_than_any_draw_before():
    rng, calls = np.random.default_rng(0), []

    def prior(count):
        calls.append(count)
        return rng.uniform(0, 1 if len(calls) <= 2 else 1.02, (count, 1))

    flow = Flow.from_simulator(prior, lambda theta, rng: rng.normal(theta, 0.5), 1000, observation=[0.97])
    assert 1 < flow.sample(1000).value.max() <= 1.02
