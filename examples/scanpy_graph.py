"""Trains a count model on simulated cells of three types, and gives scanpy their geodesic neighbour graph."""

import numpy as np
import scanpy
from geodesica.sklearn import GeodesicNeighbors

from geodesica import Space

random = np.random.default_rng(0)
types = random.integers(3, size=900)
states = 2.5 * np.eye(3)[types] + 0.4 * random.normal(size=(900, 3))
counts = random.poisson(np.exp(0.5 + states @ random.normal(size=(3, 100)) / 3))
cells = scanpy.AnnData(counts.astype(np.float32), obs={"type": types})

space = Space.fit(cells.X, 4, likelihood="poisson", epochs=100)
cells.obsm["X_latent"] = space.codes
scanpy.pp.neighbors(cells, use_rep="X_latent", transformer=GeodesicNeighbors(space, n_neighbors=15))

links = cells.obsp["connectivities"].tocoo()
print(f"{np.mean(types[links.row] == types[links.col]):.1%} of the links join cells of one type")
