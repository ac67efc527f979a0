"""Paths through the data, pseudotime and trends on the command line, where the answers are known."""

import csv
from pathlib import Path

import numpy as np
import pytest
from support import Builder, call, column, computed, refusal, run, saved


def arc(count=400, dim=2, seed=0):
    """Three quarters of the unit circle, in order, so that the shortest path between its ends leaves it."""
    angles = np.linspace(0, 1.5 * np.pi, count)
    points = np.pad(np.c_[np.cos(angles), np.sin(angles)], [(0, 0), (0, dim - 2)])
    return points + 0.005 * np.random.default_rng(seed).normal(size=points.shape)


@pytest.mark.parametrize(("dim", "scale"), [(2, 1), (5, 1), (3, 1e-20), (3, 1e20)])
def test_a_path_through_the_data_follows_an_arc_smoothly(dim, scale):
    points = arc(dim=dim, seed=dim)
    words = ["path", saved("points", scale * points), "--from", 0, "--to", 399]
    result = call(*words, "--through-data", "-o", "curve.npy")
    assert (result.returncode, result.stderr) == (0, "")
    curve, row = np.load("curve.npy")[0] / scale, next(csv.DictReader(result.stdout.splitlines()))
    np.testing.assert_allclose(curve[[0, -1]], points[[0, -1]], 1e-12)
    np.testing.assert_allclose(np.linalg.norm(curve, axis=1), 1, atol=0.02)
    steps = np.diff(curve, axis=0)
    lengths = np.linalg.norm(steps, axis=1)
    assert float(row["length"]) / scale == pytest.approx(lengths.sum(), 1e-3)
    assert lengths.sum() == pytest.approx(1.5 * np.pi, 0.1)
    assert (np.sum(steps[1:] * steps[:-1], 1) / lengths[1:] / lengths[:-1]).min() > np.cos(np.radians(30))
    assert "1 of 1 path(s) cross a region without codes" in call(*words).stderr


def test_a_path_within_a_cloud_gets_no_note():
    for dim in (1, 2, 8, 64):
        points = saved("points", np.random.default_rng(dim).normal(size=(600, dim)))
        ends = [",".join(map(str, range(first, first + 10))) for first in (0, 10)]
        assert call("path", points, "--from", ends[0], "--to", ends[1], "--start", "straight").stderr == ""


def test_the_way_back_is_the_same_and_waypoints_are_passed():
    points = arc()
    words = ["path", saved("points", points), "--through-data"]
    there, back = computed(*words, "--from", "20,300", "--to", "300,20")
    np.testing.assert_allclose(there, back[::-1], atol=1e-6)
    curve = computed(*words, "--from", 20, "--to", 40, "--via", 300)[0]
    assert np.linalg.norm(curve - points[300], axis=1).min() < 1e-12
    assert column(run(*words, "--from", 5, "--to", 5), "length") == 0


def test_clusters_are_joined_where_they_are_nearest_and_the_gap_is_told():
    random = np.random.default_rng(0)
    centers = np.array([[0, 0], [3, 4], [6, 0]])
    points = np.repeat(centers, 50, 0) + 0.1 * random.normal(size=(150, 2))
    words = ["path", saved("points", np.r_[points, points[[0] * 40]]), "--from", 0, "--to", 149, "--through-data"]
    result = call(*words, "-o", "curve.npy")
    assert result.returncode == 0
    assert "no chain of codes leads around" in result.stderr
    assert np.linalg.norm(np.load("curve.npy")[0] - centers[1], axis=1).min() < 1


@pytest.mark.parametrize("count", [1, 2, 5])
def test_a_few_codes_will_do(count):
    pair = saved("pair", [[[-1.0, 0], [count, 0]]])
    rows = run("path", saved("points", np.c_[np.arange(count), np.zeros(count)]), "--pairs", pair, "--through-data")
    assert column(rows, "length") == pytest.approx(count + 1, 1e-4)


def test_what_cannot_follow_the_data_says_so():
    assert "no codes" in refusal("path", "euclidean:2", "--pairs", saved("pair", np.eye(2)), "--through-data")
    rows = run("path", saved("points", arc()), "--from", 0, "--to", 399, "--through-data", "--time-limit", 0, status=3)
    assert (rows[0]["status"], rows[0]["length"]) == ("time_limit", "nan")
    b = Builder()
    z = b.input("z", ["n", 1])
    b.save(mean=b.Sqrt(b.Sub(b.Mul(z, z), 1.0)))
    codes = saved("codes", np.r_[np.linspace(-3, -2, 30), np.linspace(2, 3, 30)][:, None])
    run("import", "decoder.onnx", "--codes", codes, "-o", "space")
    rows = run("path", "space", "--from", "0,0", "--to", "29,59", "--through-data", status=3)
    assert [row["status"] for row in rows] == ["converged", "not_finite"]


def test_the_shortest_pseudotime_is_the_distance_from_the_middle_root():
    points = np.random.default_rng(0).normal(size=(50, 4))
    file = saved("points", points)
    distances = np.linalg.norm(points[:, None] - points, axis=2)
    np.testing.assert_allclose(computed("pseudotime", file, "--shortest", "--root", 3), distances[3], 0.01)
    middle = np.argmin(np.linalg.norm(points[:5] - points[:5].mean(0), axis=1))
    times = computed("pseudotime", file, "--shortest", "--root", "0,1,2,3,4")
    np.testing.assert_allclose(times, distances[middle], 0.01)
    assert "0 to 49" in refusal("pseudotime", file, "--root", 50)
    assert "--root-label" in refusal("pseudotime", file)
    assert "no names" in refusal("pseudotime", file, "--root", "first")


def test_trends_follow_the_arc_where_the_shortest_path_misses_the_peak():
    points = arc()
    np.savetxt("arc.csv", points, delimiter=",", header="=across,<up>", comments="")
    words = ["trends", "arc.csv", "--root", 0, "--to", "390,395,399", "--features", "<up>,=across"]
    up, across = run(*words, "-o", "curves.csv", "--plot", "trends.svg")
    figures = [float(up[name]) for name in ("start", "end", "highest", "position", "change", "peak")]
    np.testing.assert_allclose(figures, [0, -1, 1, 1 / 3, -1, 1], atol=0.03)
    assert (across["feature"], float(across["peak"])) == ("'=across", pytest.approx(0, abs=0.02))
    curves = list(csv.DictReader(Path("curves.csv").read_text().splitlines()))[:50]
    np.testing.assert_allclose(column(curves, "mean"), np.sin(1.48 * np.pi * column(curves, "position")), atol=0.08)
    assert (column(curves, "low") <= column(curves, "mean") + 1e-6).all()
    assert (column(curves, "high") >= column(curves, "mean") - 1e-6).all()
    assert "&lt;up&gt;" in Path("trends.svg").read_text()
    assert float(run(*words, "--shortest")[0]["peak"]) < 0.01
    assert "did you mean '<up>'" in refusal(*words[:-1], "<up")
