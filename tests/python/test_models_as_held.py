"""PyTorch models as people hold them: what their outputs mean, and that they are left as they were."""

import collections
import copy
import dataclasses
import functools
import pickle
import types
import warnings

import numpy as np
import pytest
import torch
from support import assert_close
from torch import distributions, nn

from geodesica import InputError, Space

CODES = np.random.default_rng(0).normal(size=(40, 2))
ROUTES = pytest.mark.parametrize("route", ["native", "callback"])
Pair = collections.namedtuple("Pair", ["log_var", "mu"])


@dataclasses.dataclass
class Output:
    loc: torch.Tensor
    variance: torch.Tensor
    loss: torch.Tensor | None = None


def quietly(decoder, codes=CODES, **options):
    with warnings.catch_warnings(action="error"):
        return Space.from_torch(decoder, codes, verbose=False, **options)


def two_classes(z):
    return torch.stack([z, 0 * z], 2)


# Each has the metric f(z₁)·dz₁² + f(z₂)·dz₂², with the Fisher information or 1 + σ′² as f.
def binary(z):
    return 1 / (2 + 2 * np.cosh(z))


def noisy(z):
    return 1 + np.exp(2 * z)


def counts(z):
    return np.exp(z) * 3 / (3 + np.exp(z))


MEANINGS = {
    "std": (lambda z: {"mean": z, "std": z.exp()}, {}, noisy),
    "log_var": (lambda z: {"mean": z, "log_var": 2 * z}, {}, noisy),
    "log_std": (lambda z: types.SimpleNamespace(mu=z, log_std=z), {}, noisy),
    "named tuple": (lambda z: Pair(2 * z, z), {}, noisy),
    "dataclass": (lambda z: Output(z, (2 * z).exp()), {}, noisy),
    "pair": (lambda z: (z, z.exp()), {"likelihood": "gaussian"}, noisy),
    "Normal": (lambda z: distributions.Independent(distributions.Normal(z, z.exp()), 1), {}, noisy),
    "a sample beside the mean": (lambda z: {"sample": z + torch.randn_like(z), "mean": 2 * z}, {}, lambda z: 4 + 0 * z),
    "Poisson": (lambda z: distributions.Poisson(z.exp()), {}, np.exp),
    "log rates": (lambda z: 1 * z, {"likelihood": "poisson", "logits": True}, np.exp),
    "Bernoulli": (lambda z: distributions.Bernoulli(logits=z), {}, binary),
    "probabilities": (torch.sigmoid, {"likelihood": "bernoulli"}, binary),
    "Categorical": (lambda z: distributions.Categorical(logits=two_classes(z)), {}, binary),
    "named logits": (lambda z: {"logits": two_classes(z)}, {"likelihood": "categorical"}, binary),
    "NegativeBinomial": (lambda z: distributions.NegativeBinomial(3.0, logits=z - np.log(3)), {}, counts),
    "dispersion": (torch.exp, {"likelihood": "negative-binomial", "dispersion": 3}, counts),
}


@ROUTES
@pytest.mark.parametrize("name", MEANINGS)
def test_each_kind_of_output_has_its_own_metric(name, route):
    decoder, options, information = MEANINGS[name]
    expected = np.stack([np.diag(information(z)) for z in CODES[:4]])
    assert_close(quietly(decoder, route=route, **options).tensor(CODES[:4]), expected, 5e-3)


def test_a_numpy_function_is_read_alike():
    space = Space.from_function(lambda z: np.stack([z, 0 * z], 2), CODES, likelihood="categorical", logits=True)
    assert_close(space.tensor(CODES[0]), np.diag(binary(CODES[0])), 5e-3)


