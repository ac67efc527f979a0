"""The back end in PyTorch, against the native engine. `make check-gpu` runs these on a GPU too."""

import os
import pickle

import numpy as np
import pytest
import torch
from geodesica._decoding import device as device_module
from geodesica._decoding import device_operators
from net.operator_cases import CASES
from support import ROOT, Builder, assert_close, assert_same_line, mlp
from torch_decoder import TorchDecoder

from geodesica import InputError, Space

DEVICE = os.environ.get("GEODESICA_DEVICE", "cpu")
CODES = np.random.default_rng(0).normal(size=(120, 4))
LABELS = (CODES[:, 0] > 0.5).astype(int)


@pytest.mark.parametrize(("shape", "opset", "build"), [pytest.param(*case[1:], id=case[0]) for case in CASES])
def test_each_operator_gives_the_engines_values_and_derivatives(shape, opset, build):
    b = Builder(opset)
    levels = (2 * np.arange(-104, 104) + 1) / 128
    random = np.random.default_rng(1)
    points, u, v = (np.array([random.permutation(levels)[: np.prod(shape)] for _ in range(3)]) for _ in range(3))
    # The input itself goes along, so that there is a slope to measure.
    y = b.Concat(b.Flatten(build(b, b.input("x", ["n", *shape]))), b.Flatten("x"), axis=1)
    native = Space.from_onnx(b.save(y=y), points)
    moved = native.to(DEVICE)
    assert_close(moved.decode(points), native.decode(points), 1e-5)
    assert_close(moved.inner(points, u, u + v / 9), native.inner(points, u, u + v / 9), 1e-4)


def stochastic():
    return Space.from_onnx(mlp(4, 48, std=True), CODES, LABELS)


@pytest.mark.parametrize(
    "wishes",
    [
        {},
        {"avoid": 1, "stay_near_data": True},
        {"metric": {"projection": {"components": 8}, "term": [{"kind": "mixture", "clusters": 1}]}, "noise": "exact"},
        {"metric": {"term": [{"kind": "local_covariance"}]}, "noise": "sampled"},
    ],
)
def test_steering_goes_along_whether_it_comes_before_or_after(wishes):
    native = stochastic().steer(**wishes)
    for moved in (native.to(DEVICE), stochastic().to(DEVICE).steer(**wishes).with_tether(native.tether)):
        assert moved.device.startswith(DEVICE)
        assert_close(moved.tensor(CODES[:3]), native.tensor(CODES[:3]), 1e-3)
        np.testing.assert_allclose(*(space.path(CODES[:4], CODES[-4:]).length for space in (moved, native)), rtol=0.01)


@pytest.mark.parametrize("name", ["space", "gp"])
def test_a_stored_space_runs_there_and_comes_back(name):
    native = Space.load(ROOT / "tests/formats/samples/1" / name)
    moved = native.to(DEVICE)
    assert moved.path(0, 1).length == pytest.approx(native.path(0, 1).length, rel=0.01)
    for back in (moved.to(None), pickle.loads(pickle.dumps(moved))):
        assert (back.device, back.path(0, 1).length) == (None, native.path(0, 1).length)


@pytest.mark.parametrize("wishes", [{}, {"avoid": 1}, {"metric": {"term": [{"kind": "local_covariance"}]}}])
def test_no_image_leaves_the_device(wishes, monkeypatch):
    """A meta tensor has no values, so any reading of one fails but for the one way that is stood in for here."""
    native = Space.from_onnx(mlp(4, 3000), CODES, LABELS).steer(**wishes)
    widths = []

    def fetched(tensor):
        assert tensor.is_meta
        widths.append(tensor[0].numel())
        return torch.ones(tensor.shape)

    monkeypatch.setattr(torch.Tensor, "cpu", fetched)
    monkeypatch.setattr(device_module, "check_against_cpu", lambda *_: None)
    moved = native.to("meta")
    with pytest.warns(match="converge"):
        moved.path(CODES[:2], CODES[-2:], start="straight", time_limit=5)
    moved.tensor(CODES[:2])
    assert set(widths) == {1, 4}


def test_a_device_that_computes_wrongly_is_caught(monkeypatch):
    functions = device_operators._FUNCTIONS
    skewed = [(lambda x: 1.002 * torch.tanh(x)) if function is torch.tanh else function for function in functions]
    monkeypatch.setattr(device_operators, "_FUNCTIONS", skewed)
    with pytest.raises(RuntimeError, match="off that of the CPU engine"):
        stochastic().to(DEVICE)


def test_what_cannot_move_says_why():
    with pytest.raises(InputError, match="cannot use the device 'abacus'"):
        stochastic().to("abacus")
    with pytest.raises(InputError, match="was exported"):
        Space.from_function(np.sin, CODES).to(DEVICE)


def test_a_module_on_the_device_is_called_there_and_agrees():
    torch.manual_seed(0)
    decoder = torch.nn.Sequential(torch.nn.Linear(4, 32), torch.nn.Tanh(), torch.nn.Linear(32, 48))
    native = Space.from_torch(decoder, CODES, route="native")
    callback = Space.from_torch(decoder.to(DEVICE), CODES, route="callback")
    assert_same_line(callback, native, np.linspace(CODES[0], CODES[1], 20), 1e-3)


@pytest.fixture
def fast_products():
    """As many training scripts set it. On a GPU, convolutions use TF32 even without this."""
    torch.set_float32_matmul_precision("high")
    yield
    assert (torch.get_float32_matmul_precision(), torch.backends.cudnn.allow_tf32) == ("high", True)
    torch.set_float32_matmul_precision("highest")


def test_a_called_module_does_without_tf32_in_both_passes(fast_products):
    folder, settings = ROOT / "bench/workloads/conv32", set()
    codes, module = np.load(folder / "codes.npy"), TorchDecoder(folder / "decoder.onnx")
    module.weights = {key: w.to(DEVICE) if w.is_floating_point() else w for key, w in module.weights.items()}

    def note(*_):
        settings.add((torch.get_float32_matmul_precision(), torch.backends.cudnn.allow_tf32))

    def decoder(z):
        note()
        if z.requires_grad:
            z.register_hook(note)
        return module(z)

    callback = Space.from_torch(decoder, torch.tensor(codes, device=DEVICE), route="callback")
    native = Space.from_onnx(folder / "decoder.onnx", codes)
    assert_same_line(callback, native, np.linspace(codes[0], codes[1], 129), 2e-3)
    assert settings == {("highest", False)}


def test_a_jax_function_does_without_tf32():
    """JAX chooses a GPU by itself, if it has one."""
    import jax.numpy as jnp

    weights = np.random.default_rng(0).normal(size=(2, 64, 64)).astype(np.float32) / 8
    nodes = np.linspace(*np.random.default_rng(1).normal(size=(2, 64)), 129)
    space = Space.from_function(lambda z: jnp.tanh(z @ weights[0]) @ weights[1], dim=64)
    assert_close(space.decode(nodes), np.tanh(nodes @ weights[0]) @ weights[1], 1e-5)
