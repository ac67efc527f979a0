"""No offset, unit or spelling of a column changes a result."""

import csv
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import refusal, run

import geodesica

RNG = np.random.default_rng(0)
ANGLES = RNG.uniform(0, 4, 400)
ARC = 5 * (np.c_[np.cos(ANGLES), np.sin(ANGLES)] + RNG.normal(0, 0.03, (400, 2)))
FAR = np.array([1.7e9, -5335000.25])
QUICK = {"epochs": 60, "progress": False}


def column(cells, *words):
    Path("d.csv").write_text("x;when\n" + "".join(f"{i % 3}.5;{cell}\n" for i, cell in enumerate(cells)))
    return ("import", "--data", "d.csv", *words, "-o", "space")


@pytest.mark.parametrize("model", ["vae", "ppca", "gplvm"])
def test_data_at_any_offset_gives_the_same_space(model):
    near, far = (geodesica.Space.fit(ARC + offset, 2, model=model, **QUICK) for offset in (0, FAR))
    far.save("far")
    far = geodesica.Space.load("far")
    np.testing.assert_allclose(far.decode(far.codes) - FAR, near.decode(near.codes), atol=0.1)
    assert set(far.encode(ARC + FAR).status) <= {"converged"}
    lengths = []
    for space, offset in (near, 0), (far, FAR):
        steered = space.steer({"term": [{"kind": "cost", "centers": ARC[:1] + offset, "bandwidth": 1, "strength": 5}]})
        lengths.append([each.path(ANGLES.argmin(), ANGLES.argmax()).length for each in (space, steered)])
    np.testing.assert_allclose(*lengths, rtol=0.05)


def test_a_classifier_and_a_similarity_see_a_far_column():
    labels = ARC[:, 0] > 0
    classifier = geodesica.Classifier.fit(ARC + FAR, labels, **QUICK)
    classifier.save("classifier")
    assert (geodesica.Classifier.load("classifier").predict(ARC + FAR).labels == labels.astype(str)).mean() > 0.95
    codes = [geodesica.Similarity.fit(ARC + offset, labels, **QUICK).encode(ARC + offset) for offset in (0, FAR)]
    np.testing.assert_allclose(*codes, atol=0.05)


def test_time_stamps_come_back_from_the_command_line():
    stamps = pd.Timestamp("2024-03-01 12:00") + pd.to_timedelta((20 * ARC[:, 0]).round(), unit="s")
    pd.DataFrame({"when": stamps, "y": ARC[:, 1]}).to_csv("d.csv", index=False)
    run("fit", "d.csv", "--dim", 2, "--model", "ppca", "-o", "space")
    run("encode", "space", "d.csv", "-o", "z.npy")
    run("decode", "space", "z.npy", "-o", "back.csv")
    assert (pd.to_datetime(pd.read_csv("back.csv")["when"]) - stamps).abs().max() < pd.Timedelta("0.01s")


@pytest.mark.parametrize(
    "spelling",
    [
        "%Y-%m-%dT%H:%M:%S.%fZ",
        "%Y/%m/%d %H:%M",
        "%d.%m.%Y %H:%M",
        "%m/%d/%Y %I:%M %p",
        "%d/%m/%Y %H:%M:%S",
        "%d %B %Y %H:%M",
    ],
)
def test_each_spelling_of_a_date_gives_its_days(spelling):
    moments = pd.Timestamp("1960-01-01") + pd.to_timedelta(np.random.default_rng(1).integers(0, 4e7, 40), unit="min")
    run(*column(moments.strftime(spelling)))
    np.testing.assert_allclose(
        np.load("space/codes.npy")[:, 1], (moments - pd.Timestamp(0)) / pd.Timedelta("1D"), 0, 1e-9
    )


def test_a_zone_and_a_time_of_day_count():
    run(*column(["1970-01-02 06:00+06:00", "1970-01-01 18:00-06:00"]))
    assert np.load("space/codes.npy")[:, 1].tolist() == [1, 1]
    run(*column(["6:00", "18:00:00"]))
    assert np.load("space/codes.npy")[:, 1].tolist() == [0.25, 0.75]


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (["1/2/2021", "3/4/2021"], "day or the month"),
        (["6/15/21", "6/16/21"], "century"),
        (["2021-02-28", "2021-02-27", "2021-02-30"], "line 4"),
    ],
)
def test_an_unclear_date_is_refused_unless_it_is_left_out(cells, cause):
    assert cause in refusal(*column(cells))
    run(*column(cells, "--ignore-column", "when"))


