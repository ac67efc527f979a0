"""The Python package on the native route."""

import _thread
import io
import pickle
import threading
import time
import urllib.request
from pathlib import Path

import matplotlib
import numpy as np
import pandas
import pytest
import scipy.stats
import torch
from PIL import Image
from shapes import ring
from support import BUILD, ROOT, assert_close, column, computed, run, saved

import geodesica
from geodesica import Manifold, Space

matplotlib.use("agg")
PAIRS = np.load(ROOT / "examples/digits2/pairs.npy")


def test_paths_are_those_of_the_command_line(digits):
    space = Space.load(digits).steer(avoid=2)
    batch = space.path(PAIRS[:5, 0], PAIRS[:5, 1])
    words = ["path", digits, "--pairs", saved("pairs", PAIRS[:5]), "--avoid", 2]
    assert (batch.points == computed(*words)).all()
    assert_close(batch.length, column(run(*words), "length"), 1e-8)
    assert_close(batch.steps.sum(1), batch.length, 1e-9)
    one = space.path(PAIRS[3, 0], PAIRS[3, 1])
    assert (one.length, one.status) == (batch[3].length, "converged")
    assert_close(one.sample(7), batch.sample(7)[3], 1e-9)
    assert one.decode(4).shape == (4, *space.output_shape)
    assert (space.path(0, 9, via=[1500]).points == space.codes[1500]).all(1).any()


def test_any_kind_of_array_gives_the_same_answer(digits):
    space = Space.load(digits)
    points = PAIRS[:4, 0].astype(np.float16)
    expected = space.tensor(points.astype(float))
    kinds = [points, points.astype(">f4"), points.astype(np.longdouble), np.asfortranarray(points), points.tolist()]
    kinds += [points.repeat(2, 0)[::2], torch.tensor(points, requires_grad=True), pandas.DataFrame(points)]
    for kind in kinds:
        assert (space.tensor(kind) == expected).all()
    assert space.tensor(torch.ones(2, dtype=torch.bfloat16)).shape == (2, 2)
    assert space.path(np.empty((0, 2)), np.empty((0, 2))).length.shape == (0,)


@pytest.mark.parametrize(
    ("work", "message"),
    [
        (lambda space: space.path([1, 2, 3], [1, 2]), r"shape \(3,\)"),
        (lambda space: space.path([np.nan, 0], [1, 2]), "NaN|finite"),
        (lambda space: space.path(5000, 1), "no code 5000"),
        (lambda space: space.path(PAIRS[:2, 0], PAIRS[:3, 1]), "as many"),
        (lambda space: space.path(0, 1, tolerance=-1), "tolerance"),
        (lambda space: space.decode(pandas.DataFrame({"a": [1], "b": ["x"]})), "text"),
        (lambda space: space.steer(avoid=7), "label"),
        (lambda space: space.steer({"term": [{"kind": "cots"}]}), "cost"),
        (lambda space: Space.load("nowhere"), "nowhere"),
    ],
)
def test_bad_input_is_a_value_error(digits, work, message):
    with pytest.raises(ValueError, match=message):
        work(Space.load(digits))


def test_an_unconverged_result_warns_and_says_so(digits):
    with pytest.warns(geodesica.ConvergenceWarning, match="1 of 1"):
        assert Space.load(digits).path(0, 1500, time_limit=0).status == "time_limit"


def test_objects_survive_pickling(digits):
    space = Space.load(digits).steer({"projection": {"components": 6}, "term": [{"kind": "support", "label": [0, 1]}]})
    path = space.path(0, 1500)
    copy = pickle.loads(pickle.dumps(path))
    assert copy.space.path(0, 1500).length == path.length == copy.length
    assert (copy.space.labels == space.labels).all()
    land = pickle.loads(pickle.dumps(Manifold.named("poincare:2").land([0, 0], np.eye(2))))
    assert float(land.log_density([0, 0])) == pytest.approx(-np.log(8.8636), abs=0.005)


def test_other_threads_run_and_ctrl_c_is_answered(digits):
    space = Space.load(digits)
    threading.Timer(0.3, _thread.interrupt_main).start()
    steps = []
    with pytest.raises(KeyboardInterrupt):
        space.distances(np.tile(space.codes, (2, 1)), progress=lambda done, total: steps.append(done / total))
    assert max(steps, default=0) < 0.5
    assert space.path(0, 1).status == "converged"


def test_a_notebook_gets_a_progress_bar(monkeypatch, capsys):
    monkeypatch.setitem(__import__("sys").modules, "ipykernel", object())

    def slow(points):
        time.sleep(0.25)
        return np.eye(2) / points[:, 1, None, None] ** 2

    assert Manifold.from_tensors(slow, 2).path([-1, 1], [1, 1], start="straight").length == pytest.approx(1.7627, 0.01)
    assert "paths [" in capsys.readouterr().err


def test_an_error_in_a_users_function_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        Manifold.from_tensors(lambda points: 1 / 0, 2).path([0, 0], [1, 1])


def test_fitting_a_data_frame_is_fitting_its_array():
    frame = pandas.DataFrame(ring(200), columns=["x", "y"]).assign(side=["a", "b"] * 100)
    space = Space.fit(frame, 2, label_column="side", epochs=30)
    run("fit", saved("ring", ring(200)), "--dim", 2, "--epochs", 30, "-o", "space")
    assert (space.codes == np.load("space/codes.npy")).all()
    assert (np.asarray(space.encode(frame, label_column="side")) == space.codes).all()
    space.steer(avoid="a").save("saved", metric="metric")
    assert (
        space.steer("metric").tensor(3) == computed("tensor", "saved", saved("p", space.codes[3]), "--metric", "metric")
    ).all()


