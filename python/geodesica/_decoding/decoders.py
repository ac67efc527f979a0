"""From a user's module or function to a space that runs it."""

import contextlib
import math
import sys
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

import geodesica._native as _native

from .._base.folders import pack
from .._base.progress import progress_bar
from .._base.types import Array, ArrayLike, Data, Labels
from .._data.inputs import data_of, numbers_of, points_of
from .._data.tables import tell
from .backends import JaxBackend
from .callback import Callback
from .export import faster_in_framework, to_native
from .in_numpy import NumpyBackend
from .outputs import Reading


def codes_and_shape(codes: ArrayLike | None, dim: int | Sequence[int] | None) -> tuple[Array, tuple[int, ...]]:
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
    model: Any, codes: ArrayLike | None, dim: int | Sequence[int] | None, reading: Reading, batch: int | None
) -> Callback:
    import torch

    from .in_torch import TorchBackend, declared_input, decoder_of

    decoder = decoder_of(model)
    declared = declared_input(decoder)
    own = getattr(model, "latent_dim", None) if declared is None else tuple(declared.shape[1:])
    rows, shape = codes_and_shape(codes, own if dim is None else dim)
    backend = TorchBackend(decoder, codes, shape, reading)
    with torch.random.fork_rng([]):
        return Callback(backend, rows, batch, shape)


def _is_in_jax(function: Callable[[Any], Any], points: Array, reading: Reading) -> bool:
    """Most functions in JAX take a NumPy array too. One that does not shows itself by taking JAX's."""
    try:
        result = function(points)
    except Exception:  # A user's function can fail in any way, which its trial then reports.
        return "jax" in sys.modules and _takes(function, sys.modules["jax"].numpy.asarray(points))
    return type(reading(result)[0]).__module__.startswith("jax")


def _takes(function: Callable[[Any], Any], points: object) -> bool:
    with contextlib.suppress(Exception):
        function(points)
        return True
    return False


def from_function(
    function: Callable[[Any], Any],
    codes: ArrayLike | None,
    dim: int | Sequence[int] | None,
    reading: Reading,
    batch: int | None,
) -> Callback:
    rows = codes_and_shape(codes, dim)[0]
    if _is_in_jax(function, np.resize(rows if len(rows) else 0.0, (2, rows.shape[1])), reading):
        return Callback(JaxBackend(function, reading), rows, batch, rows.shape[1:])
    scale = _native.latent_scale(rows, rows.shape[1])
    return Callback(NumpyBackend(function, scale, reading), rows, batch, rows.shape[1:])


def choose_route(callback: Callback, parts: _native.Parts, route: str, verbose: bool) -> _native.Space:
    """The native space, which runs the module's export or calls the module."""
    backend: Any = callback.backend
    called, exported, reason = (
        callback.space(parts),
        None,
        "as asked" if route == "callback" else "which is not the CPU",
    )
    if route == "native" or (route == "auto" and backend.device.type == "cpu"):
        exported, reason = to_native(callback, called, parts)
    if exported is None and route == "native":
        raise _native.InputError(f"the decoder cannot run natively: {reason}; give route='callback'")
    if exported is not None and route == "auto":
        reason = faster_in_framework(exported, called)
    if verbose:
        where = f"PyTorch on {backend.device} ({reason})" if reason else "the native engine"
        print(f"geodesica: the decoder runs in {where}", file=sys.stderr)
    if exported is None:
        return called
    return _native.with_callback_of(exported, called) if reason else exported


def completed(
    bare: _native.Space, labels: Labels | None, data: Data | None, fit_std: bool, keep_data: bool = False
) -> _native.Space:
    """The native space with all that is fitted to its data."""
    known = data_of(data, labels)
    with progress_bar("fitting") as show:
        imported = _native.complete_space(bare, known, _native.Completion(fit_std, keep_data, 0, show))
    tell(imported.notes)
    return imported.space


def onnx_of(network: Callable[[Any], Any], inputs: Array) -> bytes:
    """A PyTorch network that takes rows like `inputs`, with all the tensors that it gives flattened into one."""
    import torch
    from torch.utils._pytree import tree_leaves

    def flat(x: Any) -> Any:
        return torch.cat([y.reshape(x.shape[0], -1) for y in tree_leaves(network(x)) if torch.is_tensor(y)], 1)

    callback = from_module(flat, inputs, None, Reading(), None)
    native, reason = to_native(callback, callback.space(callback.parts()), callback.parts())
    if native is None:
        raise _native.InputError(f"the network cannot be exported: {reason}; add it to the decoder instead")
    return next(contents for name, contents in pack(native).items() if name.endswith(".onnx"))
