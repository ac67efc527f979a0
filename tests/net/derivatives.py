"""Runs derivative_probe.cpp on the file model.onnx."""

import subprocess

import numpy as np
from support import BUILD


def probe(x, tangent, cotangent):
    """The values, J·tangent, Jᵀ·cotangent, and the gradient of cotangent·J·tangent."""
    for name, array in [("x", x), ("tangent", tangent), ("cotangent", cotangent)]:
        np.save(name, array)
    result = subprocess.run([BUILD / "tests/derivative_probe", "."], capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
    return [np.load(f"{name}.npy") for name in ["value", "jvp", "vjp", "second"]]
