"""Hierarchies, flows and explanations."""

from pathlib import Path

import numpy as np

from geodesica import Classifier, Flow, Hierarchy, Similarity, Space, rejection_abc

codes, labels, images, theta, x = (np.load(f"{name}.npy") for name in ("codes", "labels", "images", "theta", "x"))
SMALL = {"epochs": 1, "blocks": 2, "hidden": 8}

edges = [line.split() for line in Path("edges.tsv").read_text().splitlines()]
tree = Hierarchy.fit(edges, 5, epochs=20)
assert len(tree.nearest("dog")) > 0 and len(tree.ancestors("dog")) > 0
assert tree.is_a("dog", "animal") > tree.is_a("animal", "dog")
tree.export("vectors.txt")
tree.report().save("disk.html")
training, held_out = Hierarchy.split(edges)
Hierarchy.fit(training, 2, geometry="lorentz", optimizer="adam", closure=False, epochs=2).score(held_out)
Hierarchy.fit([("dog", "puppy")], parent_first=True, extend=tree, epochs=2).score()

flow = Flow.fit(theta[:60], model="coupling", architecture="dense", **SMALL)
assert flow.sample(20).value.shape == (20, 2) and flow.log_prob(theta[:5]).value.shape == (5,)
assert np.allclose(flow.decode(flow.encode(theta[:5])).value, theta[:5], atol=1e-3)
flow.export("exported.onnx")
assert Space.from_onnx("exported.onnx").dim == 2

posterior = Flow.fit(theta, given=x, bounds=(-1, 1), **SMALL)
assert np.abs(posterior.sample(20, given=[0, 0]).value).max() <= 1
posterior.check()
posterior.check(theta[:20], x[:20])
posterior.report(given=[0, 0]).save("corner.png")
assert rejection_abc(theta, x, [0, 0]).shape == (100, 2)
random = np.random.default_rng(0)
posterior = Flow.from_simulator(
    lambda n: random.normal(size=(n, 1)),
    lambda mean: random.normal(mean[:, None], 1, (len(mean), 5, 1)),
    60,
    summary="set",
    **SMALL,
)
assert posterior.sample(20, np.zeros((5, 1))).value.shape == (20, 1)

classifier = Classifier.fit(images, labels, beta=5, epochs=1)
found = classifier.predict(images[:4])
assert found.labels.shape == found.outlier_scores.shape == (4,) and found.log_posteriors.shape == (4, 3)
assert np.allclose(classifier.heat_maps(images[:4]).sum((2, 3)), found.log_posteriors, rtol=1e-3, atol=1e-3)
classifier.report(images[:8]).save("heat-maps.png")

sources, spreads = Space.disentangle(theta[:60], labels, epochs=1)
assert sources.dim == len(spreads) == 2

concepts = Space.from_onnx("globe.onnx", codes, labels).concepts()
assert concepts.activity(codes[:4]).shape == (4, 3)
for straight in (False, True):
    assert concepts.move(2, [0, 0], amount=0.5, straight=straight).value[0] > 0

assert Similarity.fit(images, labels, geometry="poincare", dim=4, epochs=1).encode(images).shape == (60, 4)
assert len(Similarity.fit(images, triplets=np.load("triplets.npy"), epochs=1).encode(images)) == 60
