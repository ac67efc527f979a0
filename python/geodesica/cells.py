"""Single cells, in scanpy's manner: each function takes an AnnData object, and most write their results there.

Cells are chosen by an index, a name, a list of either, or a mask. They need not be those that the space was fitted to.

Examples
--------
>>> space = geodesica.cells.fit(adata)
>>> geodesica.cells.pseudotime(adata, space, root=adata.obs["day"] == 0)
>>> path = geodesica.cells.paths(adata, space, to=adata.obs["type"] == "neuron")
>>> path.trends().plot()
"""

import hashlib
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

import geodesica._native as _native

from ._docstrings import shared_parameters
from ._fitting import USUAL_BETA, USUAL_LIKELIHOOD
from ._inputs import Array, File, points_of
from ._path import Path
from ._progress import TOLERANCE, Show
from ._rows import chosen_rows
from ._space import Space

__all__ = ["embed", "fit", "neighbors", "paths", "plot_paths", "pseudotime"]

_CODES = "X_geodesica"


@shared_parameters
def fit(
    adata: Any,
    dim: int = 10,
    *,
    layer: str | None = None,
    covariate: Any = None,
    genes: int = 0,
    keep_column: Any = None,
    label_column: str = "",
    model: str = "vae",
    latent: str = "flat",
    likelihood: str | None = None,
    hidden: Sequence[int] = (),
    beta: float | None = None,
    tether: float = _native.default_tether,
    epochs: int = 0,
    batch: int = 0,
    learning_rate: float = 0,
    validation: float = 0.05,
    seed: int = 0,
    checkpoint: File = "",
    progress: bool | Show = True,
) -> Space:
    """Trains a model of the counts, and writes each cell's code to ``obsm["X_geodesica"]``.

    Parameters
    ----------
    adata
        An AnnData object with raw counts, of shape (cells, genes).
    dim
        The size of a code.
    {layer, covariate, genes}
    keep_column
        One or several genes to keep beside the variable ones.
    label_column
        The column of ``obs`` that holds the labels, such as the cell type.
    model, latent, hidden
        The kind of generator, of its latent space, and the widths of its layers, as for `Space.fit`.
    likelihood
        As for `Space.fit`. By default it is "negative-binomial", and values that are not counts are refused.
    beta
        A VAE's weight on its KL term; by default 4. Lower it if rare cell types merge.
    {tether, epochs, batch, learning_rate, validation, seed, checkpoint, progress}

    Returns
    -------
    The `Space`. A step in it counts by how far it moves the expected counts, in units of their noise.
    """
    space = Space.fit(
        adata,
        dim,
        layer=layer,
        covariate=covariate,
        genes=genes,
        keep_column=keep_column,
        label_column=label_column,
        model=model,
        latent=latent,
        likelihood=USUAL_LIKELIHOOD if likelihood is None else likelihood,
        hidden=hidden,
        beta=USUAL_BETA if beta is None else beta,
        tether=tether,
        epochs=epochs,
        batch=batch,
        learning_rate=learning_rate,
        validation=validation,
        seed=seed,
        checkpoint=checkpoint,
        progress=progress,
    )
    _store(adata, space, space.codes.copy())
    return space


@shared_parameters
def embed(adata: Any, space: Space, *, layer: str | None = None) -> None:
    """Writes each cell's code, under a space that is fitted already, to ``obsm["X_geodesica"]``.

    The space's own cells, known by their names in their order, keep their codes. Others are encoded from their counts.

    Parameters
    ----------
    adata
        An AnnData object with the counts of the space's genes.
    space
        From `fit`, `Space.load` or `Space.from_scvi`.
    {layer}
    """
    own = layer is None and space.names == list(adata.obs_names) and not _is_numbering(space.names)
    _store(adata, space, space.codes.copy() if own else space.encode(adata, layer=layer).value)


def _is_numbering(names: list[str]) -> bool:
    """anndata gives these names to any cells that have none."""
    return names == [str(row) for row in range(len(names))]


def _mark(space: Space) -> str:
    """Tells the codes of one space from those of another."""
    return hashlib.sha256(space.codes.tobytes()).hexdigest()[:16]


def _store(adata: Any, space: Space, codes: Array) -> None:
    adata.obsm[_CODES], adata.uns["geodesica"] = codes, {"space": _mark(space)}


def _codes(adata: Any, space: Space) -> Array:
    if _CODES not in adata.obsm or adata.uns.get("geodesica", {}).get("space") != _mark(space):
        raise _native.InputError(f"obsm['{_CODES}'] has no codes of this space; call geodesica.cells.embed first")
    return points_of(adata.obsm[_CODES])


def _root(adata: Any, space: Space, root: Any) -> int:
    if root is None and "iroot" not in adata.uns:
        raise _native.InputError("there is no root; give one, or set uns['iroot']")
    rows = chosen_rows(adata.uns["iroot"] if root is None else root, adata.n_obs, adata.obs_names)
    return space._central(_codes(adata, space), rows)


