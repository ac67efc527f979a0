"""AnnData objects as the native module's data."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

import geodesica._native as _native

from .._base.types import File, Labels
from .inputs import columns_of, data_of, labels_of, numbers_of
from .tables import tell, text_of

if TYPE_CHECKING:
    import pandas
    from anndata import AnnData


# The rows of a matrix are copied in blocks of this many.
_BLOCK = 4096


def is_cells(data: object) -> bool:
    """Whether this is an AnnData object, or names a .h5ad file or Cell Ranger's .h5."""
    if isinstance(data, str | os.PathLike):
        return Path(data).suffix.lower() in (".h5ad", ".h5")
    return hasattr(data, "obs_names") and hasattr(data, "layers")


def _read(file: File) -> "AnnData":
    try:
        import anndata
        import h5py

        with h5py.File(file) as opened:
            is_annotated = "obs" in opened
        if is_annotated:
            return anndata.read_h5ad(file)
        import scanpy

        return scanpy.read_10x_h5(file, gex_only=False)
    except ImportError as error:
        raise _native.InputError(f"{file}: reading it needs the package {error.name}; install that") from None
    except (OSError, KeyError, TypeError, ValueError) as error:
        raise _native.InputError(f"{file}: {error}; give a file that write_h5ad or Cell Ranger saved") from None


def _marks(var: "pandas.DataFrame") -> list[bool]:
    return [text_of(mark).lower() in ("true", "1") for mark in var.get("highly_variable", ())]


class Source:
    """What the native module asks of an AnnData object."""

    def __init__(self, adata: "AnnData") -> None:
        self._adata = adata
        self.cells = [str(name) for name in adata.obs_names]
        self.columns = [str(name) for name in adata.obs.columns]
        self._own = {_native.layer_name(name): name for name in adata.layers if name is not None}
        has_x = "X" in adata.file if adata.isbacked else adata.X is not None
        entries = [f"obsm/{key}" for key in adata.obsm]
        self.layers = ["X"] * has_x + list(self._own) + ["raw"] * (adata.raw is not None) + entries
        self.marked = [str(gene) for gene, mark in zip(adata.var_names, _marks(adata.var), strict=False) if mark]

    def column(self, name: str) -> _native.Table:
        column = self._adata.obs.iloc[:, self.columns.index(name)]
        if column.dtype.kind in "fiu":
            return _native.Table([name], [np.array(column.to_numpy(np.float64, na_value=np.nan))])
        return _native.Table([name], [[text_of(value) for value in column]])

    def layer(self, name: str) -> tuple[tuple[int, ...], list[str], list[bool], Callable[[], Iterator[Any]]]:
        adata = self._adata
        owner = adata.raw if name == "raw" else adata
        if name.startswith("obsm/"):
            matrix = adata.obsm[name.removeprefix("obsm/")]
            genes, marks = [str(column) for column in getattr(matrix, "columns", ())], []
            matrix = numbers_of(matrix.to_numpy()) if genes else matrix
        else:
            matrix = adata.layers[self._own[name]] if name in self._own else owner.X
            genes, marks = [str(gene) for gene in owner.var_names], _marks(owner.var)
        if getattr(matrix, "format", "csr") != "csr":
            matrix = (matrix.to_memory() if hasattr(matrix, "to_memory") else matrix).tocsr()

        def blocks() -> Iterator[Any]:
            for first in range(0, matrix.shape[0], _BLOCK):
                block = matrix[first : first + _BLOCK]
                yield data_of(block.compute() if hasattr(block, "compute") else block)

        return matrix.shape, genes, marks, blocks


def cells_of(
    data: Any,
    values: Any,
    labels: Labels | None = None,
    label_column: str = "",
    layer: str | None = None,
    covariate: Labels | None = None,
    genes: int = 0,
    **reading: Any,
) -> _native.Data:
    """As `data_of`. `values` is a native `CellReading`."""
    source = Source(_read(data) if isinstance(data, str | os.PathLike) else data)
    columns = columns_of(label_column, **reading)
    result = _native.cell_data(source, columns, layer or "", labels_of(covariate), genes, values)
    tell(result.notes, data)
    if labels is not None:
        result.labels = labels_of(labels)
    return result


def layer_of(layer: str | None, use_rep: str | None) -> str | None:
    if layer and use_rep:
        raise _native.InputError("give only one of layer and use_rep")
    return f"obsm/{use_rep}" if use_rep else layer


def require_no_cell_options(**options: object) -> None:
    for name, value in options.items():
        if value:
            raise _native.InputError(f"{name} is for an AnnData object or a .h5ad file; leave it out")


def counts_for(
    native: _native.Space, data: Any, layer: str | None, label_column: str = "", image_size: int = 0
) -> _native.Data:
    """Data of any kind, with the columns that a native space was fitted to."""
    if is_cells(data):
        return cells_of(data, _native.CellReading.of_space(native), None, label_column, layer, expected=native.schema)
    require_no_cell_options(layer=layer)
    return data_of(data, None, label_column, image_size, expected=native.schema)