def test_a_frame_gets_its_dates_back():
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta((30 * ARC[:, 0]).round(), unit="D")
    frame = pd.DataFrame({"day": days, "y": ARC[:, 1]})
    space = geodesica.Space.fit(frame, 2, model="ppca", standardize=True)
    assert (space.decode(space.codes, frame=True)["day"] == days).all()
    early = frame[days < "2019-12-01"][:3]
    found = space.counterfactual(early, lambda rows: 0.1 + 0.8 * (rows["day"] > "2020-01-01"), 1, ignore_laws=True)
    assert (found.value["day"] > "2020-01-01").all()


def test_the_unit_of_a_column_does_not_decide_the_paths():
    lengths = []
    for unit in 1e3, 1e-4:
        with pytest.warns(UserWarning, match="standardize=False"):
            lengths.append(geodesica.Space.fit(ARC * [unit, 1], 2, model="ppca").path(0, 1).length)
    np.testing.assert_allclose(lengths, np.linalg.norm((ARC[0] - ARC[1]) / ARC.std(0)), 0.01)
    plain = geodesica.Space.fit(ARC * [1e3, 1], 2, model="ppca", standardize=False).path(0, 1).length
    assert plain == pytest.approx(np.linalg.norm((ARC[0] - ARC[1]) * [1e3, 1]), 0.01)


def test_marks_of_missing_cells_can_be_named():
    regions = ["EU", "NA", "APAC", "-999"] * 10
    Path("d.csv").write_text("x,region\n" + "".join(f"{i % 7},{name}\n" for i, name in enumerate(regions) if i % 4 < 3))
    fit = ("fit", "d.csv", "--categorical", "auto", "--dim", 1, "--epochs", 1, "-o", "space")
    assert "--missing-values NA" in refusal(*fit)
    for marks, count in ("NA", 2), ("-999", 3):
        run(*fit, f"--missing-values={marks}")
        assert len(list(csv.DictReader(next(Path("space").glob("*categories.csv")).read_text().splitlines()))) == count
    Path("d.csv").write_text("x,y\n1,2\n-999.0,4\n2,1\n")
    assert "line 3" in refusal("import", "--data", "d.csv", "--missing-values=-999", "-o", "space")


def test_other_names_are_taken_in_their_order_if_asked():
    pd.DataFrame(ARC, columns=["x", "y"]).to_csv("d.csv", index=False)
    pd.DataFrame(ARC, columns=["east", "north"]).to_csv("new.csv", index=False)
    run("fit", "d.csv", "--dim", 2, "--model", "ppca", "-o", "space")
    assert "--by-position" in refusal("encode", "space", "new.csv", "-o", "z.npy")
    run("encode", "space", "new.csv", "--by-position", "-o", "z.npy")
    np.testing.assert_allclose(np.load("z.npy"), np.load("space/codes.npy"), atol=1e-5)


def test_python_gets_warnings_and_its_own_keywords():
    frame = pd.DataFrame({"id": range(400), "x": ARC[:, 0], "y": ARC[:, 1]})
    with warnings.catch_warnings(action="error"), pytest.raises(UserWarning, match="left out: id"):
        geodesica.Space.fit(frame, 1, model="ppca")
    with pytest.raises(geodesica.InputError, match="keep_column='--year' or ignore_column='--year'"):
        geodesica.Space.fit(frame[["x", "y"]].assign(**{"--year": range(1600, 2000)}), 1)


@pytest.mark.parametrize("smooth", [False, True])
def test_64_values_are_a_picture_only_if_they_look_like_one(smooth):
    rng = np.random.default_rng(2)
    grid = np.stack(np.meshgrid(range(8), range(8)), -1).reshape(64, 2)
    blobs = np.exp(-((grid - rng.uniform(1, 6, (300, 1, 2))) ** 2).sum(-1) / 4)
    np.save("x.npy", blobs if smooth else blobs[:, rng.permutation(64)])
    run("fit", "x.npy", "--dim", 2, "--model", "ppca", "-o", "space")
    assert f'kind = "{"picture" if smooth else "table"}"' in Path("space/space.toml").read_text().replace("'", '"')
