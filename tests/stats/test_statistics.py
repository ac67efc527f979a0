"""The statistics commands."""

import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
import scipy.io
from scipy.spatial.distance import cdist
from shapes import ring
from support import BUILD, ROOT, assert_close, await_checkpoint, call, column, computed, mlp, refusal, run, saved

DIGITS = ROOT / "examples/digits2"
CODES = np.load(DIGITS / "codes.npy")
RANDOM = np.random.default_rng(0)


def test_distances_agree_with_paths_and_are_a_metric(digits):
    points = CODES[::33]
    matrix = computed("distances", digits, saved("points", points))
    assert (matrix == matrix.T).all()
    assert (matrix.diagonal() == 0).all()
    assert (matrix[:, None] <= 1.01 * (matrix[:, :, None] + matrix)).all()
    pairs = np.stack([points[:30], points[30:60]], 1)
    lengths = column(run("path", digits, "--pairs", saved("pairs", pairs)), "length")
    np.testing.assert_allclose(matrix.diagonal(30)[:30], lengths, rtol=0.01)
    np.testing.assert_allclose(
        computed("distances", digits, saved("few", points[:2]), "points.npy"), matrix[:2], rtol=0.01
    )

    summary = run("distances", digits, "points.npy", "--fast", "-o", "fast.npy")[0]
    errors = (np.load("fast.npy")[matrix > 0] / matrix[matrix > 0]) - 1
    assert np.median(errors) == pytest.approx(float(summary["median_error"]), abs=0.005)
    assert np.abs(errors).mean() < 0.03


def test_shards_merge_to_the_same_bytes_and_wrong_sets_are_refused():
    run("import", mlp(), "--codes", saved("codes", RANDOM.normal(size=(110, 2))), "-o", "space")
    whole = computed("distances", "space", "--threads", 1)
    for i in (1, 2, 3):
        run("distances", "space", "--shard", f"{i}/3", "-o", f"part{i}")
    assert computed("merge", "part2", "part3", "part1").tobytes() == whole.tobytes()
    assert "shard 2/3 is missing" in refusal("merge", "part1", "part3", "-o", "d.npy")
    assert "twice" in refusal("merge", "part1", "part1", "-o", "d.npy")
    run("distances", "space", "--shard", "2/3", "--stay-near-data", "--time-limit", 0, "-o", "other", status=3)
    assert "another job" in refusal("merge", "part1", "other", "part3", "-o", "d.npy")
    assert "I/N" in refusal("distances", "space", "--shard", "4/3", "-o", "part")


def test_a_stopped_matrix_resumes_to_the_same_bytes(digits):
    words = ["distances", digits, saved("points", CODES[::7]), "--threads", "1"]
    process = subprocess.Popen([BUILD / "geodesica", *words, "-o", "result.npy"], stderr=subprocess.DEVNULL)
    await_checkpoint(process, "result.npy")
    process.send_signal(signal.SIGTERM)
    assert process.wait() == 143
    assert not Path("result.npy").exists()
    resumed = computed(*words[:3])
    assert not Path("result.npy.checkpoint").exists()
    assert resumed.tobytes() == computed(*words[:3]).tobytes()


def test_a_time_limit_names_the_entries_that_it_cut_short(digits):
    rows = run("distances", digits, saved("points", CODES[::700]), "--time-limit", 0, "-o", "d.npy", status=3)
    assert [row["unconverged_columns"] for row in rows] == ["1 2", "0 2", "0 1"]


def test_neighbors_are_the_least_of_the_matrix_and_load_in_scipy(digits):
    points = saved("points", CODES[::20])
    matrix = computed("distances", digits, points)
    indices = computed("neighbors", digits, points, "-k", 5, "--distances", "near.npy", "--graph", "graph.mtx")
    np.testing.assert_allclose(np.load("near.npy"), np.sort(matrix)[:, 1:6], rtol=0.02)
    assert_close(np.take_along_axis(scipy.io.mmread("graph.mtx").toarray(), indices, 1), np.load("near.npy"), 1e-12)


