"""Keeps PyTorch in float32: without half precision, autocast, or the TF32 of a GPU's convolutions.

A segment's length is a small difference of large values, which their eight to ten bits would drown.
"""

import contextlib
from collections.abc import Iterator
from typing import Any

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves, tree_map
from torch.utils.weak import WeakIdKeyDictionary


def is_narrow(dtype: torch.dtype) -> bool:
    return isinstance(dtype, torch.dtype) and dtype.is_floating_point and dtype.itemsize < 4


def _without_autocast(device: str) -> contextlib.AbstractContextManager[object]:
    is_on = torch.amp.is_autocast_available(device) and torch.is_autocast_enabled(device)
    return torch.autocast(device, enabled=False) if is_on else contextlib.nullcontext()


class Widening(TorchFunctionMode):
    """Runs any function in float32, on copies of its narrower weights. The model itself stays as it is."""

    def __init__(self) -> None:
        super().__init__()
        self.was_needed = False
        self.copies = WeakIdKeyDictionary()

    def _widened(self, value: Any) -> Any:
        if not is_narrow(value.dtype if torch.is_tensor(value) else value):
            return value
        self.was_needed = True
        if not torch.is_tensor(value):
            return torch.float32
        if value.grad_fn is not None:
            return value.float()
        version = 0 if value.is_inference() else value._version
        if self.copies.get(value, (None,))[0] != version:
            self.copies[value] = version, value.detach().float()
        return self.copies[value][1]

    def __torch_function__(self, function: Any, types: object, arguments: Any = (), keywords: Any = None) -> Any:
        if function in (torch.Tensor.half, torch.Tensor.bfloat16):
            function, self.was_needed = torch.Tensor.float, True
        arguments, keywords = tree_map(self._widened, (tuple(arguments), dict(keywords or {})))
        tensor = next(filter(torch.is_tensor, tree_leaves((arguments, keywords))), None)
        context = contextlib.nullcontext() if tensor is None else _without_autocast(tensor.device.type)
        self.was_needed |= isinstance(context, torch.autocast)
        with context:
            return function(*arguments, **keywords)


@contextlib.contextmanager
def full_precision(device: torch.device) -> Iterator[None]:
    """PyTorch has older and newer settings, and refuses to read the older once the newer disagree with them.

    A user's module may read either, so the older are used, which also set the newer, unless they are refused already.
    """
    backends: Any = torch.backends
    with contextlib.ExitStack() as restore:
        restore.enter_context(_without_autocast(device.type))

        def change(owner: object, name: str, exact: object) -> None:
            if (old := getattr(owner, name)) != exact:
                restore.callback(setattr, owner, name, old)
                setattr(owner, name, exact)

        try:
            change(backends.cudnn, "allow_tf32", False)
            if (old := torch.get_float32_matmul_precision()) != "highest":
                if cpu := getattr(backends.mkldnn, "matmul", None):  # Since PyTorch 2.9, the next call also sets this.
                    restore.callback(setattr, cpu, "fp32_precision", cpu.fp32_precision)
                restore.callback(torch.set_float32_matmul_precision, old)
                torch.set_float32_matmul_precision("highest")
        except RuntimeError:
            for owner in (backends.cudnn.conv, backends.cudnn.rnn, backends.cuda.matmul, backends.mkldnn.matmul):
                change(owner, "fp32_precision", "ieee")
        yield
