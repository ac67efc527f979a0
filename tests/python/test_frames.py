"""A data frame takes the same rules as its CSV file."""

import pickle

import numpy as np
import pandas
import pytest
from support import assert_close, run

from geodesica import Classifier, Flow, Hierarchy, InputError, Similarity, Space, rejection_abc

X = np.random.default_rng(0).normal(size=(60, 3)) * [5, 2, 1]
FRAME = pandas.DataFrame(X, columns=["a", "b", "c"]).assign(PassengerId=range(1, 61), label=["#ai", "ml"] * 30)
SHUFFLED = FRAME.assign(more="text")[["c", "more", "b", "a"]]


@pytest.mark.parametrize(
    ("fit", "use"),
    [
        (lambda data: Space.fit(data, 2, model="ppca"), lambda model, data: model.encode(data).value),
        (lambda data: Space.disentangle(data, epochs=2)[0], lambda model, data: model.encode(data).value),
        (lambda data: Classifier.fit(data, epochs=2), lambda model, data: model.predict(data).log_posteriors),
        (lambda data: Similarity.fit(data, epochs=2), lambda model, data: model.encode(data)),
        (lambda data: Flow.fit(data, epochs=2), lambda model, data: model.log_prob(data).value),
    ],
)
def test_every_class_leaves_out_ids_and_matches_names(fit, use):
    FRAME.to_csv("t.csv", index=False)
    with pytest.warns(UserWarning, match="left out: PassengerId, which counts the rows"):
        model = pickle.loads(pickle.dumps(fit(FRAME)))
    assert model.columns == ["a", "b", "c"]
    assert (use(model, SHUFFLED) == use(fit("t.csv"), X)).all()
    with pytest.raises(InputError, match="such as 'b'"):
        use(model, FRAME.drop(columns="b"))


def test_observations_and_points_are_matched_by_name():
    flow = Flow.fit(X[:, :1], FRAME, epochs=2)
    for given in (SHUFFLED[:1], SHUFFLED.iloc[0]):
        assert (flow.sample(3, given).value == flow.sample(3, X[0]).value).all()
        assert (rejection_abc(X[:, :1], FRAME, given, 1) == X[0, 0]).all()
    assert_close(Space.from_points(FRAME[["a", "b", "c"]]).decode(SHUFFLED), X, 1e-6)


def test_numbers_as_text_and_counting_columns_are_settled_as_in_a_file():
    prices = [f"{price:,}" for price in range(951, 1971, 17)]
    frame = FRAME[["a", "PassengerId"]].assign(price=np.random.default_rng(0).permutation(prices))
    space = Space.fit(frame, 3, model="ppca", keep_column="PassengerId")
    back = space.decode(space.codes, frame=True)
    assert list(back) == list(frame)
    assert sorted(back.price.round()) == list(range(951, 1971, 17))
    with pytest.raises(InputError, match=r"row \d+ \(from 0\), column 2 \('price'\): .* may mark thousands"):
        Space.fit(frame.assign(PassengerId=np.arange(60) % 7)[["PassengerId", "price"]], 1, keep_column="PassengerId")


def test_a_mixed_frame_fits_as_its_file_and_decodes_to_a_frame():
    frame = pandas.DataFrame(
        {
            "size": pandas.array([1, None, 3, 4] * 15, "Int64"),
            "kind": ["a", "b", None, "b"] * 15,
            "good": pandas.array([True, False, False, None] * 15, "boolean"),
            "zone": pandas.Categorical([7, 10, 10, 7] * 15),
        }
    )
    space = Space.fit(frame, 2, categorical="auto", epochs=150, hidden=[16])
    frame.to_csv("t.csv")
    run("fit", "t.csv", "--dim", 2, "--categorical", "auto,zone", "--epochs", 150, "--hidden", 16, "-o", "space")
    assert (space.codes == np.load("space/codes.npy")).all()
    back = space.decode(space.encode(frame[:2]).value)
    assert back.drop(columns="size").to_dict("list") == {"kind": ["a", "b"], "good": [True, False], "zone": ["7", "10"]}
    assert space.decode(space.codes, frame=False).shape == (60, 7)
    assert Space.fit(frame, 1, categorical="auto", ignore_column="zone", epochs=1).columns == ["size", "kind", "good"]
    assert space.path(0, 1).decode(4).shape == (4, 7)


@pytest.mark.parametrize(
    "edges",
    [
        pandas.DataFrame({"name": list("wxyz"), "parent_id": [None, 1, 1, 2], "id": [1, 2, 3, 4]}),
        pandas.DataFrame({"parent": [pandas.NA, "1", "1", "2"], "child": list("1234")}),
        [(1, None), (2, 1.0), (3, 1.0), (4, 2.0)],
    ],
)
def test_a_table_of_parents_gives_its_tree(edges):
    model = Hierarchy.fit(edges, 2, epochs=2)
    assert (model.names, model.score().pairs) == (list("1234"), 4)


def test_a_frames_category_na_is_not_missing():
    region = np.tile(["NA", "EU"], 50)
    frame = pandas.DataFrame({"sales": np.random.default_rng(0).normal(size=100), "region": pandas.Categorical(region)})
    space = Space.fit(frame, 2, categorical="auto", epochs=300)
    assert list(space.decode(space.encode(frame).value)["region"]) == list(region)


def test_masked_values_are_missing():
    rows = np.ma.masked_equal([[1, 2], [3, -1], [5, 7]], -1)
    for given in (rows, list(rows)):
        with pytest.raises(InputError, match="is NaN"):
            Space.fit(given, 1, model="ppca")


def test_long_ids_keep_their_digits_beside_a_missing_parent():
    ids = [1_400_000_000_000_000_001 + i for i in range(3)]
    frame = pandas.DataFrame({"id": ids, "parent_id": pandas.array([None, ids[0], ids[0]], "Int64")})
    assert set(Hierarchy.fit(frame, 2).names) == set(map(str, ids))


@pytest.mark.parametrize("links", [{"FR": "EU", "DE": "EU"}, ["FR", "DE"], [1, 2]])
def test_names_are_not_split_into_links(links):
    with pytest.raises(InputError, match="a child"):
        Hierarchy.fit(links, 2)
