"""The tether, steering by examples, trajectories, tables, counterfactuals and cells."""

import inspect

import anndata
import numpy as np
import pandas
import scipy.sparse
from matplotlib import pyplot

import geodesica
from geodesica import Manifold, Space

codes, labels, images, examples = (np.load(f"{name}.npy") for name in ("codes", "labels", "images", "examples"))

# Paths.
globe = Space.from_onnx("globe.onnx", codes, tether=1)
assert abs(globe.with_tether(0).path(*np.load("places.npy")[0], start="auto").length - 1.0467) < 0.011
assert abs(Space.from_function(lambda z: 2 * z, dim=2).path([0, 0], [3, 4]).length - 10) < 0.1
assert globe.mean(codes[:5]).status == "converged"
assert globe.density(codes[:3], codes, bandwidth=0.5).value.shape == (3,)
assert np.linalg.norm(globe.sample(40, radius=0.5).points, axis=1).max() <= 0.5
concepts = Manifold.named("euclidean:2").concepts(codes[:3], ["round", "round;red", ""])
assert concepts.move("red", codes[:4], np.array([-1, 0, 1])).value.shape == (4, 3, 2)

space = Space.from_onnx("decoder.onnx", codes, labels, images)
path = space.path(0, 1)
assert path.decode(10).shape == (10, 8, 8) and path.points.shape[1] == 2 and path.gap >= 0
path.plot(frames=0, label="shortest", color="red").figure.savefig("path.png", dpi=30)
path.plot(color_by=codes[:, 0], thumbnails=5, embedding=np.load("umap.npy"))

likeness = {"kind": "likeness", "data": examples, "wish": "avoid", "strength": 10}
for steered in (
    space.steer(avoid_like=examples),
    space.steer(prefer_like=examples, typical=True),
    space.steer({"term": [likeness]}),
    space.steer(cost=lambda decoded: 1 + decoded[:, 0, 0]),
):
    assert steered.path(0, 1).length > 0
assert any("separation" in line for line in space.steer(avoid_like=examples).choices)

# Trajectories.
times = space.pseudotime(0)
assert times.value.shape == times.error.shape == times.status.shape == (60,)
trends = space.path(0, 1, through_data=True).trends()
assert {"start", "end", "highest", "position", "change", "peak"} <= set(trends.changing(5))
assert len(trends.peaking(5)) <= 5 and len(trends.observed()) > 0
trends.plot().save("trends.png")

# Tables and counterfactuals.
assert geodesica.read_data("years.csv", header=True, decimal_mark=",")[0].shape == (60, 3)
flowers = pandas.read_csv("flowers.csv")
table = Space.fit(flowers, 2, label_column="species", ignore_column="c", keep_column="a", standardize=True, epochs=1)
assert table.columns == list(table.decode(codes, frame=True)) == ["a", "b"]

applicants, refused = pandas.read_csv("applicants.csv"), pandas.read_csv("refused.csv")
table = Space.fit(applicants, 2, categorical="auto", epochs=1)
assert list(table.decode(codes)) == list(applicants) and table.decode(codes, frame=False).shape == (60, 7)


class Lender:
    classes_ = np.array(["bad", "good"])

    def predict_proba(self, rows):
        good = 1 / (1 + np.exp(10 - rows["income"].to_numpy() / 5))
        return np.c_[1 - good, good]


ranges = {"amount": (500, 8000), "housing": ["own", "rent"]}
found = table.counterfactual(refused, Lender(), "good", fixed=["sex"], rising=["age"], ranges=ranges)
assert (found.value["income"] > 50).all() and (found.status == "converged").all() and len(found.broken_laws) == 2
found.report().save("answers.html")
table.counterfactual(refused, Lender().predict_proba, 1, falling=["amount"], probability=0.6, count=2, ignore_laws=True)
assert len(table.fairness(applicants, "lender.onnx", 1, protected=["sex"], neighbors=3).swapped_probability) > 0
assert space.classify("model.onnx", space.path_to_class([[-0.5, 0]], "model.onnx", 1).value)[0, 1] > 0.499

# Cells.
assert Space.fit(scipy.sparse.load_npz("counts.npz"), 2, likelihood="poisson", size_factors=True, epochs=1).depth > 0
adata = anndata.read_h5ad("worm.h5ad")
cells = geodesica.cells.fit(adata, 2, layer="counts", covariate="batch", genes=6, keep_column="gene0", beta=2, epochs=1)
geodesica.cells.embed(adata, cells)
geodesica.cells.pseudotime(adata, cells, root=adata.obs["embryo.time"] <= 0.1)
assert {"pseudotime", "pseudotime_status"} <= set(adata.obs) and adata.uns["iroot"] < 6
paths = geodesica.cells.paths(adata, cells, to=adata.obs["cell.type"] == "ADL")
adata.obsm["X_umap"] = adata.obsm["X_geodesica"]
geodesica.cells.plot_paths(adata, paths, ax=pyplot.subplots()[1]).figure.savefig("umap.png", dpi=30)

# These need scanpy, scvi-tools and transformers to run.
inspect.signature(geodesica.cells.neighbors).bind(adata, cells)
inspect.signature(Space.from_scvi).bind("model", batch="a")
inspect.signature(Space.from_language_model).bind("model", 3, ["a prompt"], tokens=4)
