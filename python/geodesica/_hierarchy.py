"""Embeddings of hierarchies."""

import os
from collections.abc import Sequence
from typing import Any, NamedTuple

import geodesica._native as _native

from ._checks import warn
from ._folders import Files, pack, unpack
from ._inputs import Array, File, labels_of, points_of
from ._progress import Show, progress_bar
from ._report import Report
from ._tables import is_frame, label_of, print_notes, table_of, text_of
from ._training import resumable

Link = tuple[str, str, float]


class Ranking(NamedTuple):
    """How ancestors rank among the nodes that are no ancestors."""

    mean_rank: float
    mean_average_precision: float
    pairs: int


def _links(edges: Any, parent_first: bool = False) -> Any:
    if isinstance(edges, str | os.PathLike):
        links = _native.Links.read(edges, parent_first)
        print_notes(edges, links.notes)
        return links
    links = _native.Links()
    if is_frame(edges):
        print_notes(edges, links.link_all(table_of(edges), parent_first))
        return links
    for first, second, *weight in edges:
        child, parent = map(text_of, (second, first) if parent_first else (first, second))
        links.link(child, parent or child, float(weight[0]) if weight else 1)
    return links


def _restore(files: Files) -> "Hierarchy":
    return Hierarchy(unpack(_native.HierarchyModel.load, files))


class Hierarchy:
    """Named nodes, each with a point. Make one with `fit` or `load`."""

    names: list[str]
    geometry: str
    points: Array
    """One row for each name, in the geometry's own chart."""

    def __init__(self, native: Any) -> None:
        self._model = native
        self.names, self.geometry, self.points = native.names(), native.geometry(), native.points()

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (pack(self._model),)

    @staticmethod
    def fit(
        edges: Any = None,
        dim: int = 10,
        *,
        similarities: Any = None,
        names: Sequence[Any] = (),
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
        """As `geodesica hierarchy fit`. `edges` is a file, a frame, or rows of child, parent and any weight."""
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
        model = (extend and extend._model, dim, geometry, optimizer, closure, random_start)
        with progress_bar("epochs", progress) as show, resumable(checkpoint) as folder:
            schedule = (epochs, burn_in, negatives, learning_rate, seed, folder)
            return Hierarchy(_native.HierarchyModel.fit(links, *model, *schedule, show))

    @staticmethod
    def split(
        edges: Any, share: float = 0.05, *, parent_first: bool = False, seed: int = 0
    ) -> tuple[list[Link], list[Link]]:
        """The closure's pairs to fit with `closure=False`, and a share held out, none with a root or a leaf."""
        training, held_out = _links(edges, parent_first).split(share, seed)
        return training, held_out

    @staticmethod
    def load(folder: File) -> "Hierarchy":
        """From a folder that `save` or the command line wrote."""
        return Hierarchy(_native.HierarchyModel.load(folder))

    def save(self, folder: File) -> None:
        """Writes the folder that the command line reads."""
        self._model.save(folder)

    def export(self, file: File) -> None:
        """Writes word2vec text; for a hyperbolic geometry, points of the Poincaré ball."""
        self._model.export_text(file)

    def score(self, held_out: Any = None, *, progress: bool | Show = True) -> Ranking:
        """On the pairs that it was trained on, or on others."""
        with progress_bar("nodes", progress) as show:
            return Ranking(*self._model.score(None if held_out is None else _links(held_out), show))

    def report(self, *, title: str = "") -> Report:
        """The Poincaré disk."""
        return Report(lambda options: _native.Report.of_hierarchy(self._model, options), title)

    def nearest(self, node: Any, k: int = 10) -> list[tuple[str, float]]:
        """Names and distances."""
        return list(self._model.nearest(label_of(node), k, False))

    def ancestors(self, node: Any, k: int = 10) -> list[tuple[str, float]]:
        """The nearest of the nodes that lie less deep."""
        return list(self._model.nearest(label_of(node), k, True))

    def depth(self, node: Any) -> float:
        """The distance from the origin."""
        return float(self._model.depth(label_of(node)))

    def distance(self, child: Any, parent: Any) -> float:
        """Under the model's geometry."""
        return float(self._model.distance(label_of(child), label_of(parent)))

    def is_a(self, child: Any, parent: Any) -> float:
        """Higher if `parent` is likelier an ancestor."""
        return float(self._model.is_a(label_of(child), label_of(parent)))
