"""Paths that start from a given curve, and what a path tells of how it came about."""

import json
import pickle

import numpy as np
import pytest
from shapes import ring
from support import BUILD, Builder, assert_close, call, column, computed, refusal, run, saved

in_python = pytest.mark.skipif(not (BUILD / "python").exists(), reason="only the release build has the Python module")
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

# On a unit cylinder, the geodesic that winds by an angle and rises by a height has the length √(angle² + height²).
ANGLE = 2.0
SHORT, LONG = np.hypot(ANGLE, np.log(2)), np.hypot(2 * np.pi - ANGLE, np.log(2))
PAIR = np.array([[1, 0], [2 * np.cos(ANGLE), 2 * np.sin(ANGLE)]])
DETAILS = ["route", "starts", "segments", "passes", "tether_share", "ending"]


def arc(angle, points=9):
    angles = np.linspace(0, angle, points)
    return np.linspace(1, 2, points)[:, None] * np.c_[np.cos(angles), np.sin(angles)]


NEAR, AROUND = arc(ANGLE), arc(ANGLE - 2 * np.pi)


@pytest.fixture
def cylinder():
    """The plane without its origin, decoded to the direction and the logarithm of the radius."""
    b = Builder()
    radius = b.ReduceL2(z := b.input("z", ["n", 2]), [1])
    decoder = b.save(mean=b.Concat(b.Div(z, radius), b.Log(radius), axis=1))
    run("import", decoder, "--codes", saved("codes", 1.5 * np.r_[ring(60), -ring(60)]), "-o", "space")
    return ["path", "space", "--pairs", saved("pairs", [PAIR, PAIR])]


def test_each_path_is_the_geodesic_beside_its_curve(cylinder):
    rows = run(*cylinder, "--initial", saved("curves", [NEAR, AROUND]), "--details")
    np.testing.assert_allclose(column(rows, "length"), [SHORT, LONG], rtol=0.01)
    assert {(row["route"], row["starts"], row["ending"]) for row in rows} == {("initial", "1", "tolerance")}
    rows = run(*cylinder, "--initial", "curves.npy", "--start", "roadmap")
    np.testing.assert_allclose(column(rows, "length"), SHORT, rtol=0.01)


@pytest.mark.parametrize(
    "curve",
    [AROUND, AROUND[None], 1.1 * AROUND + 0.1, AROUND.repeat(2, 0), arc(ANGLE - 2 * np.pi, 3000)],
    ids=["bare", "batch of one", "other ends", "repeated points", "fine"],
)
def test_one_curve_serves_all_pairs_and_is_moved_to_their_ends(cylinder, curve):
    rows = run(*cylinder, "--initial", saved("curve", curve), "-o", "paths.npy")
    np.testing.assert_allclose(column(rows, "length"), LONG, rtol=0.01)
    np.testing.assert_array_equal(np.load("paths.npy")[:, [0, -1]], [PAIR, PAIR])


def test_a_curve_without_any_length_is_a_straight_start(cylinder):
    rows = run(*cylinder, "--initial", saved("curve", np.ones((4, 2))))
    np.testing.assert_allclose(column(rows, "length"), SHORT, rtol=0.01)


@pytest.mark.parametrize("file", ["written.npy", "written.csv"])
def test_written_paths_are_refined_to_a_finer_tolerance(cylinder, file):
    run(*cylinder, "--initial", saved("curves", [NEAR, AROUND]), "--tolerance", 0.1, "-o", file)
    rows = run(*cylinder, "--initial", file, "--tolerance", 1e-3)
    np.testing.assert_allclose(column(rows, "length"), [SHORT, LONG], rtol=1e-3)


def test_a_closed_form_takes_its_own_paths_and_refuses_other_points():
    words = ["path", "sphere:2", "--pairs", saved("pairs", np.eye(3)[:2])]
    (row,) = run(*words, "--initial", saved("curves", computed(*words)), "--details")
    assert (float(row["length"]), row["route"], row["passes"]) == (pytest.approx(np.pi / 2), "formula", "0")
    assert "off.npy: curve 0: point 0" in refusal(*words, "--initial", saved("off", np.ones((5, 3))))


BAD_CURVES = [
    (np.ones((9, 3)), "(n, points, 2)"),
    (np.ones((2, 4)), "(n, points, 2)"),
    (np.ones((2, 1, 2)), "2 points or more"),
    (np.ones(2), "(n, points, 2)"),
    (np.ones((1, 2, 9, 2)), "(n, points, 2)"),
    ([NEAR] * 3, "3 curves for 2 pair(s)"),
    ([NEAR, NEAR * np.nan], "NaN"),
    ([NEAR, NEAR * 1e200], "curve 1: point 0"),
]


@pytest.mark.parametrize(("curves", "words"), BAD_CURVES)
def test_bad_curves_are_refused_by_their_file(cylinder, curves, words):
    message = refusal(*cylinder, "--initial", saved("bad", curves))
    assert "bad.npy" in message
    assert words in message


