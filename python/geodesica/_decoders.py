"""From a user's module or function to a space that runs it."""

import math
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import geodesica._native as _native

from ._backends import JaxBackend
from ._export import faster_in_framework, to_native
from ._external import ExternalSpace, scale_of
from ._folders import pack
from ._inputs import Array, labels_of, numbers_of, points_of, rows_of
from ._numpy import NumpyBackend
from ._outputs import Reading


def codes_and_shape(codes: Any, dim: Any) -> tuple[Array, tuple[int, ...]]:
    """Flat rows, and the shape of one code."""
    if codes is None and dim is None:
        raise _native.InputError("the latent dimension is unknown; give codes or dim")
    if codes is None:
        shape = tuple(dim) if isinstance(dim, tuple) else (dim,)
        if not all(extent > 0 for extent in shape):
            raise _native.InputError(f"the dimension is {dim}; give 1 or more")
        return np.empty((0, math.prod(shape))), shape
    array = numbers_of(codes)
    return points_of(array), array.shape[1:] or (1,)


def from_module(
    model: Any, codes: Any, labels: Any, data: Any, dim: Any, reading: Reading, batch: int | None
) -> ExternalSpace:
    import torch

    from ._torch import TorchBackend, declared_input, decoder_of

    decoder = decoder_of(model)
    declared = declared_input(decoder)
    own = getattr(model, "latent_dim", None) if declared is None else tuple(declared.shape[1:])
    rows, shape = codes_and_shape(codes, own if dim is None else dim)
    backend = TorchBackend(decoder, codes, shape, reading)
    with torch.random.fork_rng([]):
        return ExternalSpace(backend, rows, labels_of(labels), rows_of(data), batch, shape)


def from_function(
    function: Callable[[Any], Any], codes: Any, labels: Any, data: Any, dim: Any, reading: Reading, batch: int | None
) -> ExternalSpace:
    rows = codes_and_shape(codes, dim)[0]
    probe = reading(function(np.resize(rows if len(rows) else 0.0, (2, rows.shape[1]))))[0]
    is_jax = type(probe).__module__.startswith("jax")
    backend = JaxBackend(function, reading) if is_jax else NumpyBackend(function, scale_of(rows), reading)
    return ExternalSpace(backend, rows, labels_of(labels), rows_of(data), batch, rows.shape[1:])


def choose_route(external: ExternalSpace, route: str, load: Callable[[Path], Any], verbose: bool) -> Any:
    """The space that solves: `external`, or the native one that `load` makes of its export."""
    backend: Any = external.backend
    native, reason = None, "as asked" if route == "callback" else "which is not the CPU"
    if route == "native" or (route == "auto" and backend.device.type == "cpu"):
        native, reason = to_native(external, load)
    if native is None and route == "native":
        raise _native.InputError(f"the decoder cannot run natively: {reason}; give route='callback'")
    if native is not None:
        external.native = native = native.with_tether(external.tether)
    if native is not None and route == "auto" and (reason := faster_in_framework(external)):
        native = None
    if verbose:
        where = "the native engine" if native else f"PyTorch on {backend.device} ({reason})"
        print(f"geodesica: the decoder runs in {where}", file=sys.stderr)
    return native or external


def onnx_of(network: Callable[[Any], Any], inputs: Array, load: Callable[[Path], Any]) -> bytes:
    """A PyTorch network that takes rows like `inputs`, with all the tensors that it gives flattened into one."""
    import torch
    from torch.utils._pytree import tree_leaves

    def flat(x: Any) -> Any:
        return torch.cat([y.reshape(x.shape[0], -1) for y in tree_leaves(network(x)) if torch.is_tensor(y)], 1)

    native, reason = to_native(from_module(flat, inputs, None, None, None, Reading(), None), load)
    if native is None:
        raise _native.InputError(f"the network cannot be exported: {reason}; add it to the decoder instead")
    return next(contents for name, contents in pack(native).items() if name.endswith(".onnx"))
