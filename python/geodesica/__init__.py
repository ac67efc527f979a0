"""Shortest paths, distances and statistics in the latent spaces of generative models.

space = geodesica.Space.from_torch(decoder, codes)
path = space.path(a, b)
path.plot()
"""

from collections.abc import Iterable

import geodesica._native as _native

from . import _pickles, cells  # noqa: F401
from ._base.docstrings import public as _public
from ._base.progress import progress_bar as _progress_bar
from ._base.report import Report
from ._base.results import (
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
from ._base.results import distances_of as _distances_of
from ._base.types import ArrayLike as _ArrayLike
from ._base.types import File as _File
from ._data.inputs import points_of as _points_of
from ._data.inputs import read_data
from ._inference.flow import Flow, rejection_abc
from ._inference.posterior_checks import Calibration, PredictiveCheck
from ._manifolds.branches import BranchTrends
from ._manifolds.concepts import Concepts
from ._manifolds.manifold import Manifold
from ._manifolds.mixture import Land, Mixture
from ._manifolds.path import Path, PathDetails
from ._manifolds.trends import Trends
from ._models.classifier import Classifier, Prediction
from ._models.hierarchy import Hierarchy, Ranking
from ._models.similarity import Similarity
from ._spaces.counterfactual import Counterfactuals, UnequalPairs
from ._spaces.space import Space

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


@_public
def set_threads(count: int) -> None:
    """Limits the threads of all later work. Results do not depend on their number.

    Parameters
    ----------
    count
        The most threads; 0 means one for each core.
    """
    _native.set_thread_count(count)


@_public
def score(real: _ArrayLike, samples: _ArrayLike, neighbors: int = 10) -> Score:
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
    with _progress_bar("scoring"):
        return Score(*_native.precision_recall(_points_of(real), _points_of(samples), neighbors))


@_public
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
