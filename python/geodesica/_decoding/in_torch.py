"""PyTorch modules: exported to the native engine, or called where they are."""

import contextlib
import io
import logging
import os
import sys
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
import torch

import geodesica._native as _native

from .._base.types import Array
from .._data.inputs import array_of
from .backends import Backend, Head, Pull
from .outputs import Reading
from .precision import Widening, full_precision, is_narrow
from .torch_guard import Guard

# The calls with which a new space tries its decoder.
_WATCHED_CALLS = 3


@contextlib.contextmanager
def _silence() -> Iterator[None]:
    """An exporter that fails logs at length, and the older one prints its graph from C++."""
    with contextlib.ExitStack() as stack:
        stack.enter_context(warnings.catch_warnings(action="ignore"))
        if sys.stdout is not None:
            sys.stdout.flush()
        stack.enter_context(contextlib.redirect_stdout(io.StringIO()))
        stack.enter_context(contextlib.redirect_stderr(io.StringIO()))
        stack.callback(logging.disable, logging.root.manager.disable)
        logging.disable()
        stack.callback(os.close, saved := os.dup(1))
        stack.callback(os.dup2, saved, 1)
        os.dup2(stack.enter_context(Path(os.devnull).open("w")).fileno(), 1)
        yield


class _Outputs(torch.nn.Module):
    def __init__(self, backend: "TorchBackend") -> None:
        super().__init__()
        self.outputs, self.parts = backend.outputs, torch.nn.ModuleList(backend.guard.roots)

    def train(self, mode: bool = True) -> "_Outputs":
        """The decoder's modes are set already, and a module from `torch.export` refuses to be told."""
        self.training = mode
        return self

    def forward(self, z: torch.Tensor) -> tuple[torch.Tensor, ...]:
        return tuple(self.outputs(z))


def decoder_of(model: Any) -> Any:
    """The part that maps codes to data, if the model is a whole autoencoder of diffusers or pythae."""
    packages = {kind.__module__.partition(".")[0] for kind in type(model).__mro__}
    if isinstance(model, torch.export.ExportedProgram):
        return model.module()
    if "diffusers" in packages and hasattr(model, "decode"):
        return model.decode
    if "pythae" in packages and hasattr(model, "encoder"):
        return model.decoder
    if not callable(model):
        raise _native.InputError(f"the decoder is a {type(model).__name__}; give a module or a function")
    return model


def declared_input(decoder: Any) -> Any:
    """A stand-in for the tensor that a module from `torch.export` was exported with; None for any other."""
    nodes = decoder.graph.nodes if isinstance(decoder, torch.fx.GraphModule) else ()
    return next((node.meta.get("val") for node in nodes if node.op == "placeholder"), None)


class TorchBackend(Backend):
    guard: Guard
    device: Any
    dtype: Any

    def __init__(self, decoder: Any, codes: Any, shape: tuple[int, ...], reading: Reading) -> None:
        """The decoder takes rows of `shape`. Without weights, it runs where `codes` are."""
        self.__setstate__({"decoder": decoder, "shape": shape, "reading": reading})
        owned = [tensor for root in self.guard.roots for tensor in (*root.parameters(), *root.buffers())]
        tensors = [tensor for tensor in (declared_input(decoder), *owned, codes) if torch.is_tensor(tensor)]
        sample = next((tensor for tensor in tensors if tensor.is_floating_point()), torch.empty(0))
        self.device, self.dtype = sample.device, torch.promote_types(sample.dtype, torch.float32)

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("decoder", "shape", "reading", "device", "dtype")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.decoder, self.device, self.dtype = state["decoder"], state.get("device"), state.get("dtype")
        self.dtype, self.widening = torch.promote_types(self.dtype or torch.float32, torch.float32), Widening()
        self.shape, self.reading = state.get("shape", (-1,)), state.get("reading", Reading())
        self.guard, self.calls = Guard(self.decoder), 0
        declared = declared_input(self.decoder)
        self.rows = declared.shape[0] if declared is not None and isinstance(declared.shape[0], int) else None

    @property
    def xp(self) -> ModuleType:
        return torch

    def constant(self, values: Array) -> torch.Tensor:
        return torch.tensor(values, dtype=self.dtype if values.dtype.kind == "f" else None).to(self.device)

    def outputs(self, z: torch.Tensor) -> list[torch.Tensor]:
        """The decoder gets a copy, which it may overwrite."""
        widens = self.calls < _WATCHED_CALLS or self.widening.was_needed
        with self.widening if widens else contextlib.nullcontext():
            outputs = self.reading(self.decoder(z.reshape(z.shape[0], *self.shape).clone()))
        if is_narrow(outputs[0].dtype):
            raise _native.InputError(f"{outputs[0].dtype} is too coarse to measure steps in; convert it with float()")
        return outputs

    def __call__(self, z: torch.Tensor) -> list[torch.Tensor]:
        """The outputs in evaluation mode, also for a decoder that takes only a fixed number of rows."""
        self.calls += 1
        with self.guard.watching() if self.calls <= _WATCHED_CALLS else self.guard.evaluating():
            if self.rows is None:
                return self.outputs(z)
            blocks = torch.cat([z, z[-1:].expand(-len(z) % self.rows, *z.shape[1:])]).split(self.rows)
            return [torch.cat(parts)[: len(z)] for parts in zip(*map(self.outputs, blocks), strict=True)]

    def run(self, points: Array, head: Head, keeps: bool, *arrays: Any) -> tuple[list[Array], Pull]:
        with full_precision(self.device), torch.inference_mode(False), torch.set_grad_enabled(keeps):
            z = self.constant(points).requires_grad_(keeps)
            results = head([output.to(z.dtype) for output in self(z)], *arrays)

        def gradient(cotangents: Sequence[Any]) -> Array:
            used = [
                (result, self.constant(c))
                for result, c in zip(results, cotangents, strict=True)
                if result.requires_grad
            ]
            if not used:
                raise RuntimeError("the decoder's outputs have no gradient; remove no_grad and detach from it")
            with full_precision(self.device):
                return array_of(torch.autograd.grad([pair[0] for pair in used], z, [pair[1] for pair in used])[0])

        return [array_of(result) for result in results], gradient

    def export(self, points: Array, outputs: int, file: Path, dynamo: bool) -> None:
        with self.guard.evaluating(), full_precision(self.device), _silence():
            rows = np.resize(points, (self.rows or len(points), points.shape[1]))
            z = torch.tensor(rows, dtype=self.dtype, device=self.device)
            names = ["mean", "std"][:outputs]
            torch.onnx.export(_Outputs(self).eval(), (z,), file, input_names=["z"], output_names=names, dynamo=dynamo)
