"""Pages and pictures of a space."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, cast

import geodesica._native as _native

from ._explore import explore
from ._inputs import File, points_of
from ._progress import Show
from ._report import Report

if TYPE_CHECKING:
    from ._space import Space


class Showing:
    """A space's methods that show it."""

    def report(
        self,
        a: Any = None,
        b: Any = None,
        *,
        layers: Sequence[str] | None = None,
        classifier: File = "",
        color_by: Any = None,
        embedding: Any = None,
        thumbnails: int = 0,
        title: str = "",
        seed: int = 0,
        progress: bool | Show = True,
    ) -> Report:
        """As `geodesica report`: the map, with paths from `a` to `b` or between codes that it chooses.

        The map's picture takes `color_by`, a number for each code; `embedding`, each code's place in two dimensions;
        and up to `thumbnails` decoded codes.
        """
        space = cast("Space", self)
        space._need_recipe("a report")

        def make(options: Any) -> Any:
            if a is not None or b is not None:
                options.starts, options.ends = space._batch(a, b)[0]
            if layers is not None:
                options.set_layers(list(layers))
            if color_by is not None:
                options.color_by, options.color_name = points_of(color_by), str(getattr(color_by, "name", "") or "")
            if embedding is not None:
                options.embedding = points_of(embedding)
            options.classifier, options.thumbnails = classifier, thumbnails
            return _native.Report.of_space(space._need_native("a report"), space._metric, options)

        return Report(make, title, seed, progress)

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
        """As `geodesica explore`: serves the live page until Ctrl-C. `metric`, a recipe file, replaces any steering."""
        space = cast("Space", self)
        if not metric:
            space._need_recipe("exploring")
        own = space._metric if space._metric.steers else None
        page = {"layers": ",".join(layers), "classify": classifier, "title": title}
        explore(space._need_native("exploring"), own, page | {"metric": metric, "port": port, "seed": seed})

    def strip(self, points: Any, columns: int | None = None) -> bytes:
        """A PNG picture of the decoded points, `columns` in a row, or all in one."""
        space = cast("Space", self)
        rows = space._points(points)[0]
        return bytes(space._need_native("a strip").strip(rows, len(rows) if columns is None else columns))
