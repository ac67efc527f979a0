"""Disentanglement, the generative classifier, concepts and learned similarity."""

from pathlib import Path

import numpy as np
import pytest
from scipy.special import logsumexp
from sklearn.neighbors import KNeighborsClassifier
from support import assert_close, column, computed, refusal, run, runtime, saved


def mixed_sources(seed):
    """Two informative and eight noise sources behind a random RealNVP, as in Sorrenson et al. (2020)."""
    random = np.random.default_rng(seed)
    labels = random.integers(5, size=10_000)
    means, spreads = random.uniform(-5, 5, (5, 2)), random.uniform(0.5, 3, (5, 2))
    sources = means[labels] + spreads[labels] * random.normal(size=(10_000, 2))
    x = np.c_[sources, 0.01 * random.normal(size=(10_000, 8))]
    for _ in range(8):
        x = x[:, random.permutation(10)]
        h = x[:, :5]
        for layer in range(3):
            bound = h.shape[1] ** -0.5
            h = (np.maximum(h, 0) if layer else h) @ random.uniform(-bound, bound, (h.shape[1], 10))
            h += random.uniform(-bound, bound, 10)
        x[:, 5:] = x[:, 5:] * np.exp(4 / np.pi * np.arctan(h[:, :5] / 2)) + h[:, 5:]
    return x, labels, sources


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.full) for seed in range(1, 5))])
def test_gin_finds_the_two_informative_sources(seed):
    x, labels, sources = mixed_sources(seed)
    spreads = column(run("disentangle", saved("x", x), "--labels", saved("labels", labels), "-o", "space"), "spread")
    assert spreads[1] > 5 * spreads[2]
    codes = computed("encode", "space", "x.npy")
    correlations = np.abs(np.corrcoef(codes[:, :2].T, sources.T)[:2, 2:])
    assert sorted(correlations.argmax(1)) == [0, 1]
    assert correlations.max(1).min() >= 0.95
    assert_close(computed("decode", "space", saved("codes", codes)), x, 1e-3)


def spots(count, seed):
    """Noise with a bright square in the corner that the class names."""
    random = np.random.default_rng(seed)
    labels, images = random.integers(3, size=count), random.uniform(0, 0.5, (count, 20, 20))
    for image, label in zip(images, labels, strict=True):
        image[tuple(slice(start, start + 4) for start in [(0, 0), (0, 16), (16, 0)][label])] += 0.5
    return images.astype(np.float32), labels


def test_heat_maps_sum_to_the_log_posterior_and_lie_on_the_evidence():
    images, labels = spots(600, 0)
    words = ["--labels", saved("labels", labels), "--epochs", 12, "--blocks", 2, "--hidden", 8]
    run("classifier", "fit", saved("images", images), *words, "-o", "classifier")
    images, labels = spots(50, 1)
    images[-1] = np.random.default_rng(2).uniform(size=(20, 20))
    rows = run("classifier", "predict", "classifier", saved("x", images), "-o", "logs.npy", "--heat-maps", "heat.npy")
    logs, heat = np.load("logs.npy"), np.load("heat.npy")
    assert (column(rows, "class") == labels)[:-1].all()
    assert np.abs(logsumexp(logs, 1)).max() < 1e-9
    assert np.abs(heat.sum((2, 3)) - logs).max() < 1e-6
    for label, corner in enumerate([0, 4, 20]):
        assert heat[:-1][labels[:-1] == label, label].mean(0).argmax() == corner
    scores = column(rows, "outlier_score")
    assert scores[-1] > 3 * scores[:-1].max()
    assert_close(runtime("classifier/classifier.onnx", x=images)[0], np.exp(logs), 1e-3)


def test_a_classifier_of_a_table_is_a_density_and_steers_paths():
    random = np.random.default_rng(0)
    x = random.uniform(-2, 2, (3000, 2))
    labels = np.where(np.linalg.norm(x, axis=1) < 0.8, "disc", "around")
    # The classes touch, so at the default weight the density term blurs their border.
    options = ["--epochs", 25, "--beta", 5]
    run("classifier", "fit", saved("x", x), "--labels", saved("labels", labels), *options, "-o", "classifier")
    assert np.mean([row["class"] for row in run("classifier", "predict", "classifier", "x.npy")] == labels) > 0.95
    # The grid is finest on the data, where the density has thin ridges.
    steps = np.mgrid[-3.5:3.5:0.0125, -3.5:3.5:0.0125].reshape(2, -1).T
    likelihoods = column(run("classifier", "predict", "classifier", saved("grid", np.sinh(steps))), "log_likelihood")
    assert np.exp(likelihoods) @ (0.0125 * np.cosh(steps)).prod(1) == pytest.approx(1, abs=0.01)
    Path("recipe.toml").write_text('[[term]]\nkind = "cost"\nclassifier = "classifier/classifier.onnx"\nclass = 1\n')
    curve = computed("path", "x.npy", "--pairs", saved("pair", [[-1.5, 0.1], [1.5, 0]]), "--metric", "recipe.toml")[0]
    assert np.linalg.norm(curve, axis=1).min() > 0.7


