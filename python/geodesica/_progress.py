"""A progress bar for terminals and notebooks, and the options that go with it."""

import math
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypedDict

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
    began, drawn, due = time.monotonic(), "", 1.0

    def show(done: int, total: int) -> None:
        nonlocal drawn, due
        watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
        seconds = time.monotonic() - began
        if progress and watched and seconds > due:
            line = f"{title} [{'#' * (30 * done // max(total, 1)):<30}] {done}/{total} {seconds:.1f} s"
            print("\r" + line.ljust(len(drawn)), end="", file=sys.stderr, flush=True)
            drawn, due = line, seconds + 0.1

    try:
        yield progress if callable(progress) else show
    finally:
        if drawn:
            print("\r" + " " * len(drawn) + "\r", end="", file=sys.stderr, flush=True)


@contextmanager
def solver(
    title: str,
    tolerance: float = TOLERANCE,
    time_limit: float = math.inf,
    start: str = "auto",
    progress: bool | Show = True,
) -> Iterator[Any]:
    with progress_bar(title, progress) as show:
        yield _native.Options(tolerance, time_limit, start, show)
