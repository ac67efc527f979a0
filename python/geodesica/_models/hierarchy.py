"""Embeddings of hierarchies."""

import os
from collections.abc import Sequence
from typing import Any, NamedTuple

import geodesica._native as _native

from .._base.checks import warn
from .._base.docstrings import public
from .._base.folders import Files, pack, unpack
from .._base.progress import Show, progress_bar
from .._base.report import Report
from .._base.training import resumable
from .._base.types import Array, ArrayLike, Data, File, Labels
from .._data.annotated import cells_of, is_cells, require_no_cell_options
from .._data.inputs import data_of, labels_of, points_of
from .._data.tables import is_frame, label_of, table_of, tell, text_of

Link = tuple[str, str, float]


class Ranking(NamedTuple):
    """How each node's ancestors rank, by their distance from it, among the nodes that are no ancestors.

    Attributes
    ----------
    mean_rank
        Over all pairs. It is 1 if no other node is ever nearer than an ancestor.
    mean_average_precision
        The share of ancestors among the nodes up to each ancestor, averaged over a node's ancestors and then over the
        nodes. The best is 1.
    pairs
        How many pairs of a node and an ancestor were ranked.
    """

    mean_rank: float
    mean_average_precision: float
    pairs: int


def _links(edges: Any, parent_first: bool = False) -> _native.Links:
    if isinstance(edges, str | os.PathLike):
        links = _native.Links.read(edges, parent_first, "")
        tell(links.notes, edges)
        return links
    links = _native.Links()
    if is_frame(edges):
        tell(links.link_all(table_of(edges), parent_first), edges)
        return links
    if isinstance(edges, dict) or hasattr(edges, "adj"):
        raise _native.InputError(
            f"a {type(edges).__name__} may lead to parents or to children; give pairs of a child and its parent, "
            "as from items() or edges(), or reversed pairs with parent_first=True"
        )
    for link in edges:
        if isinstance(link, str | bytes) or not hasattr(link, "__len__") or len(link) not in (2, 3):
            raise _native.InputError(f"{link!r:.60} is no link; give a child, its parent and perhaps a weight")
        first, second, *weight = link
        child, parent = map(text_of, (second, first) if parent_first else (first, second))
        links.link(child, parent or child, float(weight[0]) if weight else 1)
    return links


def _restore(files: Files) -> "Hierarchy":
    return Hierarchy(unpack(_native.HierarchyModel.load, files))


