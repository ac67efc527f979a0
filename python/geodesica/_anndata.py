"""AnnData objects as the native module's data."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

import geodesica._native as _native

from ._inputs import columns_of, data_of, labels_of
from ._tables import tell, text_of

# The rows of a matrix are copied in blocks of this many.
_BLOCK = 4096


def is_cells(data: Any) -> bool:
    """Whether this is an AnnData object, or names a .h5ad file."""
    if isinstance(data, str | os.PathLike):
        return Path(data).suffix.lower() == ".h5ad"
    return hasattr(data, "obs_names") and hasattr(data, "layers")


def _read(file: Any) -> Any:
    try:
        import anndata
    except ImportError:
        raise _native.InputError(f"{file}: a .h5ad file needs the package anndata; install it") from None
    try:
        return anndata.read_h5ad(file)
    except (OSError, KeyError, TypeError) as error:
        raise _native.InputError(f"{file}: {error}; give a file that anndata's write_h5ad saved") from None


class Source:
    """What the native module asks of an AnnData object."""

    def __init__(self, adata: Any) -> None:
        self._adata = adata
        self.cells = [str(name) for name in adata.obs_names]
        self.columns = [str(name) for name in adata.obs.columns]
        own = [name for name in adata.layers if name is not None]
        self.layers = ["X"] * (adata.X is not None) + own + ["raw"] * (adata.raw is not None)

    def column(self, name: str) -> Any:
        column = self._adata.obs.iloc[:, self.columns.index(name)]
        if column.dtype.kind in "fiu":
            return _native.Table([name], [np.array(column.to_numpy(np.float64, na_value=np.nan))])
        return _native.Table([name], [[text_of(value) for value in column]])

    def layer(self, name: str) -> tuple[tuple[int, ...], list[str], list[bool], Callable[[], Iterator[Any]]]:
        adata = self._adata
        owner = adata.raw if name == "raw" and name not in adata.layers else adata
        matrix = adata.layers.get(name, owner.X)
        if getattr(matrix, "format", "csr") != "csr":
            matrix = (matrix.to_memory() if hasattr(matrix, "to_memory") else matrix).tocsr()

        def blocks() -> Iterator[Any]:
            return (data_of(matrix[first : first + _BLOCK]) for first in range(0, matrix.shape[0], _BLOCK))

        marks = [text_of(mark).lower() in ("true", "1") for mark in owner.var.get("highly_variable", ())]
        return matrix.shape, [str(gene) for gene in owner.var_names], marks, blocks


def cells_of(
    data: Any,
    values: Any,
    labels: Any = None,
    label_column: str = "",
    layer: str | None = None,
    covariate: Any = None,
    genes: int = 0,
    **reading: Any,
) -> Any:
    """As `data_of`. `values` says what those must be."""
    source = Source(_read(data) if isinstance(data, str | os.PathLike) else data)
    columns = columns_of(label_column, **reading)
    result = _native.cell_data(source, columns, layer or "", labels_of(covariate), genes, values)
    tell(result.notes, data)
    if labels is not None:
        result.labels = labels_of(labels)
    return result


def require_no_cell_options(**options: Any) -> None:
    for name, value in options.items():
        if value:
            raise _native.InputError(f"{name} is for an AnnData object or a .h5ad file; leave it out")


def counts_for(native: Any, data: Any, layer: str | None, label_column: str = "", image_size: int = 0) -> Any:
    """Data of any kind, with the columns that a native space was fitted to."""
    if is_cells(data):
        return cells_of(data, _native.values_for(native), None, label_column, layer, expected=native.schema)
    require_no_cell_options(layer=layer)
    return data_of(data, None, label_column, image_size, expected=native.schema)