@pytest.mark.parametrize(
    ("decoder", "options", "message"),
    [
        (lambda z: (z, z - 8), {"likelihood": "gaussian"}, "negative"),
        (lambda z: (z, z.exp()), {}, "a standard deviation or a variance"),
        (lambda z: (z, z, z), {}, "3 values"),
        (lambda z: None, {}, "NoneType"),
        (lambda z: {"a": z, "b": z}, {}, "which of the outputs"),
        (lambda z: {"reconstruction": z, "mu": z, "log_var": z}, {}, "which of the outputs"),
        (lambda z: {"logits": z}, {}, "give a likelihood"),
        (lambda z: {"mean": z, "std": z.exp().repeat(1, 2)}, {}, "shapes"),
        (lambda z: distributions.Gamma(z.exp(), 1), {}, "Gamma"),
        (lambda z: distributions.Poisson(z.exp()), {"likelihood": "bernoulli"}, "Poisson"),
        (lambda z: distributions.NegativeBinomial(z.exp(), 0.5), {}, "changes with the code"),
        (lambda z: z, {"likelihood": "poisson"}, "logits=True"),
        (lambda z: z.exp(), {"likelihood": "categorical"}, "sum to 1"),
        (lambda z: z.exp(), {"likelihood": "negative-binomial"}, "dispersion"),
        (lambda z: z, {"logits": True}, "give a likelihood"),
        (lambda z: z, {"likelihood": "poison"}, "did you mean"),
        (lambda z: z + 0.1 * torch.randn_like(z), {}, "random"),
        (lambda z: nn.functional.dropout(z.repeat(1, 20)), {}, "random"),
        (lambda z: z - z.mean(0), {}, "mixes the rows"),
        (lambda z: z.softmax(0), {}, "mixes the rows"),
        (lambda z: z.flip(0), {}, "mixes the rows"),
        (nn.BatchNorm1d(2, track_running_stats=False), {}, "mixes the rows"),
        (nn.Linear(5, 3), {}, r"fails on codes of shape \(3, 2\)"),
        ("decoder.pt", {}, "module or a function"),
    ],
)
def test_what_cannot_be_measured_rightly_is_refused(decoder, options, message):
    state = torch.get_rng_state()
    with pytest.raises(InputError, match=message):
        quietly(decoder, **options)
    assert torch.equal(torch.get_rng_state(), state)


def test_an_output_without_a_known_name_is_warned_of_at_the_users_line():
    with pytest.warns(UserWarning, match="'log_variance'") as told:
        Space.from_torch(lambda z: {"mean": z, "noise": z.exp()}, CODES, route="callback")
    assert told[0].filename == __file__


class Model(nn.Module):
    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.body = nn.Sequential(nn.Linear(2, 8), nn.BatchNorm1d(8), nn.Tanh(), nn.Dropout())
        self.head = nn.utils.parametrizations.spectral_norm(nn.Linear(8, 5))

    def forward(self, z):
        return self.head(nn.functional.dropout(self.body(z), training=self.training))

    def decode(self, z):
        return self.forward(z)


def state_of(model):
    values = [value.tolist() for value in model.state_dict().values()]
    return values, [each.training for each in model.modules()], [each.grad for each in model.parameters()]


def far_inside(model):
    queue = collections.deque([model])
    return lambda z: queue[0](z)


@ROUTES
@pytest.mark.parametrize(
    "wrap",
    [
        lambda model: model.decode,
        lambda model: lambda z: model.decode(z),
        lambda model: functools.partial(Model.decode, model),
        far_inside,
    ],
)
def test_a_model_in_training_is_evaluated_and_left_as_it_was(wrap, route):
    model = Model()
    model.body[2].eval()
    before, expected = state_of(model), copy.deepcopy(model).eval()(torch.tensor(CODES).float()).detach()
    space = quietly(wrap(model), route=route)
    assert space.path(0, 1).status == "converged"
    assert_close(space.decode(CODES), expected.numpy(), 1e-5)
    assert state_of(model) == before


@ROUTES
@pytest.mark.parametrize("held", ["bfloat16", "float16", "autocast inside", "autocast around"])
def test_half_precision_is_measured_in_float32(held, route):
    torch.manual_seed(0)
    dtype = getattr(torch, held, torch.float32)
    model = nn.Sequential(nn.Linear(2, 32), nn.Tanh(), nn.Linear(32, 50), nn.Sigmoid()).to(dtype)
    ends = CODES[0], CODES[0] + 0.01
    expected = quietly(copy.deepcopy(model).float()).path(*ends).length
    decoder = torch.autocast("cpu")(model.forward) if held == "autocast inside" else model
    with torch.autocast("cpu", enabled=held == "autocast around"):
        path = quietly(decoder, route=route).path(*ends)
    assert (path.status, path.length) == ("converged", pytest.approx(expected, rel=0.01))
    assert model[0].weight.dtype == dtype


class Counting(nn.Module):
    def __init__(self, step):
        super().__init__()
        self.step = step
        self.register_buffer("sum", torch.zeros(2))
        self.register_buffer("squares", torch.ones(2))

    def forward(self, z):
        self.step(self, z)
        return z


@pytest.mark.parametrize(
    "step",
    [
        lambda self, z: self.sum.add_(1),
        lambda self, z: self.sum.add_(copy.deepcopy(self.sum) + 1),
        lambda self, z: self.sum[:1].data.copy_(z[0, :1]),
        lambda self, z: setattr(self, "sum", self.sum + 1),
        lambda self, z: nn.functional.batch_norm(z, self.sum, self.squares, training=True),
    ],
)
def test_a_model_that_changes_itself_is_restored_and_refused(step):
    model = Counting(step)
    before = state_of(model)
    with pytest.raises(InputError, match="changes the model"):
        quietly(model)
    assert state_of(model) == before


