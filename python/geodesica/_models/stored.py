"""What the trained models share."""

from typing import Any, ClassVar, Self

from .._base.docstrings import public
from .._base.folders import Files, pack, unpack
from .._base.results import Training
from .._base.types import File


def _restore(kind: type["Stored"], files: Files, training: Training | None) -> "Stored":
    model = kind(unpack(kind._stored_as.load, files))
    model.training = training
    return model


class Stored:
    """A model that is kept as a folder.

    Attributes
    ----------
    training
        How `fit` went; None for a model that was loaded from a folder.
    """

    _stored_as: ClassVar[Any]
    training: Training | None = None

    def __init__(self, native: Any, figures: tuple[float, float, float] | None = None) -> None:
        self._model = native
        if figures is not None:
            self.training = Training(*figures)

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (type(self), pack(self._model), self.training)

    @property
    def columns(self) -> list[str]:
        """The names of the columns that it was fitted to, by which later tables are matched; none for an array."""
        return list(self._model.schema.names())

    @classmethod
    @public
    def load(cls, folder: File) -> Self:
        """Opens a stored model.

        Parameters
        ----------
        folder
            What `save` or the command line wrote.

        Returns
        -------
        The model.
        """
        return cls(cls._stored_as.load(folder))

    @public
    def save(self, folder: File) -> None:
        """Writes the model as a folder, which `load` and the command line read.

        Parameters
        ----------
        folder
            Where to write it.
        """
        self._model.save(folder)
