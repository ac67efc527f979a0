"""Decoders that run in PyTorch, JAX and NumPy, against the native engine."""

import pickle

import numpy as np
import pytest
import torch
from support import ROOT, assert_close, assert_same_line
from torch import nn
from torch_decoder import TorchDecoder

from geodesica import Space, _native

CODES = np.random.default_rng(0).normal(size=(120, 4))
LABELS = (CODES[:, 0] > 0.5).astype(int)


class Stochastic(nn.Module):
    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.body = nn.Sequential(nn.Linear(4, 32), nn.BatchNorm1d(32), nn.Tanh(), nn.Dropout())
        self.mean, self.std = nn.Linear(32, 48), nn.Linear(32, 48)

    def forward(self, z):
        hidden = self.body(2 * z)
        return {"mean": self.mean(hidden), "std": nn.functional.softplus(self.std(hidden))}


def lengths(space, count=6):
    return space.path(CODES[:count], CODES[-count:]).length


@pytest.mark.parametrize(
    "wishes",
    [
        {},
        {"noise": "none"},
        {"avoid": 1},
        {"avoid": 1, "stay_near_data": True},
        {"metric": {"projection": {"components": 8}, "term": [{"kind": "mixture", "clusters": 1}]}},
        {"metric": {"projection": {"components": 8}}, "noise": "exact"},
        {"metric": {"term": [{"kind": "local_covariance"}]}},
    ],
)
def test_both_routes_give_the_same_metric_and_paths(wishes):
    decoder = Stochastic()
    native, callback = (
        Space.from_torch(decoder, CODES, LABELS, route=route).steer(**wishes) for route in ("native", "callback")
    )
    assert (native.route, callback.route) == ("native", "callback")
    assert_close(callback.tensor(CODES[:3]), native.tensor(CODES[:3]), 5e-3)
    np.testing.assert_allclose(lengths(callback), lengths(native), rtol=0.01)
    assert decoder.training
    assert all(parameter.grad is None for parameter in decoder.parameters())


@pytest.mark.parametrize("dim", [100, 1500])
def test_a_callbacks_metric_survives_rounding_when_each_of_many_latents_does_little(dim):
    """As a language model's logits do, the outputs lie far from zero."""
    torch.manual_seed(0)
    decoder, codes = nn.Linear(dim, 50), np.random.default_rng(0).normal(size=(40, dim))
    nn.init.constant_(decoder.bias, 200)
    space, weights = Space.from_torch(decoder, codes, route="callback"), decoder.weight.detach().numpy()
    for steps in (np.eye(40, dim), codes):
        np.testing.assert_allclose(space.inner(codes, steps, steps), np.square(steps @ weights.T).sum(1), 0.005)


@pytest.mark.parametrize("name", ["digits2", "fashion16", "conv32"])
def test_both_routes_agree_on_the_workloads(name):
    folder = ROOT / "bench/workloads" / name
    codes, pairs = np.load(folder / "codes.npy"), np.load(folder / "pairs.npy")[:8]
    spaces = (
        Space.from_onnx(folder / "decoder.onnx", codes),
        Space.from_torch(TorchDecoder(folder / "decoder.onnx"), codes, likelihood="gaussian", route="callback"),
    )
    np.testing.assert_allclose(*(space.path(pairs[:, 0], pairs[:, 1]).length for space in spaces), rtol=0.01)


@pytest.mark.parametrize("route", ["native", "callback"])
def test_a_tether_holds_on_each_route_and_in_a_pickle(route):
    usual = Space.from_torch(Stochastic(), CODES, route=route)
    firm = pickle.loads(pickle.dumps(usual.with_tether(1000)))
    assert (usual.tether, firm.tether) == (0.001, 1000)
    assert Space.from_torch(Stochastic(), CODES, route=route, tether=0).tether == 0
    # So firm a tether leaves next to nothing of the decoder's metric.
    points = firm.path(CODES[0], CODES[1]).points
    assert np.linalg.norm(np.diff(points, axis=0), axis=1).sum() < 1.002 * np.linalg.norm(CODES[0] - CODES[1])
    assert np.all(lengths(firm) > lengths(usual))
    with pytest.raises(ValueError, match="tether"):
        usual.with_tether(-1)


def test_a_decoder_that_cannot_be_exported_is_called_and_says_why(capsys):
    space = Space.from_torch(lambda z: torch.cat([z, torch.lgamma(3 + z.tanh())], 1), torch.tensor(CODES))
    assert space.route == "callback"
    assert "PyTorch on cpu (" in capsys.readouterr().err
    assert space.path(0, 1).status == "converged"


def test_an_export_that_fails_prints_nothing_else(capfd):
    Space.from_torch(lambda z: torch.cat([z, torch.special.zeta(2 + z.tanh().detach(), 1)], 1), CODES, verbose=False)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("route", ["native", "callback"])
