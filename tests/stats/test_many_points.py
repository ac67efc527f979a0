"""The shortcuts that statistics take among many points, against all their paths."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from scipy.special import logsumexp
from support import Builder, call, column, run, saved


def sphere(dim, codes):
    """A space that decodes to the unit sphere, on which distances are angles. Gives the decoded codes."""
    b = Builder()
    z = b.input("z", ["n", dim])
    square = b.MatMul(b.Mul(z, z), np.ones((dim, 1)))
    b.save(y=b.Div(b.Concat(b.Mul(z, 2.0), b.Sub(square, 1.0), axis=1), b.Add(square, 1.0)))
    run("import", "decoder.onnx", "--codes", saved("codes", codes), "--tether", 0, "-o", "space")
    squares = (codes**2).sum(1, keepdims=True)
    return np.c_[2 * codes, squares - 1] / (squares + 1)


def angles(a, b):
    return np.arccos(np.clip(a @ b.T, -1, 1))


@pytest.mark.parametrize(("dim", "bandwidth"), [(2, 0.3), (3, 0.1), (6, 0.4), (6, 0.05)])
def test_a_sampled_density_is_within_its_error_of_the_whole_sum(dim, bandwidth):
    codes = np.random.default_rng(dim).normal(0, 0.5 / dim**0.5, (4000, dim))
    points = sphere(dim, codes)
    rows = run("density", "space", saved("queries", codes[:20]), "--bandwidth", bandwidth, "--log", "-o", "d.npy")
    misses = np.load("d.npy") - logsumexp(-0.5 * (angles(points[:20], points) / bandwidth) ** 2, 1)
    assert {row["status"] for row in rows} == {"converged"}
    assert np.abs(misses).max() < 0.03
    assert (np.abs(misses) <= 1.5 * np.array(column(rows, "error")) + 1e-4).all()


@pytest.mark.parametrize(("dim", "count"), [(2, 2000), (3, 1000), (8, 60)])
def test_neighbors_are_those_of_the_true_distances(dim, count):
    codes = np.random.default_rng(dim).normal(0, 0.7 / dim**0.5, (count, dim))
    truth = angles(*[sphere(dim, codes)] * 2)
    run("neighbors", "space", "-k", 8, "-o", "near.npy", "--distances", "d.npy")
    np.fill_diagonal(truth, np.inf)
    near = np.load("near.npy")
    np.testing.assert_allclose(np.load("d.npy"), np.take_along_axis(truth, near, 1), rtol=0.01, atol=1e-5)
    assert (near[:, :, None] == truth.argsort(1)[:, None, :8]).any(2).mean() > 0.98


def test_the_graph_of_codes_is_kept_and_never_changes_a_path():
    def path():
        result = call("path", "space", "--from", 0, "--to", 1, "--through-data")
        assert result.returncode == 0, result.stderr
        return result.stdout

    random, state = np.random.default_rng(0), Path("space/graph.cache/state.bin")
    sphere(4, random.normal(0, 0.3, (4200, 4)))
    first, written = path(), state.stat().st_mtime_ns
    assert path() == first
    assert state.stat().st_mtime_ns == written
    state.write_bytes(state.read_bytes()[::-1])
    assert path() == first
    # Other codes take the place of those, and the old graph stays behind.
    sphere(4, random.normal(0, 0.3, (4200, 4)))
    assert state.exists()
    second = path()
    shutil.rmtree(state.parent)
    state.parent.write_text("a file in the way")
    assert path() == second != first
