"""Brings what users pass to the exact types that the native module takes."""

import math
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

import geodesica._native as _native

from .._base.checks import WrongType
from .._base.docstrings import public
from .._base.types import Array, File, Labels
from .tables import is_frame, label_of, table_of, tell, unmasked


def array_of(values: Any) -> Array:
    """From NumPy, PyTorch on any device, JAX, a data frame or nested lists."""
    if hasattr(values, "detach"):
        values = values.detach().cpu()
        values = values.float() if values.is_floating_point() and values.element_size() < 4 else values
    values = values.toarray() if hasattr(values, "toarray") else unmasked(values)
    # NumPy would walk through anything that can be indexed, however long that takes.
    is_array = isinstance(values, Sequence) or hasattr(values, "__array__") or hasattr(values, "__array_interface__")
    if not is_array and (hasattr(values, "__getitem__") or isinstance(values, Iterable) or callable(values)):
        raise WrongType(f"values are expected, not a {type(values).__name__}; give an array, a tensor or a data frame")
    if isinstance(values, list | tuple) and values and (hasattr(values[0], "detach") or np.ma.isMA(values[0])):
        values = [array_of(value) for value in values]
    try:
        return np.asarray(values)
    except ValueError:
        raise _native.InputError("the rows differ in their shape; give each as many values") from None


def numbers_of(values: Any, schema: _native.Schema | None = None) -> Array:
    """A data frame is read as its CSV file would be, with its columns matched to those of `schema`."""
    if is_frame(values) and 0 not in values.shape:
        columns = columns_of(expected=schema, allows_missing=True, as_cells=True)
        rows, _, notes = _native.table_points(table_of(values), columns)
        tell(notes, values)
        return np.asarray(rows)
    array = array_of(values)
    if array.dtype.kind == "c":
        raise _native.InputError("the values are complex; give real numbers")
    try:
        return np.asarray(array, dtype=np.float64, order="C")
    except (TypeError, ValueError) as error:
        raise _native.InputError(f"not all values are numbers ({error}); leave out columns of text") from None


def points_of(values: object) -> Array:
    """With one flat row for each entry of the first axis."""
    array = np.atleast_1d(numbers_of(values))
    return array.reshape(len(array), int(np.prod(array.shape[1:])))


def labels_of(values: object) -> list[str]:
    """From none, one or many."""
    if values is None:
        return []
    array = array_of(list(values) if isinstance(values, set) else values)
    if sum(extent > 1 for extent in array.shape) > 1:
        raise WrongType(f"labels or names are expected, not an array of shape {array.shape}; give a list of them")
    return [label_of(value) for value in array.ravel()]


def columns_of(
    label_column: object = "",
    *,
    ignore_column: Labels | None = None,
    keep_column: Labels | None = None,
    categorical: Labels | None = None,
    expected: _native.Schema | None = None,
    allows_missing: bool = False,
    header: bool | None = None,
    decimal_mark: str = "",
    as_cells: bool = False,
    encoding: str = "",
    missing_values: Labels | None = None,
) -> _native.Columns:
    """How the native module is to read a table."""
    if decimal_mark not in ("", ".", ","):
        raise _native.InputError(f"the decimal mark is '{decimal_mark}'; give '.' or ','")
    names = (labels_of(ignore_column), labels_of(keep_column), labels_of(categorical))
    schema = expected or _native.Schema()
    label = label_of(label_column or "")
    marks = None if missing_values is None else labels_of(missing_values)
    return _native.Columns(label, allows_missing, *names, schema, header, decimal_mark, as_cells, encoding, marks)


@public
def read_data(
    path: File,
    labels: File = "",
    *,
    label_column: str = "",
    ignore_column: Labels | None = None,
    classes: Labels | None = None,
    image_size: int = 0,
    keep_column: Labels | None = None,
    header: bool | None = None,
    decimal_mark: str = "",
    encoding: str = "",
) -> tuple[Array, Array | None]:
    """Reads data and its labels, as the commands do. Whatever is left out or read in a special way gets a warning.

    Parameters
    ----------
    path
        A .npy, .npz or idx array, a text table, a sparse matrix, or a folder of pictures, whose sub-folders are the
        labels.
    labels
        A file with a label for each row, which replaces the data's own.
    label_column
        The column of a table that holds the labels, by its name or its number from 1; or that array of a .npz file.
    {ignore_column}
    classes
        One or several labels. Only the rows that have one are kept.
    {image_size, keep_column}
    header
        Whether a table's first row names its columns. By default its cells decide.
    decimal_mark
        "." or ",", in a table; the other then marks thousands. By default its cells decide.
    encoding
        Of a table and its labels that are not UTF-8, such as "cp1252" or "UTF-16".

    Returns
    -------
    The rows, as a dense array of shape (n, ...); and their labels as text, of shape (n,), or None. Pictures run from 0
    to 255.
    """
    text: dict[str, Any] = {"header": header, "decimal_mark": decimal_mark, "encoding": encoding}
    columns = columns_of(label_column, ignore_column=ignore_column, keep_column=keep_column, **text)
    data = _native.Data.open(path, columns, image_size, labels, labels_of(classes))
    tell(data.notes, path)
    rows = data.read_exactly() if data.is_wide else data.read()
    return rows.reshape(-1, *data.row_shape), np.array(data.labels) if data.labels else None


