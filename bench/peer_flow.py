"""The default flow of `geodesica flow fit` for grey pictures of 28 × 28, in PyTorch: the same layers and batches."""

import numpy as np
import torch
from torch import nn


class CouplingPair(nn.Module):
    """Two affine couplings, which take turns on the halves of one random basis of the channels."""

    def __init__(self, channels: int, hidden: int) -> None:
        super().__init__()
        self.basis = torch.linalg.qr(torch.randn(channels, channels))[0][..., None, None]
        self.networks = nn.ModuleList()
        for _ in range(2):
            last = nn.Conv2d(hidden, channels, 3, padding=1)
            nn.init.zeros_(last.weight)
            first = nn.Conv2d(channels // 2, hidden, 3, padding=1)
            self.networks.append(nn.Sequential(first, nn.SiLU(), nn.Conv2d(hidden, hidden, 1), nn.SiLU(), last))

    def forward(self, x: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        fixed, moved = nn.functional.conv2d(x, self.basis).chunk(2, 1)
        log_det = torch.zeros(())
        for network in self.networks:
            log_scale, shift = network(fixed).chunk(2, 1)
            log_scale = 2 * torch.tanh(log_scale / 2)
            fixed, moved, log_det = moved * log_scale.exp() + shift, fixed, log_det + log_scale.sum()
        return nn.functional.conv2d(torch.cat([fixed, moved], 1), self.basis.transpose(0, 1)), log_det


def train(pictures: np.ndarray, epochs: int) -> None:
    torch.manual_seed(0)
    data = torch.from_numpy(pictures)[:, None]
    scales = [[CouplingPair(4, 32)], [CouplingPair(16, 64) for _ in range(3)]]
    model = nn.ModuleList(scales[0] + scales[1]).to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    adam = torch.optim.Adam(model.parameters(), 1e-3, fused=True)
    for _ in range(epochs):
        for rows in torch.randperm(len(data)).split(64):
            x = (data[rows] + torch.rand(len(rows), 1, 28, 28)) / 256
            loss = torch.zeros(())
            for pairs in scales:
                x = nn.functional.pixel_unshuffle(x, 2).contiguous(memory_format=torch.channels_last)
                for pair in pairs:
                    x, log_det = pair(x)
                    loss = loss - log_det
            adam.zero_grad()
            ((loss + x.square().sum() / 2) / len(rows)).backward()
            adam.step()
