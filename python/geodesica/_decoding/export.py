"""Moves a PyTorch decoder to the native engine, if that gives the same outputs, and compares the speed of both."""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np

import geodesica._native as _native

from .callback import Callback

# A line that the native engine measures in less time than this would spend as long in PyTorch's calls alone.
_QUICK_SECONDS = 0.01
# Timings on a shared machine vary by a third.
_MUCH_FASTER = 1.5


def to_native(callback: Callback, called: _native.Space, parts: _native.Parts) -> tuple[_native.Space | None, str]:
    """The native space, or None and the reason. Tracing is quick; the newer exporter knows more operators."""
    backend: Any = callback.backend
    codes, random = callback.codes, np.random.default_rng(0)
    middle = codes.mean(0) if len(codes) else 0
    probes = middle + _native.latent_scale(codes, called.dim) * random.normal(size=(7, called.dim))
    expected = called.decode(probes)
    job = _native.SpaceImport()
    job.parts = parts
    reasons = []
    for dynamo in (False, True):
        with tempfile.TemporaryDirectory() as scratch:
            file = Path(scratch, "decoder.onnx")
            try:
                backend.export(probes[:2], 1 + callback.has_std, file, dynamo)
                job.decoders = [file]
                native = _native.decoder_space(job)
            except Exception as error:  # An exporter can fail in any way.
                reasons.append(str(error).replace(f"{file}: ", "").strip().partition("\n")[0] or type(error).__name__)
                continue
        actual = native.decode(probes)
        if actual.shape == expected.shape and np.abs(actual - expected).max() <= 1e-3 * np.ptp(expected, axis=0).max():
            return native, ""
        return None, "the exported model gives other outputs than the module"
    return None, reasons[0]


def faster_in_framework(exported: _native.Space, called: _native.Space) -> str:
    """Why the callback route should solve although there is a native one; empty if it should not."""
    ends = called.codes[[0, -1]] if len(called.codes) > 1 else called.sample_prior(2, 0)
    native, callback = (space.manifold(_native.Metric()) for space in (exported, called))

    def seconds(manifold: _native.Manifold, nodes: int) -> float:
        """The first pass also packs weights and takes memory."""
        return float(min(_native.measure_line(manifold, np.linspace(ends[0], ends[1], nodes))[2] for _ in range(2)))

    # A solver's batches have many rows, but two tell enough of a large decoder.
    nodes = 2 if (own := seconds(native, 2)) > 10 * _QUICK_SECONDS else 16
    own = own if nodes == 2 else seconds(native, nodes)
    if own < _QUICK_SECONDS or (ratio := own / seconds(callback, nodes)) < _MUCH_FASTER:
        return ""
    return f"{ratio:.1f} times as fast there as in the native engine"
