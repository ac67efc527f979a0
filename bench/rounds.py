"""10,000 simulations in one round, in five, and in sbi's five, on four tasks of Lueckmann et al. (2021).

Usage: rounds.py FOLDER [TASK:METHOD:OBSERVATIONS ...]
FOLDER is as for posteriors.py. METHOD is one, rounds or sbi, and OBSERVATIONS says how many of the ten to take.
"""

import contextlib
import io
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
from judge_posterior import PRIORS, SIMULATORS, c2st, draw
from program import print_header, print_row
from scipy import stats

from geodesica import Flow

COUNT, ROUNDS, SEED = 10_000, 5, 1


def peer_samples(task: str, observation: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Sequential neural posterior estimation (Greenberg et al., 2019), with sbi's defaults and its spline flow."""
    import torch
    from sbi.inference import NPE
    from sbi.utils import BoxUniform

    torch.manual_seed(SEED)
    dim, reach = PRIORS[task]
    normal = torch.distributions.MultivariateNormal(torch.zeros(dim), 0.1 * torch.eye(dim))
    proposal: Any = BoxUniform(-reach * torch.ones(dim), reach * torch.ones(dim)) if reach else normal
    with contextlib.redirect_stdout(io.StringIO()), tempfile.TemporaryDirectory() as logs, contextlib.chdir(logs):
        inference = NPE(proposal, "nsf", show_progress_bars=False)
        for _ in range(ROUNDS):
            theta = proposal.sample((COUNT // ROUNDS,))
            x = torch.tensor(SIMULATORS[task](theta.numpy(), random)).float()
            inference.append_simulations(theta, x, proposal).train()
            proposal = inference.build_posterior().set_default_x(torch.tensor(observation).float())
        return np.asarray(proposal.sample((10_000,), show_progress_bars=False))


def accuracy(
    task: str, flow: Flow | None, observation: np.ndarray, reference: np.ndarray, samples: np.ndarray
) -> float:
    """C2ST or, where both densities are known, the accuracy of their ratio, which no classifier can beat."""
    if flow is None or task != "gaussian_linear":
        return c2st(reference, samples)
    truth = stats.multivariate_normal(observation / 2, 0.05)
    real, own = (truth.logpdf(rows) > flow.log_prob(rows, observation).value for rows in (reference, samples))
    return float(real.mean() + 1 - own.mean()) / 2


def main(folder: Path, jobs: list[str]) -> None:
    print_header("task", "method", "C2ST", "each observation's", "seconds a fit")
    for task, method, observations in (job.split(":") for job in jobs):
        random, flow, scores, seconds = np.random.default_rng(SEED), None, [], []
        for number in range(1, int(observations) + 1):
            observation = np.load(folder / task / f"observation_{number}.npy").ravel()
            reference = np.load(folder / task / f"reference_{number}.npy")
            began = time.perf_counter()
            if method == "sbi":
                samples = peer_samples(task, observation, random)
                seconds.append(time.perf_counter() - began)
            elif method == "rounds" or flow is None:
                flow = Flow.from_simulator(
                    lambda count: draw(task, count, random),  # noqa: B023
                    SIMULATORS[task],
                    COUNT,
                    observation=observation,
                    rounds=ROUNDS if method == "rounds" else 1,
                    seed=SEED + number,
                )
                seconds.append(time.perf_counter() - began)
            if flow is not None:
                samples = flow.sample(10_000, observation).value
            scores.append(accuracy(task, flow, observation, reference, samples))
        each = " ".join(f"{score:.3f}" for score in scores)
        print_row(task, method, f"{np.mean(scores):.3f}", each, f"{np.mean(seconds):.0f}")


if __name__ == "__main__":
    usual = [f"{task}:{method}:5" for task in PRIORS if task != "slcp" for method in ("one", "rounds")]
    usual += ["slcp:one:2", "slcp:rounds:2", "slcp:rounds:10", "slcp:sbi:2"]
    main(Path(sys.argv[1]).resolve(), sys.argv[2:] or usual)
