"""Shortest paths by stochman (Detlefsen et al.), at its defaults and tuned."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from stochman.curves import CubicSpline
from stochman.geodesic import geodesic_minimizing_energy
from stochman.manifold import EmbeddedManifold, Manifold
from torch_decoder import TorchDecoder


@dataclass
class Tuning:
    nodes: int
    grid: int
    rate: float
    momentum: float
    iterations: int


class Decoded(EmbeddedManifold):
    def __init__(self, decoder: TorchDecoder) -> None:
        self.decoder = decoder
        self.rows = 0

    def embed(self, points: torch.Tensor, jacobian: bool = False) -> torch.Tensor:
        self.rows += points.shape[:-1].numel()
        outputs = [y.reshape(*points.shape[:-1], -1) for y in self.decoder(points.flatten(0, -2))]
        return torch.cat(outputs, -1) if len(outputs) > 1 else outputs[0]


class Energetic(Manifold):
    """Any metric, by the squared chords of (curves, nodes, dim)."""

    def __init__(self, energies: Callable[[torch.Tensor], torch.Tensor]) -> None:
        self.energies = energies

    def metric(self, points: torch.Tensor) -> torch.Tensor:
        raise NotImplementedError("shortest paths need only energies")

    def curve_energy(self, curve: torch.Tensor, reduction: str = "sum", dt: float | None = None) -> torch.Tensor:
        return self.energies(curve).sum() * (dt or curve.shape[1] - 1)


def solve(model: Path, pairs: np.ndarray, tuning: Tuning | None) -> tuple[np.ndarray, float, float]:
    """The same as `solve_on` for a decoder, with its rows for each pair."""
    manifold = Decoded(TorchDecoder(model, channels_last=tuning is not None))
    return *solve_on(manifold, pairs, tuning), manifold.rows / len(pairs)


def solve_on(manifold: Manifold, pairs: np.ndarray, tuning: Tuning | None) -> tuple[np.ndarray, float]:
    """The curves, and the seconds without loading and warming up."""
    start, end = torch.tensor(pairs, dtype=torch.float32).unbind(1)
    geodesic_minimizing_energy(CubicSpline(start, end), manifold, max_iter=2)
    manifold.rows = 0
    began = time.perf_counter()
    if tuning is None:
        curve, _ = manifold.connecting_geodesic(start, end)
    else:
        curve = CubicSpline(start, end, num_nodes=tuning.nodes)
        adam = torch.optim.Adam(curve.parameters(), tuning.rate, (tuning.momentum, 0.999))
        geodesic_minimizing_energy(curve, manifold, lambda *_, **__: adam, tuning.iterations, tuning.grid)
    seconds = time.perf_counter() - began
    curves = curve(torch.linspace(0, 1, 129)).detach().numpy().reshape(len(pairs), 129, -1)
    curves[:, [0, -1]] = pairs  # The spline's ends carry float32 rounding.
    return curves, seconds
