"""A decoder that runs in its own framework, behind a native space."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from types import ModuleType
from typing import Any

import numpy as np

import geodesica._native as _native

from .._base.types import Array
from .backends import Backend, Pull

Cost = Callable[[Any], Any]


def _differ(these: list[Array], those: list[Array], noise: list[float]) -> bool:
    return any((np.abs(a - b) > most).any() for a, b, most in zip(these, those, noise, strict=True))


def try_decoder(backend: Backend, codes: Array, shape: tuple[int, ...]) -> list[Array]:
    """Some outputs. Raises InputError unless each row of them is a function of its own code, and of nothing else."""
    points = np.random.default_rng(0).normal(size=(3, codes.shape[1]))
    points = codes[np.linspace(0, len(codes) - 1, 3).astype(int)] if len(codes) > 1 else points
    if len(codes) == 2:
        points[1] = codes.mean(0)

    def run(rows: list[int]) -> list[Array]:
        try:
            outputs = [np.array(output, float) for output in backend.run(points[rows], list, False)[0]]
        except (_native.InputError, MemoryError):
            raise
        except Exception as error:  # A user's function can fail in any way.
            raise _native.InputError(
                f"the decoder fails on codes of shape {(len(rows), *shape)}: {str(error).partition(chr(10))[0]}. Give "
                "codes in the shape that it takes; of a whole autoencoder, give the part that decodes"
            ) from error
        if any(output.shape[:1] != (len(rows),) for output in outputs):
            raise _native.InputError("the decoder must give one row for each point, also of σ; wrap it")
        return outputs

    outputs, others = run([0, 1, 2]), run([1, 0])
    # Kernels differ with the size of a batch. A thousandth of the distance between codes is above their rounding, and
    # below what a solver's shortest segment can bear; large offsets round more.
    precision = float(np.finfo(np.float32).eps)
    finite = [np.nan_to_num(output, posinf=0, neginf=0) for output in outputs]
    noise = [1e-3 * np.ptp(output, axis=0).max() + 16 * precision * np.abs(output).max() for output in finite]
    if _differ([output[[1, 0]] for output in outputs], others, noise):
        raise _native.InputError(
            "the decoder is random: the same codes gave other outputs. Turn off its noise or dropout, or give its mean"
            if _differ(run([1, 0]), others, noise)
            else "the decoder mixes the rows of a batch: a code's output changed with the codes beside it. Normalize "
            "with stored statistics, and reduce along other axes than the first"
        )
    return outputs


@dataclass(frozen=True)
class Head:
    """Follows the solver's plan beside the decoder: from its outputs to the links' steps and the points' features."""

    xp: ModuleType
    cost: Cost | None
    measures: bool
    projected: int
    uses_std: bool
    pooled_axes: tuple[int, ...]

    def __call__(self, outputs: list[Any], links: Any, projection: Any, weights: list[Any]) -> list[Any]:
        xp, mean = self.xp, outputs[0]
        starts, ends = (slice(-1), slice(1, None)) if links is None else (links[:, 0], links[:, 1])
        flat = []
        for output in outputs[: 1 + self.uses_std]:
            is_whole = math.prod(output.shape) == math.prod(mean.shape)
            y = output.reshape(mean.shape) if is_whole else xp.broadcast_to(output, mean.shape)
            for axis, matrix in zip(self.pooled_axes, weights, strict=True):
                y = xp.moveaxis(xp.moveaxis(y, 1 + axis, -1) @ matrix, -1, 1 + axis)
            flat.append(y.reshape(len(mean), -1))
        if self.measures:
            steps = sum(xp.square(y[ends] - y[starts]).sum(1) for y in flat)
        else:
            steps = xp.ones_like(flat[0][:, 0][starts])
        if self.cost is not None:
            costs = self.cost(mean).reshape(len(mean))
            steps = steps * (costs[starts] + costs[ends]) / 2
        features = [y if projection is None else y @ projection for y in flat[: self.projected]]
        return [steps, xp.concatenate(features, 1) if features else xp.zeros_like(flat[0][:, :0])]


class Link:
    """The two passes that the solver calls. Rows that pad a batch have no weight."""

    def __init__(self, backend: Backend, head: Head, projection: Array, weights: list[Array], batch: int) -> None:
        self.backend, self.head, self.batch = backend, head, batch
        self.arrays = (
            backend.constant(projection.T) if projection.size else None,
            [backend.constant(matrix.T) for matrix in weights],
        )
        self.pull: Pull | None = None

    def forward(self, points: Array, links: Array, keeps: bool) -> tuple[Array, Array]:
        backend, self.pull = self.backend, None
        ends = backend.constant(backend.padded(links, 4 * self.batch)) if len(links) else None
        rows = backend.padded(points, self.batch)
        (steps, features), pull = backend.run(rows, self.head, keeps, ends, *self.arrays)
        self.pull, self.sizes = pull if keeps else None, (len(steps), len(features))
        return (
            np.array(steps[: len(links) or len(points) - 1], np.float64),
            np.array(features[: len(points)], np.float32, order="C"),
        )

    def backward(self, weights: Array, cotangents: Array) -> Array:
        assert self.pull is not None
        pull, self.pull, count = self.pull, None, len(cotangents)
        weights = np.pad(weights, (0, self.sizes[0] - len(weights)))
        cotangents = np.pad(cotangents, ((0, self.sizes[1] - count), (0, 0)))
        return np.array(pull([weights, cotangents])[:count], np.float64, order="C")


class Callback:
    """A decoder that has been tried."""

    def __init__(self, backend: Backend, codes: Array, batch: int | None, latent_shape: tuple[int, ...]) -> None:
        self.backend, self.codes, self.latent_shape = backend, codes, latent_shape
        if codes.shape[1] == 0 or not np.isfinite(codes).all():
            raise _native.InputError("the codes are empty, or hold NaN or infinity; give finite numbers")
        if batch is not None and batch < 2:
            raise _native.InputError(f"the batch is {batch}; give 2 rows or more")
        outputs = try_decoder(backend, codes, latent_shape)
        backend.reading.check(outputs)
        if len(outputs) > 1 and outputs[1].size != outputs[0].size:
            try:
                np.broadcast_to(outputs[1], outputs[0].shape)
            except ValueError:
                shapes = " and ".join(str(output.shape[1:]) for output in outputs)
                raise _native.InputError(f"the mean and σ have the shapes {shapes}; give σ the mean's") from None
        self.output_shape, self.has_std = outputs[0].shape[1:], len(outputs) > 1
        self.batch = batch or int(np.clip(2**19 // outputs[0][0].size, 8, 1024))

    def linker(self, cost: Cost | None = None) -> Callable[..., tuple[Any, Any, int]]:
        def link(measures: bool, projected: int, projection: Array, uses_std: bool, pooling: Any) -> Any:
            head = Head(self.backend.xp, cost, measures, projected, uses_std, tuple(axis for axis, _ in pooling))
            passes = Link(self.backend, head, projection, [weights for _, weights in pooling], self.batch)
            return passes.forward, passes.backward, self.batch

        return link

    def parts(self, tether: float | None = None, resolution: int | None = None) -> _native.Parts:
        reading = self.backend.reading
        return _native.Parts(self.codes, reading.likelihood or "gaussian", reading.dispersion, tether, resolution)

    def space(self, parts: _native.Parts) -> _native.Space:
        """The native space that calls it, without data."""
        return _native.called_space(parts, self.codes.shape[1], self.output_shape, self.has_std, self.linker())