class Hierarchy:
    """Named nodes, each with a point whose nearest are its ancestors. Make one with `fit`, `embed` or `load`.

    Attributes
    ----------
    names
        Of the nodes.
    geometry
        "poincare", "lorentz", "euclidean" or "translational".
    points
        One row for each name, in the geometry's own coordinates.
    labels
        A class for each name, or none.
    neighbors_kept, distance_correlation
        How `embed` went: the share of a row's nearest rows that are among its nearest in the disk, and Spearman's
        correlation of the distances in the data and in the disk. None for any other model.
    """

    names: list[str]
    geometry: str
    points: Array
    labels: list[str]
    neighbors_kept: float | None = None
    distance_correlation: float | None = None

    def __init__(self, native: _native.HierarchyModel) -> None:
        self._model = native
        self.names, self.geometry, self.points = native.names(), native.geometry(), native.points()
        self.labels = native.labels

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (pack(self._model),)

    @staticmethod
    @public
    def fit(
        edges: Any = None,
        dim: int = 10,
        *,
        similarities: ArrayLike | None = None,
        names: Sequence[object] = (),
        geometry: str = "poincare",
        closure: bool = True,
        parent_first: bool = False,
        extend: "Hierarchy | None" = None,
        optimizer: str = "auto",
        random_start: bool = False,
        epochs: int = 0,
        burn_in: int = 10,
        negatives: int = 50,
        learning_rate: float = 0,
        seed: int = 0,
        checkpoint: File = "",
        progress: bool | Show = True,
    ) -> "Hierarchy":
        """Finds a point for each node of a hierarchy, as ``geodesica hierarchy fit`` does.

        Parameters
        ----------
        edges
            A file, a data frame, or rows of a child, its parent and perhaps a weight.
        dim
            The dimension of the points. Two can be drawn; five rank nearly all ancestors first.
        similarities, names
            In place of edges: a square matrix, by which each node is linked to up to ten most similar ones, and a
            name for each of its rows.
        geometry
            "poincare" or "lorentz", two charts of hyperbolic space; or the flat "euclidean" or "translational".
        closure
            Whether to train on each node's pair with every ancestor, and not only on the links.
        parent_first
            Whether each row has the parent before the child.
        extend
            A model whose nodes stay where they are, while the new ones are placed.
        optimizer
            "polar", or the Riemannian "adam" or "sgd". "auto" is the first in hyperbolic space, and else the second.
        random_start
            Whether to start near the origin, and not from a layout of the tree.
        {epochs}
        burn_in
            Epochs at a tenth of the rate.
        negatives
            How many nodes that are no ancestors each node is compared with in an epoch.
        {learning_rate, seed, checkpoint, progress}

        Returns
        -------
        The `Hierarchy`.
        """
        if (edges is None) == (similarities is None):
            raise _native.InputError("give either edges or similarities")
        if edges is None:
            links, closure = _native.Links.of_similarities(points_of(similarities), labels_of(names)), False
        else:
            links = _links(edges, parent_first)
        if extend is None and links.looks_upside_down():
            warn("there are far more roots than leaves; should parent_first be changed?")
        if note := links.note_on_look_alikes():
            warn(note)
        model = (None if extend is None else extend._model, dim, geometry, optimizer, closure, random_start)
        with progress_bar("epochs", progress) as show, resumable(checkpoint) as folder:
            schedule = (epochs, burn_in, negatives, learning_rate, seed, folder)
            return Hierarchy(_native.HierarchyModel.fit(links, *model, *schedule, show))

    @staticmethod
    @public
    def embed(
        data: Data,
        labels: Labels | None = None,
        *,
        distances: bool = False,
        standardize: bool = False,
        names: Labels | None = None,
        root: Labels | None = None,
        neighbors: int = 15,
        label_column: str = "",
        ignore_column: Labels | None = None,
        layer: str | None = None,
        seed: int = 0,
        progress: bool | Show = True,
    ) -> "Hierarchy":
        """Places rows of data in the Poincaré disk, where their branches show, as ``geodesica hierarchy embed`` does.

        Parameters
        ----------
        data
            Shape (n, ...): an array, a data frame, an AnnData object or a file.
        labels
            Shape (n,): a class for each row, by which `report` colours it.
        distances
            Whether the data is a square matrix of distances.
        standardize
            Whether each column is measured in its standard deviation.
        names
            Shape (n,). By default, the names of the cells, or the numbers of the rows from 0.
        root
            The name of the row to put at the origin. By default the middle of all rows lies there.
        neighbors
            How many of a row's nearest rows are to stay near it.
        {label_column, ignore_column, layer, seed, progress}

        Returns
        -------
        A `Hierarchy` in two dimensions, in which each row is linked to a near one that lies nearer to the origin.
        """
        if is_cells(data):
            values = _native.CellReading.of_any()
            rows = cells_of(data, values, labels, label_column, layer, ignore_column=ignore_column)
        else:
            require_no_cell_options(layer=layer)
            rows = data_of(data, labels, label_column, ignore_column=ignore_column)
        options = (distances, standardize, neighbors, "" if root is None else label_of(root), seed)
        with progress_bar("steps", progress) as show:
            native, *scores = _native.HierarchyModel.embed(rows, labels_of(names), *options, show)
        model = Hierarchy(native)
        model.neighbors_kept, model.distance_correlation = scores
        return model

    @staticmethod
    @public
    def split(
        edges: Any, share: float = 0.05, *, parent_first: bool = False, seed: int = 0
    ) -> tuple[list[Link], list[Link]]:
        """Holds out some pairs of a node and an ancestor, to test how well they are predicted.

        Parameters
        ----------
        edges, parent_first
            As for `fit`.
        share
            Of all pairs. None that is held out has a root or a leaf.
        {seed}

        Returns
        -------
        The pairs to `fit` with ``closure=False``, and those to `score`, each as (child, ancestor, weight).
        """
        training, held_out = _links(edges, parent_first).split(share, seed)
        return training, held_out

    @staticmethod
    @public
    def load(folder: File) -> "Hierarchy":
        """Opens a stored model.

        Parameters
        ----------
        folder
            One that `save` or the command line wrote.

        Returns
        -------
        The `Hierarchy`.
        """
        return Hierarchy(_native.HierarchyModel.load(folder))

    @public
    def save(self, folder: File) -> None:
        """Stores the model, in the form that the command line reads.

        Parameters
        ----------
        folder
            A new folder, or that of an older hierarchy.
        """
        self._model.save(folder)

    @public
    def export(self, file: File) -> None:
        """Writes the points as word2vec text; for a hyperbolic geometry, those of the Poincaré ball.

        Parameters
        ----------
        file
            The name of the file.
        """
        self._model.export_text(file)

    @public
    def score(self, held_out: Any = None, *, progress: bool | Show = True) -> Ranking:
        """Ranks each node's ancestors among the other nodes, exactly.

        Parameters
        ----------
        held_out
            Pairs from `split`. By default, those that it was trained on.
        {progress}

        Returns
        -------
        A `Ranking`.
        """
        with progress_bar("nodes", progress) as show:
            return Ranking(*self._model.score(None if held_out is None else _links(held_out), show))

    @public
    def report(self, *, title: str = "") -> Report:
        """Shows the nodes in the Poincaré disk.

        Parameters
        ----------
        {title}

        Returns
        -------
        A `Report`, which a notebook shows and `Report.save` writes.
        """
        return Report(lambda options: _native.Report.of_hierarchy(self._model, options), title)

    @public
    def nearest(self, node: str | int, k: int = 10) -> list[tuple[str, float]]:
        """The nodes nearest to one.

        Parameters
        ----------
        node
            Its name.
        k
            How many.

        Returns
        -------
        Their names and distances, from the nearest on.
        """
        return list(self._model.nearest(label_of(node), k, False))

    @public
    def ancestors(self, node: str | int, k: int = 10) -> list[tuple[str, float]]:
        """A node's likely ancestors: the nearest of the nodes that lie less deep.

        Parameters
        ----------
        node
            Its name.
        k
            How many.

        Returns
        -------
        Their names and distances, from the nearest on.
        """
        return list(self._model.nearest(label_of(node), k, True))

    @public
    def depth(self, node: str | int) -> float:
        """How specific a node is.

        Parameters
        ----------
        node
            Its name.

        Returns
        -------
        Its distance from the origin.
        """
        return float(self._model.depth(label_of(node)))

    @public
    def distance(self, child: str | int, parent: str | int) -> float:
        """The distance of two nodes in the model's geometry.

        Parameters
        ----------
        child, parent
            Their names. The order matters only in a translational model.

        Returns
        -------
        The distance.
        """
        return float(self._model.distance(label_of(child), label_of(parent)))

    @public
    def is_a(self, child: str | int, parent: str | int) -> float:
        """A score that is higher if one node is likelier an ancestor of another.

        Parameters
        ----------
        child, parent
            Their names.

        Returns
        -------
        Minus their distance, times 1,000 if the parent lies deeper than the child.
        """
        return float(self._model.is_a(label_of(child), label_of(parent)))
