"""The layers of a Hugging Face language model above one of them, as a decoder."""

import copy
import inspect
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

import geodesica._native as _native

from .._base.checks import warn
from .._base.types import Array
from .._data.inputs import array_of
from .precision import Widening, full_precision
from .torch_guard import Guard

# Of the mean distance between the prompts' own distributions: by less, a code still stands for its prompt.
_FAITHFUL = 0.1
# The same where only rounding may differ.
_EXACT = 0.01


def _blocks_of(model: Any) -> torch.nn.ModuleList:
    count = model.config.get_text_config().num_hidden_layers
    for module in model.modules():
        if isinstance(module, torch.nn.ModuleList) and len(module) == count:
            return module
    raise _native.InputError(f"{type(model).__name__} has no list of its {count} layers; use Space.from_torch")


def _hidden(output: Any) -> torch.Tensor:
    return output if torch.is_tensor(output) else output[0]


class UpperLayers(torch.nn.Module):
    """From the activations of a prompt's last tokens after one layer, to the logits of the next token."""

    def __init__(self, model: Any, layer: int, prompt: torch.Tensor, tokens: int) -> None:
        super().__init__()
        self.model, self.layer, self.ending = model, layer, prompt[:, -tokens:]
        self.keyword = "cache" if "cache" in inspect.signature(model.forward).parameters else "past_key_values"
        # The tokens before them see no later one, so their keys and values are computed once.
        self.cache = model(prompt[:, :-tokens], use_cache=True)[self.keyword] if prompt.shape[1] > tokens else None

    def forward(self, z: torch.Tensor) -> torch.Tensor:
        def replace(_module: torch.nn.Module, _inputs: object, output: Any) -> Any:
            new = z.reshape(_hidden(output).shape)
            return new if torch.is_tensor(output) else (new, *output[1:])

        cache = copy.deepcopy(self.cache)
        if cache is not None:
            cache.batch_repeat_interleave(len(z))
        with _blocks_of(self.model)[self.layer].register_forward_hook(replace):
            logits = self.model(self.ending.expand(len(z), -1), logits_to_keep=1, **{self.keyword: cache}).logits
        return logits[:, -1].float()


def _distances(a: Array, b: Array) -> Array:
    return np.asarray(4 * np.arcsin(np.linalg.norm(np.sqrt(a) - np.sqrt(b), axis=-1) / 2))


def _predictions(logits: torch.Tensor) -> Array:
    return array_of(logits.cpu().double().softmax(-1))


def _run(model: Any, layer: int, rows: list[torch.Tensor], tokens: int) -> tuple[torch.Tensor, Array]:
    """Each prompt's code, and the model's own prediction."""
    found: list[torch.Tensor] = []
    with _blocks_of(model)[layer].register_forward_hook(lambda _m, _i, y: found.append(_hidden(y)[0, -tokens:])):
        own = np.stack([_predictions(model(row).logits[0, -1]) for row in rows])
    return torch.stack(found).squeeze(1), own


def _upper_layers(model: Any, layer: int, prompt: torch.Tensor, tokens: int) -> UpperLayers:
    """They are tried on the prompt with other endings, whose codes must give the model's own predictions."""
    refusal = f"{type(model).__name__} cannot be cut at one layer: "
    cure = "; choose a model with attention in all its layers, or give the rest of it to Space.from_torch"
    beginning, ending, size = prompt[:, :-tokens], prompt[:, -tokens:], model.get_input_embeddings().num_embeddings
    rows = [torch.cat([beginning, (ending + shift) % size], 1) for shift in range(3)]
    try:
        codes, own = _run(model, layer, rows, tokens)
        decoder = UpperLayers(model, layer, prompt, tokens)
        misses = _distances(own, _predictions(decoder(codes)))
    except (AttributeError, KeyError, IndexError, TypeError, ValueError, RuntimeError) as error:
        raise _native.InputError(f"{refusal}its layers carry a state other than keys and values{cure}") from error
    if misses.max() > _EXACT * _distances(own[1:], own[:-1]).mean():
        raise _native.InputError(f"{refusal}its later layers see more of a token than that layer's output{cure}")
    return decoder


def open_layer(model: Any, layer: int, prompts: Sequence[str], tokenizer: Any, tokens: int) -> tuple[Any, torch.Tensor]:
    """The decoder, and the prompts' activations."""
    from transformers import AutoModelForCausalLM, AutoTokenizer

    if isinstance(prompts, str) or len(prompts) < 2 or not all(isinstance(prompt, str) for prompt in prompts):
        raise _native.InputError("the prompts show which part of the layer matters; give a list of two or more texts")
    model = (
        model
        if isinstance(model, torch.nn.Module)
        else AutoModelForCausalLM.from_pretrained(model, dtype=torch.float32)
    )
    if not hasattr(model, "config") or model.config.is_encoder_decoder or not model.can_generate():
        raise _native.InputError(f"{type(model).__name__} predicts no next token; load it with AutoModelForCausalLM")
    blocks = _blocks_of(model)
    if not -len(blocks) <= layer < len(blocks):
        raise _native.InputError(f"there is no layer {layer}; choose one from 0 to {len(blocks) - 1}")
    tokenizer = tokenizer or AutoTokenizer.from_pretrained(model.name_or_path)
    rows = [torch.tensor([tokenizer(prompt)["input_ids"]], device=model.device) for prompt in prompts]
    if not 0 < tokens <= (shortest := min(row.shape[1] for row in rows)):
        raise _native.InputError(f"tokens is {tokens}, but the shortest prompt has {shortest}; give from 1 to that")

    with torch.no_grad(), Guard(model).evaluating(), full_precision(model.device), Widening():
        decoder = _upper_layers(model, layer, rows[0], tokens)
        codes, own = _run(model, layer, rows, tokens)
        misses = _distances(own, _predictions(decoder(codes)))
    if misses.max() > _FAITHFUL * (usual := _distances(own[1:], own[:-1]).mean()):
        warn(
            f"the prompts differ before their last {tokens} token(s), and all codes are read after the first prompt's "
            f"beginning. That moves a prediction by up to {misses.max():.2g}, where prompts lie {usual:.2g} apart; "
            "raise `tokens` to cover where they differ"
        )
    return decoder, codes
