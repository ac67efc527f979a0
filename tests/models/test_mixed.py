"""Tables with categories, missing cells and unequal scales."""

from pathlib import Path

import numpy as np
import pandas
import pytest
from support import assert_close, call, computed, jacobians, refusal, run, runtime, saved

ROWS = 600
RANDOM = np.random.default_rng(0)
CAUSE = RANDOM.uniform(-1, 1, ROWS)
TABLE = pandas.DataFrame(
    {
        "term": np.array(["=short", "1 to 4 years", "long, or more"])[np.digitize(CAUSE, [-0.4, 0.4])],
        "income": 5e4 + 2e4 * RANDOM.normal(CAUSE, 0.05),
        "rate": 0.01 * RANDOM.normal(CAUSE**2, 0.03),
        "owner": CAUSE > 0,
        "zone": np.where(CAUSE > -0.7, 10, 7),
    }
)
FIT = ["fit", "t.csv", "--dim", 1, "--categorical", "auto,zone", "--hidden", "16,16", "-o", "space"]


def test_categories_come_back_and_missing_cells_are_filled_in():
    gaps = np.random.default_rng(1).uniform(size=TABLE.shape) < 0.1
    TABLE.astype(object).mask(gaps).assign(name=[f"person {i}" for i in range(ROWS)]).to_csv("t.csv", index=False)
    told = call(*FIT, "--epochs", 300).stderr
    assert f"3 hold categories; {gaps.sum()} cell(s) are missing; left out: name, which" in told
    codes = computed("encode", "space", "t.csv")
    assert_close(codes, np.load("space/codes.npy"), 1e-6)
    run("decode", "space", saved("codes", codes), "-o", "back.csv")
    back = pandas.read_csv("back.csv")
    assert list(back) == list(TABLE)
    assert set(back.term) == {"'=short", "1 to 4 years", "long, or more"}
    back["term"] = back.term.str.lstrip("'")
    for cells in (gaps, ~gaps):
        for j in (0, 3, 4):
            assert (back.iloc[:, j] == TABLE.iloc[:, j])[cells[:, j]].mean() > 0.85
        assert (back.income - TABLE.income)[cells[:, 1]].std() < 0.35 * TABLE.income.std()
    assert np.corrcoef(computed("encode", "space", "back.csv").T, codes.T)[0, 1] > 0.95
    Path("new.csv").write_text("zone,term,income,rate,owner\n7,lnog,1,1,TRUE\n")
    assert "line 2, column 2 ('term'): unknown category 'lnog'" in refusal("encode", "space", "new.csv", "-o", "z.npy")


def test_each_column_has_its_share_of_the_metric():
    TABLE.to_csv("t.csv", index=False)
    run(*FIT, "--epochs", 20, "--keep-data")
    data = np.load("space/data.npy").astype(float)
    groups = np.array([0, 0, 0, 1, 2, 3, 3, 4, 4])
    units = np.sqrt(np.bincount(groups, data.var(0, ddof=1)))[groups]
    is_category = ~np.isin(groups, [1, 2])

    def coordinates(z):
        mean, std = runtime("space/decoder.onnx", z=z.astype(np.float32))
        assert_close(mean[:, is_category].sum(1), np.full(len(z), 3), 1e-5)
        return np.c_[np.where(is_category, np.sqrt(np.abs(mean)), mean) / units, std / units]

    points = np.quantile(np.load("space/codes.npy"), [0.2, 0.5, 0.8])[:, None]
    expected = (jacobians(coordinates, points, 1e-3) ** 2).sum(1)[:, None]
    assert_close(computed("tensor", "space", saved("z", points)), expected, 0.01)


@pytest.mark.parametrize("words", [["--model", "ppca", "--standardize"], ["--categorical", "auto", "--epochs", 3]])
def test_standardized_lengths_do_not_depend_on_the_columns_units(words):
    def lengths(table):
        table.to_csv("t.csv", index=False)
        assert "hardly count" not in call("fit", "t.csv", "--dim", 2, *words, "-o", "space").stderr
        points = saved("z", np.load("space/codes.npy")[:20])
        return [computed("tensor", "space", points, *steering) for steering in ([], ["--avoid", "True"])]

    table = TABLE[["income", "rate"]].assign(label=TABLE.owner)
    for own, other in zip(
        lengths(table), lengths(table.assign(income=table.income / 2**20, rate=table.rate * 2**9)), strict=True
    ):
        assert_close(own, other, 0.02)


def test_unequal_scales_get_a_note_and_words_a_refusal_with_their_flags():
    TABLE.to_csv("t.csv", index=False)
    words = ["fit", "t.csv", "--dim", 1, "--model", "ppca", "-o", "space"]
    assert "--categorical auto" in refusal(*words)
    assert "need a dense vae or ae" in call(*words, "--categorical", "auto").stderr
    told = call(*words, "--ignore-column", "term").stderr
    assert "3 of 4 columns vary less than a tenth as much as income" in told
    assert "--no-standardize" in told


def test_an_array_may_have_missing_values():
    rows = np.c_[CAUSE, 2 * CAUSE]
    rows[::9, 1] = np.nan
    run("fit", saved("x", rows), "--dim", 1, "--categorical", "auto", "--hidden", 8, "--epochs", 200, "-o", "space")
    decoded = computed("decode", "space", saved("z", computed("encode", "space", "x.npy")))
    assert np.std(decoded[::9, 1] - 2 * CAUSE[::9]) < 0.5 * np.std(2 * CAUSE)
