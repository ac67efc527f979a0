"""Shortest paths, distances and statistics in the latent spaces of generative models.

space = geodesica.Space.from_torch(decoder, codes)
path = space.path(a, b)
path.plot()
"""

import geodesica._native as _native

from ._classifier import Classifier, Prediction
from ._concepts import Concepts
from ._flow import Calibration, Flow, rejection_abc
from ._hierarchy import Hierarchy, Ranking
from ._inputs import points_of
from ._manifold import Manifold
from ._mixture import Land, Mixture
from ._path import Path
from ._report import Report
from ._results import (
    Clusters,
    ConvergenceWarning,
    Distances,
    Estimate,
    Mean,
    Neighbors,
    PrincipalGeodesics,
    Samples,
    Score,
    Training,
)
from ._similarity import Similarity
from ._space import Space

__all__ = [
    "Calibration",
    "Classifier",
    "Clusters",
    "Concepts",
    "ConvergenceWarning",
    "Distances",
    "Estimate",
    "Flow",
    "Hierarchy",
    "InputError",
    "Land",
    "Manifold",
    "Mean",
    "Mixture",
    "Neighbors",
    "Path",
    "Prediction",
    "PrincipalGeodesics",
    "Ranking",
    "Report",
    "Samples",
    "Score",
    "Similarity",
    "Space",
    "Training",
    "rejection_abc",
    "score",
    "set_threads",
]
__version__: str = _native.version

InputError = _native.InputError
InputError.__doc__ = "Something the caller supplied is wrong. It is a ValueError."


def set_threads(count: int) -> None:
    """Limits the threads of all later work; 0 means one for each core. Results do not depend on it."""
    _native.set_thread_count(count)


def score(real: object, samples: object, neighbors: int = 10) -> Score:
    """Precision and recall of generated data: the share of each set within the other's balls out to a neighbour."""
    return Score(*_native.precision_recall(points_of(real), points_of(samples), neighbors))
