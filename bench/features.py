"""Every command and public Python method, at a usual size and at ten times that, beside its everyday peer.

Usage: features.py [--seed N] [--usual] [PART OF A NAME...]
It fails if a feature has no row in feature_cases.py. A usual input has 2,000 rows. The last columns flag what grows
faster than its job needs, is slower than its peer, or lets its progress bar stand still for over a second.
"""

import argparse
import contextlib
import ctypes
import inspect
import io
import re
import shutil
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import geodesica.sklearn
import matplotlib
from feature_cases import COMMANDS, METHODS, until_served
from feature_inputs import Inputs
from program import BUILD, print_header, print_row, timed

import geodesica

# Under this many seconds, a time is mostly the noise of the machine.
NOISE = 0.05


@dataclass
class Measure:
    seconds: float
    megabytes: float
    standstill: float = 0
    peer_seconds: float | None = None


def command_of(line: str) -> str:
    return line.rpartition(": ")[2].split(" @")[0]


def missing_rows(program: Path = BUILD / "geodesica") -> list[str]:
    usage = subprocess.run([program, "--help"], capture_output=True, text=True, check=True).stdout
    features = set(re.findall(r"^  ([a-z-]+(?: [a-z-]+)?)  +[A-Z]", usage, re.MULTILINE))
    for module, prefix in ((geodesica, ""), (geodesica.cells, "cells."), (geodesica.sklearn, "")):
        public = {name: getattr(module, name) for name in module.__all__}
        features |= {prefix + name for name, value in public.items() if inspect.isfunction(value)}
        for name, kind in public.items():
            # A method counts for the first public class that has it.
            inherited = {
                method for base in getattr(kind, "__mro__", ())[1:] if base in public.values() for method in dir(base)
            }
            features |= {
                f"{name}.{method}"
                for method, value in inspect.getmembers(kind, inspect.isroutine)
                if inspect.isclass(kind) and method[0] != "_" and method not in inherited
                if (getattr(value, "__module__", None) or "").startswith("geodesica")
            }
    return sorted(features - {*map(command_of, COMMANDS)} - {name.split(",")[0] for name in METHODS})


class Terminal(io.StringIO):
    """Notes when a progress bar is drawn."""

    def __init__(self) -> None:
        super().__init__()
        self.times = [time.perf_counter() + 1]  # No bar is shown in the first second.

    def isatty(self) -> bool:
        return True

    def write(self, text: str) -> int:
        self.times.append(time.perf_counter())
        return len(text)


def resident(field: str) -> float:
    return int(Path("/proc/self/status").read_text().split(f"{field}:")[1].split()[0]) / 1024


def measure(work: Callable[[], Any]) -> Measure:
    """The memory is the most that the work adds to the process."""
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    before, terminal, began = resident("VmRSS"), Terminal(), time.perf_counter()
    with contextlib.redirect_stderr(terminal):
        work()
    times = [*terminal.times, time.perf_counter()]
    return Measure(
        times[-1] - began, resident("VmHWM") - before, max(b - a for a, b in zip(times, times[1:], strict=False))
    )


def time_method(name: str, x: Inputs) -> Measure:
    case = METHODS[name]
    runs = [measure(case.job(x))]
    if case.peer is None:
        return runs[0]
    peers = [measure(case.peer[1](x))]
    while len(runs) < 5 and runs[-1].seconds + peers[-1].seconds < 0.5:
        runs.append(measure(case.job(x)))
        peers.append(measure(case.peer[1](x)))
    best = min(runs, key=lambda run: run.seconds)
    best.peer_seconds = min(run.seconds for run in peers)
    return best


def time_command(line: str, x: Inputs) -> Measure:
    words = [
        x.file(word[1:]) if word[0] == "@" else x.out / word[1:] if word[0] == "%" else word
        for word in line.rpartition(": ")[2].split()
    ]
    if words[0] != "explore":
        run = timed("geodesica", *words)
        return Measure(run.seconds, run.megabytes)
    began = time.perf_counter()
    megabytes = until_served(BUILD / "geodesica", *words)
    return Measure(time.perf_counter() - began, megabytes)


def show(name: str, runs: list[Measure], need: int, peer: str) -> None:
    usual, large = runs[0], runs[-1]
    growth = large.seconds / max(usual.seconds, NOISE)
    ratios = [run.peer_seconds / run.seconds for run in runs if run.peer_seconds is not None]
    flags = {
        "over 10 s": usual.seconds > 10,
        "grows fast": growth > 2 * need,
        "slower than its peer": any(ratio < 1 for ratio in ratios),
        "no progress": any(run.standstill > 1.05 for run in runs),
    }
    print_row(
        name,
        *(f"{run.seconds:.3f}" for run in (usual, large)),
        *(f"{run.megabytes:.0f}" for run in (usual, large)),
        f"{large.seconds / usual.seconds:.1f}",
        peer,
        *((f"{ratios[0]:.1f}", f"{ratios[-1]:.1f}") if ratios else ("", "")),
        ", ".join(flag for flag, holds in flags.items() if holds),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=[""])
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--usual", action="store_true", help="leave out the large size")
    options = parser.parse_args()
    if missing := missing_rows():
        sys.exit(f"bench/feature_cases.py has no row for: {', '.join(missing)}")
    warnings.simplefilter("ignore")
    matplotlib.use("agg")
    print_header("feature", "seconds", "at 10×", "MB", "at 10×", "growth", "peer", "× peer", "at 10×", "")
    with tempfile.TemporaryDirectory() as scratch:
        sizes = [
            Inputs(scale, Path(scratch) / str(scale), options.seed) for scale in ([1] if options.usual else [1, 10])
        ]
        for name in (*COMMANDS, *METHODS):
            case = METHODS.get(name)
            title = (
                name if case else f"geodesica {command_of(name)}" + (f", {name.split(':')[0]}" if ":" in name else "")
            )
            if not any(part in title for part in options.parts):
                continue
            runs = []
            for x in sizes:
                shutil.rmtree(x.out, ignore_errors=True)
                x.out.mkdir(parents=True)
                runs.append((time_method if case else time_command)(name, x))
            need = case.need if case else 100 if command_of(name) in ("merge", "hierarchy score") else 10
            show(title, runs, need, case.peer[0] if case and case.peer else "")


if __name__ == "__main__":
    main()
