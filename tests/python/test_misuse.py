"""Arguments of the wrong type, and processes that fork."""

import multiprocessing
import os
import pickle
import threading

import numpy as np
import pytest

import geodesica
from geodesica import Flow, InputError, Manifold, Space

CODES = np.random.default_rng(0).normal(size=(60, 4))


class Endless:
    """Like a data set that loads its rows: NumPy would read all of them."""

    def __len__(self):
        return 10**9

    def __getitem__(self, index):
        raise AssertionError("a row was read")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda space: space.steer(avoid=np.zeros((8, 3, 64, 64))), "avoid_like"),
        (lambda space: space.steer(prefer=np.zeros(10**5)), "prefer_like"),
        (lambda space: space.steer(CODES), "recipe has the type ndarray"),
        (lambda space: space.steer(cost=2), "cost has the type int; give a function"),
        (lambda space: space.steer(avoid_like=Endless()), "not a Endless"),
        (lambda space: space.path(0, 1, tolerance="low"), "tolerance has the type str; give a number"),
        (lambda space: space.path(0, 1, tol=0.1), "no argument 'tol'; choose among .* tolerance"),
        (lambda space: space.path({"a": 1}, 1), "not a dict"),
        (lambda space: space.kmeans(k=2.5), "k has the type float; give a whole number"),
        (lambda space: space.sample_prior(3, seed=-1), "seed is negative"),
        (lambda space: space.save(3), "folder has the type int"),
        (lambda _: Space.fit(Endless(), 2), "not a Endless"),
        (lambda _: Space.fit(CODES, "2"), "dim has the type str"),
        (lambda _: Space.fit(CODES, 2, hidden=64), "hidden has the type int; give a list"),
        (lambda _: Space.from_points(CODES, CODES), r"not an array of shape \(60, 4\)"),
        (lambda _: Space.from_points([[1, 2], [3]]), "rows differ"),
        (lambda _: Flow.fit(row for row in CODES), "not a generator"),
        (lambda _: Manifold.named(2), "name has the type int"),
        (lambda _: geodesica.set_threads("all"), "count has the type str"),
    ],
)
def test_a_wrong_type_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call(Space.from_points(CODES))


def test_a_users_own_type_error_stays_and_public_functions_pickle():
    with pytest.raises(TypeError, match="len") as caught:
        Manifold.from_tensors(lambda z: len(3), 2).tensor([0, 0])
    assert not isinstance(caught.value, InputError)
    for function in (geodesica.score, geodesica.read_data, Space.load):
        assert pickle.loads(pickle.dumps(function)) is function


def test_a_child_forked_beside_a_busy_space_is_told_and_can_use_a_copy():
    inside, leave, parent = threading.Event(), threading.Event(), os.getpid()

    def tensors(points):
        inside.set()
        assert os.getpid() != parent or leave.wait(60)
        return np.tile(np.eye(2), (len(points), 1, 1))

    busy, idle = Manifold.from_tensors(tensors, 2), Space.from_points(CODES).steer(stay_near_data=True)
    expected = idle.distance(CODES[:8], CODES[8:16]).value

    def child():
        with pytest.raises(RuntimeError, match="forked"):
            busy.distance([0, 0], [3, 4])
        for space in (idle, pickle.loads(pickle.dumps(idle))):
            np.testing.assert_array_equal(space.distance(CODES[:8], CODES[8:16]).value, expected)

    thread = threading.Thread(target=busy.distance, args=([0, 0], [3, 4]))
    thread.start()
    inside.wait()
    process = multiprocessing.get_context("fork").Process(target=child)
    process.start()
    leave.set()
    thread.join()
    process.join(30)
    process.kill()
    assert process.exitcode == 0
    assert busy.distance([0, 0], [3, 4]).value == pytest.approx(5)
