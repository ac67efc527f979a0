"""Data in the disk, and inference."""

import inspect

import numpy as np
import pandas

from geodesica import Classifier, Flow, Hierarchy, Similarity

SMALL = {"epochs": 1, "hidden": 8}
flowers = pandas.read_csv("flowers.csv")
data, labels = flowers[["a", "b", "c"]], flowers["species"]

Hierarchy.fit(pandas.read_csv("edges.tsv", sep="\t", names=["child", "parent"]), 2, random_start=True, epochs=2)
Hierarchy.embed(data, labels, standardize=True).report().save("disk.png")
names = [f"row{i}" for i in range(20)]
disk = Hierarchy.embed(np.load("gaps.npy"), distances=True, names=names, root="row3", neighbors=5)
assert disk.is_a("row0", "row3") > disk.is_a("row3", "row0")

for model in (Flow.fit(data, **SMALL), Classifier.fit(data, labels, epochs=1), Similarity.fit(data, labels, epochs=1)):
    assert model.columns == ["a", "b", "c"]
assert Flow.fit(flowers, categorical="auto", **SMALL).sample(5).value.shape == (5, 4)
flow = Flow.fit(np.load("theta.npy"), np.load("x.npy"), missing="random", blocks=2, **SMALL)
assert flow.sample(5, [0, np.nan]).value.shape == (5, 2)
flow.check(near=[0, 0])

random = np.random.default_rng(0)


def prior(n):
    return np.c_[random.lognormal(0, 1.5, n), random.integers(1, 5, n)]


def simulator(theta, rng):
    return [rng.gamma(steps, 1 / rate, rng.integers(4, 7)) for rate, steps in theta]


def trials(mean, rng):
    return rng.normal(mean, 1, (len(mean), 10))


seen = random.gamma(3, 1, 5)
flow = Flow.from_simulator(prior, simulator, 200, observation=seen, rounds=2, summary="set", blocks=2, **SMALL)
assert flow.sample(10).value.shape == (10, 2) and len(flow.probabilities()) == 4
flow.check_predictions(simulator)
flow.report(simulator=simulator).save("posterior.html")

models = {"no effect": (lambda n: np.zeros((n, 1)), trials), "effect": (lambda n: random.normal(size=(n, 1)), trials)}
flow = Flow.from_models(models, 100, summary="set", workers=2, **SMALL)
assert set(flow.probabilities(random.normal(1, 1, 10))) == set(models)
inspect.signature(Flow.from_simulator).bind(prior, simulator, client="a Dask client")
