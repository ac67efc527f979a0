"""Flows, the models that explain, and reports, from Python."""

import io
import pickle
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from support import assert_close, computed, saved

import geodesica
from geodesica import Classifier, Flow, Similarity, Space

RANDOM = np.random.default_rng(0)
LABELS = RANDOM.integers(2, size=600)
BLOBS = RANDOM.normal(size=(600, 3)) + 8 * np.outer(LABELS, [1, 0, 0])


def test_a_simulator_gives_a_posterior_that_travels():
    random = np.random.default_rng(0)

    def simulate(theta):
        return np.where(random.uniform(size=theta.shape) < 0.01, np.nan, random.normal(theta))

    with pytest.warns(UserWarning, match="dropped"):
        flow = Flow.from_simulator(lambda n: random.normal(size=(n, 2)), simulate, 3500, epochs=2, checkpoint="state")
    assert 30 < flow.dropped < 120
    assert not Path("state").exists()
    samples = flow.sample(3000, [1, -1]).value
    assert_close(np.r_[samples.mean(0), samples.var(0)], [0.5, -0.5, 0.5, 0.5], 0.2)
    assert_close(flow.decode(flow.encode(samples[0], [1, -1]), [1, -1]).value, samples[0], 1e-4)
    assert float(flow.log_prob([0.5, -0.5], [1, -1])) == pytest.approx(-np.log(np.pi), abs=0.15)
    assert flow.check().coverage(0.9) == pytest.approx([0.9] * 3, abs=0.08)
    assert (pickle.loads(pickle.dumps(flow)).sample(3000, [1, -1]).value == samples).all()
    flow.save("flow")
    assert (computed("flow", "sample", "flow", "--given", saved("seen", [1, -1]), "--count", 3000) == samples).all()
    with pytest.warns(UserWarning, match="far from all simulations"):
        flow.sample(1, [30, 0])
    assert flow.report().figures == ["corner", "samples", "ranks", "coverage"]
    assert geodesica.rejection_abc([1, 2, 3], [10, 20, 30], 29, 1) == [[3]]


def test_labelled_data_gives_classes_codes_and_concepts():
    classifier = pickle.loads(pickle.dumps(Classifier.fit(BLOBS, LABELS, epochs=15)))
    prediction = classifier.predict(BLOBS)
    assert (prediction.labels == LABELS.astype(str)).all()
    assert_close(classifier.heat_maps(BLOBS).sum(2), prediction.log_posteriors, 1e-9)

    similarity = pickle.loads(pickle.dumps(Similarity.fit(BLOBS, LABELS, dim=2, geometry="poincare", epochs=15)))
    nearest = similarity.space.neighbors(similarity.encode(BLOBS), k=1).indices[:, 0]
    assert (LABELS[nearest] == LABELS).all()

    space, spreads = Space.disentangle(BLOBS, LABELS, epochs=3, blocks=2)
    assert sorted(spreads, reverse=True) == list(spreads)
    concepts, start = space.concepts(), space.codes[LABELS == 0][0]
    assert [name for name, _ in concepts.active(start)] == ["0"]
    moved = concepts.move(1, start, [0, 1]).value
    assert_close(space.decode(moved) - space.decode(start), [[0, 0, 0], [8, 0, 0]], 0.15)


def test_a_report_shows_in_a_notebook_and_saves(digits):
    report = Space.load(digits).steer(avoid=2).report(0, 1500, layers=["traversals"], title='"><b>')
    assert report.figures == ["map", "paths", "traversals"]
    assert report._repr_html_().count("<") == 2
    assert Image.open(io.BytesIO(report.png("paths"))).width > 1000
    assert "0: steered" in report.svg("paths")
    report.save("page.html")
    assert Path("page.html").read_text() == report.html()
    with pytest.raises(geodesica.InputError, match="'paths'"):
        report.svg("path")
    assert "dog" in geodesica.Hierarchy.fit([("dog", "animal"), ("cat", "animal")], 2, epochs=5).report().svg()
