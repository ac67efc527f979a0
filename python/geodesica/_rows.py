"""Ways to choose some of the codes."""

from collections.abc import Sequence
from typing import Any

import numpy as np

import geodesica._native as _native

from ._inputs import array_of


def chosen_rows(choice: Any, count: int, names: Sequence[str] = ()) -> list[int]:
    """From an index or a name, a list of either, or a truth value for each of `count` rows."""
    entries = np.ravel(array_of(choice))
    if entries.dtype == bool:
        if len(entries) != count:
            raise _native.InputError(f"the mask has {len(entries)} values; give one for each of the {count} codes")
        return np.flatnonzero(entries).tolist()
    if entries.dtype.kind in "iu" or len(entries) == 0:
        return [int(row) + count * (-count <= row < 0) for row in entries.tolist()]
    if len(names) == 0 or not all(isinstance(entry, str) for entry in entries):
        raise _native.InputError(f"'{entries[0]}' is neither an index nor a code's name; give those, or a mask")
    places = {name: row for row, name in enumerate(names)}
    return [places[name] if name in places else _native.find_name(name, list(names), "name") for name in entries]
