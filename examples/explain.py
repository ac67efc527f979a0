"""A generative classifier, learned similarity, GIN and concept axes on Fashion-MNIST. Usage: explain.py FOLDER"""

import gzip
import sys
from pathlib import Path

import numpy as np
from sklearn.neighbors import KNeighborsClassifier

from geodesica import Classifier, Similarity, Space

NAMES = np.array(["T-shirt", "trouser", "pullover", "dress", "coat", "sandal", "shirt", "sneaker", "bag", "boot"])


def fashion(part: str) -> tuple[np.ndarray, np.ndarray]:
    def read(name: str, header: int) -> np.ndarray:
        file = Path(f"/usr/share/datasets/fashion-mnist/{part}-{name}-ubyte.gz")
        return np.frombuffer(gzip.decompress(file.read_bytes()), np.uint8, -1, header)

    return read("images-idx3", 16).reshape(-1, 28, 28), NAMES[read("labels-idx1", 8)]


out = Path(sys.argv[1])
(images, labels), (tests, answers) = fashion("train"), fashion("t10k")

classifier = Classifier.fit(images, labels)
print(f"classifier: accuracy {(classifier.predict(tests).labels == answers).mean():.3f}")
some, rows = tests[:1000], np.arange(1000)
found = classifier.predict(some)
best = found.log_posteriors.argmax(1)
heat = classifier.heat_maps(some)[rows, best].reshape(1000, -1)
print(f"heat maps: sums are off by {np.abs(heat.sum(1) - found.log_posteriors[rows, best]).max():.12f}")
for name, scores in (("hottest", heat), ("random", np.random.default_rng(0).random(heat.shape))):
    kept = (scores.argsort(1).argsort(1) < 44).reshape(1000, 7, 7).repeat(4, 1).repeat(4, 2)
    left = np.exp(classifier.predict(some * kept).log_posteriors[rows, best]).mean()
    print(f"5 of 49 regions blanked, {name}: posterior {left:.3f}")
upturned = classifier.predict(255 - some).outlier_scores
print(f"outlier scores: median {np.median(found.outlier_scores):.1f}, and {np.median(upturned):.1f} for negatives")
classifier.report(tests[:8]).save(out / "heat-maps.png")

similarity = Similarity.fit(images, labels)
for name, encode in (("pixels", lambda x: x.reshape(len(x), -1).astype(np.float32)), ("learned", similarity.encode)):
    accuracy = KNeighborsClassifier(1).fit(encode(images), labels).score(encode(tests), answers)
    print(f"nearest neighbour, {name}: {accuracy:.3f}")

Space.disentangle(images[:20_000], labels[:20_000])[0].report(layers=["traversals"]).save(out / "gin.png", "traversals")
shoes = np.isin(labels, ["sandal", "sneaker", "boot", "bag"])
Space.fit(images[shoes], 8, labels[shoes], likelihood="bernoulli").report(layers=["concepts"]).save(
    out / "concepts.png", "concepts"
)
