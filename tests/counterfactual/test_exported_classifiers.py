"""Classifiers as their libraries export them, against ONNX Runtime."""

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
from onnx import helper
from skl2onnx import to_onnx
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier, VotingClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Binarizer, Normalizer, OneHotEncoder, OrdinalEncoder, StandardScaler
from sklearn.svm import LinearSVC
from support import Builder, column, refusal, run

from geodesica import ConvergenceWarning, InputError, Space

NUMBERS, CATEGORIES = ["income", "age (years)"], ["city", "job"]


@pytest.fixture(scope="module")
def people():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(
        {
            "city": rng.choice(["Oslo", "Bern", "Riga"], 400),
            "income": rng.normal(50, 12, 400).round(),
            "job": rng.choice(["no", "yes"], 400),
            "age (years)": rng.integers(20, 70, 400).astype(float),
        }
    ).astype(dict.fromkeys(NUMBERS, np.float32))
    merit = (rows.income - 50) / 12 + (rows.city == "Bern") - (rows.job == "no") + rng.normal(0, 0.3, 400)
    return rows, np.where(merit > 0, "good", "bad"), Space.fit(rows, 3, categorical="auto", epochs=20, progress=False)


def judged(rows, matrix):
    """ONNX Runtime's labels and probabilities of the last class."""
    session = onnxruntime.InferenceSession("model.onnx")
    names = [port.name for port in session.get_inputs()]
    if matrix:
        feed = {names[0]: np.float32(matrix(rows))}
    else:
        typed = rows.astype(dict.fromkeys(NUMBERS, np.float32))
        feed = {name: typed[[own]].to_numpy() for name, own in zip(names, rows, strict=True)}
    labels, chances = session.run(None, feed)
    return np.ravel(labels), pd.DataFrame(chances).to_numpy()[:, -1]


def check_answers(people, model, matrix=None, target="good"):
    rows, _, space = people
    onnx.save(model, "model.onnx")
    space.save("space")
    rows[judged(rows, matrix)[0] != target][:20].to_csv("refused.csv", index=False)
    listed = run(
        "counterfactual", "space", "refused.csv", "--classifier", "model.onnx", "--target", target, "-o", "a.csv"
    )
    labels, chances = judged(pd.read_csv("a.csv"), matrix)
    assert list(labels) == [target] * 20
    np.testing.assert_allclose(column(listed, "probability"), chances, atol=1e-4)


def numbers(rows):
    return rows[NUMBERS].to_numpy()


def dummies(rows):
    kinds = {"city": ["Bern", "Oslo", "Riga"], "job": ["no", "yes"]}
    return pd.get_dummies(rows.astype({name: pd.CategoricalDtype(own) for name, own in kinds.items()})).to_numpy()


@pytest.mark.parametrize(
    ("encoder", "last"),
    [
        (OneHotEncoder(), LogisticRegression()),
        (OneHotEncoder(drop="first"), MLPClassifier([8], solver="lbfgs", random_state=0)),
        (OrdinalEncoder(), RandomForestClassifier(20, random_state=0)),
        (OneHotEncoder(handle_unknown="ignore"), GradientBoostingClassifier(n_estimators=20)),
    ],
)
def test_a_pipeline_with_categories(people, encoder, last):
    rows, labels, _ = people
    steps = [("n", make_pipeline(SimpleImputer(), StandardScaler()), NUMBERS), ("c", encoder, CATEGORIES)]
    check_answers(people, to_onnx(make_pipeline(ColumnTransformer(steps), last).fit(rows, labels), rows[:1]))


@pytest.mark.parametrize(
    ("model", "matrix"),
    [
        (RandomForestClassifier(20, random_state=0), numbers),
        (RandomForestClassifier(20, random_state=0), dummies),
        (make_pipeline(StandardScaler(), LogisticRegression()), dummies),
        (make_pipeline(StandardScaler(), Normalizer(), LogisticRegression()), numbers),
        (make_pipeline(StandardScaler(), Binarizer(), LogisticRegression()), numbers),
        (
            VotingClassifier(
                [("a", LogisticRegression()), ("b", RandomForestClassifier(5, random_state=0))],
                voting="soft",
                flatten_transform=False,
            ),
            numbers,
        ),
    ],
)
def test_a_model_of_one_matrix(people, model, matrix):
    values = np.float32(matrix(people[0]))
    check_answers(people, to_onnx(model.fit(values, people[1]), values[:1]), matrix)


