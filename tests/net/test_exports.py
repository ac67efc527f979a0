"""Real exports of each family of decoders, against PyTorch's own values and derivatives."""

import warnings

import numpy as np
import onnx
import pytest
import torch
from derivatives import probe
from exported_families import FAMILIES, LATENTS
from support import assert_close, computed, refusal, run, saved

# The older exporter has no Fourier transform, and neither can write a number of groups that is not fixed.
UNEXPORTABLE = {("Spectral", False)}
FIXED_ONLY = {"StyleGan2", "HyperConvolution"}


def export(module, batch, dynamo, file="model.onnx", opset=18):
    """A `batch` of None is free."""
    free = {"dynamic_shapes": [{0: "n"}]} if dynamo else {"dynamic_axes": {"z": {0: "n"}}}
    with warnings.catch_warnings(action="ignore"):
        options = {"input_names": ["z"], "opset_version": opset, "dynamo": dynamo, "verbose": False}
        torch.onnx.export(module, (torch.randn(batch or 2, LATENTS),), file, **options, **({} if batch else free))
    return file


CASES = [
    # The newer exporter takes seconds for each model.
    pytest.param(name, batch, dynamo, marks=[pytest.mark.full] * (dynamo and batch in (1, 3)))
    for name in FAMILIES
    for batch in (None, 1, 2, 3)
    for dynamo in (False, True)
    if (name, dynamo) not in UNEXPORTABLE and (batch or name not in FIXED_ONLY)
]


def check_against(module, file):
    z, tangent = torch.randn(2, 5, LATENTS)
    with torch.nn.attention.sdpa_kernel(torch.nn.attention.SDPBackend.MATH):
        values = module(z.clone().requires_grad_()).detach()
        jacobians = torch.stack([torch.autograd.functional.jacobian(module, row[None])[0, ..., 0, :] for row in z])
    cotangent = torch.randn_like(values)
    _, jvp, vjp, _ = probe(z.numpy(), tangent.numpy(), cotangent.numpy())
    assert_close(jvp, torch.einsum("n...d,nd->n...", jacobians, tangent).numpy(), 1e-4)
    assert_close(vjp, (jacobians * cotangent[..., None]).flatten(1, -2).sum(1).numpy(), 1e-4)
    run("import", file, "-o", "space")
    assert_close(computed("decode", "space", saved("z", z.numpy())), values.numpy(), 1e-5)


@pytest.mark.parametrize(("name", "batch", "dynamo"), CASES)
def test_values_and_both_derivatives_are_pytorchs(name, batch, dynamo):
    torch.compiler.reset()  # What it keeps from a free batch makes it fail on a recurrent layer with a fixed one.
    torch.manual_seed(0)
    module = FAMILIES[name]().eval()
    check_against(module, export(module, batch, dynamo))


def test_attention_as_one_operator_is_pytorchs():
    torch.manual_seed(0)
    module = FAMILIES["CausalRotary"]().eval()
    check_against(module, export(module, 2, True, opset=23))


class Function(torch.nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, z):
        return self.function(z)


@pytest.mark.parametrize("batch", [None, 2, 4])
@pytest.mark.parametrize(
    "mixing",
    [
        lambda z: z @ z.T @ z,
        lambda z: z.T.softmax(1).T,
        lambda z: z.flip(0),
        lambda z: z.cumsum(0),
        lambda z: z.T.reshape(z.shape),
        lambda z: 1000 + z - 0.1 * z.mean(),
    ],
    ids=["product", "softmax", "flip", "cumsum", "reshape", "mean"],
)
def test_rows_that_mix_are_refused_with_the_node(mixing, batch):
    message = refusal("import", export(Function(mixing), batch, False), "-o", "space")
    assert "mixes the rows of a batch" in message
    assert "node '" in message


@pytest.mark.parametrize("batch", [None, 1, 3, 4])
@pytest.mark.parametrize(
    "function",
    [
        lambda z: torch.cat([z, -z]).exp().view(2, -1, LATENTS).sum(0),
        lambda z: z.repeat_interleave(3, 0).view(-1, 3, LATENTS),
        lambda z: torch.addmm(torch.ones(z.shape[0], 2), z, torch.arange(8.0).view(LATENTS, 2)),
        lambda z: (torch.arange(8.0).view(2, LATENTS) @ z.T).T,
        lambda z: (z - z.max()).softmax(1),
        lambda z: z[:, :, None, None].squeeze().view(-1, LATENTS).sin(),
    ],
    ids=["doubled", "repeated", "full bias", "batch last", "shared shift", "squeezed"],
)
def test_rows_that_only_seem_to_mix_are_read_rightly(function, batch):
    run("import", export(Function(function), batch, False), "-o", "space")
    z = torch.randn(5, LATENTS)
    assert_close(computed("decode", "space", saved("z", z.numpy())), function(z).numpy(), 1e-5)


@pytest.mark.parametrize("batch", [None, 1, 2, 4])
@pytest.mark.parametrize(
    "spread", [lambda mean: torch.full_like(mean, 0.1), lambda mean: torch.arange(4.0).exp().expand_as(mean)]
)
def test_a_constant_standard_deviation_is_accepted_and_adds_nothing(spread, batch):
    file = export(Function(lambda z: (2 * z, spread(z))), batch, False)
    mean, std = (port.name for port in onnx.load(file).graph.output)
    run("import", file, "--mean", mean, "--std", std, "-o", "space")
    assert_close(computed("tensor", "space", saved("z", np.ones(LATENTS)))[0], 4 * np.eye(LATENTS), 1e-6)
