"""Ways to choose some of the codes."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

import geodesica._native as _native

from .inputs import array_of


def aligned(values: Any, names: Sequence[str]) -> Any:
    """A pandas series whose index has names is brought to the order of `names`. Anything else stays as it is."""
    index = getattr(values, "index", None)
    if index is None or callable(index) or len(names) == 0 or index.dtype.kind in "iu" or list(index) == list(names):
        return values
    if not index.is_unique or len(set(names)) < len(names) or not set(names) <= set(index):
        raise _native.InputError("the series has other names than the cells, or repeats one; give one for these cells")
    return values.loc[list(names)]


def chosen_rows(choice: object, count: int, names: Sequence[str] = ()) -> list[int]:
    """From an index or a name, a list of either, or a truth value for each of `count` rows."""
    entries = np.ravel(array_of(choice))
    # Nobody lists the indices 0 and 1 over and over.
    if entries.dtype == bool or (entries.dtype.kind in "iuf" and len(entries) > 2 and np.isin(entries, (0, 1)).all()):
        entries = np.ravel(array_of(aligned(choice, names)))
        if len(entries) != count:
            raise _native.InputError(f"the mask has {len(entries)} values; give one for each of the {count} codes")
        return np.flatnonzero(entries).tolist()
    if entries.dtype.kind in "iu" or len(entries) == 0:
        return [int(row) + count * (-count <= row < 0) for row in entries.tolist()]
    if len(names) == 0 or not all(isinstance(entry, str) for entry in entries):
        raise _native.InputError(f"'{entries[0]}' is neither an index nor a code's name; give those, or a mask")
    places, uses = {name: row for row, name in enumerate(names)}, Counter(names)
    return [
        places[name] if uses[name] == 1 else _native.find_entry(f"name:{name}", list(names), "row", 0)
        for name in entries
    ]
