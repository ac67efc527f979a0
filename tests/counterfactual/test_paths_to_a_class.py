"""Shortest paths with a free end, where the distance to the set has a closed form."""

from pathlib import Path

import numpy as np
import pytest
from scipy.special import expit
from support import ROOT, Builder, column, run, saved

from geodesica import ConvergenceWarning, Space


@pytest.mark.parametrize("dim", [2, 5, 20])
def test_the_path_to_a_half_space_is_its_normal(dim):
    random = np.random.default_rng(dim)
    codes, mix, normal = random.normal(size=(400, dim)), random.normal(size=(dim, 2 * dim)), random.normal(size=2 * dim)
    b = Builder()
    space = Space.from_onnx(b.save(mean=b.MatMul(b.input("z", ["n", dim]), mix)), codes, tether=0)
    starts = codes[codes @ mix @ normal < -1][:8]
    found = space.path_to_class(starts, lambda x: expit(x @ normal / dim), 1)
    # Only the part of the normal that lies in the decoder's plane helps.
    slope = np.linalg.norm(np.linalg.pinv(mix) @ mix @ normal)
    assert (found.status == "converged").all()
    assert (found.value @ mix @ normal > 0).all()
    np.testing.assert_allclose(found.distance, -starts @ mix @ normal / slope, 0.015)


def test_under_steering_the_path_to_a_line_is_an_arc_of_the_half_plane():
    random = np.random.default_rng(0)
    codes = np.c_[random.uniform(-3, 3, 500), random.uniform(0.3, 4, 500)]
    space = Space.from_points(codes, tether=0).steer(cost=lambda x: x[:, 1] ** -2)
    found = space.path_to_class([[-2, 0.5], [-1, 1]], lambda x: expit(x[:, 0]), 1)
    np.testing.assert_allclose(found.distance, np.arcsinh([4, 1]), 0.015)
    assert found.path(0).points[-1].tolist() == found.value[0].tolist()


def test_the_nearer_of_two_islands_is_found_and_an_empty_class_is_told():
    space = Space.from_points(np.random.default_rng(0).uniform(-4, 4, (2000, 2)), tether=0)
    centers = np.array([[3, 0], [-2, 1]])
    found = space.path_to_class([0, 0], lambda x: expit(0.5 - np.linalg.norm(x[:, None] - centers, axis=2).min(1)), 1)
    assert found.distance == pytest.approx(5**0.5 - 0.5, 0.015)
    with pytest.warns(ConvergenceWarning):
        assert space.path_to_class([0, 0], lambda x: 0 * x[:, 0], 1).status == "not_found"


def test_a_picture_keeps_its_own_detail_on_the_way_to_another_class(digits):
    space, labels = Space.load(digits), np.load(ROOT / "examples/digits2/labels.npy")
    decoded = space.decode(space.codes).reshape(len(labels), -1)
    zero, one = (decoded[labels == label].mean(0) for label in (0, 1))
    b = Builder()
    b.save("model.onnx", y=b.MatMul(b.Sub(b.input("x", ["n", 784]), (zero + one) / 2), (zero - one)[:, None] / 10))
    pictures = decoded[labels == 1][:3].copy()
    pictures[:, 0] = 0.7
    words = ["counterfactual", digits, saved("ones", pictures), "--classifier", "model.onnx", "--target", 1]
    listed = run(*words, "-o", "out.npy", "--strip", "strip.png")
    answers = np.load("out.npy").reshape(3, -1)
    chances = expit((answers - (zero + one) / 2) @ (zero - one) / 10)
    np.testing.assert_allclose(chances, column(listed, "probability"), atol=1e-4)
    assert ((chances > 0.5) & (chances < 0.52)).all()
    np.testing.assert_allclose(answers[:, 0], 0.7, atol=0.01)
    assert Path("strip.png").read_bytes().startswith(b"\x89PNG")