def rows_of(data: Any) -> Any:
    """As `array_of`, but a SciPy sparse matrix stays one."""
    if is_frame(data):
        return data
    return data if data is None or hasattr(data, "tocsr") else array_of(data)


def _plain(array: Array) -> Array:
    """In a type that the native module reads, without a copy if it is in one."""
    plain = array.dtype.kind in "fiu" and array.dtype.isnative and array.itemsize <= 8
    return np.ascontiguousarray(array) if plain else numbers_of(array)


def _sparse_data(matrix: Any) -> _native.Data:
    rows = matrix.reshape(matrix.shape[0], math.prod(matrix.shape[1:])).tocsr()
    if not rows.has_canonical_format:
        rows = rows.copy()
        rows.sum_duplicates()
    columns, values = np.ascontiguousarray(rows.indices[: rows.nnz], np.int32), rows.data[: rows.nnz]
    values = _plain(values.view(np.uint8) if values.dtype == bool else values)
    return _native.Data.sparse(matrix.shape, rows.indptr.astype(np.int64), columns, values)


def data_of(
    data: Any, labels: object = None, label_column: str = "", image_size: int = 0, **reading: Any
) -> _native.Data:
    """From a file or a data frame, which `columns_of` says how to read; or from an array or a sparse matrix, whose
    memory is shared if it can be.
    """
    categorical = labels_of(reading.get("categorical"))
    if "auto" in categorical and is_frame(data):
        reading["categorical"] = categorical + [
            label_of(name) for name, kind in zip(data.columns, data.dtypes, strict=True) if str(kind) == "category"
        ]
    columns = columns_of(label_column, **reading)
    if data is None:
        result = _native.Data()
    elif isinstance(data, str | os.PathLike):
        result = _native.Data.open(data, columns, image_size, "", [])
    elif isinstance(data, _native.Table):
        result = _native.table_data(data, columns)
    elif is_frame(data) or categorical or (isinstance(data, np.ndarray) and data.dtype == object and data.ndim == 2):
        result = _native.table_data(table_of(data), columns)
    elif named := labels_of(label_column or reading.get("ignore_column")):
        raise _native.InputError(f"the data has no column '{named[0]}'; name one of a data frame's")
    else:
        result = _sparse_data(data) if hasattr(data, "tocsr") else _native.Data(_plain(array_of(data)))
    tell(result.notes, data)
    if isinstance(labels, str | os.PathLike):
        raise _native.InputError(f"{labels}: labels are given as values; read such a file with geodesica.read_data")
    if labels is not None:
        result.labels = labels_of(labels)
    return result


def recipe_of(recipe: Mapping[str, Any] | File | None) -> _native.Recipe:
    """From a TOML file, or from a dict with the same keys, in which arrays may stand for files."""

    def listed(labels: object) -> File | list[str]:
        return labels if isinstance(labels, str | os.PathLike) else labels_of(labels)

    def plain(value: Any) -> Any:
        if isinstance(value, Mapping):
            return {str(key): plain(listed(item) if key == "labels" else item) for key, item in value.items()}
        if isinstance(value, str | os.PathLike):
            return os.fspath(value)
        if isinstance(value, bytes):
            return value
        if isinstance(value, list | tuple):
            return [plain(item) for item in value]
        if isinstance(value, int | np.integer) and abs(int(value)) > 2**53:
            return str(value)  # A label with more digits than a float holds.
        array = numbers_of(value)
        return float(array) if array.ndim == 0 else array

    if isinstance(recipe, str | os.PathLike):
        return _native.Recipe.open(recipe)
    if not isinstance(recipe, Mapping | None):
        raise WrongType(f"the recipe has the type {type(recipe).__name__}; give a dict or the name of a file")
    return _native.Recipe(plain(recipe or {}))
