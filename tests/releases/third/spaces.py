"""Earlier paths, obstacles and fates."""

import anndata
import numpy as np

import geodesica
from geodesica import Space

points = np.random.default_rng(0).uniform(-2, 2, (200, 2))
plane = Space.from_points(points)
line = plane.path([-1, 0], [1, 0])
blocked = plane.steer({"term": [{"kind": "keep_out", "centers": np.array([[0, 0.1]]), "radius": 0.5}]})
around = blocked.path([-1, 0], [1, 0], initial=line)
assert around.length > line.length and around.details.passes > 0
assert np.isfinite(plane.density([9, 9], bandwidth=0.1, log=True).value)
assert plane.pseudotime(0, shortest=True).value.shape == (200,)
assert plane.fates(0, {"left": [1], "right": [2]}).value.shape == (200, 2)
assert Space.from_onnx("decoder.onnx", np.load("codes.npy"), data=np.load("images.npy"), keep_data=True).dim == 2

adata = anndata.read_h5ad("worm.h5ad")
cells = geodesica.cells.fit(adata, 2, layer="counts", epochs=1)
geodesica.cells.fates(adata, cells, ends={"one": [1], "other": [2]}, root=0)
assert list(adata.obsm["fates"]) == ["one", "other"]
assert len(geodesica.cells.trends(adata, cells).table()) > 0
