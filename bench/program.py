"""Runs and times the built program."""

import csv
import statistics
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build/release"


@dataclass
class Run:
    seconds: float
    megabytes: float
    rows: list[dict[str, str]]


def geodesica(*words: object, repeats: int = 1) -> Run:
    """The whole command's median time, its peak memory and what it printed."""
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        result = subprocess.run(
            ["time", "-f", "%M", BUILD / "geodesica", *map(str, words)], capture_output=True, text=True, check=False
        )
        times.append(time.perf_counter() - began)
        if result.returncode not in (0, 3):
            raise RuntimeError(result.stderr)
    return Run(
        statistics.median(times),
        int(result.stderr.split()[-1]) / 1024,
        list(csv.DictReader(result.stdout.splitlines())),
    )


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(*names: str) -> None:
    print()
    print_row(*names)
    print("|---" * len(names) + "|")
