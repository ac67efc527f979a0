"""A progress bar for terminals and notebooks, and the options that go with it."""

import math
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypedDict

import geodesica._native as _native

Show = Callable[[int, int], None]

TOLERANCE = 0.01


class Options(TypedDict, total=False):
    """The keywords that every solver takes, as they are passed on within the package."""

    tolerance: float
    time_limit: float
    start: str
    progress: bool | Show


def options_of(tolerance: float, time_limit: float, start: str, progress: bool | Show) -> Options:
    return {"tolerance": tolerance, "time_limit": time_limit, "start": start, "progress": progress}


@contextmanager
def progress_bar(title: str, progress: bool | Show = True) -> Iterator[Show]:
    """Draws on standard error once work has taken a second, if someone is looking. A function takes its place."""
    is_watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    if callable(progress) or not (progress and is_watched):
        yield progress if callable(progress) else lambda done, total: None
        return
    began, counts, has_ended = time.monotonic(), [0, 1], threading.Event()

    def show(done: int, total: int) -> None:
        counts[:] = done, total

    # A thread of its own keeps the clock going through steps that report nothing, such as a framework's export.
    def draw() -> None:
        line = ""
        while not has_ended.wait(0.2 if line else 1):
            (done, total), width = counts, len(line)
            line = f"{title} [{'#' * (30 * done // max(total, 1)):<30}] {done}/{total} {time.monotonic() - began:.1f} s"
            print("\r" + line.ljust(width), end="", file=sys.stderr, flush=True)
        if line:
            print("\r" + " " * len(line) + "\r", end="", file=sys.stderr, flush=True)

    drawer = threading.Thread(target=draw)
    drawer.start()
    try:
        yield show
    finally:
        has_ended.set()
        drawer.join()


@contextmanager
def solver(
    title: str,
    tolerance: float = TOLERANCE,
    time_limit: float = math.inf,
    start: str = "auto",
    progress: bool | Show = True,
) -> Iterator[_native.Options]:
    with progress_bar(title, progress) as show:
        yield _native.Options(tolerance, time_limit, start, show)
