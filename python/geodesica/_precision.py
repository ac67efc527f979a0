"""Keeps PyTorch from rounding float32 products to TF32, as it does in a GPU's convolutions by default.

A segment's length is a small difference of large values, which the ten bits of TF32 would drown.
"""

import contextlib
from collections.abc import Iterator
from typing import Any

import torch


@contextlib.contextmanager
def full_precision() -> Iterator[None]:
    """PyTorch has older and newer settings, and refuses to read the older once the newer disagree with them.

    A user's module may read either, so the older are used, which also set the newer, unless they are refused already.
    """
    backends: Any = torch.backends
    with contextlib.ExitStack() as restore:

        def change(owner: Any, name: str, exact: object) -> None:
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
