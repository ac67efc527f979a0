"""Pages and pictures of a space."""

from collections.abc import Sequence

import geodesica._native as _native

from .._base.docstrings import public
from .._base.progress import Show
from .._base.report import Report
from .._base.types import ArrayLike, File
from .._data.inputs import points_of
from .base import BaseSpace
from .explore import explore


class Showing(BaseSpace):
    """A space's methods that show it."""

    @public
    def report(
        self,
        a: ArrayLike | None = None,
        b: ArrayLike | None = None,
        *,
        layers: Sequence[str] | None = None,
        classifier: File = "",
        color_by: ArrayLike | None = None,
        embedding: ArrayLike | None = None,
        thumbnails: int = 0,
        title: str = "",
        seed: int = 0,
        progress: bool | Show = True,
    ) -> Report:
        """A web page with a map of the codes and some paths on it, as from ``geodesica report``.

        Each pair has its straight line, its shortest path and any steered one.

        Parameters
        ----------
        a, b
            The ends of up to 50 paths, as for `path`. By default, a few codes are chosen that lie far apart.
        layers
            What else to show, among "means", "clusters", "density", "samples", "traversals" and "concepts". By default
            all in two dimensions, and in more only those that are quick.
        classifier
            An ONNX file whose class probabilities are shown along the paths.
        {color_by, embedding, thumbnails, title, seed, progress}

        Returns
        -------
        A `Report`, which a notebook shows and `Report.save` writes. `color_by`, `embedding` and `thumbnails` change
        only the picture of its map.
        """

        def make(options: _native.ReportOptions) -> _native.Report:
            if a is not None or b is not None:
                options.starts, options.ends = self._batch(a, b)[0]
            if layers is not None:
                options.set_layers(list(layers))
            if color_by is not None:
                options.color_by, options.color_name = points_of(color_by), str(getattr(color_by, "name", "") or "")
            if embedding is not None:
                options.embedding = points_of(embedding)
            options.classifier, options.thumbnails = classifier, thumbnails
            return _native.Report.of_space(self._source, self._metric, options)

        return Report(make, title, seed, progress)

    @public
    def explore(
        self,
        metric: File = "",
        *,
        layers: Sequence[str] = (),
        classifier: File = "",
        title: str = "",
        port: int = 0,
        seed: int = 0,
    ) -> None:
        """Serves a live map on 127.0.0.1, on which clicks solve and steer paths, as ``geodesica explore`` does.

        It prints the address, and runs until Ctrl-C. It needs an exported decoder.

        Parameters
        ----------
        metric
            A recipe file, which replaces any steering.
        layers
            What else to show, as for `report`. By default nothing.
        classifier
            An ONNX file whose class probabilities are shown along the paths.
        title
            The heading of the page.
        port
            The port to listen on. With 0, a free one is chosen.
        {seed}
        """
        if not metric:
            self._need_recipe("exploring")
        own = self._fitted if self._fitted.steers else None
        page = {"layers": ",".join(layers), "classify": classifier, "title": title}
        explore(self._source, own, page | {"metric": metric, "port": port, "seed": seed})

    @public
    def strip(self, points: ArrayLike, columns: int | None = None) -> bytes:
        """Draws decoded points side by side.

        Parameters
        ----------
        points
            Shape (n, dim), such as `Path.sample` gives.
        columns
            How many pictures in a row. By default all are in one.

        Returns
        -------
        The bytes of a PNG file.
        """
        rows = self._points(points)[0]
        return bytes(self._source.strip(rows, len(rows) if columns is None else columns))
