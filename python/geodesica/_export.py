"""Moves a PyTorch decoder to the native engine, if that gives the same outputs."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from ._external import ExternalSpace, scale_of


def to_native(external: ExternalSpace, load: Callable[[Path], Any]) -> tuple[Any, str]:
    """The native space, or None and the reason. Tracing is quick; the newer exporter knows more operators."""
    backend: Any = external.backend
    random = np.random.default_rng(0)
    middle = external.codes.mean(0) if len(external.codes) else 0
    probes = middle + scale_of(external.codes) * random.normal(size=(7, external.dim))
    expected = external.decode(probes)
    reasons = []
    for dynamo in (False, True):
        with tempfile.TemporaryDirectory() as scratch:
            file = Path(scratch, "decoder.onnx")
            try:
                backend.export(probes[:2], 1 + external.has_std, file, dynamo)
                native = load(file)
            except Exception as error:  # An exporter can fail in any way.
                reasons.append(str(error).replace(f"{file}: ", "").strip().partition("\n")[0] or type(error).__name__)
                continue
        actual = native.decode(probes)
        if actual.shape == expected.shape and np.abs(actual - expected).max() <= 1e-3 * np.ptp(expected, axis=0).max():
            return native, ""
        return None, "the exported model gives other outputs than the module"
    return None, reasons[0]