@pytest.mark.parametrize("option", [["--via", 3], ["--through-data"]])
def test_a_curve_excludes_the_other_ways_to_lead_a_path(cylinder, option):
    assert f"--initial and {option[0]}" in refusal(*cylinder, "--initial", saved("curve", NEAR), *option)


def test_details_follow_the_usual_columns_and_count_the_written_segments(cylinder):
    (usual, _), (row, _) = run(*cylinder), run(*cylinder, "--details", "-o", "paths.npy")
    assert list(row) == [*usual, *DETAILS]
    assert row.items() >= usual.items()
    assert int(row["segments"]) == np.load("paths.npy").shape[1] - 1
    assert list(json.loads(call(*cylinder, "--details", "--json").stdout)[0]) == list(row)
    b = Builder()
    classifier = b.save("classes.onnx", logits=b.Gemm(b.input("x", ["n", 3]), b.normal(3, 2)))
    assert run(*cylinder, "--details", "--classify", classifier)[0].items() >= row.items()


def test_the_tethers_share_grows_from_nothing_to_nearly_all(cylinder):
    none, usual, firm = (
        column(run(*cylinder, "--details", "--tether", t), "tether_share")[0] for t in (0, 0.001, 1000)
    )
    assert none == 0 < usual < 0.01
    assert firm > 0.9


def test_the_details_of_a_path_with_waypoints_are_those_of_its_legs_together(cylinder):
    def details(*words):
        return run("path", "space", "--details", "--tether", 0.5, *words)

    (whole,) = details("--from", 0, "--via", "0,20,30", "--to", 50)
    legs = details("--from", "0,0,20,30", "--to", "0,20,30,50")
    for name in ("starts", "segments", "passes"):
        assert int(whole[name]) == column(legs, name).sum()
    lengths = column(legs, "length")
    share = 1 - lengths.sum() / np.sum(lengths / (1 - column(legs, "tether_share")))
    assert float(whole["tether_share"]) == pytest.approx(share)
    assert [legs[0]["route"], whole["route"]] == ["formula", legs[1]["route"]]


def test_the_ending_says_why_a_result_has_its_status(cylinder):
    def outcome(*words):
        row = json.loads(call("path", "space", "--details", "--json", *words).stdout)[0]
        return row["status"], row["ending"]

    ends = ["--from", 0, "--to", 30]
    for way in ([], ["--through-data"], ["--via", 10], ["--via", 10, "--through-data"]):
        assert outcome(*ends, *way) == ("converged", "tolerance")
        assert outcome(*ends, *way, "--time-limit", 0) == ("time_limit", "time")
    for way in ([], ["--via", 10], ["--through-data"]):
        assert outcome("--pairs", saved("hole", [[1, 1], [0, 0]]), *way) == ("not_finite", "undefined")


def test_a_path_through_the_data_says_so(cylinder):
    (row,) = run("path", "space", "--from", 0, "--to", 30, "--via", 10, "--through-data", "--details")
    assert (row["route"], row["starts"], row["tether_share"]) == ("through_data", "2", "0")
    assert int(row["passes"]) > int(row["segments"]) / 2


@in_python
def test_python_starts_from_a_path_or_an_array_and_has_the_same_details(cylinder):
    from geodesica import InputError, Space

    space, (a, b) = Space.load("space"), PAIR
    around = space.path(a, b, initial=AROUND.tolist())
    both = space.path([a, a], b, initial=np.array([NEAR, AROUND]))
    assert_close(both.length, [SHORT, LONG], 0.01)
    assert_close(space.path([a, a], b, initial=around).length, [LONG, LONG], 0.01)
    assert_close(space.path([a, a], b, initial=both[::-1]).length, [LONG, SHORT], 0.01)
    assert both[1].details == around.details == pickle.loads(pickle.dumps(around)).details
    for i, row in enumerate(run(*cylinder, "--initial", saved("curves", [NEAR, AROUND]), "--details")):
        for name, value in vars(both[i].details).items():
            assert value == (row[name] if isinstance(value, str) else pytest.approx(float(row[name])))
    assert space.path(np.empty((0, 2)), b, initial=around).details.route.shape == (0,)

    for curves, words in BAD_CURVES:
        with pytest.raises(InputError, match="initial") as error:
            space.path([a, a], b, initial=curves)
        assert words in str(error.value)
    for other in ({"via": 3}, {"through_data": True}):
        with pytest.raises(InputError, match=f"initial=... and {next(iter(other))}"):
            space.path(a, b, initial=around, **other)


@in_python
def test_passes_count_the_rows_that_the_decoder_gets():
    from geodesica import Space

    rows = []

    def decoder(z):
        rows.append(len(z))
        return np.c_[z, np.sin(2 * z)]

    space = Space.from_function(decoder, ring(100))
    space.path(0, 1, through_data=True)
    rows.clear()
    passes = space.path(0, 99, through_data=True).details.passes
    # Joining the ends to the codes takes some more.
    assert 0.8 * sum(rows) / 2 < passes < sum(rows) / 2 + 8