@pytest.mark.full
@pytest.mark.parametrize("library", ["xgboost", "lightgbm"])
def test_boosted_trees(people, library):
    import lightgbm
    import onnxmltools
    import xgboost
    from onnxmltools.convert.common.data_types import FloatTensorType

    model = xgboost.XGBClassifier() if library == "xgboost" else lightgbm.LGBMClassifier(verbose=-1)
    model.fit(np.float32(dummies(people[0])), np.int64(people[1] == "good"))
    convert = getattr(onnxmltools, f"convert_{library}")
    check_answers(people, convert(model, initial_types=[("x", FloatTensorType([None, 7]))]), dummies, 1)


def random_trees(rng, **changes):
    """Five trees of depth 3, with every kind of comparison at whole thresholds."""
    ids = np.tile(np.arange(15), 5)
    trees, leaves = np.repeat(np.arange(5), 15), ids >= 7
    modes = rng.choice([f"BRANCH_{mode}" for mode in ("LEQ", "LT", "GTE", "GT", "EQ", "NEQ")], 75)
    lists = {
        "nodes_treeids": trees,
        "nodes_nodeids": ids,
        "nodes_featureids": rng.integers(0, 2, 75),
        "nodes_values": rng.integers(-1, 2, 75).astype(float),
        "nodes_modes": np.where(leaves, "LEAF", modes),
        "nodes_truenodeids": np.where(leaves, 0, 2 * ids + 1),
        "nodes_falsenodeids": np.where(leaves, 0, 2 * ids + 2),
        "class_treeids": trees[leaves],
        "class_nodeids": ids[leaves],
        "class_ids": rng.integers(0, 3, 40),
        "class_weights": rng.normal(size=40),
        "base_values": rng.normal(size=3),
        "classlabels_int64s": np.arange(3),
    }
    attributes = {name: np.asarray(values).tolist() for name, values in (lists | changes).items()}
    node = helper.make_node(
        "TreeEnsembleClassifier", ["x"], ["label", "p"], domain="ai.onnx.ml", post_transform="SOFTMAX", **attributes
    )
    ports = [helper.make_tensor_value_info(*port) for port in (("x", 1, ["n", 2]), ("label", 7, ["n"]), ("p", 1, None))]
    graph = helper.make_graph([node], "trees", ports[:1], ports[1:])
    onnx.save(helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("ai.onnx.ml", 1)]), "t.onnx")
    return "t.onnx"


@pytest.fixture
def plane():
    b = Builder()
    return Space.from_onnx(b.save("plane.onnx", mean=b.Identity(b.input("z", ["n", 2]))))


@pytest.mark.parametrize("seed", range(5))
def test_random_trees_give_the_probabilities_of_onnx_runtime(plane, seed):
    rng = np.random.default_rng(seed)
    file, points = random_trees(rng), np.float32(rng.integers(-4, 5, (101, 2)) / 2)
    expected = onnxruntime.InferenceSession(file).run(["p"], {"x": points})[0]
    np.testing.assert_allclose(plane.classify(file, points), expected, atol=1e-5)


@pytest.mark.parametrize(
    "damage",
    [
        {"nodes_truenodeids": [0] * 75},
        {"nodes_falsenodeids": [99] * 75},
        {"nodes_featureids": [2] * 75},
        {"class_ids": [3] * 40},
        {"nodes_values": [0.0]},
    ],
)
def test_damaged_trees_are_refused(plane, damage):
    with pytest.raises(InputError, match="export the model again"):
        plane.classify(random_trees(np.random.default_rng(0), **damage), [[0, 0]])


def test_trees_and_labels_are_refused_where_they_cannot_serve(plane):
    term = {"kind": "cost", "classifier": random_trees(np.random.default_rng(0)), "class": 1}
    with pytest.raises(InputError, match="no gradient"):
        plane.steer({"term": [term]})
    b = Builder()
    with pytest.raises(InputError, match="gives labels"):
        plane.classify(b.save("l.onnx", y=b.Floor(b.MatMul(b.input("x", ["n", 2]), np.ones((2, 1))))), [[0, 0]])


