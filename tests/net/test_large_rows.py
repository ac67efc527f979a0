"""Rows that are large enough for fused loops, bands, Winograd's convolution and decoding one node at a time."""

from pathlib import Path

import numpy as np
import pytest
import torch
from derivatives import probe
from support import assert_close, column, computed, run, saved
from torch import nn


class Modulated(nn.Module):
    def __init__(self, channels, side):
        super().__init__()
        self.style, self.noise = nn.Linear(3, channels), nn.Parameter(torch.randn(1, 1, side, side))
        self.layers = nn.Sequential(
            nn.Conv2d(channels, channels, 3, padding=1, groups=channels), nn.Conv2d(channels, channels, 1)
        )

    def forward(self, x, z):
        return nn.functional.softplus(self.layers(x * (1 + self.style(z)[:, :, None, None])) + self.noise)


class Generator(nn.Module):
    def __init__(self, channels, side):
        super().__init__()
        torch.manual_seed(0)
        self.channels, self.first = channels, nn.Linear(3, channels * 16)
        self.body = nn.Sequential(
            nn.Upsample(size=side, mode="bilinear"),
            nn.GroupNorm(4, channels),
            nn.SiLU(),
            nn.Conv2d(channels, channels, 3, padding=1),
        )
        self.modulated, self.norm = Modulated(channels, side), nn.LayerNorm(channels)
        self.last = nn.ConvTranspose2d(channels, 3, 3, 2)

    def forward(self, z):
        x = self.body(self.first(z).view(-1, self.channels, 4, 4))
        x = self.norm((x + self.modulated(x, z)).movedim(1, 3)).softmax(2).movedim(3, 1)
        return self.last(x)


def exported(channels, side):
    module = Generator(channels, side).eval()
    torch.onnx.export(module, (torch.zeros(2, 3),), "model.onnx", dynamo=False)
    return module.double()


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("channels", "side"), [(12, 37), (32, 24), (48, 66), (4, 301)])
def test_values_and_derivatives_are_pytorchs(channels, side):
    module = exported(channels, side)
    z, tangent = torch.randn(2, 3, 3).double()
    values, pushed = torch.func.jvp(module, (z,), (tangent,))
    cotangent = torch.randn_like(values)
    (pulled,) = torch.func.vjp(module, z)[1](cotangent)
    found = probe(z.float().numpy(), tangent.float().numpy(), cotangent.float().numpy())
    for actual, expected in zip(found, (values, pushed, pulled), strict=False):
        assert_close(actual, expected.detach().numpy(), 5e-5)


@pytest.mark.filterwarnings("ignore")
def test_a_path_decoded_node_by_node_has_its_length_and_the_same_bytes_on_any_threads():
    module = exported(32, 128)
    run("import", "model.onnx", "--resolution", 0, "-o", "space")
    words = ["path", "space", "--pairs", saved("pair", [[0.5, 0, 1], [1, -0.5, 0.5]]), "--start", "straight"]
    (length,) = column(run(*words, "--threads", 1, "-o", "alone.npy"), "length")
    (curve,) = computed(*words, "--threads", 2)
    assert Path("alone.npy").read_bytes() == Path("result.npy").read_bytes()

    def measured(nodes):
        fine = np.concatenate([np.linspace(a, b, 4, False) for a, b in zip(nodes, nodes[1:], strict=False)])
        with torch.no_grad():
            return module(torch.tensor(np.r_[fine, nodes[-1:]])).flatten(1).diff(dim=0).norm(dim=1).sum().item()

    assert length == pytest.approx(measured(curve), rel=0.005)
    assert length < measured(np.linspace(curve[0], curve[-1], 9))
