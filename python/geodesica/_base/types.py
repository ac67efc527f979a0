"""The types of what users give and get."""

import os
from collections.abc import Sequence, Set
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray


class SupportsArray(Protocol):
    """An array of NumPy, PyTorch or JAX, or a data frame."""

    def __array__(self) -> NDArray[Any]: ...


class Shaped(Protocol):
    """Those too, and a sparse matrix or an AnnData object."""

    @property
    def shape(self) -> tuple[int, ...]: ...


Array = NDArray[Any]
File = str | os.PathLike[str]
ArrayLike = SupportsArray | Sequence[object] | float
Labels = SupportsArray | Sequence[object] | Set[object] | float
Data = Shaped | Sequence[object] | File
# One for a single result, and an array for a batch.
Numbers = Array | np.float64 | float
Texts = Array | str
# Of some entries of a batch.
Selection = int | np.integer | slice | Sequence[int] | Array
