"""Seeds for the stored folders: files that are well formed, but do not fit the others in their folder."""

import io
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

ODD_VALUES = ["0", "-1", "3", "2000000000", "9000000000000000000", "1e300", "nan", '""', "[]", "[0]", "[3, 1]", "true"]


def odd_arrays(array: np.ndarray) -> Iterator[bytes]:
    shapes = [array[:0], array[:1], array[1:], array[..., :1], array[..., :0], array.T, array.ravel(), array[None]]
    wider = [np.concatenate([array, array], axis) for axis in (0, -1)]
    values = [-array - 1, array + 1, array[::-1], *(np.full(array.shape, value) for value in (0, np.nan, 1e9, 1e300))]
    for odd in shapes + wider + values:
        np.save(buffer := io.BytesIO(), odd)
        yield buffer.getvalue()


def odd_manifests(text: str) -> Iterator[bytes]:
    for entry in re.finditer(r"(\w+ = ).*", text):
        for line in ["", *(entry[1] + value for value in ODD_VALUES)]:
            yield (text[: entry.start()] + line + text[entry.end() :]).encode()


def replacements(samples: Path) -> Iterator[bytes]:
    """Each names a file on its first line, and then has that file's new content."""
    files = sorted(file for file in samples.glob("*/**/*") if file.is_file())
    for file in files:
        kin = [other for other in files if other.name == file.name or other.parent == file.parent]
        contents = [other.read_bytes() for other in kin if other.suffix == file.suffix]
        if file.suffix == ".npy":
            contents += odd_arrays(np.atleast_1d(np.load(file)))
        if file.suffix == ".toml":
            contents += odd_manifests(file.read_text())
        yield from (f"{file.relative_to(samples)}\n".encode() + content for content in contents)
