"""A steered path through a generator with 512 latents and 3 × 128 × 128 outputs, which runs in PyTorch.

Its weights are random. Put your own in its place; it runs on a GPU if there is one.
"""

import resource

import numpy as np
import torch
from torch import nn

from geodesica import Space

torch.manual_seed(0)
layers: list[nn.Module] = [nn.Linear(512, 128 * 16), nn.Unflatten(1, (128, 4, 4))]
for wide, narrow in zip([128, 128, 64, 32, 16], [128, 64, 32, 16, 8], strict=True):
    layers += [nn.Upsample(scale_factor=2), nn.Conv2d(wide, narrow, 3, padding=1), nn.LeakyReLU(0.2)]
generator = nn.Sequential(*layers, nn.Conv2d(8, 3, 1), nn.Tanh()).to("cuda" if torch.cuda.is_available() else "cpu")
for layer in generator:
    if isinstance(layer, nn.Conv2d):
        nn.init.kaiming_normal_(layer.weight, 0.2)

codes = np.random.default_rng(0).normal(size=(200, 512))
space = Space.from_torch(generator, codes, route="callback")
# The wish: keep away from images like those in the middle of the straight line.
line = np.linspace(codes[0], codes[1], 129)
steered = space.steer({"term": [{"kind": "cost", "data": space.decode(line[56:73:2]), "components": 8}]})
path = steered.path(0, 1)
straight = np.sqrt(steered.inner((line[1:] + line[:-1]) / 2, np.diff(line, axis=0), np.diff(line, axis=0))).sum()
print(f"{path.status}: length {path.length:.1f}, straight line {straight:.1f}")
print(f"peak memory {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")
