"""Single cells, in scanpy's manner: each function takes an AnnData object, and most write their results there.

Cells are chosen by an index, a name, a list of either, or a mask. They need not be those that the space was fitted to.

Examples
--------
>>> space = geodesica.cells.fit(adata)
>>> geodesica.cells.pseudotime(adata, space, root=adata.obs["day"] == 0)
>>> geodesica.cells.fates(adata, space)
>>> geodesica.cells.trends(adata, space).plot()
"""

import dataclasses
import hashlib
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

import geodesica._native as _native

from ._base.docstrings import public
from ._base.progress import TOLERANCE, Show, options_of
from ._base.results import estimate_of
from ._base.types import Array, File, Labels
from ._data.annotated import counts_for, layer_of
from ._data.inputs import numbers_of, points_of
from ._data.rows import aligned, chosen_rows
from ._data.tables import text_of
from ._manifolds.branches import BranchTrends
from ._manifolds.path import Path
from ._spaces.space import Space

if TYPE_CHECKING:
    from anndata import AnnData
    from matplotlib.axes import Axes


__all__ = ["embed", "fates", "fit", "neighbors", "paths", "plot_paths", "pseudotime", "trends"]

_CODES = "X_geodesica"


@public
def fit(
    adata: "AnnData",
    dim: int = 10,
    *,
    layer: str | None = None,
    use_rep: str | None = None,
    covariate: Labels | None = None,
    genes: int = 0,
    keep_column: Labels | None = None,
    label_column: str = "",
    model: str | None = None,
    latent: str = "flat",
    likelihood: str | None = None,
    hidden: Sequence[int] = (),
    beta: float | None = None,
    tether: float = _native.default_tether,
    keep_data: bool = False,
    epochs: int = 0,
    batch: int = 0,
    learning_rate: float = 0,
    validation: float = 0.05,
    seed: int = 0,
    checkpoint: File = "",
    progress: bool | Show = True,
) -> Space:
    """Trains a model of the cells, and writes each cell's code to ``obsm["X_geodesica"]``.

    Parameters
    ----------
    adata
        An AnnData object of shape (cells, genes). Counts get a VAE, and other values their principal components.
    dim
        The size of a code.
    {layer, use_rep, covariate, genes}
    keep_column
        One or several genes to keep beside the variable ones.
    label_column
        The column of ``obs`` that holds the labels, such as the cell type.
    model, latent, hidden
        The kind of generator, of its latent space, and the widths of its layers, as for `Space.fit`.
    likelihood
        As for `Space.fit`. By default it is "negative-binomial" for counts, and else "gaussian".
    beta
        A VAE's weight on its KL term; by default 4. Lower it if rare cell types merge.
    {tether, keep_data, epochs, batch, learning_rate, validation, seed, checkpoint, progress}

    Returns
    -------
    The `Space`. A step in it counts by how far it moves the expected counts, in units of their noise.
    """
    options = dict(locals())
    del options["adata"]
    space = Space.fit(adata, **options)
    _store(adata, space, space.codes.copy())
    _record(adata, "fit", options | dict(space._settled))
    return space


@public
def embed(adata: "AnnData", space: Space, *, layer: str | None = None, use_rep: str | None = None) -> None:
    """Encodes each cell under a space that is fitted already, and writes its code to ``obsm["X_geodesica"]``.

    Parameters
    ----------
    adata
        An AnnData object with the space's genes, and any covariates that its encoder takes.
    space
        From `fit`, `Space.load` or `Space.from_scvi`.
    {layer, use_rep}
    """
    cells = counts_for(space._source, adata, layer_of(layer, use_rep))
    if not _native.is_empty(cells):
        codes = estimate_of(space._source.encode(cells, lambda done, total: None)).value
    elif space.names == list(adata.obs_names):  # As in a minified model of scVI.
        codes = space.codes.copy()
    else:
        raise _native.InputError("the cells have no counts to encode; give them with their counts")
    _store(adata, space, codes)
    _record(adata, "embed", {"layer": layer, "use_rep": use_rep})


def _mark(space: Space) -> str:
    """Tells the codes of one space from those of another."""
    return hashlib.sha256(space.codes.tobytes()).hexdigest()[:16]


def _store(adata: "AnnData", space: Space, codes: Array) -> None:
    """The records of other results stay, as those results do."""
    earlier = {key: value for key, value in adata.uns.get("geodesica", {}).items() if key not in ("fit", "embed")}
    adata.obsm[_CODES], adata.uns["geodesica"] = codes, earlier | {"space": _mark(space)}


