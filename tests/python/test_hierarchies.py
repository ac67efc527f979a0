import pickle

import anndata
import numpy as np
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


def test_counts_of_cells_are_placed_by_their_kind_and_not_by_their_depth():
    random = np.random.default_rng(0)
    kinds = np.arange(120) % 3
    counts = random.poisson(random.gamma(1, 3, (3, 80))[kinds] * random.choice([1, 10], (120, 1)))
    cells = anndata.AnnData(counts.astype(np.float32), {"kind": kinds.astype(str)})
    model = pickle.loads(pickle.dumps(Hierarchy.embed(cells, label_column="kind")))
    assert model.labels == list(kinds.astype(str))
    assert all(int(other) % 3 == int(name) % 3 for name in model.names for other, _ in model.nearest(name, 30))
