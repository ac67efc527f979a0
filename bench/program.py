"""Runs and times the built program."""

import csv
import gzip
import statistics
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build/release"


@dataclass
class Run:
    seconds: float
    megabytes: float
    rows: list[dict[str, str]]


def geodesica(*words: object, repeats: int = 1) -> Run:
    return timed("geodesica", *words, repeats=repeats)


def timed(program: str, *words: object, repeats: int = 1) -> Run:
    """The whole command's median time, its peak memory and what it printed."""
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        result = subprocess.run(
            ["time", "-f", "%M", BUILD / program, *map(str, words)], capture_output=True, text=True, check=False
        )
        times.append(time.perf_counter() - began)
        if result.returncode not in (0, 3):
            raise RuntimeError(result.stderr)
    return Run(
        statistics.median(times),
        int(result.stderr.split()[-1]) / 1024,
        list(csv.DictReader(result.stdout.splitlines())),
    )


def fashion(part: str) -> tuple[np.ndarray, np.ndarray]:
    """The images and labels of Debian's Fashion-MNIST; `part` is train or t10k."""
    folder = Path("/usr/share/datasets/fashion-mnist")
    images, labels = (
        gzip.decompress((folder / f"{part}-{name}-ubyte.gz").read_bytes()) for name in ("images-idx3", "labels-idx1")
    )
    return np.frombuffer(images, np.uint8, offset=16).reshape(-1, 28, 28), np.frombuffer(labels, np.uint8, offset=8)


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(*names: str) -> None:
    print()
    print_row(*names)
    print("|---" * len(names) + "|")