def _record(adata: "AnnData", name: str, options: dict[str, Any]) -> None:
    """In a form that write_h5ad takes. A copy of the object may share the old dict, so that is left as it is."""
    kept = {
        key: value if isinstance(value, str | int | float) else np.asarray(value).tolist()
        for key, value in options.items()
        if value is not None and key not in ("progress", "checkpoint")
    }
    adata.uns["geodesica"] = {**adata.uns["geodesica"], name: kept | {"version": _native.version}}


def _codes(adata: "AnnData", space: Space) -> Array:
    if _CODES not in adata.obsm or adata.uns.get("geodesica", {}).get("space") != _mark(space):
        raise _native.InputError(f"obsm['{_CODES}'] has no codes of this space; call geodesica.cells.embed first")
    return points_of(adata.obsm[_CODES])


def _roots(adata: "AnnData", root: object) -> list[int]:
    """Stored roots are found by their names, since an index is stale once cells are filtered."""
    if root is None and "iroot" not in adata.uns:
        raise _native.InputError("there is no root; give one, or set uns['iroot']")
    stored = adata.uns.get("geodesica", {}).get("root", {})
    if root is None and stored.get("iroot") == adata.uns["iroot"]:
        if stored["cells"] == _names_mark(adata):
            return [int(row) for row in stored["rows"]]
        known = set(adata.obs_names)
        if not (root := [name for name in stored["names"] if name in known]):
            raise _native.InputError(f"the root '{stored['names'][0]}' is no longer among the cells; give another")
    return chosen_rows(adata.uns["iroot"] if root is None else root, adata.n_obs, adata.obs_names)


def _names_mark(adata: "AnnData") -> str:
    return hashlib.sha256("\n".join(adata.obs_names).encode()).hexdigest()[:16]


def _keep_roots(adata: "AnnData", space: Space, rows: list[int]) -> None:
    adata.uns["iroot"] = middle = space._central(_codes(adata, space), rows)
    _record(adata, "root", {"iroot": middle, "rows": rows, "names": adata.obs_names[rows], "cells": _names_mark(adata)})