def test_a_model_may_change_a_copy_of_its_state():
    model = Counting(lambda self, z: z.add_(copy.deepcopy(self.squares).mul_(2)))
    assert_close(quietly(model, route="callback").decode(CODES), CODES + 2, 1e-5)


@ROUTES
def test_a_program_with_a_fixed_batch_serves_unless_it_was_exported_in_training(route):
    model = Model()
    before = state_of(model)
    with pytest.raises(InputError, match="changes the model"):
        quietly(torch.export.export(model, (torch.zeros(4, 2),)), route=route)
    assert state_of(model) == before
    program = torch.export.export(model.eval(), (torch.zeros(4, 2),))
    assert_close(quietly(program, None, route=route).tensor(CODES[:3]), quietly(model).tensor(CODES[:3]), 5e-3)


@ROUTES
def test_codes_keep_their_shape_and_may_be_overwritten(route):
    torch.manual_seed(0)
    decoder = nn.Sequential(nn.ELU(inplace=True), nn.ConvTranspose2d(2, 3, 3), nn.Tanh())
    codes = torch.randn(20, 2, 2, 3)
    space = pickle.loads(pickle.dumps(quietly(decoder, codes, route=route).steer(noise="none")))
    path = space.path(codes[0], codes[1])
    assert (path.status, path.points.shape[1]) == ("converged", 12)
    assert_close(path.decode(2), decoder(codes[:2].clone()).detach().numpy(), 1e-5)
    assert quietly(decoder, None, dim=(2, 2, 3), route=route).output_shape == (3, 4, 5)


@pytest.mark.full
@ROUTES
def test_autoencoders_of_diffusers_and_pythae_give_their_decoders(route):
    from diffusers import AutoencoderKL
    from pythae.models import VAE, VAEConfig

    vae, codes = AutoencoderKL(block_out_channels=[8], norm_num_groups=2), torch.randn(5, 4, 3, 3)
    assert_close(quietly(vae, codes, route=route).decode(codes), vae.decode(codes).sample.detach().numpy(), 1e-4)
    vae, codes = VAE(VAEConfig(input_dim=(1, 8, 8), latent_dim=3)), torch.randn(5, 3)
    expected = vae.decoder(codes).reconstruction.detach().numpy()
    assert_close(quietly(vae, None, route=route).decode(codes), expected, 1e-4)


@pytest.mark.full
def test_a_language_models_codes_give_their_prompts_predictions_and_the_fisher_metric():
    from transformers import AutoModelForCausalLM, AutoTokenizer

    name, prompts = "distilbert/distilgpt2", [f"The day after {day} is" for day in ("Monday", "Friday", "Sunday")]
    model, tokenizer = AutoModelForCausalLM.from_pretrained(name).train(), AutoTokenizer.from_pretrained(name)
    with pytest.warns(UserWarning, match="raise `tokens`"):
        Space.from_language_model(model, 2, prompts)
    space = Space.from_language_model(model, 2, prompts, tokens=2)
    assert model.training
    own = model.eval()(**tokenizer(prompts, return_tensors="pt")).logits[:, -1].softmax(1).detach().numpy()
    assert_close(space.decode(space.codes), own, 1e-3)
    # The Fisher metric is twice the Kullback-Leibler divergence of a small step.
    step = 0.02 * (space.codes[1] - space.codes[0])
    p, q = (row / row.sum() for row in space.decode([space.codes[0] - step, space.codes[0] + step]).astype(float))
    assert space.inner(0, 2 * step, 2 * step) == pytest.approx((p - q) @ np.log(p / q), rel=0.02)


@pytest.mark.full
@pytest.mark.parametrize(
    ("kind", "more"),
    [
        ("mamba", {}),
        ("lfm2", {"layer_types": ["conv", "full_attention", "conv"]}),
        ("gemma4_text", {"vocab_size_per_layer_input": 64, "hidden_size_per_layer_input": 4, "global_head_dim": 8}),
    ],
)
def test_a_language_model_that_cannot_be_cut_is_refused_by_name(kind, more):
    from transformers import AutoConfig, AutoModelForCausalLM

    torch.manual_seed(0)
    sizes = {"vocab_size": 64, "hidden_size": 16, "intermediate_size": 32, "num_hidden_layers": 3, "head_dim": 8}
    sizes |= {"num_attention_heads": 2, "num_key_value_heads": 2, "initializer_range": 0.3, "pad_token_id": 0}
    model = AutoModelForCausalLM.from_config(AutoConfig.for_model(kind, **sizes, **more))
    with pytest.raises(InputError, match=f"{type(model).__name__} cannot be cut"):
        Space.from_language_model(
            model, 1, ["abc", "abd"], tokenizer=lambda text: {"input_ids": [ord(c) % 50 for c in text]}
        )