def test_a_program_from_torch_export_serves(route):
    decoder = Stochastic().eval()
    program = torch.export.export(decoder, (torch.zeros(2, 4),), dynamic_shapes=[{0: torch.export.Dim("n")}])
    expected = lengths(Space.from_torch(decoder, CODES), 2)
    for given in (program, program.module()):
        np.testing.assert_allclose(lengths(Space.from_torch(given, CODES, route=route), 2), expected, rtol=0.01)


@pytest.mark.parametrize(("seconds", "route"), [((1, 0.5), "callback"), ((1, 0.9), "native"), ((1e-4, 1e-5), "native")])
def test_the_route_that_measures_much_faster_solves_and_nothing_else_is_lost(seconds, route, monkeypatch):
    clock = {}

    def timed(manifold, _):
        return None, None, clock.setdefault(id(manifold), seconds[min(len(clock), 1)])

    monkeypatch.setattr(_native, "measure_line", timed)
    space = Space.from_torch(Stochastic(), CODES).with_tether(0.5)
    assert space.route == route
    space.save("space")
    for stored in (Space.load("space"), pickle.loads(pickle.dumps(space))):
        assert stored.path(0, 1).length == pytest.approx(space.path(0, 1).length, rel=0.01)


def test_an_export_that_froze_a_branch_is_noticed():
    def decoder(z):
        return torch.stack([row * row[0] if row[0] > 0 else -row * row[0] for row in z])

    assert Space.from_torch(decoder, CODES).route == "callback"


def test_a_method_of_a_model_and_a_distribution_serve():
    class Model(Stochastic):
        def decode(self, z):
            return torch.distributions.Normal(*self(z).values())

    expected = lengths(Space.from_torch(Stochastic(), CODES))
    for route in ("native", "callback"):
        np.testing.assert_allclose(
            lengths(Space.from_torch(Model().double().decode, CODES, route=route)), expected, rtol=0.01
        )


def test_small_batches_and_pickling_change_nothing():
    space = Space.from_torch(Stochastic(), CODES, LABELS, route="callback", batch=3).steer(avoid=1)
    expected = lengths(Space.from_torch(Stochastic(), CODES, LABELS).steer(avoid=1), 2)
    np.testing.assert_allclose(lengths(pickle.loads(pickle.dumps(space)), 2), expected, rtol=0.01)


def test_only_small_arrays_leave_the_device(monkeypatch):
    space = Space.from_torch(nn.Sequential(nn.Linear(4, 3000), nn.Tanh()), CODES, LABELS, route="callback").steer(
        avoid=1
    )
    widths, cpu = [], torch.Tensor.cpu
    monkeypatch.setattr(torch.Tensor, "cpu", lambda tensor: widths.append(tensor[0].numel()) or cpu(tensor))
    space.path(0, 1)
    assert max(widths) == 64  # The components that the class and the nearness look at.


@pytest.mark.parametrize("wishes", [{}, {"avoid": 1}])
def test_jax_is_traced_on_one_row_and_gives_the_same_lengths(wishes):
    import jax.numpy as jnp

    weights, sizes = np.random.default_rng(0).normal(size=(4, 12)).astype(np.float32), set()
    in_jax = Space.from_function(lambda z: sizes.add(len(z)) or jnp.tanh(z @ weights), CODES, LABELS, batch=48)
    in_torch = Space.from_torch(lambda z: torch.tanh(z @ torch.tensor(weights)), CODES, LABELS, route="callback")
    in_jax, in_torch = in_jax.steer(**wishes), in_torch.steer(**wishes)
    sizes.clear()
    for count in (3, 11, 37, 70):
        assert_same_line(in_jax, in_torch, np.linspace(CODES[0], CODES[1], count), 1e-3)
    np.testing.assert_allclose(lengths(in_jax, 2), lengths(in_torch, 2), rtol=0.01)
    assert sizes <= {1}


def test_a_jax_cost_is_traced_before_any_path():
    import jax.numpy as jnp

    sizes = set()
    space = Space.from_function(lambda z: z * np.ones(1), dim=2)
    half_plane = space.steer(cost=lambda x: sizes.add(len(x)) or 1 / jnp.square(jnp.asarray(x)[:, 1]))
    sizes.clear()
    assert half_plane.path([-1, 1], [1, 1], start="straight").length == pytest.approx(1.762747, rel=0.01)
    assert not sizes


@pytest.mark.parametrize("framework", ["numpy", "jax.numpy", "torch"])
def test_each_framework_goes_around_a_bump_and_takes_a_cost(framework):
    xp = __import__(framework, fromlist=["exp"])
    make = Space.from_torch if framework == "torch" else Space.from_function
    bump = make(lambda z: xp.concatenate([z, 5 * xp.exp(-(z * z).sum(1))[:, None]], 1), dim=5)
    assert bump.path([-3, 0, 0, 0, 0], [3, 0, 0, 0, 0]).length == pytest.approx(6.905187, rel=0.01)
    half_plane = make(lambda z: z * xp.ones(1), dim=2).steer(cost=lambda x: 1 / x[:, 1] ** 2)
    assert half_plane.path([-1, 1], [1, 1], start="straight").length == pytest.approx(1.762747, rel=0.01)
