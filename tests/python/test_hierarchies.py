import pickle

import pandas
import pytest

from geodesica import Hierarchy, Manifold

EDGES = [(i, (i - 1) // 3) for i in range(1, 121)]


def test_a_tree_is_fitted_queried_and_pickled():
    model = pickle.loads(pickle.dumps(Hierarchy.fit(pandas.DataFrame(EDGES), 3)))
    assert model.score().mean_average_precision > 0.95
    assert {name for name, _ in model.ancestors(120, 4)} == {"39", "12", "3", "0"}
    assert model.depth(0) < model.depth(3) < model.depth(120)
    assert model.is_a(120, 3) > max(model.is_a(3, 120), model.is_a(120, 1))
    ends = (model.points[model.names.index(name)] for name in ("3", "12"))
    assert float(Manifold.named("poincare:3").distance(*ends)) == pytest.approx(model.distance(3, 12))
    assert Hierarchy.fit([("new", 39)], extend=model).ancestors("new", 4)[0][0] in ("39", "12", "3", "0")


def test_link_prediction():
    training, held_out = Hierarchy.split(EDGES)
    assert Hierarchy.fit(training, 5, closure=False).score(held_out).mean_rank < 5
