"""The default VAE of `geodesica fit` for images, in PyTorch: the same layers, loss, batches and schedule."""

import math
import time

import numpy as np
import torch
from torch import nn


class Vae(nn.Module):
    def __init__(self, images: torch.Tensor, dim: int, convolutional: bool) -> None:
        super().__init__()
        self.mean, self.scale = images.mean(0), images.var(0).mean().sqrt()
        self.logits = self.mean.clamp(0.005, 0.995).logit()
        down: list[nn.Module] = [
            nn.Linear(784, 512),
            nn.SiLU(),
            nn.Linear(512, 256),
            nn.SiLU(),
            nn.Linear(256, 2 * dim),
        ]
        up: list[nn.Module] = [nn.Linear(dim, 256), nn.SiLU(), nn.Linear(256, 512), nn.SiLU(), nn.Linear(512, 784)]
        if convolutional:
            down = [nn.Unflatten(1, (1, 28, 28)), nn.Conv2d(1, 16, 4, 2, 1), nn.SiLU(), nn.Conv2d(16, 32, 4, 2, 1)]
            down += [nn.SiLU(), nn.Flatten(), nn.Linear(1568, 128), nn.SiLU(), nn.Linear(128, 2 * dim)]
            up = [nn.Linear(dim, 128), nn.SiLU(), nn.Linear(128, 1568), nn.SiLU(), nn.Unflatten(1, (32, 7, 7))]
            up += [nn.ConvTranspose2d(32, 16, 4, 2, 1), nn.SiLU(), nn.ConvTranspose2d(16, 1, 4, 2, 1), nn.Flatten()]
        self.down, self.up = nn.Sequential(*down), nn.Sequential(*up)
        self.noise = nn.Parameter(torch.zeros(()))

    def encode(self, x: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        code, log_std = self.down((x - self.mean) / self.scale).chunk(2, 1)
        return code, log_std - 2

    def decode(self, z: torch.Tensor) -> torch.Tensor:
        return torch.sigmoid(self.up(z) + self.logits)

    def loss(self, x: torch.Tensor, kl_weight: float) -> torch.Tensor:
        code, log_std = self.encode(x)
        std = log_std.exp()
        squares = nn.functional.mse_loss(self.decode(code + std * torch.randn_like(std)), x, reduction="sum")
        variance = (16 * self.noise - 2).exp() + 1e-3
        kl = ((code**2 + std**2 - 1) / 2 - log_std).sum()
        return (squares / (2 * variance * self.scale**2) + kl_weight * kl) / len(x) + 392 * variance.log()


def train(images: np.ndarray, test: np.ndarray, dim: int, epochs: int, convolutional: bool) -> tuple[float, float]:
    """The seconds for an epoch, and the mean squared error on `test`. Pixels run from 0 to 1."""
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    data, held_out = torch.from_numpy(images), torch.from_numpy(test)
    model = Vae(data, dim, convolutional)
    adam = torch.optim.Adam(model.parameters(), betas=(0.9, 0.99), fused=True)
    batches = math.ceil(len(data) / 128)
    began = time.perf_counter()
    for epoch in range(epochs):
        for number, rows in enumerate(torch.randperm(len(data)).tensor_split(batches)):
            done = (epoch + number / batches) / epochs
            adam.param_groups[0]["lr"] = (
                1.5e-3 * min(1, 0.05 + done / 0.03) * (0.505 + 0.495 * math.cos(math.pi * done))
            )
            adam.zero_grad()
            model.loss(data[rows], min(1, 0.02 + 3 * done)).backward()
            adam.step()
    seconds = (time.perf_counter() - began) / epochs
    with torch.no_grad():
        return seconds, float((model.decode(model.encode(held_out)[0]) - held_out).square().mean())
