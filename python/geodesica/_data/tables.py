"""Data frames as the native module's tables, and back."""

import math
import os
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import geodesica._native as _native

from .._base.checks import warn
from .._base.types import Array

if TYPE_CHECKING:
    import pandas


_TIME_OF_DAY = 3


def is_frame(values: object) -> bool:
    return hasattr(values, "columns") and hasattr(values, "dtypes")


def label_of(value: object) -> str:
    """2, 2.0 and "2" are one label."""
    value = value.item() if hasattr(value, "item") else value
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def text_of(value: object) -> str:
    """As a CSV file holds it: empty if it is missing."""
    missing = value is None or type(value).__name__ in ("NAType", "NaTType")
    return "" if missing or (isinstance(value, float | np.floating) and math.isnan(value)) else label_of(value)


def unmasked(values: Any) -> Any:
    """A masked array's masked values are missing ones. Anything else stays as it is."""
    if not np.ma.is_masked(values):
        return values
    return values.astype(values.dtype if values.dtype.kind in "fcO" else float).filled(np.nan)


def _is_categorical(column: "pandas.Series") -> bool:
    """Such a column tells the category "NA" from a missing cell."""
    return str(column.dtype).lower().startswith(("categor", "enum"))


def _cells(column: "pandas.Series") -> NDArray[np.float64] | list[str]:
    array = np.asarray(column)
    # NumPy would make floats of nullable whole numbers, and lose the last digits of long ids.
    if array.dtype.kind == "f" and np.abs(np.nan_to_num(array)).max(initial=0) >= 2**53 and "Int" in str(column.dtype):
        return [text_of(value) for value in column]
    if array.dtype.kind == "m":
        return np.ascontiguousarray(array / np.timedelta64(1, "D"))
    if array.dtype.kind == "M":
        unit: Any = "D" if (np.isnat(array) | (array == array.astype("M8[D]"))).all() else "us"
        return np.datetime_as_string(array, unit).tolist()  # type: ignore[no-any-return]
    if array.dtype.kind == "c":
        raise _native.InputError("the values are complex; give real numbers")
    # Whole numbers from 2^53 on are ids, whose digits a float would lose.
    if array.dtype.kind == "f" or (array.dtype.kind in "iu" and np.abs(array.astype(float)).max(initial=0) < 2**53):
        return np.ascontiguousarray(array, np.float64)
    return [text_of(value) for value in column]


def table_of(data: Any) -> _native.Table:
    """From a data frame, without its index, or from rows that have no names."""
    if is_frame(data):
        columns = [column for _, column in data.items()] if hasattr(data, "items") else list(data)
        names, categorical = [label_of(name).strip() for name in data.columns], list(map(_is_categorical, columns))
        return _native.Table(names, [_cells(each) for each in columns], categorical)
    rows = np.asarray(unmasked(data), None if hasattr(data, "dtype") else object)
    if rows.ndim != 2:
        raise _native.InputError("only a table has columns of categories; give a data frame, or rows of cells")
    return _native.Table([], [_cells(column) for column in rows.T])


def dated(days: Array, calendar: int) -> Array:
    """A column's numbers as dates or times of day, if that is what they stand for."""
    if not calendar:
        return days
    texts = [_native.date_text(day, calendar) for day in days]
    return np.array(texts, object if calendar == _TIME_OF_DAY else "M8[ms]")


def frame_of_cells(rows: Array, schema: _native.Schema) -> "pandas.DataFrame":
    """A pandas frame with the schema's columns, from rows in which a category is its position."""
    import pandas

    if not schema.categories():
        return pandas.DataFrame(rows)
    columns = {}
    for i, (cells, categories, calendar) in enumerate(
        zip(rows.T, schema.categories(), schema.calendars(), strict=True)
    ):
        names = [name == "True" for name in categories] if set(categories) <= {"False", "True"} else categories
        columns[i] = pandas.Series(cells).map(dict(enumerate(names))) if categories else dated(cells, calendar)
    return pandas.DataFrame(columns).set_axis(schema.names() or range(len(columns)), axis=1)


def frame_of(values: Array, schema: _native.Schema) -> "pandas.DataFrame":
    """The same from a model's values, in which the likeliest category stands for its probabilities."""
    return frame_of_cells(schema.cells_of(values).astype(values.dtype) if schema.has_categories() else values, schema)


class Note(NamedTuple):
    """A diagnostic that can travel between processes."""

    text: str
    is_info: bool

    def __str__(self) -> str:
        return self.text


def tell(notes: Iterable[_native.Diagnostic | Note], source: object = None) -> None:
    """Warns of what was chosen unasked, and prints the rest. `source` is the file that they are about, if any."""
    for note in notes:
        text = f"{os.fspath(source)}: {note}" if isinstance(source, str | os.PathLike) else str(note)
        if note.is_info:
            print(text, file=sys.stderr)
        else:
            warn(text)
