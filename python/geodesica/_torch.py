"""PyTorch modules: exported to the native engine, or called where they are."""

import contextlib
import io
import logging
import os
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ._backends import Pull, outputs_of
from ._inputs import Array, array_of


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
    def __init__(self, decoder: Any) -> None:
        super().__init__()
        self.decoder = decoder

    def train(self, mode: bool = True) -> "_Outputs":
        """The decoder's modes are set already, and a module from `torch.export` refuses to be told."""
        self.training = mode
        return self

    def forward(self, z: torch.Tensor) -> tuple[torch.Tensor, ...]:
        return tuple(outputs_of(self.decoder(z)))


class TorchBackend:
    def __init__(self, decoder: Any, codes: Any) -> None:
        self.decoder = decoder = decoder.module() if isinstance(decoder, torch.export.ExportedProgram) else decoder
        # A method, such as `model.decode`, belongs to its module.
        owner = getattr(decoder, "__self__", decoder)
        self.owner = owner if isinstance(owner, torch.nn.Module) else torch.nn.Module()
        tensors = [*self.owner.parameters(), *self.owner.buffers(), *([codes] if torch.is_tensor(codes) else [])]
        sample = next((tensor for tensor in tensors if tensor.is_floating_point()), torch.empty(0))
        self.device, self.dtype = sample.device, sample.dtype

    @property
    def xp(self) -> Any:
        return torch

    @contextlib.contextmanager
    def evaluating(self) -> Iterator[None]:
        """Without dropout and batch statistics. The module is left as it was."""
        modes = [(module, module.training) for module in self.owner.modules()]
        with contextlib.suppress(NotImplementedError):  # A module from `torch.export` has its mode built in.
            self.owner.eval()
        try:
            yield
        finally:
            for module, training in modes:
                module.training = training

    def constant(self, values: Array) -> torch.Tensor:
        dtype = torch.promote_types(self.dtype, torch.float32) if values.dtype.kind == "f" else None
        return torch.tensor(values, dtype=dtype, device=self.device)

    def run(self, points: Array, head: Callable[[list[Any]], list[Any]], keeps: bool) -> tuple[list[Array], Pull]:
        with self.evaluating(), torch.inference_mode(False), torch.set_grad_enabled(keeps):
            z = self.constant(points).requires_grad_(keeps)
            results = head([output.to(z.dtype) for output in outputs_of(self.decoder(z.to(self.dtype)))])

        def gradient(cotangents: Sequence[Any]) -> Array:
            used = [
                (result, self.constant(c))
                for result, c in zip(results, cotangents, strict=True)
                if result.requires_grad
            ]
            if not used:
                raise RuntimeError("the decoder's outputs have no gradient; remove no_grad and detach from it")
            return array_of(torch.autograd.grad([pair[0] for pair in used], z, [pair[1] for pair in used])[0])

        return [array_of(result) for result in results], gradient

    def export(self, points: Array, outputs: int, file: Path, dynamo: bool) -> None:
        with self.evaluating(), _silence():
            z = torch.tensor(np.asarray(points), dtype=self.dtype, device=self.device)
            module = _Outputs(self.decoder).eval()
            if self.owner is not self.decoder:
                module.owner = self.owner
            torch.onnx.export(
                module, (z,), file, input_names=["z"], output_names=["mean", "std"][:outputs], dynamo=dynamo
            )
