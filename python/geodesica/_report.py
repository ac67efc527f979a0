"""Pages and pictures."""

import html
from collections.abc import Callable
from typing import Any

import geodesica._native as _native

from ._inputs import File
from ._progress import Show, progress_bar
from ._results import status_of


class Report:
    """A page and its pictures, from a model's `report`. A notebook shows the page."""

    figures: list[str]
    """The names of the pictures. Where a name may be left out, the first is meant."""

    def __init__(self, make: Callable[[Any], Any], title: str, seed: int = 0, progress: bool | Show = True) -> None:
        with progress_bar("parts", progress) as show:
            self._report = make(_native.ReportOptions(title, seed, show))
        self.figures = self._report.figures()
        status_of(self._report.status())

    def html(self) -> str:
        """One document that loads nothing else."""
        return str(self._report.html())

    def svg(self, figure: str = "") -> str:
        """A picture as SVG."""
        return str(self._report.svg(figure))

    def png(self, figure: str = "") -> bytes:
        """A picture as PNG."""
        return bytes(self._report.png(figure))

    def save(self, file: File, figure: str = "") -> None:
        """Writes the page (.html) or a picture (.png, .svg, .pdf)."""
        self._report.save(file, figure)

    def _repr_html_(self) -> str:
        frame = 'sandbox="allow-scripts allow-downloads" style="width: 100%; height: 760px; border: 0"'
        return f'<iframe {frame} srcdoc="{html.escape(self.html())}"></iframe>'

    def _repr_png_(self) -> bytes:
        return self.png()