@pytest.mark.filterwarnings("error::geodesica.ConvergenceWarning")
def test_statistics_in_flat_space():
    plane, points = Manifold.named("euclidean:2"), np.random.default_rng(0).normal(size=(40, 2)) + [[0, 0], [9, 0]] * 20
    matrix = np.linalg.norm(points[:, None] - points, axis=2)
    assert_close(np.asarray(plane.distances(points)), matrix, 1e-12)
    assert (plane.neighbors(points, 3).indices == matrix.argsort()[:, 1:4]).all()
    assert plane.neighbors(points, 3).graph().nnz == 120
    assert_close(plane.mean(points).point, points.mean(0), 1e-9)
    assert_close(plane.pga(points).variances, np.linalg.eigvalsh(np.cov(points.T, ddof=0))[::-1], 1e-9)
    assert_close(plane.density(points, points, 2).value, np.exp(-(matrix**2) / 8).sum(1), 1e-8)
    for labels in (plane.kmeans(points, k=2).labels, plane.kmedoids(points, k=2).labels):
        assert (labels[1:] != labels[:-1]).all()
    assert np.mean(plane.lands(points, k=2).sample(400)[0][:, 0] > 4.5) == pytest.approx(0.5, abs=0.1)
    assert np.linalg.norm(plane.sample(500, radius=2).points, axis=1).mean() == pytest.approx(4 / 3, abs=0.08)
    assert geodesica.score(points, points + 100) == (0, 0)
    assert_close(plane.exp(points, plane.log(points, [1, 2]).value).value, np.tile([1, 2], (40, 1)), 1e-12)


def test_a_plot_has_the_curve_and_its_frames(digits):
    path = Space.load(digits).path(0, 1500)
    ax = path.plot()
    assert (ax.lines[0].get_xydata() == path.points).all()
    assert ax.figure.axes[1].images[0].get_array().shape == (28, 280)
    assert len(Manifold.named("sphere:2").path(np.eye(3)[:2], [0, 0, 1]).plot().lines) == 2


def test_shards_saved_here_merge_in_both_interfaces(digits):
    space = geodesica.Space.load(digits)
    points = space.codes[:60]
    for shard in (1, 2):
        space.save_shard(f"part{shard}", shard, 2, points)
    whole = space.distances(points).value
    assert (geodesica.merge(["part2", "part1"]).value == whole).all()
    assert (computed("merge", "part1", "part2") == whole).all()


def test_one_gaussian_has_the_moments_of_its_points_and_their_density():
    points = np.random.default_rng(0).normal(size=(200, 2)) @ [[0.1, 0.05], [0, 0.1]]
    disk = geodesica.Manifold.named("poincare:2")
    mixture = disk.gmm(points)
    truth = scipy.stats.multivariate_normal(points.mean(0), np.cov(points.T, bias=True))
    assert_close(mixture.log_density(points).value + disk.log_volume(points), truth.logpdf(points), 1e-4)
    assert_close(np.cov(mixture.sample(20000)[0].T), truth.cov, 0.05)


def test_a_table_is_read_with_the_commands_options():
    Path("table.csv").write_text("id;a;note;b;kind\n7;1,5;x;2;p\n8;3;y;4;q\n9;5;z;6;p\n")
    with pytest.warns(UserWarning, match="'id' is read as row names"):
        rows, labels = geodesica.read_data("table.csv", label_column="kind", ignore_column="note", classes="p")
    assert (rows.tolist(), labels.tolist()) == ([[1.5, 2], [5, 6]], ["p", "p"])


def test_a_strip_shows_the_decoded_points(digits):
    space = geodesica.Space.load(digits)
    picture = np.asarray(Image.open(io.BytesIO(space.strip(space.codes[:6], 3)))) / 255
    assert_close(picture[28:, 28:56], space.decode(4).reshape(28, 28).clip(0, 1), 0.01)


def test_the_explorer_serves_until_it_is_interrupted(digits, monkeypatch):
    monkeypatch.setenv("PATH", str(BUILD))
    pages = []

    def visit(line, **_):
        if line.startswith("http://127.0.0.1"):
            with urllib.request.urlopen(line.strip()) as answer:
                pages.append(answer.read().decode())
            raise KeyboardInterrupt

    monkeypatch.setattr("builtins.print", visit)
    geodesica.Space.load(digits).explore(title="Four digits")
    assert "Four digits" in pages[0]
    with pytest.raises(geodesica.InputError, match="absent.toml"):
        geodesica.Space.load(digits).explore("absent.toml")


def test_a_stop_may_be_one_code_or_none(digits):
    space = Space.load(digits)
    assert space.path(0, 1500, via=700).length == space.path(0, 1500, via=[700]).length
    assert space.path(0, 1500, via=None).length == space.path(0, 1500).length


def test_missing_and_impossible_arguments_are_refused():
    plane, points = geodesica.Manifold.named("euclidean:2"), np.random.default_rng(0).normal(size=(40, 2))
    classifier = geodesica.Classifier.fit(points, np.arange(40) % 2, epochs=1)
    refusals = {
        "there is no data": lambda: classifier.report(None),
        "no column 'kind'": lambda: Space.fit(points, 1, label_column="kind"),
        "40 centres": lambda: plane.land(points, np.eye(2)),
        "no component 2": lambda: plane.gmm(points, k=2).sample(3, 2),
        "the count is -1": lambda: plane.gmm(points).sample(-1),
        "no columns": lambda: geodesica.rejection_abc(points[:, :0], points, points[0], 3),
        "-1 threads": lambda: geodesica.set_threads(-1),
    }
    for message, attempt in refusals.items():
        with pytest.raises(geodesica.InputError, match=message):
            attempt()
