"""A workload's decoder as PyTorch calls, so that a peer runs the very same weights."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import onnx
import torch
from onnx import helper, numpy_helper
from torch.nn import functional

RULES: dict[str, Callable[..., Any]] = {
    "Add": torch.add,
    "Sub": torch.sub,
    "Mul": torch.mul,
    "Div": torch.div,
    "Abs": torch.abs,
    "Sin": torch.sin,
    "Log": torch.log,
    "Min": torch.minimum,
    "Max": torch.maximum,
    "LeakyRelu": lambda x, alpha: functional.leaky_relu(x, alpha),
    "Cast": lambda x, **_: x,
    "Gather": lambda x, indices, axis=0: (
        x.index_select(axis, indices.flatten()) if indices.ndim else x.select(axis, indices.item())
    ),
    "Expand": lambda x, shape: x.expand(torch.broadcast_shapes(x.shape, shape.tolist())),
    "Pow": lambda x, p: x ** p.item(),
    "Exp": torch.exp,
    "Sqrt": torch.sqrt,
    "Reciprocal": torch.reciprocal,
    "MatMul": torch.matmul,
    "Relu": torch.relu,
    "Gelu": lambda x, approximate=b"none": functional.gelu(x, approximate=approximate.decode()),
    "Tanh": torch.tanh,
    "Sigmoid": torch.sigmoid,
    "Identity": lambda x: x,
    # Softplus, Greater and Where are how PyTorch exports its one softplus call.
    "Softplus": functional.softplus,
    "Greater": lambda *_: None,
    "Where": lambda _condition, _x, softplus: softplus,
    "Gemm": lambda x, w, b=None, transB=0, **_: functional.linear(x, w if transB else w.T, b),
    "Unsqueeze": lambda x, axes: x.unsqueeze(axes.item()),
    "ReduceSum": lambda x, axes, keepdims=1, **_: x.sum(axes.tolist(), bool(keepdims)),
    "ReduceMax": lambda x, dims=None, axes=None, keepdims=1, **_: x.amax(axes or dims.tolist(), bool(keepdims)),
    "Shape": lambda x, start=0, end=None: torch.tensor(x.shape[start:end]),
    "Concat": lambda *parts, axis: torch.cat(parts, axis),
    "Reshape": lambda x, shape, **_: x.reshape(shape.tolist()),
    "Squeeze": lambda x, axes: x.squeeze(axes.item()),
    "Split": lambda x, sizes, axis: x.split(sizes.tolist(), axis),
    "PRelu": functional.prelu,
    "Tile": lambda x, repeats: x.tile(repeats.tolist()),
    "Conv": lambda x, w, b=None, *, strides, pads, group=1, **_: functional.conv2d(
        x, w, b, strides, pads[:2], 1, group
    ),
    "ConvTranspose": lambda x, w, b=None, *, strides, pads, group=1, **_: functional.conv_transpose2d(
        x, w, b, strides, pads[:2], 0, group
    ),
}


class TorchDecoder(torch.nn.Module):
    """Maps (n, d) codes to a tuple of the model's outputs."""

    def __init__(self, path: Path, channels_last: bool = False) -> None:
        super().__init__()
        graph = onnx.load(path).graph
        self.weights = {tensor.name: torch.tensor(numpy_helper.to_array(tensor)) for tensor in graph.initializer}
        for name, value in self.weights.items():
            if channels_last and value.ndim == 4:
                self.weights[name] = value.contiguous(memory_format=torch.channels_last)
        self.steps = [
            (
                RULES[node.op_type],
                list(node.input),
                list(node.output),
                {a.name: helper.get_attribute_value(a) for a in node.attribute},
            )
            for node in graph.node
        ]
        self.input = graph.input[0].name
        self.outputs = [port.name for port in graph.output]

    def forward(self, z: torch.Tensor) -> tuple[torch.Tensor, ...]:
        values = {**self.weights, self.input: z}
        for rule, inputs, outputs, attributes in self.steps:
            results = rule(*(values[name] for name in inputs), **attributes)
            values.update(zip(outputs, results if len(outputs) > 1 else [results], strict=True))
        return tuple(values[name] for name in self.outputs)