@shared_parameters
def neighbors(
    adata: Any, space: Space, n_neighbors: int = 15, *, key_added: str | None = None, tolerance: float = TOLERANCE
) -> None:
    """Writes the graph of nearest cells as ``scanpy.pp.neighbors`` does, but by the length of shortest paths.

    It goes to ``obsp`` and ``uns``, where ``scanpy.tl.umap`` and ``scanpy.tl.leiden`` look.

    Parameters
    ----------
    {adata, space}
    n_neighbors
        The size of each cell's neighbourhood.
    key_added
        A name under which scanpy stores this graph beside another. By default it takes the usual place.
    {tolerance}
    """
    import scanpy

    from .sklearn import GeodesicNeighbors

    _codes(adata, space)
    transformer = GeodesicNeighbors(space, n_neighbors, tolerance)
    scanpy.pp.neighbors(adata, n_neighbors, use_rep=_CODES, transformer=transformer, key_added=key_added)


@shared_parameters
def pseudotime(
    adata: Any,
    space: Space,
    root: Any = None,
    *,
    key_added: str = "pseudotime",
    tolerance: float = TOLERANCE,
    time_limit: float = math.inf,
    start: str = "auto",
    progress: bool | Show = True,
) -> None:
    """Writes each cell's distance from a root, which orders the cells along their development.

    Parameters
    ----------
    {adata, space}
    root
        The cell where development begins. Of several, the one in their middle is taken. Its index is written to
        ``uns["iroot"]``, and by default read from there.
    key_added
        The column of ``obs`` for the distances. Their status goes to that name plus "_status".
    {tolerance, time_limit, start, progress}
    """
    import pandas

    origin, codes = _root(adata, space, root), _codes(adata, space)
    times = space.distance(
        codes[origin], codes, tolerance=tolerance, time_limit=time_limit, start=start, progress=progress
    )
    adata.obs[key_added], adata.obs[f"{key_added}_status"] = times.value, pandas.Categorical(times.status)
    adata.uns["iroot"] = origin


@shared_parameters
def paths(
    adata: Any,
    space: Space,
    to: Any,
    root: Any = None,
    *,
    count: int = 10,
    through_data: bool = True,
    tolerance: float = TOLERANCE,
    time_limit: float = math.inf,
    start: str = "auto",
    progress: bool | Show = True,
) -> Path:
    """Paths from a root to the late cells of one fate.

    Parameters
    ----------
    {adata, space}
    to
        The cells to end at. Of more than `count`, that many are taken from the quarter that is farthest from the root.
    root
        The cell to begin at. Of several, the one in their middle is taken. By default, ``uns["iroot"]``.
    count
        The most paths.
    through_data
        Whether the paths pass the states that real cells pass. A shortest path may skip them.
    {tolerance, time_limit, start, progress}

    Returns
    -------
    A batch of paths, as one `Path`. Its `Path.trends` shows what the genes do on the way.
    """
    origin, codes = _root(adata, space, root), _codes(adata, space)
    ends = space._late(codes, origin, chosen_rows(to, adata.n_obs, adata.obs_names), count)
    return space.path(
        codes[origin],
        codes[ends],
        through_data=through_data,
        tolerance=tolerance,
        time_limit=time_limit,
        start=start,
        progress=progress,
    )


def plot_paths(adata: Any, path: Path, basis: str = "umap", *, ax: Any = None, **style: Any) -> Any:
    """Draws paths on an embedding of the cells with matplotlib. One that has not converged is dotted.

    Parameters
    ----------
    adata
        An AnnData object whose cells have their codes, from `fit` or `embed`.
    path
        One path or a batch, as from `paths`.
    basis
        The name of the embedding: "umap" stands for ``obsm["X_umap"]``.
    ax
        Axes that hold a picture of that embedding, as from ``scanpy.pl.umap(adata, show=False)``. By default a new
        figure is made.
    **style
        Any keywords of matplotlib's lines, such as `color` and `linewidth`.

    Returns
    -------
    The axes.
    """
    from matplotlib import pyplot

    key = basis if basis in adata.obsm else f"X_{basis}"
    if key not in adata.obsm:
        raise _native.InputError(f"obsm has no '{key}'; make it first, as with scanpy.tl.umap")
    places, codes = points_of(adata.obsm[key][:, :2]), _codes(adata, path.space)
    if ax is None:
        ax = pyplot.subplots(layout="constrained")[1]
        ax.scatter(*places.T, s=4, color="0.75", linewidths=0)
        ax.set(xlabel=f"{basis} 1", ylabel=f"{basis} 2")
    for points, status in zip(path.sample(100).reshape(-1, 100, codes.shape[1]), np.ravel(path.status), strict=True):
        usual = {"color": "black", "linewidth": 1, "linestyle": "-" if status == "converged" else ":"}
        ends = {"marker": "o", "markersize": 3, "markevery": [0, 99]}
        ax.plot(*_native.place_among(codes, places, points).T, **usual | ends | style)
    return ax