def test_means_for_each_label_with_weights():
    points, weights, labels = RANDOM.normal(size=(30, 3)), RANDOM.uniform(size=30), np.arange(30) % 3 * 5
    means = computed(
        "mean", "euclidean:3", saved("p", points), "--weights", saved("w", weights), "--labels", saved("l", labels)
    )
    assert_close(means, [np.average(points[labels == k], 0, weights[labels == k]) for k in (0, 5, 10)], 1e-9)
    assert computed("mean", "euclidean:3", "p.npy").shape == (3,)
    scores = computed("pga", "euclidean:3", "p.npy", "-k", 1)
    assert scores.var() == pytest.approx(np.linalg.eigvalsh(np.cov(points.T, ddof=0))[-1])


def test_no_point_of_a_grid_is_more_central_than_the_mean(digits):
    points = saved("points", CODES[::50])
    mean = computed("mean", digits, points)
    grid = mean + np.mgrid[-1:1:7j, -1:1:7j].reshape(2, -1).T
    variances = (computed("distances", digits, saved("grid", grid), points) ** 2).mean(1)
    assert variances[24] < 1.002 * variances.min()


def test_a_land_beats_a_gaussian_on_an_arc_in_the_same_measure():
    Path("recipe.toml").write_text('[[term]]\nkind = "local_covariance"')
    words = [
        saved("arc", ring(400, 0.08)),
        "--metric",
        "recipe.toml",
        "-k",
        3,
        "--held-out",
        saved("new", ring(300, 0.08, 1)),
    ]
    land = run("cluster", *words, "--method", "land", "--samples", "draws.npy", "--count", 300)[0]
    gmm = run("cluster", *words, "--method", "gmm")[0]
    assert float(land["held_out"]) > float(gmm["held_out"])
    assert np.median(np.abs(np.linalg.norm(np.load("draws.npy")[0], axis=1) - 1)) < 0.25


def test_the_samplers_histogram_matches_its_density(digits):
    row = run("sample", digits, "--from", "metric", "--count", 8000, "-o", "samples.npy")[0]
    radius = float(row["radius"])
    assert radius == pytest.approx(np.quantile(np.linalg.norm(CODES, axis=1), 0.99), rel=0.01)
    grid = radius * (np.mgrid[:120, :120].reshape(2, -1).T + 0.5 - 60) / 60
    volumes = np.sqrt(np.linalg.det(computed("tensor", digits, saved("grid", grid))))
    q = (np.linalg.norm(grid, axis=1) <= radius) / (1 + volumes / np.exp(float(row["log_scale"])))
    expected = 8000 * q.reshape(6, 20, 6, 20).sum((1, 3)) / q.sum()
    counts = np.histogram2d(*np.load("samples.npy").T, 6, [[-radius, radius]] * 2)[0]
    assert ((counts - expected) ** 2 / (expected + 1)).sum() < 70
    assert float(row["effective_size"]) > 4000
    prior = computed("sample", digits, "--from", "prior", "--count", 4000)
    assert_close(np.cov(prior.T), np.eye(2), 0.08)


def test_precision_and_recall_follow_their_definition():
    real, fake = RANDOM.normal(size=(300, 12)), 0.5 + 0.8 * RANDOM.normal(size=(200, 12))

    def among(points, others):
        return (cdist(points, others) <= np.sort(cdist(others, others))[:, 10]).any(1).mean()

    row = run("score", saved("real", real), saved("fake", fake))[0]
    assert [float(row["precision"]), float(row["recall"])] == pytest.approx([among(fake, real), among(real, fake)])


@pytest.mark.parametrize(
    "words",
    [
        ["cluster", "-k", 1, "--method", "land", "--start", "straight"],
        ["neighbors"],
        ["mean"],
        ["density", "codes.npy"],
        ["sample", "--from", "metric", "--count", 50],
    ],
)
def test_statistics_give_the_same_bytes_at_any_thread_count(words):
    run("import", mlp(), "--codes", saved("codes", np.random.default_rng(1).normal(size=(60, 2))), "-o", "space")
    results = [call(words[0], "space", *words[1:], "--threads", n, "-o", f"{n}.npy").stdout for n in (1, 2)]
    assert results[0] == results[1]
    assert Path("1.npy").read_bytes() == Path("2.npy").read_bytes()
