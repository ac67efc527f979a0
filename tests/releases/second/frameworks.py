"""The further kinds of PyTorch decoders, and PyTorch as a back end."""

import numpy as np
import torch

from geodesica import Space

codes = np.load("codes.npy")


def assert_stretches(decoder, factor, **options):
    space = Space.from_torch(decoder, codes, route="callback", **options)
    assert abs(np.sqrt(space.inner([0, 0], [1, 0], [1, 0])) - factor) < 0.02 * factor


assert_stretches(lambda z: 2 * z, 2)
assert_stretches(lambda z: (3 * z, 1 + 4 * z.tanh() / 5), np.hypot(3, 0.8), likelihood="gaussian")
for spread in ("std", "variance", "log_variance"):
    assert_stretches(lambda z, spread=spread: {"mean": 2 * z, spread: torch.ones_like(z)}, 2)
assert_stretches(lambda z: z, 0.5, likelihood="bernoulli", logits=True)
assert_stretches(lambda z: {"logits": z}, 0.5, likelihood="bernoulli")
assert_stretches(lambda z: torch.distributions.Bernoulli(logits=z), 0.5)
assert_stretches(lambda z: torch.distributions.Categorical(logits=z), 0.5)
assert_stretches(lambda z: torch.distributions.Poisson(z.exp()), 1)
assert_stretches(lambda z: torch.distributions.NegativeBinomial(1.0, logits=z), 0.5**0.5)
assert_stretches(torch.nn.Tanh().forward, 1)
program = torch.export.export(torch.nn.Tanh(), (torch.zeros(2, 2),), dynamic_shapes=[{0: torch.export.Dim("n")}])
assert_stretches(program, 1)
assert Space.from_torch(torch.nn.Flatten(), torch.tensor(codes).reshape(60, 2, 1, 1), route="callback").dim == 2

space = Space.from_onnx("decoder.onnx", codes)
length = space.path(0, 1).length
for moved in (space.to("cpu"), space.to("cpu").to(None)):
    assert abs(moved.path(0, 1).length - length) < 0.02 * length
features = space.steer({"term": [{"kind": "features", "network": torch.nn.Flatten()}]})
assert abs(features.path(0, 1).length - length) < 0.02 * length