def test_one_probability_is_not_taken_for_a_logit(plane):
    b = Builder()
    file = b.save("p.onnx", y=b.Sub(1.0, b.Sigmoid(b.MatMul(b.input("x", ["n", 2]), np.ones((2, 1))))))
    assert plane.classify(file, [[5, 5]])[0, 1] == pytest.approx(1 / (1 + np.exp(10)), 0.01)


def estimator(last, people, labels=None):
    first = ColumnTransformer([("n", StandardScaler(), NUMBERS), ("c", OneHotEncoder(), CATEGORIES)])
    return make_pipeline(first, last).fit(people[0], people[1] if labels is None else labels)


def test_a_class_whose_name_is_the_index_of_another_is_refused(people):
    rows, labels, space = people
    model = estimator(LogisticRegression(), people, np.where(labels == "good", 1, 2))
    with pytest.raises(InputError, match="name:1"):
        space.counterfactual(rows[:9], model, 1)
    for target, expected in (("1", 1), ("name:1", 1), ("index:1", 2), (2, 2), (0, 1)):
        assert set(model.predict(space.counterfactual(rows[:9], model, target).value)) == {expected}


@pytest.mark.parametrize("last", [FixedThresholdClassifier(LogisticRegression(), threshold=0.8), LinearSVC()])
def test_an_answer_is_one_that_predict_accepts(people, last):
    rows, _, space = people
    model = estimator(last, people)
    found = space.counterfactual(rows[model.predict(rows) == "bad"][:20], model, "good")
    assert set(model.predict(found.value)) == {"good"}
    if hasattr(model, "predict_proba"):
        assert np.median(found.probability) < 0.9
        steps, probabilities = found.steps(0)
        np.testing.assert_allclose(probabilities, model.predict_proba(steps)[:, 1])


def test_rows_with_empty_cells_reach_the_classifier_in_batches(people):
    rows, _, space = people
    given = rows.copy()
    given.loc[::3, "income"] = np.nan
    calls = []

    def by_age(frame):
        calls.append(len(frame))
        return frame["age (years)"].rank(pct=True).to_numpy()

    space.fairness(given, by_age, 1)
    assert calls == [1, given.income.isna().sum() - 1, len(given)]

    def by_income_in_one_city(frame):
        return np.where(frame.city == rows.city[0], 0.9, 0.9 + 0 * frame.income)

    with pytest.warns(ConvergenceWarning, match="'income' is empty"):
        found = space.counterfactual(given[:30], by_income_in_one_city, 1)
    assert list(found.status == "not_finite") == list((given.income.isna() & (given.city != rows.city[0]))[:30])


def test_a_bad_row_fails_alone_and_is_marked(people):
    rows, _, space = people
    model = estimator(LogisticRegression(), people)
    given = rows[model.predict(rows) == "bad"][:5].astype({"income": object})
    given.iloc[1, 1], given.iloc[2, 0], given.iloc[3, 1] = np.nan, "Olso", "much"
    with pytest.warns(ConvergenceWarning, match="row 1: column 'income' is empty"):
        found = space.counterfactual(given[:3].infer_objects(), model, "good")
    assert list(found.status) == ["converged", "not_finite", "not_finite"]
    assert found.value[1:].astype(str).equals(given[1:3].astype(str))

    space.save("space")
    onnx.save(to_onnx(model, rows[:1]), "model.onnx")
    given.to_csv("rows.csv", index=False)
    words = ["space", "rows.csv", "--classifier", "model.onnx", "--target", "good"]
    run("counterfactual", *words, "-o", "out.csv", status=3)
    written = pd.read_csv("out.csv")
    assert list(written.counterfactual_status) == ["answered", *["not_finite"] * 3, "answered"]
    assert (written.city[2], written.income[3]) == ("Olso", "much")
    run("counterfactual", *words, "-o", "out.npy", status=3)
    assert np.isnan(np.load("out.npy")).all(1).tolist() == [False, True, True, True, False]
    assert "'Olso'" in refusal("fairness", *words, "-k", 2)