@public
def neighbors(
    adata: "AnnData", space: Space, n_neighbors: int = 15, *, key_added: str | None = None, tolerance: float = TOLERANCE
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
    _record(adata, key_added or "neighbors", {"n_neighbors": n_neighbors, "tolerance": tolerance})


@public
def pseudotime(
    adata: "AnnData",
    space: Space,
    root: Labels | None = None,
    *,
    shortest: bool = False,
    key_added: str = "pseudotime",
    tolerance: float = TOLERANCE,
    time_limit: float = math.inf,
    start: str = "auto",
    progress: bool | Show = True,
) -> None:
    """Writes each cell's distance from a root along the data, which orders the cells by their development.

    Parameters
    ----------
    {adata, space}
    root
        The cells where development begins. Of those that lie together, the one in their middle counts. They are kept in
        ``uns``, with the middle one's index as "iroot", and by default read from there.
    {shortest}
    key_added
        The column of ``obs`` for the distances. Their status goes to that name plus "_status".
    {tolerance, time_limit, start, progress}
    """
    import pandas

    codes, rows = _codes(adata, space), _roots(adata, root)
    times = space._pseudotime(codes, rows, shortest, options_of(tolerance, time_limit, start, progress))
    adata.obs[key_added], adata.obs[f"{key_added}_status"] = times.value, pandas.Categorical(times.status)
    _keep_roots(adata, space, rows)
    options = {"shortest": shortest, "tolerance": tolerance, "time_limit": time_limit, "start": start}
    _record(adata, key_added, options | {"root": adata.obs_names[rows], "space": _mark(space)})


def _ends(adata: "AnnData", ends: Any) -> dict[str, list[int]]:
    if ends is None or isinstance(ends, dict):
        return {text_of(key): chosen_rows(end, adata.n_obs, adata.obs_names) for key, end in (ends or {}).items()}
    if isinstance(ends, str):
        columns = [str(name) for name in adata.obs.columns]
        ends = adata.obs.iloc[:, _native.find_name(ends, columns, "column")]
    names = np.array([text_of(name) for name in aligned(ends, adata.obs_names)])
    if len(names) != adata.n_obs or not (found := set(names.tolist()) - {""}):
        raise _native.InputError("no ends are named; give a column of obs with each end's name in its cells")
    listed = [text_of(name) for name in getattr(getattr(ends, "dtype", None), "categories", sorted(found))]
    return {name: np.flatnonzero(names == name).tolist() for name in listed if name in found}


@public
def fates(
    adata: "AnnData",
    space: Space,
    ends: Any = None,
    root: Labels | None = None,
    *,
    key_added: str = "fates",
    tolerance: float = TOLERANCE,
    time_limit: float = math.inf,
    progress: bool | Show = True,
) -> None:
    """Writes each cell's probability of reaching each end, as a data frame with a column for each.

    Parameters
    ----------
    {adata, space}
    ends
        A column of ``obs``, or its name, with an end's name in the cells of that end and a missing value in all others;
        or a dict from names to cells. By default, ends are proposed at the tips of the data, and named by the space's
        labels.
    root
        As for `pseudotime`. By default, the one that it was given.
    key_added
        The entry of ``obsm``. That name plus "_end", "_pseudotime" and "_status" are written to ``obs``.
    tolerance
        The error allowed in a probability.
    {time_limit, progress}
    """
    import pandas

    codes, rows, names = _codes(adata, space), _roots(adata, root), list(adata.obs_names)
    known = {} if space.labels is None else dict(zip(space.names, space.labels, strict=False))
    labels = [known[name] for name in names] if known.keys() >= set(names) else None
    options = options_of(tolerance, time_limit, "auto", progress)
    found = space._fates(codes, rows, _ends(adata, ends), labels, names, options)
    adata.obsm[key_added] = pandas.DataFrame(found.value, adata.obs_names, list(found.ends))
    members = np.full(adata.n_obs, -1)
    for k, cells in enumerate(found.ends.values()):
        members[cells] = k
    adata.obs[f"{key_added}_end"] = pandas.Categorical.from_codes(members, list(found.ends))
    adata.obs[f"{key_added}_pseudotime"] = found.pseudotime
    adata.obs[f"{key_added}_status"] = pandas.Categorical(found.status)
    _keep_roots(adata, space, rows)
    chosen = {"ends": ends if isinstance(ends, str) else "proposed" if ends is None else "given"}
    chosen |= {"root": adata.obs_names[rows], "space": _mark(space)}
    _record(adata, key_added, chosen | {"tolerance": tolerance, "time_limit": time_limit})


@public
def trends(
    adata: "AnnData", space: Space, *, key: str = "fates", frames: int = 50, layer: str | None = None
) -> BranchTrends:
    """The mean of each of the space's genes on the way to each end, from the cells' own values.

    Parameters
    ----------
    {adata, space}
    key
        The entry of ``obsm`` that `fates` has written. A cell counts in each branch by its probability.
    frames
        At how many times each branch is given.
    {layer}

    Returns
    -------
    The `BranchTrends`, with counts at the space's `Space.depth`.
    """
    if key not in adata.obsm or f"{key}_pseudotime" not in adata.obs:
        raise _native.InputError(f"obsm has no '{key}'; call geodesica.cells.fates first")
    times, chances = numbers_of(adata.obs[f"{key}_pseudotime"]), adata.obsm[key]
    parts = (times, numbers_of(chances.to_numpy()), [str(name) for name in chances.columns], frames)
    return BranchTrends(_native.branch_trends(space._source, counts_for(space._source, adata, layer), *parts))


@public
def paths(
    adata: "AnnData",
    space: Space,
    to: Labels,
    root: Labels | None = None,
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
    codes = _codes(adata, space)
    roots, late = _roots(adata, root), chosen_rows(to, adata.n_obs, adata.obs_names)
    with space._lock:
        starts, ends = _native.journey(space._manifold, codes, roots, late, count)
    path = space.path(
        starts,
        ends,
        through_data=through_data,
        tolerance=tolerance,
        time_limit=time_limit,
        start=start,
        progress=progress,
    )
    if codes.shape == space.codes.shape and np.allclose(codes, space.codes, atol=1e-3):
        return dataclasses.replace(path, _cells=adata)
    return path


@public
def plot_paths(adata: "AnnData", path: Path, basis: str = "umap", *, ax: "Axes | None" = None, **style: Any) -> "Axes":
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
        ax.scatter(places[:, 0], places[:, 1], s=4, color="0.75", linewidths=0)
        ax.set(xlabel=f"{basis} 1", ylabel=f"{basis} 2")
    for points, status in zip(path.sample(100).reshape(-1, 100, codes.shape[1]), np.ravel(path.status), strict=True):
        usual: dict[str, Any] = {"color": "black", "linewidth": 1, "linestyle": "-" if status == "converged" else ":"}
        ends: dict[str, Any] = {"marker": "o", "markersize": 3, "markevery": [0, 99]}
        ax.plot(*_native.place_among(codes, places, points).T, **usual | ends | style)
    return ax
