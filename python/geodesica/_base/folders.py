"""Native objects travel between processes as the files of their stored folder, which carry a version."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Protocol, TypeVar

Files = dict[str, bytes]
Loaded = TypeVar("Loaded")


class Storable(Protocol):
    def save(self, folder: Path, /) -> None: ...


def pack(native: Storable) -> Files:
    with tempfile.TemporaryDirectory() as scratch:
        native.save(Path(scratch, "folder"))
        return {file.name: file.read_bytes() for file in Path(scratch, "folder").iterdir()}


def unpack(load: Callable[[Path], Loaded], files: Files) -> Loaded:
    with tempfile.TemporaryDirectory() as scratch:
        for name, contents in files.items():
            Path(scratch, Path(name).name).write_bytes(contents)
        return load(Path(scratch))
