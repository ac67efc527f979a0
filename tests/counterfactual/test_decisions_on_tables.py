"""Counterfactuals and unequal pairs for tables, against closed forms and the classifier itself."""

import csv
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from decision_tables import loans, pipeline
from scipy.special import expit
from support import Builder, column, refusal, run

import geodesica
from geodesica import ConvergenceWarning, InputError, Space

SPREADS, WEIGHTS = np.array([1, 10, 100]), np.array([2, 0.1, 0.005])


@pytest.fixture(scope="module")
def plain():
    """Independent columns, of which a standard deviation moves the score by 2, 1 and 0.5."""
    rows = pd.DataFrame((np.random.default_rng(0).normal(size=(1000, 3)) * SPREADS).round(3), columns=list("abc"))
    return rows, Space.fit(rows, 3, epochs=20, standardize=True, progress=False)


def linear(rows):
    return expit(rows[list("abc")].to_numpy() @ WEIGHTS)


def refused_rows(rows, count=20):
    return rows[(linear(rows) < 0.45) & (linear(rows) > 0.25) & (rows.abs() < SPREADS).all(axis=1)][:count]


@pytest.fixture(scope="module")
def bank():
    table = loans(7, 1500)
    model = pipeline("trees", table.rows, table.accepted, 0)
    rows = table.rows[(model.predict_proba(table.rows)[:, 1] < 0.5) & table.obeys(table.rows)][:30]
    return table, model, rows, Space.fit(table.rows, 6, categorical="auto", epochs=30, progress=False)


@pytest.mark.parametrize(("fixed", "used"), [([], 0), (["a"], 1)])
def test_a_linear_rule_is_met_by_the_least_change_of_the_strongest_column(plain, fixed, used):
    data, space = plain
    rows = refused_rows(data)
    found = space.counterfactual(rows, linear, 1, fixed=fixed)
    expected = rows.copy()
    expected.iloc[:, used] -= rows.to_numpy() @ WEIGHTS / WEIGHTS[used]
    assert (found.status == "converged").all()
    assert (found.changes == 1).all()
    assert (linear(found.value) > 0.5).all()
    np.testing.assert_allclose(found.value / SPREADS, expected / SPREADS, atol=0.025)
    np.testing.assert_allclose(found.distance, ((found.value - rows).abs() / data.std()).sum(axis=1), 0.01)


@pytest.mark.parametrize("seed", range(4))
def test_every_answer_is_accepted_keeps_its_limits_and_needs_each_change(bank, seed):
    table, model, rows, space = bank
    names = np.random.default_rng(seed).permutation(["age", "experience", "wage", "hours", "months", "rent", "amount"])
    ranges = {"income": (None, 90000), "degree": ["school", "college", "bachelor"]}
    limits = {"fixed": ["sex", *names[:2]], "rising": names[2], "falling": names[3], "ranges": ranges}
    found = space.counterfactual(rows, model, 1, probability=0.7, ignore_laws=True, **limits)
    answers = found.value
    assert (answers.dtypes == rows.dtypes).all()
    assert (model.predict_proba(answers)[:, 1] > 0.7).all()
    assert answers[limits["fixed"]].equals(rows[limits["fixed"]])
    assert (answers[names[2]] >= rows[names[2]]).all()
    assert (answers[names[3]] <= rows[names[3]]).all()
    assert (answers.income <= 90000).all()
    assert answers.degree.isin(ranges["degree"]).all()
    assert answers.months.isin(table.rows.months).all()
    assert (found.changes == (answers != rows).sum(axis=1)).all()
    for name in rows.columns.drop(list(ranges)):
        undone = model.predict_proba(answers.assign(**{name: rows[name]}))[:, 1]
        assert (undone[answers[name] != rows[name]] < 0.7001).all()


def test_answers_obey_the_laws_of_the_table_at_any_thread_count(bank):
    table, model, rows, space = bank
    found = space.counterfactual(rows, model.predict_proba, 1, fixed=table.fixed)
    assert table.obeys(found.value).mean() >= 0.9
    assert table.obeys(space.counterfactual(rows, model, 1, fixed=table.fixed, ignore_laws=True).value).mean() < 0.5
    geodesica.set_threads(1)
    again = space.counterfactual(rows, model, 1, fixed=table.fixed)
    geodesica.set_threads(0)
    assert again.value.equals(found.value)
    steps, probabilities = found.steps(0)
    assert steps.iloc[[0]].equals(rows.iloc[[0]])
    assert steps.iloc[[-1]].equals(found.value.iloc[[0]])
    np.testing.assert_allclose(probabilities, model.predict_proba(steps)[:, 1])


def test_several_answers_use_different_columns(plain):
    data, space = plain
    row = data.iloc[[0]].assign(a=-0.1, b=0.0, c=0.0)
    found = space.counterfactual(row, linear, 1, count=3)
    assert (found.value.to_numpy() != row.to_numpy()).tolist() == np.eye(3, dtype=bool).tolist()
    assert found.row.tolist() == [0, 0, 0]