def test_a_tables_heat_map_credits_the_columns_that_tell_the_class():
    random = np.random.default_rng(0)
    labels, x = random.integers(2, size=2000), random.normal(size=(2000, 6))
    x[:, 4] += 4 * labels
    x[:, 1] -= 1.5 * labels
    x *= [1, 1e3, 1e-3, 1, 0.01, 50]
    run("classifier", "fit", saved("x", x), "--labels", saved("labels", labels), "--epochs", 10, "-o", "classifier")
    run("classifier", "predict", "classifier", saved("some", x[:60]), "-o", "logs.npy", "--heat-maps", "heat.npy")
    heat = np.load("heat.npy")
    assert np.abs(heat.sum(2) - np.load("logs.npy")).max() < 1e-6
    own = heat[np.arange(60), labels[:60]].mean(0)
    assert own.argsort()[-2:].tolist() == [1, 4]
    assert np.ptp(own[[0, 2, 3, 5]]) < 0.05 * np.ptp(own)
    run("classifier", "predict", "classifier", saved("one", x[7:8]), "--heat-maps", "alone.npy")
    assert_close(np.load("alone.npy")[0], heat[7], 1e-6)


def test_concepts_are_listed_and_move_by_the_difference_of_the_means():
    x = np.random.default_rng(0).normal(size=(2000, 3)) * [1, 100, 1]
    labels = [
        ";".join(name for name, shown in zip(("big", "red"), row[:2] > 0, strict=True) if shown) or "plain" for row in x
    ]
    words = ["euclidean:3", "--examples", saved("x", x), "--labels", saved("labels", labels)]
    points = saved("points", [[2, 150, 0], [-2, 150, 0]])
    active = [(row["point"], row["concept"]) for row in run("concept", "list", *words, points)]
    assert sorted(active) == [("0", "big"), ("0", "red"), ("1", "red")]
    assert column(run("concept", "list", *words), "accuracy")[[0, 2]].min() > 0.98
    direction = x[x[:, 0] > 0].mean(0) - x[x[:, 0] <= 0].mean(0)
    for straight in ([], ["--straight"]):
        moved = computed("concept", "move", *words, "big", points, "--amount=-2", "--frames", 2, *straight)
        assert_close(moved, (np.load(points)[:, None] - np.outer([1, 2], direction)).reshape(4, 3), 1e-9)
    assert "'red'" in refusal("concept", "move", *words, "rad", points, "-o", "moved.npy")


def test_a_concept_on_the_sphere_is_carried_parallel():
    """Along the equator, north stays north."""
    random = np.random.default_rng(0)
    x = np.c_[np.ones(2001), np.r_[[[0, 0]], np.kron(0.1 * random.normal(size=(500, 2)), [[1], [-1]]).repeat(2, 0)]]
    x[1::2, 1] *= -1
    x /= np.linalg.norm(x, axis=1, keepdims=True)
    words = [
        "sphere:2",
        "--examples",
        saved("x", x),
        "--labels",
        saved("labels", np.where(x[:, 2] > 0, "north", "south")),
    ]
    length = column(run("concept", "list", *words), "length")[0]
    moved = computed("concept", "move", *words, "north", saved("point", [0, 1, 0]), "--amount", 5)
    assert_close(moved[0], [0, np.cos(5 * length), np.sin(5 * length)], 1e-6)


@pytest.mark.parametrize("geometry", ["euclidean", "poincare"])
@pytest.mark.parametrize("source", ["labels", "triplets"])
def test_learned_similarity_ignores_what_does_not_matter(geometry, source):
    random = np.random.default_rng(0)
    x = random.normal(size=(4500, 12))
    labels = (x[:, 0] * x[:, 1] > 0).astype(int)
    triplets = random.integers(4000, size=(40_000, 3))
    triplets = triplets[
        (labels[triplets[:, 0]] == labels[triplets[:, 1]]) & (labels[triplets[:, 0]] != labels[triplets[:, 2]])
    ]
    lesson = saved(source, labels[:4000] if source == "labels" else triplets)
    run(
        "similarity",
        "fit",
        saved("x", x[:4000]),
        f"--{source}",
        lesson,
        "--geometry",
        geometry,
        "--dim",
        3,
        "-o",
        "model",
    )
    assert run("similarity", "encode", "model", saved("x", x), "-o", "codes.npy")[0]["space"] == f"{geometry}:3"
    codes = np.load("codes.npy")
    gaps = computed("distances", f"{geometry}:3", saved("a", codes[4000:]), saved("b", codes[:4000]))
    plain = KNeighborsClassifier(1).fit(x[:4000], labels[:4000]).score(x[4000:], labels[4000:])
    assert (labels[gaps.argmin(1)] == labels[4000:]).mean() > max(0.92, plain + 0.1)


def test_missing_labels_and_wrong_triplets_are_refused():
    x = saved("x", np.random.default_rng(0).normal(size=(50, 3)))
    for command in (["disentangle"], ["classifier", "fit"], ["similarity", "fit"]):
        assert "no labels" in refusal(*command, x, "-o", "model")
        assert "1 class" in refusal(*command, x, "--labels", saved("same", np.zeros(50)), "-o", "model")
    assert "from 0 to 49" in refusal("similarity", "fit", x, "--triplets", saved("t", [[0, 1, 50]]), "-o", "model")
