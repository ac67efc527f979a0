"""Shortest paths, distances and statistics in the latent spaces of generative models.

space = geodesica.Space.from_torch(decoder, codes)
path = space.path(a, b)
path.plot()
"""

from collections.abc import Iterable

import geodesica._native as _native

from . import _checks, cells
from ._branches import BranchTrends
from ._classifier import Classifier, Prediction
from ._concepts import Concepts
from ._counterfactual import Counterfactuals, UnequalPairs
from ._flow import Flow, rejection_abc
from ._hierarchy import Hierarchy, Ranking
from ._inputs import File as _File
from ._inputs import points_of as _points_of
from ._inputs import read_data
from ._manifold import Manifold
from ._mixture import Land, Mixture
from ._path import Path, PathDetails
from ._posterior_checks import Calibration, PredictiveCheck
from ._report import Report
from ._results import (
    Clusters,
    ConvergenceWarning,
    Distances,
    Estimate,
    Fates,
    Mean,
    Neighbors,
    PrincipalGeodesics,
    Samples,
    Score,
    Training,
)
from ._results import distances_of as _distances_of
from ._similarity import Similarity
from ._space import Space
from ._trends import Trends

__all__ = [
    "BranchTrends",
    "Calibration",
    "Classifier",
    "Clusters",
    "Concepts",
    "ConvergenceWarning",
    "Counterfactuals",
    "Distances",
    "Estimate",
    "Fates",
    "Flow",
    "Hierarchy",
    "InputError",
    "Land",
    "Manifold",
    "Mean",
    "Mixture",
    "Neighbors",
    "Path",
    "PathDetails",
    "Prediction",
    "PredictiveCheck",
    "PrincipalGeodesics",
    "Ranking",
    "Report",
    "Samples",
    "Score",
    "Similarity",
    "Space",
    "Training",
    "Trends",
    "cells",
    "UnequalPairs",
    "merge",
    "read_data",
    "rejection_abc",
    "score",
    "set_threads",
]
__version__: str = _native.version

InputError = _native.InputError
InputError.__doc__ = "Something the caller supplied is wrong. It is a ValueError."


def set_threads(count: int) -> None:
    """Limits the threads of all later work. Results do not depend on their number.

    Parameters
    ----------
    count
        The most threads; 0 means one for each core.
    """
    _native.set_thread_count(count)


def score(real: object, samples: object, neighbors: int = 10) -> Score:
    """Precision and recall of generated data: the share of each set that lies among the other's rows.

    Parameters
    ----------
    real, samples
        Shapes (n, ...) and (m, ...): the data, and what a model generated.
    neighbors
        A set covers a ball around each of its rows, which holds this many of its other rows.

    Returns
    -------
    A `Score`.
    """
    return Score(*_native.precision_recall(_points_of(real), _points_of(samples), neighbors))


def merge(folders: Iterable[_File]) -> Distances:
    """Joins a distance matrix that was computed in shards.

    Parameters
    ----------
    folders
        The folder of each shard, in any order.

    Returns
    -------
    The whole `Distances`.
    """
    return _distances_of(_native.merge_folders(list(folders)))


for _name in __all__:
    if isinstance(_value := globals()[_name], type):
        _checks.explain_methods(_value)
    elif callable(_value):
        globals()[_name] = _checks.explaining(_value)
