"""Users' rows as the native module's cells, and cells as rows again."""

import os
from typing import TYPE_CHECKING, Any

import numpy as np

import geodesica._native as _native

from .._base.types import Array, Data
from .._data.inputs import array_of, columns_of, data_of, numbers_of
from .._data.tables import dated, frame_of_cells, is_frame, label_of, table_of, tell

if TYPE_CHECKING:
    import pandas


class Rows:
    """An array of rows."""

    def __init__(self, cells: Array, shape: tuple[int, ...], dtype: Any) -> None:
        self.cells, self.shape, self.dtype = cells, shape, dtype

    def like(self, cells: Array, sources: Array) -> Any:
        """Variants of the rows `sources`, in the form in which those were given."""
        return cells.reshape(len(cells), *self.shape).astype(self.dtype)


def _spellings(column: "pandas.Series", cells: Array, names: list[str]) -> Array:
    """Each category as the column spells it, also if it does not occur there."""
    import pandas

    seen = {int(cell): value for cell, value in zip(cells, column, strict=True) if np.isfinite(cell)}
    listed = column.dtype.categories if isinstance(column.dtype, pandas.CategoricalDtype) else ()
    known = {label_of(value).strip(): value for value in listed}
    model = next(iter(seen.values()), "")
    spellings = np.empty(len(names), object)
    for k, name in enumerate(names):
        if k in seen or name in known:
            spellings[k] = seen[k] if k in seen else known[name]
        elif isinstance(model, bool | np.bool_) and name in ("True", "False"):
            spellings[k] = name == "True"
        elif isinstance(model, str):
            # Names are stored without the blanks around them, and true and false in one letter case.
            word = model.strip()
            cased = name.lower() if word in ("true", "false") else name.upper() if word in ("TRUE", "FALSE") else name
            spellings[k] = model.replace(word, cased) if word else name
        else:
            spellings[k] = next(iter(pandas.to_numeric([name], errors="coerce")[:1].tolist()))
            spellings[k] = name if np.isnan(spellings[k]) else spellings[k]
    return spellings


def _in_type(values: Array, dtype: Any) -> Any:
    """In a column's own type, or in a wider one if that cannot hold them."""
    import pandas

    if isinstance(dtype, pandas.CategoricalDtype):
        new = [value for value in pandas.unique(values) if value == value and value not in dtype.categories]
        return pandas.Categorical(values, [*dtype.categories, *new] if new else dtype.categories, dtype.ordered)
    if not isinstance(dtype, np.dtype):
        fits = dtype.kind not in "iu" or all(value is pandas.NA or value % 1 == 0 for value in values)
        return pandas.array(values, dtype if fits else "Float64")
    cast = values.astype(dtype)
    return cast if dtype.kind in "fO" or (cast == values).all() else values.astype(float)


def _with_times(column: "pandas.Series", places: Array, days: Array, calendar: int) -> Any:
    """A column of dates, times or durations with other values at some places."""
    import pandas

    if column.dtype.kind == "m":
        new = pandas.to_timedelta(days, unit="D").astype(column.dtype)
    elif column.dtype.kind == "M":
        new = pandas.to_datetime(dated(days, calendar), utc=True).tz_convert(column.dt.tz).astype(column.dtype)
    else:
        new = [_native.date_text(day, calendar) for day in days]
    column = column.reset_index(drop=True)
    column[places] = new
    return column.array


class Frame(Rows):
    """A data frame. Cells that do not change, and columns that the space does not know, are kept as they are."""

    def __init__(self, frame: "pandas.DataFrame", schema: _native.Schema) -> None:
        if not hasattr(frame, "iloc"):
            raise _native.InputError("the rows are no pandas frame; convert them, as with to_pandas()")
        self.frame, self.schema = frame, schema
        self.cells, self.places, faults = _native.table_cells(table_of(frame), columns_of(expected=schema))
        tell(faults)
        self.spellings = [
            _spellings(frame.iloc[:, place], cells, names) if names else None
            for place, cells, names in zip(self.places, self.cells.T, schema.categories(), strict=False)
        ]

    def like(self, cells: Array, sources: Array) -> Any:
        frame = self.frame.take(sources)
        changed = (cells != self.cells[sources]) & np.isfinite(cells)
        for j in np.flatnonzero(changed.any(0)):
            column, new = frame.iloc[:, self.places[j]], cells[changed[:, j], j]
            spellings, calendar = self.spellings[j], self.schema.calendars()[j]
            if calendar or column.dtype.kind == "m":
                frame.isetitem(self.places[j], _with_times(column, changed[:, j], new, calendar))
                continue
            is_number = spellings is None and isinstance(column.dtype, np.dtype) and column.dtype != object
            values = column.to_numpy(float if is_number else object, copy=True)
            values[changed[:, j]] = new if spellings is None else spellings[new.astype(int)]
            frame.isetitem(self.places[j], _in_type(values, column.dtype))
        return frame


class Decoded(Rows):
    """What a space of tables decodes."""

    def __init__(self, native: _native.Space) -> None:
        self.native, self.schema = native, _native.table_schema(native)

    def like(self, cells: Array, sources: Array) -> Any:
        return frame_of_cells(cells, self.schema) if self.schema.names() else _native.network_values(self.native, cells)


def rows_for(native: _native.Space, rows: Data) -> Rows:
    """From a data frame or one of its rows, an array, or a file or folder of pictures."""
    shape = tuple(native.output_shape)
    if hasattr(rows, "to_frame"):
        rows = rows.to_frame().T.infer_objects()
    if _native.holds_table(native):
        schema = _native.table_schema(native)
        if is_frame(rows):
            return Frame(rows, schema)
        if schema.has_categories() or isinstance(rows, str | os.PathLike):
            raise _native.InputError("the space is one of a table; give the rows as a data frame with its columns")
        cells = np.atleast_2d(numbers_of(rows))
        return Rows(cells, shape, np.float32 if array_of(rows).dtype == np.float32 else np.float64)
    if not isinstance(rows, str | os.PathLike) and not is_frame(rows) and not hasattr(rows, "tocsr"):
        rows = array_of(rows)
        rows = rows[None] if rows.size == np.prod(shape) and rows.shape[0] != 1 or rows.shape == shape else rows
    data = data_of(rows, expected=native.schema)
    tell(native.adapt(data))
    return Rows(np.asarray(data.read(), np.float64), tuple(data.row_shape), np.float32)
