"""The constant tensor that keeps paths among the codes."""

import re
from pathlib import Path

import numpy as np
import pytest
from judge_paths import Workload
from support import ROOT, assert_close, call, column, computed, mlp, refusal, run, saved

UNUSED = ROOT / "bench/zoo/unused"
RANDOM = np.random.default_rng(0).normal(size=(200, 5))


def unused(*options):
    run("import", UNUSED / "decoder.onnx", "--codes", UNUSED / "codes.npy", *options, "-o", "space")
    return ["path", "space", "--pairs", saved("pairs", np.load(UNUSED / "pairs.npy")[:10])]


def tether_of(space):
    return float(next(value for key, value in map(dict.values, run("info", space)) if key == "tether"))


def test_paths_stay_among_the_codes_and_their_lengths_are_those_of_the_bare_metric():
    result = call(*unused(), "-o", "curves.npy")
    curves = np.load("curves.npy")
    assert (result.returncode, tether_of("space")) == (0, 0.001)
    assert "leave the region of the codes" not in result.stderr
    assert np.abs(curves).max() < 1.5 * np.abs(np.load(UNUSED / "codes.npy")).max()
    lengths = [Workload(UNUSED).length(curve) for curve in curves]
    np.testing.assert_allclose(column(run(*unused()), "length"), lengths, rtol=0.005)


def test_a_path_that_leaves_the_codes_is_named():
    assert "leave the region of the codes" in call(*unused(), "--tether", 0).stderr


def test_the_flag_overrides_what_the_space_stores():
    tethered, bare = (call(*unused(*options)).stdout for options in ([], ["--tether", 0]))
    assert tether_of("space") == 0
    assert tethered != bare
    assert call(*unused("--tether", 0), "--tether", 0.001).stdout == tethered
    assert call(*unused(), "--tether", 0).stdout == bare


def test_a_space_of_format_1_gets_the_default():
    assert tether_of(ROOT / "tests/formats/samples/1/space") == 0.001
    words = unused()
    usual, bare = call(*words).stdout, call(*words, "--tether", 0).stdout
    manifest = Path("space/space.toml")
    manifest.write_text(re.sub("tether.*", "", manifest.read_text()).replace("format = 3", "format = 1"))
    assert call(*words).stdout == usual != bare == call(*words, "--tether", 0).stdout


@pytest.mark.parametrize("tether", [-1, "nan", "inf"])
def test_a_tether_out_of_range_is_refused(tether):
    assert "tether" in refusal(*unused(), "--tether", tether)


def test_the_tensor_is_bare_while_exp_and_log_follow_the_tethered_path():
    run("import", mlp(5), "--codes", saved("codes", RANDOM), "-o", "bare", "--tether", 0)
    run("import", mlp(5), "--codes", "codes.npy", "-o", "firm", "--tether", 1)
    starts, pairs = saved("starts", RANDOM[:3] / 2), saved("pairs", np.stack([RANDOM[:3], RANDOM[3:6]], 1) / 2)
    np.testing.assert_array_equal(computed("tensor", "bare", starts), computed("tensor", "firm", starts))
    vectors = computed("log", "firm", "--pairs", pairs)
    assert_close(computed("exp", "firm", starts, saved("vectors", vectors)), RANDOM[3:6] / 2, 0.03)
    assert np.abs(vectors - computed("log", "bare", "--pairs", pairs)).max() > 0.1


@pytest.mark.parametrize(
    "codes",
    [
        RANDOM * [1, 1, 0, 1, 1],
        RANDOM[:3],
        RANDOM[:, :2] @ RANDOM[:2],
        RANDOM / np.linalg.norm(RANDOM, axis=1, keepdims=True),
        np.r_[RANDOM, [[1e5] * 5]],
    ],
    ids=["constant latent", "fewer than latents", "in a plane", "on a sphere", "outlier"],
)
def test_odd_codes_give_converged_paths_no_longer_than_the_straight_line(codes):
    run("import", mlp(5), "--codes", saved("codes", codes), "-o", "space")
    rows = run("path", "space", "--from", "0,1", "--to", "1,2")
    lines = computed("decode", "space", saved("lines", np.linspace(codes[:2], codes[1:3], 500).reshape(-1, 5)))
    straight = np.linalg.norm(np.diff(lines.reshape(500, 2, -1), axis=0), axis=-1).sum(0)
    assert np.all(column(rows, "length") <= 1.01 * straight)


def test_a_stored_space_without_its_tether_is_refused():
    unused()
    manifest = Path("space/space.toml")
    manifest.write_text(re.sub("tether.*", "", manifest.read_text()))
    assert "tether" in refusal("info", "space")
