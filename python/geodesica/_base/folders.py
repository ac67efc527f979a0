"""Native objects travel between processes as the files of their stored folder, which carry a version."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

Files = dict[str, bytes]


def pack(native: Any) -> Files:
    with tempfile.TemporaryDirectory() as scratch:
        native.save(Path(scratch, "folder"))
        return {file.name: file.read_bytes() for file in Path(scratch, "folder").iterdir()}


def unpack(load: Callable[[Path], Any], files: Files) -> Any:
    with tempfile.TemporaryDirectory() as scratch:
        for name, contents in files.items():
            Path(scratch, Path(name).name).write_bytes(contents)
        return load(Path(scratch))