def test_steering_changes_which_column_is_used(plain):
    data, space = plain
    row = data.iloc[[0]].assign(a=-0.3, b=0.0, c=0.0)
    term = {"kind": "cost", "centers": [[0.05, 0, 0]], "bandwidth": 0.2, "strength": 1000}
    assert space.counterfactual(row, linear, 1).value.b.item() == 0
    assert space.steer({"term": [term]}).counterfactual(row, linear, 1).value.b.item() > 5


def test_a_row_without_an_answer_stays_and_says_so(plain):
    data, space = plain
    rows = data.iloc[:2].assign(a=[-9.0, 1.0], b=0.0, c=0.0)
    with pytest.warns(ConvergenceWarning, match="1 of 2"):
        found = space.counterfactual(rows, linear, 1, fixed="a")
    assert found.status.tolist() == ["not_found", "converged"]
    assert found.value.equals(rows)
    assert np.isnan(found.distance[0])


def test_a_slow_classifier_is_cut_short(plain):
    data, space = plain
    asked = []

    def slow(rows):
        asked.append(len(rows))
        time.sleep(0.002 * len(rows))
        return linear(rows)

    with pytest.warns(ConvergenceWarning):
        found = space.counterfactual(refused_rows(data, 100), slow, 1, time_limit=0.3)
    assert "time_limit" in found.status
    assert sum(asked) < 1000
    assert (linear(found.value[np.isfinite(found.distance)]) > 0.5).all()


def onnx_rule():
    b = Builder()
    return b.save("model.onnx", y=b.MatMul(b.input("x", ["n", 3]), WEIGHTS[:, None]))


def test_all_kinds_of_classifier_agree(plain):
    data, space = plain
    rows, module = refused_rows(data), torch.nn.Linear(3, 1, bias=False)
    module.weight.data = torch.tensor(WEIGHTS[None]).float()
    expected = space.counterfactual(rows, linear, 1).value / SPREADS
    for classifier in (module, onnx_rule(), lambda frame: np.c_[1 - linear(frame), linear(frame)]):
        np.testing.assert_allclose(space.counterfactual(rows, classifier, 1).value / SPREADS, expected, atol=0.02)
    own = geodesica.Classifier.fit(data, np.where(linear(data) > 0.5, "yes", "no"), epochs=20, progress=False)
    assert (own.predict(space.counterfactual(rows, own, "yes").value).labels == "yes").all()


def test_the_command_keeps_the_tables_own_columns_and_texts(plain):
    plain[1].save("space")
    Path("rows.csv").write_text("note,c,b,a\n=1+1,0,0.50,-0.3\n<b>,0,0,1\n")
    words = ["counterfactual", "space", "rows.csv", "--classifier", onnx_rule(), "--target", 1, "-o", "out.csv"]
    listed = run(*words, "--fixed", "b", "--ignore-column", "note", "--report", "page.html")
    first, second = csv.DictReader(Path("out.csv").read_text().splitlines())
    assert (first["note"], first["b"], float(first["a"])) == ("'=1+1", "0.50", pytest.approx(-0.025, abs=0.01))
    assert second == {"note": "<b>", "c": "0", "b": "0", "a": "1"}
    assert column(listed, "changes").tolist() == [1, 0]
    assert "from -0.3 to" in Path("page.html").read_text()
    words += ["--ignore-column", "note"]
    assert run(*words, "--fixed", "a,b", "--range", "c=:10", status=3)[0]["status"] == "not_found"
    assert "unknown column" in refusal(*words, "--fixed", "d")
    assert "lower end first" in refusal(*words, "--range", "a=2:1")
    assert "holds numbers" in refusal(*words, "--allow", "a=x")


@pytest.mark.parametrize(
    ("classifier", "options", "message"),
    [
        (lambda rows: 5 * linear(rows), {}, "from 0 to 1"),
        (lambda rows: np.ones(1), {}, "a row each"),
        (linear, {"probability": 1}, "between 0 and 1"),
        (linear, {"ranges": {"a": (1, 2, 3)}}, "low, high"),
        (3, {}, "gives no probabilities"),
    ],
)
def test_mistakes_are_named(plain, classifier, options, message):
    with pytest.raises(InputError, match=message):
        plain[1].counterfactual(refused_rows(plain[0]), classifier, 1, **options)


def test_unequal_pairs_differ_in_the_protected_column_that_a_classifier_uses(plain):
    data, space = plain
    pairs = space.fairness(data, linear, 1, protected="a", top=10)
    first, second = data.iloc[pairs.first], data.iloc[pairs.second]
    gaps = np.abs(first.to_numpy() - second.to_numpy()) / data.std().to_numpy()
    assert gaps[:, 0].min() > 2
    np.testing.assert_allclose(pairs.distance, gaps[:, 1:].sum(1), 0.01)
    np.testing.assert_allclose(pairs.swapped_probability, linear(first.assign(a=second.a.to_numpy())))
    assert (np.diff(pairs.second_probability - pairs.first_probability) <= 0).all()
    space.save("space")
    data.to_csv("rows.csv", index=False)
    listed = run("fairness", "space", "rows.csv", "--classifier", onnx_rule(), "--target", 1, "--protected", "a")
    assert column(listed, "first")[:10].tolist() == pairs.first.tolist()
