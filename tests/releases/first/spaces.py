"""Spaces, paths, steering, geometry, statistics and pages."""

import pickle
import signal
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
import pandas
from matplotlib import pyplot

import geodesica
from geodesica import Manifold, Space

codes, labels, images, points = (np.load(f"{name}.npy") for name in ("codes", "labels", "images", "points"))
(a, b), GREAT_CIRCLE = np.load("places.npy")[0], 1.0467


def near(actual, expected, share=0.01):
    return np.linalg.norm(np.subtract(actual, expected)) <= share * np.linalg.norm(expected)


# Making a space.
globe = Space.from_onnx("globe.onnx", codes, labels)
space = Space.from_onnx("noisy.onnx", codes, labels, data=images)
space.save("space")
space = pickle.loads(pickle.dumps(Space.load("space")))
assert space.dim == 2 and space.codes.shape == (60, 2) and set(space.labels) == {"0", "1", "2"}
assert space.decode(points).shape == (12, 8, 8)
assert space.encode(space.decode(points)).value.shape == (12, 2)
for outputs in (
    {"mean": "scores", "std": "positive"},
    {"mean": "scores", "variance": "positive"},
    {"mean": "positive", "log_variance": "scores"},
    {"mean": "scores", "likelihood": "negative-binomial", "logits": True, "dispersion": 2},
):
    assert Space.from_onnx("conditional.onnx", latent="code", fix={"condition": [0, 1]}, **outputs).dim == 2

rows, species = geodesica.read_data("flowers.csv", label_column="species", ignore_column="c")
assert rows.shape == (60, 2) and len(species) == 60
assert geodesica.read_data("photos", classes=["cats"], image_size=16)[0].shape == (6, 16, 16)
for options in (
    {"hidden": [8, 8], "batch": 16, "learning_rate": 0.01, "validation": 0, "beta": 2, "scale": "common", "seed": 1},
    {"model": "wgan"},
    {"model": "gplvm", "inducing": 8},
    {"latent": "hyperbolic"},
    {"metric": {"term": [{"kind": "local_covariance"}]}},
):
    assert Space.fit(rows, 2, species, epochs=1, **options).codes.shape == (60, 2)
assert Space.fit(images, 3, labels, likelihood="bernoulli", architecture="conv", epochs=1).dim == 3

# Paths.
path = globe.path(a, b, tolerance=0.005, time_limit=600, start="roadmap")
assert path.status == "converged" and near(path.length, GREAT_CIRCLE) and path.error <= 0.005 * path.length
assert pickle.loads(pickle.dumps(path)).length == path.length
assert path.sample(7).shape == (7, 2)
path.plot()
paths = space.path(pandas.DataFrame(codes[:3]), codes[3:6])
assert paths.sample(5).shape == (3, 5, 2) and [curve.shape[1] for curve in paths.points] == [2, 2, 2]
paths[:2].plot(pyplot.subplots()[1], linewidth=1, markersize=2).set(title="two paths")
assert space.path(0, 1, via=[4, 7]).length > space.path(0, 1).length
assert near(globe.distance(a, b).value, GREAT_CIRCLE)
assert space.strip(path.sample(4)).startswith(b"\x89PNG")
assert space.classify("model.onnx", points).shape == (12, 2)

with warnings.catch_warnings(record=True) as caught:
    warnings.simplefilter("always")
    assert space.path(0, 1, time_limit=1e-9).status == "time_limit"
assert geodesica.ConvergenceWarning in [warning.category for warning in caught]
try:
    space.path(0, 60)
except geodesica.InputError as error:
    assert isinstance(error, ValueError)
else:
    sys.exit("a code that does not exist was taken")

# Steering.
Path("recipe.toml").write_text('[[term]]\nkind = "cost"\nlabel = "2"\n')
recipe = {"projection": {"components": 4}, "term": [{"kind": "cost", "data": space.decode(points), "components": 2}]}
for steered in (
    space.steer(avoid=2, prefer=0, stay_near_data=True),
    space.steer("recipe.toml"),
    space.steer(recipe, noise="exact"),
    Space.from_points(codes, labels).steer(stay_near_data=True),
):
    assert steered.path(0, 1).length > 0
plane = Space.from_function(lambda z: 2 * z, codes)
assert near(plane.steer(cost=lambda decoded: 9 + 0 * decoded[:, 0]).path(a, b).length, 3 * 2 * 1.6)

# Geometry.
velocity = globe.log(a, b)
assert velocity.status == "converged" and velocity.error < 0.02
assert near(globe.exp(a, velocity.value).value, b, 0.03)
moved = globe.transport(a, b, [0, 1]).value
assert near(globe.inner(b, moved, moved), 1, 0.03)
assert near(globe.tensor(a), np.diag([np.cos(0.8) ** 2, 1])) and near(globe.log_volume(a), np.log(np.cos(0.8)))
assert near(globe.curvature(a).value, 1, 0.03)
assert near(Manifold.named("poincare:2").distance([0, 0], [0.5, 0]).value, np.log(3))
half_plane = Manifold.from_tensors(lambda p: np.eye(2) / np.where(p[:, 1] > 0, p[:, 1], np.nan)[:, None, None] ** 2, 2)
assert near(half_plane.path([-1, 1], [1, 1]).length, np.arccosh(3))

# Statistics.
whole = globe.distances(points).value
assert whole.shape == (12, 12) and globe.distances(points, codes[:3], fast=True).value.shape == (12, 3)
for shard in range(2):
    globe.save_shard(f"part{shard}", shard, 2, points)
assert near(geodesica.merge(["part0", "part1"]).value, whole, 0.02)
assert np.shape(globe.neighbors(points, k=3).status) == (12, 3)
assert np.abs(globe.mean([[-0.5, 0], [0.5, 0]], weights=[1, 3]).point - [0.25, 0]).max() < 0.02
globe.pga(points, k=2)
globe.kmeans(points, k=2)
globe.kmedoids(points, k=2)
globe.gmm(points, k=1)
lands = globe.lands(points, k=1, tolerance=0.1)
draws, components = lands.sample(5, tolerance=0.1)
assert draws.shape == (5, 2) and len(components) == 5 and len([land.status for land in lands.components]) == 1
assert globe.density(codes[:3], points, tolerance=0.05).value.shape == (3,)
assert globe.sample_prior(40, seed=1).shape == globe.sample(40, log_scale=0, seed=1).points.shape == (40, 2)
precision, recall = score = geodesica.score(codes, codes)
assert precision == recall == score.precision == 1

# Pages.
report = space.report(layers=["traversals"])
report.save("page.html")
report.save("axes.png", "traversals")
assert "<svg" in report.svg() and report.png().startswith(b"\x89PNG")
explore = "import geodesica; geodesica.Space.load('space').explore()"
with subprocess.Popen([sys.executable, "-c", explore], stdout=subprocess.PIPE, text=True) as server:
    address = server.stdout.readline()
    server.send_signal(signal.SIGINT)
assert address.startswith("http://127.0.0.1:")
