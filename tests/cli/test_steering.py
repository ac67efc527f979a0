import re
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial import cKDTree
from support import ROOT, assert_close, call, column, computed, refusal, run, saved

DIGITS = ROOT / "examples/digits2"
CODES, LABELS, PAIRS = (np.load(DIGITS / f"{name}.npy") for name in ("codes", "labels", "pairs"))


def nearest_labels(points):
    return LABELS[cKDTree(CODES).query(points)[1]]


def share_of(label, curves):
    """Of points at equal steps in the latent space."""
    shares = []
    for curve in curves:
        along = np.r_[0, np.linalg.norm(np.diff(curve, axis=0), axis=1).cumsum()]
        points = np.stack([np.interp(np.linspace(0, along[-1], 100), along, axis) for axis in curve.T], 1)
        shares.append(np.mean(nearest_labels(points) == label))
    return np.mean(shares)


def test_a_high_and_even_factor_is_not_taken_for_rounding(digits):
    pair = saved("pair", [[[0.144, 2.266], [0.133, 2.909]]])  # Among the ones, where a step counts √4001 times.
    Path("wish.toml").write_text('[[term]]\nkind = "class"\nlabel = 2\nwish = "prefer"\n[[term]]\nkind = "nearness"\n')
    wishes = ([], ["--metric", "wish.toml"])
    plain, steered = (run("path", digits, "--pairs", pair, "--details", *wish)[0] for wish in wishes)
    assert steered["route"] == "grid"
    assert float(steered["length"]) == pytest.approx(4001**0.5 * float(plain["length"]), rel=0.01)


def test_a_recipe_gives_the_reference_tensors_and_lengths(digits):
    steer = ("--metric", DIGITS / "steer.toml")
    for actual, expected in zip(
        computed("tensor", digits, DIGITS / "points.npy", *steer), np.load(DIGITS / "tensors_steered.npy"), strict=True
    ):
        assert_close(actual, expected, 1e-3)
    excess = (
        column(run("path", digits, "--pairs", DIGITS / "pairs.npy", *steer), "length")
        / np.load(DIGITS / "best_steered.npy")
        - 1
    )
    assert (np.abs(excess) < 0.01).sum() >= 99


def test_avoiding_a_label_halves_its_share_and_preferring_it_raises_it(digits):
    pairs = saved("pairs", PAIRS[(nearest_labels(PAIRS) != 2).all(1)])
    plain, avoiding, preferring = (
        share_of(2, computed("path", digits, "--pairs", pairs, *wish)) for wish in ([], ["--avoid", 2], ["--prefer", 2])
    )
    assert avoiding < plain / 2
    assert preferring > 1.7 * plain


def test_a_path_on_a_table_stays_on_its_ring():
    random = np.random.default_rng(0)
    angles = np.linspace(0, 1.5 * np.pi, 600)
    np.savetxt("ring.csv", np.c_[np.cos(angles), np.sin(angles)] + random.normal(size=(600, 2)) * 0.05, delimiter=",")
    (curve,) = computed("path", "ring.csv", "--from", 0, "--to", 599, "--stay-near-data")
    assert np.abs(np.linalg.norm(curve, axis=1) - 1).max() < 0.2
    assert curve[:, 0].min() < -0.8


def test_a_path_passes_its_waypoints(digits):
    (curve,) = computed("path", digits, "--from", 0, "--to", 1, "--via", "700,30", "--via", saved("stop", CODES[9]))
    visits = [np.flatnonzero((curve == CODES[index]).all(1))[0] for index in (0, 700, 30, 9, 1)]
    assert visits == sorted(visits)


def test_exp_returns_where_log_aimed_or_log_says_that_it_does_not(digits):
    pairs = np.stack([CODES[::50], CODES[cKDTree(CODES).query(CODES[::50], 60)[1][:, -1]]], 1)
    sure = np.array(
        [
            "converged" in line
            for line in call("log", digits, "--pairs", saved("pairs", pairs), "-o", "v.npy").stdout.splitlines()[1:]
        ]
    )
    call("exp", digits, saved("starts", pairs[:, 0]), "v.npy", "-o", "ends.npy")
    misses = column(
        run("path", digits, "--pairs", saved("misses", np.stack([np.load("ends.npy"), pairs[:, 1]], 1))), "length"
    )
    assert (misses <= 0.0101 * column(run("path", digits, "--pairs", "pairs.npy"), "length"))[sure].all()
    assert sure.mean() >= 0.95


def test_closed_forms_go_by_name():
    pair = saved("pair", [[0, 0], [0.5, 0]])
    assert column(run("path", "poincare:2", "--pairs", pair), "length") == pytest.approx(np.log(3))
    assert_close(computed("transport", "poincare:2", saved("v", [0, 1]), "--pairs", pair), [[0, 0.75]], 1e-12)
    assert column(run("log-volume", "poincare:2", pair), "log_volume") == pytest.approx(2 * np.log([2, 8 / 3]))
    assert column(run("curvature", "poincare:2", pair), "curvature") == pytest.approx([-1, -1])
    assert "pair.npy: point 0 (from 0) is not on the unit sphere" in refusal("tensor", "sphere:1", pair, "-o", "g.npy")
    assert "did you mean 'poincare'" in refusal("path", "poincaré:2", "--pairs", pair)


def test_a_comparison_tells_what_is_left_of_the_class_and_how_far_the_frames_lie_from_the_data():
    points = np.random.default_rng(0).uniform(-1, 1, (2000, 2))
    labels = np.where(np.linalg.norm(points, axis=1) < 0.4, "disc", "rest")
    run("import", "--data", saved("x", points), "--labels", saved("labels", labels), "-o", "field")
    pair = np.array([[-0.8, 0], [0.8, 0]])
    told = call("path", "field", "--pairs", saved("pair", pair), "--avoid", "disc", "--compare", "--frames", 40).stderr
    found = re.findall(r"(\w+): +class disc: (\S+)% of the frames; distance from the data: (\S+)", told)
    assert [name for name, _, _ in found] == ["straight", "shortest", "steered"]
    distances, nearest = cKDTree(points).query(np.linspace(*pair, 40))
    assert float(found[0][1]) == pytest.approx(100 * np.mean(labels[nearest] == "disc"), abs=1)
    assert float(found[0][2]) == pytest.approx(distances.mean(), rel=0.01)
    assert float(found[2][1]) < 5
