"""Runs the built program, and writes small ONNX models for it."""

import csv
import os
import re
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("GEODESICA_BUILD", ROOT / "build/release"))


def blocks(page, language):
    """The code blocks of a page of the manual, given by its path or by its name in docs/."""
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / "docs" / page).read_text(), re.DOTALL | re.MULTILINE)


def call(*words):
    return subprocess.run([BUILD / "geodesica", *map(str, words)], capture_output=True, text=True, check=False)


def run(*words, status=0):
    """The rows that a command prints."""
    result = call(*words)
    assert result.returncode == status, result.stderr + result.stdout
    return list(csv.DictReader(result.stdout.splitlines()))


def column(rows, name):
    return np.array([float(row[name]) for row in rows])


def refusal(*words):
    """The one line with which a command refuses its input."""
    result = call(*words)
    assert result.returncode == 2, result.stderr
    assert result.stderr.count("\n") == 1
    return result.stderr


def saved(name, values):
    np.save(name, values)
    return f"{name}.npy"


def await_checkpoint(process, output):
    """The first is written after five seconds. Pauses keep a fast machine from finishing before that."""
    while not Path(f"{output}.checkpoint").exists():
        assert process.poll() is None
        process.send_signal(signal.SIGSTOP)
        time.sleep(0.2)
        process.send_signal(signal.SIGCONT)
        time.sleep(0.05)


def computed(*words):
    """The array that a command writes."""
    run(*words, "-o", "result.npy")
    return np.load("result.npy")


def runtime(model, **inputs):
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    options.intra_op_num_threads = 1
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    source = model.SerializeToString() if isinstance(model, onnx.ModelProto) else str(model)
    return onnxruntime.InferenceSession(source, options).run(None, inputs)


class Builder:
    """`b.Gemm(x, weights, transB=1)` adds a node and gives its output's name. Arrays and numbers become weights."""

    def __init__(self, opset=18, dtype=np.float32):
        self.opset, self.dtype = opset, dtype
        self.nodes, self.weights, self.inputs = [], [], []
        self.random = np.random.default_rng(0)

    def input(self, name, shape, dtype=None):
        kind = helper.np_dtype_to_tensor_dtype(np.dtype(dtype or self.dtype))
        self.inputs.append(helper.make_tensor_value_info(name, kind, shape))
        return name

    def normal(self, *shape):
        return self.random.normal(size=shape) * 0.5

    def name(self, value):
        if isinstance(value, str):
            return value
        array = np.asarray(value)
        array = array.astype(self.dtype) if array.dtype == np.float64 else array
        self.weights.append(numpy_helper.from_array(array, f"w{len(self.weights)}"))
        return self.weights[-1].name

    def __getattr__(self, op):
        def add(*inputs, outputs=1, **attributes):
            names = [f"v{len(self.nodes)}.{i}" for i in range(outputs)]
            self.nodes.append(helper.make_node(op, [self.name(x) for x in inputs], names, **attributes))
            return names[0] if outputs == 1 else names

        return add

    def model(self, **outputs):
        nodes = self.nodes + [helper.make_node("Identity", [value], [name]) for name, value in outputs.items()]
        kind = helper.np_dtype_to_tensor_dtype(np.dtype(self.dtype))
        ports = [helper.make_tensor_value_info(name, kind, None) for name in outputs]
        graph = helper.make_graph(nodes, "test", self.inputs, ports, self.weights)
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", self.opset)], ir_version=10)

    def save(self, path="decoder.onnx", **outputs):
        onnx.save(self.model(**outputs), path)
        return path


def mlp(dim=2, size=9, std=False, path="decoder.onnx", seed=0):
    """A smooth decoder with random weights."""
    b = Builder()
    b.random = np.random.default_rng(seed)
    hidden = b.Tanh(b.Gemm(b.input("z", ["n", dim]), b.normal(dim, 16) * 2 / dim**0.5, b.normal(16)))
    outputs = {"mean": b.Gemm(hidden, b.normal(16, size))}
    if std:
        outputs["std"] = b.Softplus(b.Gemm(hidden, b.normal(16, size) / 2))
    return b.save(path, **outputs)


def jacobians(function, points, step=1e-2):
    """(n, outputs, dim), by central differences of fourth order."""

    def change(shift):
        return (function(points + shift).astype(float) - function(points - shift)).reshape(len(points), -1)

    columns = [(8 * change(axis) - change(2 * axis)) / (12 * step) for axis in step * np.eye(points.shape[1])]
    return np.stack(columns, -1)


def assert_same_line(space, reference, nodes, tolerance):
    """Both spaces give the line through `nodes` the same energies and gradient."""
    from geodesica import _native  # The sanitizers' builds have no Python module.

    measured = (_native.measure_line(each._manifold, nodes)[:2] for each in (space, reference))
    for actual, expected in zip(*measured, strict=True):
        assert_close(actual, expected, tolerance)


def assert_close(actual, expected, tolerance):
    """To a share of the largest expected value."""
    assert np.shape(actual) == np.shape(expected)
    np.testing.assert_allclose(
        actual, expected, rtol=0, atol=tolerance * max(np.abs(expected).max(), 1e-30), equal_nan=False
    )
