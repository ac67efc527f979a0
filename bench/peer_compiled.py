"""The strongest peer known for paths: preconditioned L-BFGS from coarse to fine, compiled by JAX.

It has no error estimate. It is told how much work is enough, by trying its plans on the very pairs that are timed.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import onnx
from onnx import helper, numpy_helper
from scipy.interpolate import CubicSpline

# Each level is (segments, steps).
PLANS = [
    [(4, 6), (8, 4)],
    [(4, 8), (8, 8)],
    [(4, 8), (8, 8), (16, 6)],
    [(8, 16), (16, 16)],
    [(8, 24), (16, 24), (32, 12)],
    [(16, 40), (32, 60), (64, 60)],
]
HISTORY, RETURNED_SEGMENTS = 6, 64

RULES: dict[str, Callable[..., Any]] = {
    "Add": jnp.add,
    "Sub": jnp.subtract,
    "Mul": jnp.multiply,
    "Div": jnp.divide,
    "MatMul": jnp.matmul,
    "Abs": jnp.abs,
    "Sin": jnp.sin,
    "Exp": jnp.exp,
    "Sqrt": jnp.sqrt,
    "Reciprocal": jnp.reciprocal,
    "Sigmoid": jax.nn.sigmoid,
    "Tanh": jnp.tanh,
    "Relu": jax.nn.relu,
    "Softplus": jax.nn.softplus,
    "Greater": jnp.greater,
    "Where": jnp.where,
    "Identity": lambda x: x,
    "Cast": lambda x, **_: x,
    "Pow": lambda x, p: x ** p.item(),
    "Gelu": lambda x, approximate=b"none": jax.nn.gelu(x, approximate == b"tanh"),
    "LeakyRelu": lambda x, alpha: jax.nn.leaky_relu(x, alpha),
    "Gemm": lambda x, w, b, transB=0, **_: x @ (w.T if transB else w) + b,
    "Gather": lambda x, indices, axis=0: jnp.take(x, indices, axis),
    "Expand": lambda x, shape: jnp.broadcast_to(x, jnp.broadcast_shapes(x.shape, shape.tolist())),
    "ReduceSum": lambda x, axes, keepdims=1, **_: x.sum(tuple(axes.tolist()), keepdims=bool(keepdims)),
    "Unsqueeze": lambda x, axes: jnp.expand_dims(x, axes.item()),
    "Reshape": lambda x, shape, **_: x.reshape(shape.tolist()),
}


@dataclass
class CompiledMetric:
    """A decoder with all that turns its outputs into lengths."""

    model: Path
    tether: np.ndarray | None = None  # a root of its tensor
    flatten: Callable[[Any], Any] | None = None  # from the decoder's mean to a space in which lengths are Euclidean
    factor: Callable[[Any], Any] | None = None  # from that mean to the factor on squared steps

    def __post_init__(self) -> None:
        self.graph = onnx.load(self.model).graph
        self.weights = {tensor.name: numpy_helper.to_array(tensor) for tensor in self.graph.initializer}

    def embed(self, z: Any) -> list[Any]:
        """From (lines, nodes, latents) to a list of (lines, nodes, values): the outputs, the tether, the factor."""
        values = {**self.weights, "z": z.reshape(-1, z.shape[-1])}
        for node in self.graph.node:
            attributes = {a.name: helper.get_attribute_value(a) for a in node.attribute}
            values[node.output[0]] = RULES[node.op_type](*(values[name] for name in node.input), **attributes)
        outputs = [values[port.name].reshape(*z.shape[:2], -1) for port in self.graph.output]
        parts = [self.flatten(outputs[0])] if self.flatten else outputs
        tether = z[..., :0] if self.tether is None else z @ self.tether
        return [*parts, tether, self.factor(outputs[0]) if self.factor else z[..., :0]]

    def energies(self, embedded: list[Any]) -> Any:
        """The sum of each line's squared chords, as (lines, 1, 1)."""
        *parts, tether, factors = embedded
        weights = (factors[:, 1:] + factors[:, :-1]) / 2 if self.factor else 1
        chords = [jnp.diff(part, axis=1) for part in (*parts, tether)]
        return sum(dot(weights * chord, chord) for chord in chords[:-1]) + dot(chords[-1], chords[-1])

    def inverse_mean(self, codes: np.ndarray) -> np.ndarray:
        """The inverse of the mean tensor at 24 codes."""
        slopes = jax.jacfwd(lambda z: jnp.concatenate(self.embed(z[None, None])[:-1], 2)[0, 0])
        jacobians = jax.vmap(slopes)(codes[:: len(codes) // 24].astype("f4"))
        return np.linalg.inv(np.einsum("nij,nik->jk", jacobians, jacobians, dtype=float) / len(jacobians)).astype("f4")


def dot(a: Any, b: Any) -> Any:
    return (a * b).sum((1, 2), keepdims=True)


def refined(curves: Any, segments: int) -> Any:
    nodes = curves.shape[1]
    return CubicSpline(np.linspace(0, 1, nodes), np.eye(nodes))(np.linspace(0, 1, segments + 1)).astype("f4") @ curves


def relax(metric: CompiledMetric, curves: Any, ends: list[Any], steps: int, inverse_mean: np.ndarray) -> Any:
    inner = curves.shape[1] - 2
    laplacian = 4 * np.eye(inner) - 2 * np.eye(inner, k=1) - 2 * np.eye(inner, k=-1)

    def guess(gradient: Any) -> Any:
        return np.linalg.inv(laplacian).astype("f4") @ gradient @ inverse_mean

    def energy(x: Any) -> tuple[Any, Any]:
        parts = zip(metric.embed(x), ends, strict=True)
        each = metric.energies([jnp.concatenate([end[:, :1], y, end[:, 1:]], 1) for y, end in parts])
        return each.sum(), each

    def push(stack: Any, top: Any) -> Any:
        return jnp.concatenate([top[None], stack[:-1]])

    def step(state: tuple[Any, ...], _: None) -> tuple[tuple[Any, ...], None]:
        x, e, g, moves, changes, rhos, scale, share = state
        q, alphas = g, []
        for i in range(HISTORY):
            alphas.append(rhos[i] * dot(moves[i], q))
            q = q - alphas[i] * changes[i]
        q = scale * guess(q)
        for i in reversed(range(HISTORY)):
            q = q + moves[i] * (alphas[i] - rhos[i] * dot(changes[i], q))
        s = -share * q
        (_, e2), g2 = jax.value_and_grad(energy, has_aux=True)(x + s)
        y, better = g2 - g, e2 < e
        convex = dot(s, y) > 1e-12
        kept = (jnp.where(better, new, old) for new, old in ((x + s, x), (e2, e), (g2, g)))
        history = push(moves, s), push(changes, y), push(rhos, jnp.where(convex, 1 / dot(s, y), 0))
        scale = jnp.where(convex, dot(s, y) / dot(y, guess(y)), scale)
        return (*kept, *history, scale, jnp.where(better, 1, share / 2)), None

    x, ones = curves[:, 1:-1], jnp.ones((len(curves), 1, 1))
    none = jnp.zeros((HISTORY, *x.shape))
    first = (x, jnp.inf * ones, 0 * x, none, none, none[..., :1, :1], ones, ones)
    return curves.at[:, 1:-1].set(jax.lax.scan(step, first, None, steps + 1)[0][0])


def follow_plan(metric: CompiledMetric, inverse_mean: np.ndarray, plan: list[tuple[int, int]], curves: Any) -> Any:
    ends = metric.embed(curves)
    for segments, steps in plan:
        curves = relax(metric, refined(curves, segments), ends, steps, inverse_mean)
    return refined(curves, RETURNED_SEGMENTS)


def processor_seconds(work: Callable[[], object]) -> float:
    began = time.process_time()
    work()
    return time.process_time() - began


def solve(
    metric: CompiledMetric, codes: np.ndarray, pairs: np.ndarray, judge: Callable[[np.ndarray], np.ndarray]
) -> tuple[float, np.ndarray]:
    """The processor's seconds, without compiling and the preconditioner, and the excess that `judge` gives each curve.

    The plan is the cheapest that puts 95% of the pairs within 1%; failing that, the cheapest with a median excess of
    0.5%; failing that, the dearest.
    """
    inverse_mean, ends, tried = metric.inverse_mean(codes), jnp.array(pairs, "f4"), []
    for plan in PLANS:
        compiled = jax.jit(partial(follow_plan, metric, inverse_mean, plan))
        excess = np.nan_to_num(judge(np.array(compiled(ends))), nan=np.inf)
        seconds = min(processor_seconds(lambda run=compiled: run(ends).block_until_ready()) for _ in range(3))  # type: ignore[misc]
        tried.append((seconds, excess))
        if np.mean(excess <= 0.01) >= 0.95:
            return tried[-1]
    return next((entry for entry in tried if np.median(entry[1]) <= 0.005), tried[-1])
