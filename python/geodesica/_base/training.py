"""What every training run takes."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import geodesica._native as _native

from .progress import Show, progress_bar
from .types import File


@contextmanager
def resumable(checkpoint: File) -> Iterator[str]:
    """Removes the checkpoint once the work is done."""
    yield os.fspath(checkpoint)
    _native.discard_checkpoint(os.fspath(checkpoint))


@contextmanager
def training(
    epochs: int = 0,
    batch: int = 0,
    learning_rate: float = 0,
    validation: float = 0.05,
    seed: int = 0,
    checkpoint: File = "",
    progress: bool | Show = True,
) -> Iterator[_native.Training]:
    with progress_bar("training", progress) as show, resumable(checkpoint) as folder:
        yield _native.Training(epochs, batch, learning_rate, validation, seed, folder, show)
