import os
import signal
import time

import numpy as np
import pytest
from distributed import Client, LocalCluster

from geodesica import ConvergenceWarning, Flow, InputError, Space


@pytest.fixture(scope="module")
def client():
    settings = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(**settings) as cluster, Client(cluster) as connected:
        yield connected


def test_a_cluster_gives_the_same_paths(client, digits):
    space = Space.load(digits).steer(avoid=2)
    a, b = space.codes[:10], space.codes[-10:]
    shared, alone = space.path(a, b, client=client), space.path(a, b)
    assert (shared.length == alone.length).all()
    np.testing.assert_allclose(shared.sample(), alone.sample(), atol=1e-9)
    for name, values in vars(alone.details).items():
        np.testing.assert_array_equal(getattr(shared.details, name), values)
    for initial in (alone, shared, alone[0]):
        there, here = (space.path(a, b, initial=initial, client=each) for each in (client, None))
        assert set(there.details.route) == {"initial"}
        assert (there.length == here.length).all()


@pytest.mark.parametrize("method", ["path", "distances"])
@pytest.mark.parametrize("threads", [1, 4])
def test_a_time_limit_holds_for_the_whole_call(method, threads):
    def decoder(z):
        time.sleep(0.02)
        return np.c_[z, np.sin(3 * z)]

    codes = np.random.default_rng(0).normal(size=(200, 4))
    work = getattr(Space.from_function(decoder, codes), method)
    settings = {"n_workers": 1, "threads_per_worker": threads, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(**settings) as cluster, Client(cluster, set_as_default=False) as one:
        began = time.monotonic()
        with pytest.warns(ConvergenceWarning):
            assert "time_limit" in work(codes, codes[::-1], time_limit=2, client=one).status
        # Each of the eight parts would use up a limit of its own.
        assert 2 <= time.monotonic() - began < 10
        with pytest.raises(InputError, match="time limit"):
            work(codes, codes, time_limit=-1, client=one)


@pytest.mark.parametrize("kills", [False, True])
def test_a_cluster_gives_the_same_matrix_also_if_a_worker_is_killed(client, digits, kills):
    space = Space.load(digits)
    victims = list(client.run(os.getpid).values())[:kills]

    def kill_half_way(done, total):
        if done >= total // 2 and victims:
            os.kill(victims.pop(), signal.SIGKILL)

    points = space.codes[:: 9 + kills]
    shared = space.distances(points, client=client, progress=kill_half_way)
    assert not victims
    assert shared.value.tobytes() == space.distances(points).value.tobytes()


def test_a_cluster_runs_the_same_simulations(client):
    def posterior(**options):
        random = np.random.default_rng(0)
        arguments = (lambda n: random.normal(size=(n, 2)), lambda theta, rng: rng.normal(theta), 400)
        return Flow.from_simulator(*arguments, observation=[0, 1], rounds=2, epochs=1, **options).sample(5).value

    assert (posterior(client=client) == posterior()).all()
