"""Posteriors for four tasks of Lueckmann et al. (2021), judged by C2ST, and the time that sbi takes to train.

Usage: posteriors.py FOLDER [--no-peer] [TASK:SIMULATIONS ...]
FOLDER has a sub-folder for each task, with sbibm's observation_N.npy and reference_N.npy for N from 1 to 10.
sbi is timed up to 10,000 simulations.
"""

import contextlib
import io
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
from judge_posterior import PRIORS, simulate
from program import geodesica, print_header, print_row
from rounds import accuracy
from threadpoolctl import threadpool_limits

from geodesica import Flow


def peer_seconds(theta: np.ndarray, x: np.ndarray) -> float:
    """Neural posterior estimation at sbi's defaults."""
    import torch
    from sbi.inference import NPE

    torch.manual_seed(0)
    inference = NPE(show_progress_bars=False).append_simulations(torch.tensor(theta).float(), torch.tensor(x).float())
    began = time.perf_counter()
    with contextlib.redirect_stdout(io.StringIO()):
        inference.train()
    return time.perf_counter() - began


def main(folder: Path, jobs: list[str], with_peer: bool) -> None:
    print_header("task", "simulations", "C2ST", "seconds", "× sbi")
    for job in jobs:
        task, count = job.split(":")
        theta, x = simulate(task, int(count), np.random.default_rng(0))
        np.save("theta.npy", theta)
        np.save("x.npy", x)
        seconds = geodesica("flow", "fit", "theta.npy", "--given", "x.npy", "-o", "flow").seconds
        ratio = f"{peer_seconds(theta, x) / seconds:.1f}" if with_peer and len(x) <= 10_000 else ""
        observations, references, samples = [], [], []
        for number in range(1, 11):
            observation = folder / task / f"observation_{number}.npy"
            geodesica("flow", "sample", "flow", "--given", observation, "--count", 10_000, "-o", "samples.npy")
            observations.append(np.load(observation).ravel())
            references.append(np.load(folder / task / f"reference_{number}.npy"))
            samples.append(np.load("samples.npy"))
        with ProcessPoolExecutor(initializer=threadpool_limits, initargs=(1,)) as pool:
            scores = list(pool.map(partial(accuracy, task, Flow.load("flow")), observations, references, samples))
        print_row(task, count, f"{np.mean(scores):.3f}", f"{seconds:.1f}", ratio)


if __name__ == "__main__":
    source = Path(sys.argv[1]).resolve()
    named = [word for word in sys.argv[2:] if ":" in word]
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        usual = [f"{task}:{count}" for count in (10_000, 100_000) for task in PRIORS]
        main(source, named or usual, "--no-peer" not in sys.argv)
