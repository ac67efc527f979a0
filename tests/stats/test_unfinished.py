"""A result that is rough or unfinished says so, and nothing takes its place."""

import shutil
import time
import warnings
from pathlib import Path

import numpy as np
import pytest
import scipy.io
from scipy.spatial.distance import cdist
from scipy.special import logsumexp
from support import BUILD, Builder, call, column, computed, mlp, run, saved

in_python = pytest.mark.skipif(not (BUILD / "python").exists(), reason="only the release build has the Python module")
CODES = np.random.default_rng(0).normal(size=(60, 2))
LATE = ["--time-limit", 0]


@pytest.fixture
def space():
    run("import", mlp(), "--codes", saved("codes", CODES), "--labels", saved("labels", np.arange(60) % 2), "-o", "s")
    return "s"


def statuses(*words, status=0):
    return {row["status"] for row in run(*words, status=status)}


def test_fast_distances_are_rough_in_a_whole_and_in_shards(space):
    assert statuses("distances", space, "--fast", "-o", "d.npy") == {"rough"}
    for i in (1, 2):
        assert statuses("distances", space, "--fast", "--shard", f"{i}/2", "-o", f"part{i}") == {"rough"}
    assert statuses("merge", "part1", "part2", "-o", "d.npy") == {"rough"}
    # As earlier releases wrote them.
    for file in Path().glob("part?/status*"):
        file.write_bytes(bytes(file.stat().st_size))
    assert statuses("merge", "part1", "part2", "-o", "d.npy") == {"rough"}
    run("distances", space, "--fast", "--shard", "1/2", *LATE, "-o", "part1", status=3)
    assert statuses("merge", "part1", "part2", "-o", "d.npy", status=3) == {"time_limit"}


def test_a_rough_distance_does_not_hide_one_that_is_not_finite():
    b = Builder()
    run("import", b.save(y=b.Sqrt(b.input("z", ["n", 2]))), "-o", "roots")
    points = saved("points", [[1, 1], [4, 4], [-1, 1]])
    assert statuses("distances", "roots", points, "--fast", "-o", "d.npy", status=3) == {"not_finite"}


def test_the_layers_of_a_page_that_rest_on_rough_distances_are_rough(space):
    rows = run("report", space, "--layers", "clusters,density", "-o", "page.html")
    assert [row["part"] for row in rows if row["status"] == "rough"] == ["clusters", "density"]
    assert '"failures":[]' in Path("page.html").read_text()


@in_python
def test_python_does_not_warn_of_rough_distances(space):
    from geodesica import Space

    with warnings.catch_warnings(action="error"):
        assert set(Space.load(space).distances(fast=True).status.ravel()) == {"rough"}


@pytest.mark.parametrize("method", ["kmeans", "kmedoids", "land", "gmm"])
def test_a_point_that_no_path_has_reached_is_in_no_cluster(space, method):
    files = ["-o", "labels.npy", "--centers", "centers.npy"]
    files += ["--covariances", "covariances.npy", "--samples", "samples.npy"] * (method == "land")
    assert statuses("cluster", space, "-k", 3, "--method", method, *LATE, *files, status=3) == {"time_limit"}
    assert (np.load("labels.npy") == -1).all()
    # A GMM needs no path for its fit.
    assert all(np.isnan(np.load(file)).all() == (method != "gmm") for file in files[3::2])


def test_a_point_outside_the_decoders_domain_is_in_no_cluster():
    b = Builder()
    run("import", b.save(y=b.Sqrt(b.input("z", ["n", 2]))), "-o", "roots")
    points = saved("points", [[1, 1], [1, 2], [2, 1], [30, 30], [30, 31], [31, 30], [-1, -1]])
    assert "not_finite" in statuses(
        "cluster", "roots", points, "-k", 2, "--method", "kmedoids", "-o", "k.npy", status=3
    )
    assert np.load("k.npy")[-1] == -1


@pytest.mark.parametrize("words", [["mean"], ["pga"], ["density", "codes.npy"], ["pseudotime", "--root", "0,1,2"]])
@pytest.mark.parametrize("steering", [[], ["--avoid", 1]])
def test_a_result_that_was_not_begun_is_nan(space, words, steering):
    result = call(words[0], space, *words[1:], *steering, *LATE, "-o", "out.npy")
    assert (result.returncode, "converged" in result.stdout, "bandwidth =" in result.stderr) == (3, False, False)
    assert np.isnan(np.load("out.npy")).all()


def test_no_plain_length_takes_the_place_of_a_steered_one(space):
    words = ["path", space, "--from", 0, "--to", 1, *LATE]
    assert np.isfinite(column(run(*words, status=3), "length"))
    assert np.isnan(column(run(*words, "--avoid", 1, status=3), "length"))


