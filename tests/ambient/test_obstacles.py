"""Keep-outs and narrow costs, against plane geometry."""

from pathlib import Path

import numpy as np
import pytest
from support import call, column, computed, mlp, refusal, run, saved


def densely(nodes, count=400):
    return np.linspace(nodes[:-1], nodes[1:], count, axis=1).reshape(-1, nodes.shape[1])


def job(recipe, dim=2, more=""):
    """From −1 to 1 along the first axis, among points that fill a cube."""
    Path("recipe.toml").write_text(f"[[term]]\n{recipe}\n{more}")
    points = saved("points", np.random.default_rng(0).uniform(-1.2, 1.2, (600, dim)))
    return ["path", points, "--pairs", saved("pair", np.outer([-1, 1], np.eye(dim)[0])), "--metric", "recipe.toml"]


def solved(*words):
    (row,) = run(*words, "-o", "curve.npy")
    return float(row["length"]), densely(np.load("curve.npy")[0])


@pytest.mark.parametrize("dim", [2, 3, 6])
@pytest.mark.parametrize("radius", [1e-3, 0.05, 0.6])
def test_a_path_goes_around_a_ball_on_its_tangents(dim, radius):
    length, curve = solved(*job(f'kind = "keep_out"\ncenters = {[0] * dim}\nradius = {radius}', dim))
    assert np.linalg.norm(curve, axis=1).min() >= radius
    assert length == pytest.approx(2 * np.sqrt(1 - radius**2) + 2 * radius * np.arcsin(radius), rel=0.02)


@pytest.mark.parametrize("dim", [2, 5])
@pytest.mark.parametrize("thickness", [1e-5, 0.3])
def test_a_path_passes_the_near_end_of_a_wall_on_some_columns(dim, thickness):
    wall = f'kind = "keep_out"\ncolumns = [0, 1]\nlower = [{-thickness}, -0.5]\nupper = [{thickness}, 0.9]'
    length, curve = solved(*job(wall, dim))
    assert curve[np.abs(curve[:, 0]).argmin(), 1] < -0.49
    assert length == pytest.approx(2 * np.hypot(1 - thickness, 0.5) + 2 * thickness, rel=0.02)


@pytest.mark.parametrize("options", [[], ["--through-data"], ["--stay-near-data"]])
@pytest.mark.parametrize("seed", range(3))
def test_no_path_enters_any_of_many_balls(seed, options):
    centers = np.random.default_rng(seed).uniform(-0.7, 0.7, (12, 2))
    _, curve = solved(*job(f'kind = "keep_out"\ncenters = "{saved("c", centers)}"\nradius = 0.15'), *options)
    assert np.linalg.norm(curve[:, None] - centers, axis=2).min() >= 0.15


def test_a_ball_in_a_decoders_output_is_not_entered():
    run("import", mlp(size=3), "--codes", saved("codes", np.random.default_rng(0).normal(size=(200, 2))), "-o", "s")
    words = ["path", "s", "--pairs", saved("pair", [[-1, 0], [1, 0.5]])]
    plain = computed("decode", "s", saved("z", solved(*words)[1]))
    center, radius = plain[len(plain) // 2], np.linalg.norm(plain[-1] - plain[0]) / 10
    Path("r.toml").write_text(f'[[term]]\nkind = "keep_out"\ncenters = {center.tolist()}\nradius = {radius}')
    outputs = computed("decode", "s", saved("z", solved(*words, "--metric", "r.toml")[1]))
    assert radius <= np.linalg.norm(outputs - center, axis=1).min() < 1.1 * radius


@pytest.mark.parametrize("options", [[], ["--through-data"]])
@pytest.mark.parametrize(
    "obstacle", ["centers = [1, 0]\nradius = 0.1", "columns = [0]\nlower = [-0.01]\nupper = [0.01]"]
)
def test_an_end_inside_or_a_wall_without_a_gap_gives_no_path(obstacle, options):
    rows = run(*job(f'kind = "keep_out"\n{obstacle}'), *options, status=3)
    assert rows[0]["status"] == "not_found"
    assert np.isnan(column(rows, "length")).all()


def test_columns_go_by_name():
    np.savetxt("t.csv", np.random.default_rng(0).uniform(-1, 1, (99, 3)), delimiter=",", header="x,y,z", comments="")
    Path("r.toml").write_text('[[term]]\nkind = "keep_out"\ncolumns = ["x", "z"]\ncenters = [0, 0]\nradius = 0.5')
    curve = solved("path", "t.csv", "--pairs", saved("pair", [[-1, 0, 0], [1, 0, 0]]), "--metric", "r.toml")[1]
    assert np.linalg.norm(curve[:, [0, 2]], axis=1).min() >= 0.5


@pytest.mark.parametrize("dim", [2, 5])
@pytest.mark.parametrize("bandwidth", [1e-3, 0.02])
def test_a_narrow_cost_is_passed_by(dim, bandwidth):
    center = 0.123 * np.eye(dim)[0]
    cost = f'kind = "cost"\ncenters = {center.tolist()}\nbandwidth = {bandwidth}\nstrength = 1e6'
    length, curve = solved(*job(cost, dim))
    assert np.linalg.norm(curve - center, axis=1).min() > 3 * bandwidth
    assert length == pytest.approx(2, rel=0.02)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ("", "give 'centers' and 'radius'"),
        ("centers = [0, 0]\nradius = -1", "above 0"),
        ("lower = [0, 0]\nupper = [1, 0]", "above each"),
        ("columns = [2]\ncenters = [0]\nradius = 1", "from 0 to 1"),
        ("columns = [1, 1]\ncenters = [0, 0]\nradius = 1", "twice"),
    ],
)
def test_a_wrong_keep_out_is_refused(keys, words):
    assert words in refusal(*job(f'kind = "keep_out"\n{keys}'))


def test_a_saved_keep_out_gives_the_same_path():
    words = job('kind = "keep_out"\nlower = [-0.1, -0.3]\nupper = [0.1, 0.5]')
    run("metric", "points.npy", "--metric", "recipe.toml", "-o", "fitted")
    assert call(*words).stdout == call(*words[:-1], "fitted").stdout


@pytest.mark.parametrize("dim", [2, 3, 6])
def test_an_earlier_path_is_led_around_new_balls_and_keeps_its_shape(dim):
    angles = np.linspace(0, 5, 1500)
    ring = np.c_[np.cos(angles), np.sin(angles), np.zeros((1500, dim - 2))]
    points = saved("points", ring + np.random.default_rng(0).normal(0, 0.04, ring.shape))
    words = ["path", points, "--from", 0, "--to", 1499, "--stay-near-data"]
    run(*words, "-o", "first.npy")
    first = densely(np.load("first.npy")[0], 4)
    centers = first[[len(first) // 3, 2 * len(first) // 3]]
    Path("balls.toml").write_text(f'[[term]]\nkind = "keep_out"\ncenters = {centers.tolist()}\nradius = 0.08')
    (row,) = run(*words, "--metric", "balls.toml", "--initial", "first.npy", "--details", "-o", "second.npy")
    second = densely(np.load("second.npy")[0], 20)
    assert row["route"] == "initial"
    assert np.linalg.norm(second[:, None] - centers, axis=2).min() >= 0.08
    assert np.linalg.norm(ring[:, None] - second[::5], axis=2).min(1).max() < 0.25
