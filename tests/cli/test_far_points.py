"""Coordinates that are finite, but so large that float32 or their squares overflow."""

import numpy as np
import pytest
from support import assert_close, call, computed, mlp, refusal, run, saved

OUT = ["-o", "out.npy"]
COMMANDS = [
    ["path", "--pairs", "far-pairs.npy", *OUT],
    ["path", "--pairs", "far-pairs.npy", "--through-data"],
    ["path", "--from", 0, "--to", 1, "--via", "far.npy"],
    ["path", "--from", 0, "--to", 1, "--initial", "far-curve.npy"],
    ["log", "--pairs", "far-pairs.npy", *OUT],
    ["exp", "far.npy", "near.npy", *OUT],
    ["exp", "near.npy", "far.npy", *OUT],
    ["transport", "near.npy", "--pairs", "far-pairs.npy", *OUT],
    ["tensor", "far-points.npy", *OUT],
    ["log-volume", "far-points.npy"],
    ["distances", "far-points.npy", *OUT],
    ["distances", "far-points.npy", "--fast", *OUT],
    ["neighbors", "far-points.npy", "-k", 3],
    ["mean", "far-points.npy", *OUT],
    ["pga", "far-points.npy"],
    *(["cluster", "far-points.npy", "-k", 2, "--method", method] for method in ("kmeans", "kmedoids", "gmm")),
    ["density", "far.npy", "codes.npy", "--log"],
    ["report", "--pairs", "far-pairs.npy", "--layers", "none", "-o", "page.png"],
]


def write_files(dim, size):
    codes, far = np.random.default_rng(0).normal(size=(40, dim)), size * (-1) ** np.arange(dim)
    run("import", mlp(dim), "--codes", saved("codes", codes), "-o", "space")
    saved("near", codes[0])
    saved("far", far)
    saved("far-pairs", [[codes[0], far], [far, -far]])
    saved("far-curve", [codes[0], far, codes[1]])
    saved("far-points", [*codes[:7], far])


@pytest.mark.parametrize("size", [1e200, np.finfo(float).max])
@pytest.mark.parametrize("space", ["space", "codes.npy"])
def test_a_point_whose_square_overflows_is_refused_by_its_file(space, size):
    write_files(2, size)
    for command, *words in COMMANDS:
        message = refusal(command, space, *words)
        assert "geodesica: far" in message
        assert "the limit is 1e+100" in message
    assert "far-points.npy" in refusal("import", "decoder.onnx", "--codes", "far-points.npy", "-o", "other")


@pytest.mark.parametrize("dim", [2, 5])
def test_a_point_beyond_float32_has_no_finite_result(dim):
    write_files(dim, 1e99)
    for command, *words in COMMANDS:
        result = call(command, "space", *words)
        assert result.returncode in (2, 3), (command, words)
        assert result.returncode == 2 or "not_finite" in result.stdout, (command, words)


def test_huge_weights_count_by_their_ratios():
    points = saved("points", [[0, 0], [3, 6], [9, 9]])
    weights = saved("weights", [1.6e308, 0.8e308, 1])
    assert_close(computed("mean", "euclidean:2", points, "--weights", weights), [1, 2], 1e-9)
