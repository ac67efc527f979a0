"""Shortest paths by stochman (Detlefsen et al.), at its defaults and tuned."""

import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from stochman.curves import CubicSpline
from stochman.geodesic import geodesic_minimizing_energy
from stochman.manifold import EmbeddedManifold
from torch_decoder import TorchDecoder


@dataclass
class Tuning:
    nodes: int
    grid: int
    rate: float
    momentum: float
    iterations: int


@dataclass
class Cost:
    """A recipe's projection and its cost term; the centres are projected."""

    projection: np.ndarray
    centers: np.ndarray
    bandwidth: float
    strength: float


class Decoded(EmbeddedManifold):
    def __init__(self, decoder: TorchDecoder, cost: Cost | None) -> None:
        self.decoder, self.cost = decoder, cost
        self.rows = 0

    def embed(self, points: torch.Tensor, jacobian: bool = False) -> torch.Tensor:
        self.rows += points.shape[:-1].numel()
        outputs = [y.reshape(*points.shape[:-1], -1) for y in self.decoder(points.flatten(0, -2))]
        return torch.cat(outputs, -1) if len(outputs) > 1 else outputs[0]

    def curve_energy(self, curve: torch.Tensor, reduction: str = "sum", dt: float | None = None) -> torch.Tensor:
        if self.cost is None:
            return super().curve_energy(curve, reduction, dt)
        y = self.embed(curve) @ torch.as_tensor(self.cost.projection, dtype=torch.float32).T
        gaps = torch.cdist((y[:, 1:] + y[:, :-1]) / 2, torch.as_tensor(self.cost.centers, dtype=torch.float32))
        weights = 1 + self.cost.strength * torch.exp(-((gaps / self.cost.bandwidth) ** 2) / 2).sum(-1)
        return (weights * y.diff(dim=1).square().sum(-1)).sum() * (dt or curve.shape[1] - 1)


def solve(
    model: Path, pairs: np.ndarray, tuning: Tuning | None, cost: Cost | None = None
) -> tuple[np.ndarray, float, float]:
    """The curves, the seconds without loading and warming up, and the decoder rows for each pair."""
    manifold = Decoded(TorchDecoder(model, channels_last=tuning is not None), cost)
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
    return curves, seconds, manifold.rows / len(pairs)
