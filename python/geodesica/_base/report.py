"""Pages and pictures."""

import html
from collections.abc import Callable

import geodesica._native as _native

from .docstrings import public
from .progress import Show, progress_bar
from .results import status_of
from .types import File


class Report:
    """A web page and its pictures, from a model's `report`. A notebook shows the page.

    Attributes
    ----------
    figures
        The names of the pictures.
    """

    figures: list[str]

    def __init__(
        self,
        make: Callable[[_native.ReportOptions], _native.Report],
        title: str,
        seed: int = 0,
        progress: bool | Show = True,
    ) -> None:
        with progress_bar("parts", progress) as show:
            self._report = make(_native.ReportOptions(title, seed, show))
        self.figures = self._report.figures()
        status_of(self._report.status())

    @public
    def html(self) -> str:
        """The page.

        Returns
        -------
        One HTML document that loads nothing else.
        """
        return str(self._report.html())

    @public
    def svg(self, figure: str = "") -> str:
        """One picture, as a vector drawing.

        Parameters
        ----------
        figure
            One of the `figures`. By default the first.

        Returns
        -------
        The text of an SVG file.
        """
        return str(self._report.svg(figure))

    @public
    def png(self, figure: str = "") -> bytes:
        """One picture, as pixels.

        Parameters
        ----------
        figure
            One of the `figures`. By default the first.

        Returns
        -------
        The bytes of a PNG file.
        """
        return bytes(self._report.png(figure))

    @public
    def save(self, file: File, figure: str = "") -> None:
        """Writes the page, or one picture.

        Parameters
        ----------
        file
            Its extension chooses: .html for the page; .png, .svg or .pdf for a picture.
        figure
            For a picture, one of the `figures`. By default the first.
        """
        self._report.save(file, figure)

    def _repr_html_(self) -> str:
        frame = 'sandbox="allow-scripts allow-downloads" style="width: 100%; height: 760px; border: 0"'
        return f'<iframe {frame} srcdoc="{html.escape(self.html())}"></iframe>'

    def _repr_png_(self) -> bytes:
        return self.png()