@pytest.mark.parametrize("name", ["euclidean:2", "s"])
def test_neighbors_that_were_not_sought_are_not_named(space, name):
    run("neighbors", name, "codes.npy", "-k", 3, *LATE, "-o", "near.npy", "--graph", "graph.mtx", status=3)
    assert (np.load("near.npy") == -1).all()
    assert scipy.io.mmread("graph.mtx").nnz == 0


@in_python
def test_python_gives_the_same_unfinished_results(space):
    from geodesica import ConvergenceWarning, InputError, Manifold, Space

    loaded = Space.load(space)
    with pytest.warns(ConvergenceWarning):
        assert (loaded.kmeans(k=2, time_limit=0).labels == -1).all()
        assert (loaded.kmedoids(k=2, time_limit=0).medoids == -1).all()
        assert Manifold.named("euclidean:2").neighbors(CODES, 3, time_limit=0).graph().nnz == 0
        mixture = loaded.lands(k=2, time_limit=0)
        assert set(mixture.log_joint(CODES).status) == {"time_limit"}
    with pytest.raises(InputError, match="time_limit"):
        mixture.sample(3)


@in_python
def test_the_choice_of_a_bandwidth_counts_towards_the_time_limit():
    from geodesica import ConvergenceWarning, Space

    calls = []
    space = Space.from_function(lambda z: calls.append(z) or np.sin(z), CODES)
    calls.clear()
    with pytest.warns(ConvergenceWarning):
        assert np.isnan(space.density(0, time_limit=0).value)
    assert not calls


@in_python
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_runs_that_a_time_limit_cuts_short_add_up_to_the_whole_matrix():
    from geodesica import Space

    rows, limit = [], np.inf

    def decoder(z):
        rows.append(len(z))
        # The time runs out at a chosen point of the work, however fast the machine is.
        if sum(rows[:-1]) <= limit < sum(rows):
            time.sleep(1.5)
        return np.c_[z, 0.1 * z**2]

    points = np.random.default_rng(0).normal(size=(48 * 4, 1))
    space = Space.from_function(decoder, points)

    def distances(**options):
        rows.clear()
        return space.distances(points, points[:2], **options), sum(rows)

    distances()
    whole, work = distances()
    limit = 0.6 * work
    assert "time_limit" in distances(checkpoint="state", time_limit=1.5)[0].status
    limit = np.inf
    space.save_shard("part", 0, 1, points, points[:2], checkpoint="state", time_limit=0)
    resumed, rest = distances(checkpoint="state")
    assert rest < 0.6 * work
    assert all(getattr(resumed, name).tobytes() == getattr(whole, name).tobytes() for name in ("value", "error"))
    assert set(resumed.status.ravel()) == {"converged"}
    assert not Path("state").exists()


@pytest.mark.parametrize("steering", [[], ["--avoid", 1]])
def test_a_command_keeps_its_checkpoint_at_a_time_limit(space, steering):
    points = saved("points", np.random.default_rng(0).normal(size=(48 * 60, 2)))
    words = ["distances", space, points, saved("few", CODES[:2]), *steering, "--start", "straight", "--threads", 1]
    for seconds in 0.01 * 1.5 ** np.arange(20):
        assert "time_limit" in statuses(*words, "--time-limit", seconds, "-o", "result.npy", status=3)
        if Path("result.npy.checkpoint").exists():
            break
    shutil.copytree("result.npy.checkpoint", "copy")
    assert "run the same command" in call(*words, *LATE, "-o", "result.npy").stderr
    assert Path("result.npy.checkpoint/state.bin").read_bytes() == Path("copy/state.bin").read_bytes()
    resumed = computed(*words)
    assert not Path("result.npy.checkpoint").exists()
    assert resumed.tobytes() == computed(*words).tobytes()


@pytest.mark.parametrize(("name", "tolerance"), [("euclidean:2", 1e-7), ("codes.npy", 0.01)])
def test_a_log_density_stays_finite_far_from_the_points(space, name, tolerance):
    queries = np.array([[0, 0], [4, 1], [10, 0], [-300, 200]])
    words = ["density", name, saved("queries", queries), "codes.npy", "--bandwidth", 0.2]
    logs = logsumexp(-cdist(queries, CODES, "sqeuclidean") / (2 * 0.2**2), 1)
    np.testing.assert_allclose(column(run(*words, "--log"), "log_density"), logs, rtol=2 * tolerance)
    sums = computed(*words)
    np.testing.assert_allclose(np.log(sums[:2]), logs[:2], rtol=2 * tolerance)
    assert (sums[2:] == 0).all()
