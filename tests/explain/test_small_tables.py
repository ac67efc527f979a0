"""Flows learn a few hundred rows by heart, unless some are held out. Each is judged on rows that it has not seen."""

import numpy as np
import pytest
from scipy.stats import multivariate_normal
from sklearn.datasets import load_breast_cancer, load_iris, load_wine
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import scale

from geodesica import Classifier, Flow, Space


def split(load, count, seed=0):
    rows, labels = load(return_X_y=True)
    order = np.random.default_rng(count + seed).permutation(len(rows))
    rows, labels = scale(rows)[order], labels[order]
    return rows[:count], labels[:count], rows[count:], labels[count:]


@pytest.mark.parametrize(("load", "count"), [(load_wine, 40), (load_iris, 60), (load_breast_cancer, 300)])
def test_a_classifier_is_as_good_as_a_linear_one_and_knows_it(load, count):
    scores = []
    for seed in range(5):
        rows, labels, new, truth = split(load, count, seed)
        found = Classifier.fit(rows, labels).predict(new)
        right = np.mean(np.asarray(found.labels).astype(int) == truth)
        linear = LogisticRegression().fit(rows, labels).score(new, truth)
        scores.append([right, linear, np.exp(found.log_posteriors.max(1)).mean()])
        assert np.median(found.outlier_scores) < 3
    right, linear, sureness = np.mean(scores, 0)
    assert right > linear - 0.05
    assert sureness < right + 0.06


@pytest.mark.parametrize("constant", [0, 37.5])
def test_a_column_that_was_constant_marks_an_outlier_and_leaves_its_class(constant, tmp_path):
    rows, labels, new, _ = split(load_wine, 120)
    Classifier.fit(np.c_[rows, np.full(120, constant)], labels).save(tmp_path / "classifier")
    classifier = Classifier.load(tmp_path / "classifier")
    usual, changed = (classifier.predict(np.c_[new, np.full(len(new), constant + step)]) for step in (0, 100))
    np.testing.assert_allclose(changed.log_posteriors, usual.log_posteriors, atol=1e-6)
    assert np.median(usual.outlier_scores) < 3 < np.median(changed.outlier_scores)


def test_the_density_of_narrow_classes_integrates_to_one():
    rng = np.random.default_rng(0)
    labels = rng.integers(2, size=200)
    rows = rng.normal(size=(200, 2)) @ [[0.5, 0.3], [0, 0.3]] + 4 * labels[:, None] - 2
    found = Classifier.fit(rows, labels).predict(np.mgrid[-10:10:0.05, -10:10:0.05].reshape(2, -1).T)
    assert np.exp(found.log_likelihoods).sum() * 0.05**2 == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("load", [load_wine, load_iris])
def test_a_density_is_as_good_as_a_normal_one(load):
    rows, _, new, _ = split(load, 100)
    normal = multivariate_normal(rows.mean(0), np.cov(rows.T))
    assert np.median(Flow.fit(rows).log_prob(new)) > np.median(normal.logpdf(new)) - 1


def test_new_rows_get_disentangled_codes_of_the_usual_size():
    rows, labels, new, _ = split(load_iris, 100)
    space = Space.disentangle(rows, labels)[0]
    assert (np.asarray(space.encode(new)).std(0) < 3 * space.codes.std(0)).all()
