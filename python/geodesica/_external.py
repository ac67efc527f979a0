"""A decoder that runs in its own framework, with the interface of a native space."""

import copy
import math
from collections.abc import Callable
from typing import Any

import numpy as np

import geodesica._native as _native

from ._backends import Backend, JaxBackend, Pull, padded
from ._inputs import Array, data_of

Cost = Callable[[Any], Any]


def scale_of(codes: Array) -> Array:
    """The extent of the space along each axis."""
    spread = codes.std(0) if len(codes) > 1 else np.ones(codes.shape[1])
    return np.where(spread > 0, spread, 1)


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
            outputs = [np.array(output, float) for output in backend.run(points[rows], lambda each: each, False)[0]]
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
    # below what a solver's shortest segment can bear; half precision and large offsets round more.
    precision = max(getattr(backend, "precision", 0), float(np.finfo(np.float32).eps))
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


class Link:
    """Follows the solver's plan: it measures steps and projects outputs beside the decoder."""

    def __init__(
        self, backend: Backend, cost: Cost | None, measures: bool, projected: int, projection: Array, uses_std: bool
    ) -> None:
        self.backend, self.cost, self.measures, self.projected, self.uses_std = (
            backend,
            cost,
            measures,
            projected,
            uses_std,
        )
        self.projection = backend.constant(projection.T) if projection.size else None
        self.pull: Pull | None = None

    def head(self, outputs: list[Any], count: int, starts: Any, ends: Any) -> list[Any]:
        xp, mean = self.backend.xp, outputs[0]
        if self.uses_std and math.prod(outputs[1].shape) != math.prod(mean.shape):
            outputs = [mean, xp.broadcast_to(outputs[1], mean.shape)]
        flat = [output.reshape(count, -1) for output in outputs[: 1 + self.uses_std]]
        if self.measures:
            steps = sum(xp.square(y[ends] - y[starts]).sum(1) for y in flat)
        else:
            steps = xp.ones_like(flat[0][:, 0][starts])
        if self.cost is not None:
            costs = self.cost(mean).reshape(count)
            steps = steps * (costs[starts] + costs[ends]) / 2
        features = [y if self.projection is None else y @ self.projection for y in flat[: self.projected]]
        return [steps, xp.concatenate(features, 1) if features else xp.zeros_like(flat[0][:, :0])]

    def forward(self, points: Array, links: Array, keeps: bool) -> tuple[Array, Array]:
        ends = [self.backend.constant(column) for column in links.T] if len(links) else [slice(-1), slice(1, None)]
        self.pull = None
        (steps, features), pull = self.backend.run(
            points, lambda outputs: self.head(outputs, len(points), *ends), keeps
        )
        self.pull = pull if keeps else None
        return np.array(steps, np.float64), np.array(features, np.float32, order="C")

    def backward(self, weights: Array, cotangents: Array) -> Array:
        assert self.pull is not None
        pull, self.pull = self.pull, None
        return np.array(pull([weights, cotangents]), np.float64, order="C")


class PaddedLink:
    """A link that sees only a few sizes of batch."""

    def __init__(self, link: Link, batch: int) -> None:
        self.link, self.batch = link, batch

    def forward(self, points: Array, links: Array, keeps: bool) -> tuple[Array, Array]:
        steps, features = self.link.forward(padded(points, self.batch), padded(links, 2 * len(links)), keeps)
        self.count, self.sizes = len(points), (len(steps), len(features))
        return steps[: len(links) or len(points) - 1], features[: len(points)]

    def backward(self, weights: Array, cotangents: Array) -> Array:
        weights = np.pad(weights, (0, self.sizes[0] - len(weights)))
        cotangents = np.pad(cotangents, ((0, self.sizes[1] - len(cotangents)), (0, 0)))
        return self.link.backward(weights, cotangents)[: self.count]


class ExternalSpace:
    tether: float = _native.default_tether
    """A pickle of format 1 has none of its own."""
    latent_shape: tuple[int, ...] = ()
    native: Any = None
    """The same decoder in the native engine, if it could be exported."""

    def __init__(
        self,
        backend: Backend,
        codes: Array,
        labels: list[str],
        data: Array | None,
        batch: int | None,
        shape: tuple[int, ...],
    ) -> None:
        self.backend, self.codes, self.labels, self.data = backend, codes, labels, data
        self.dim, self.latent_shape = codes.shape[1], shape
        if self.dim == 0 or not np.isfinite(codes).all():
            raise _native.InputError("the codes are empty, or hold NaN or infinity; give finite numbers")
        outputs = try_decoder(backend, codes, shape)
        backend.reading.check(outputs)
        if len(outputs) > 1 and outputs[1].size != outputs[0].size:
            try:
                np.broadcast_to(outputs[1], outputs[0].shape)
            except ValueError:
                shapes = " and ".join(str(output.shape[1:]) for output in outputs)
                raise _native.InputError(f"the mean and σ have the shapes {shapes}; give σ the mean's") from None
        if labels and len(labels) != (codes if len(codes) or data is None else data).shape[0]:
            raise _native.InputError(f"{len(labels)} labels, but {len(codes)} codes; give one label for each")
        self.output_shape, self.has_std = outputs[0].shape[1:], len(outputs) > 1
        self.batch = batch or int(np.clip(2**19 // outputs[0][0].size, 8, 1024))

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "native"}

    def with_tether(self, tether: float) -> "ExternalSpace":
        _native.validate_tether(tether)
        other = copy.copy(self)
        other.tether, other.native = tether, self.native and self.native.with_tether(tether)
        return other

    def decode(self, points: Array) -> Array:
        frames = np.empty((len(points), math.prod(self.output_shape)), np.float32)
        for first in range(0, len(points), self.batch):
            rows = points[first : first + self.batch]
            frames[first : first + self.batch] = self.backend.run(rows, lambda outputs: outputs[:1], False)[0][
                0
            ].reshape(len(rows), -1)
        return frames

    def pull(self, points: Array, cotangents: Array) -> Array:
        """The gradient in each point of its mean times its row of `cotangents`."""
        link = Link(self.backend, None, False, 1, np.empty(0), False)
        steps = link.forward(points, np.empty((0, 2), int), True)[0]
        return link.backward(np.zeros_like(steps), cotangents)

    def sample_prior(self, count: int, seed: int) -> Array:
        return np.random.default_rng(seed).normal(size=(count, self.dim))

    def fit_metric(self, recipe: Any, seed: int) -> Any:
        data = data_of(self.data, self.labels)
        return _native.fit_external_metric(recipe, self.codes, self.output_shape, data, self.decode, self._noise, seed)

    def _noise(self) -> Array:
        """σ at a few codes; no rows if there is none."""
        points = (
            self.codes[np.linspace(0, len(self.codes) - 1, 3).astype(int)]
            if len(self.codes)
            else self.sample_prior(3, 0)
        )
        if not self.has_std:
            return np.empty((0, 0), np.float32)
        mean, std = self.backend.run(points, lambda outputs: outputs, False)[0]
        return np.array(std if std.size == mean.size else np.broadcast_to(std, mean.shape), np.float32).reshape(3, -1)

    def manifold(self, metric: Any, cost: Cost | None = None) -> Any:
        def connect(bare: bool, measures: bool, projected: int, projection: Array, uses_std: bool) -> tuple[Any, Any]:
            plain = Link(self.backend, None if bare else cost, measures, projected, projection, uses_std)
            link = PaddedLink(plain, self.batch) if isinstance(self.backend, JaxBackend) else plain
            return link.forward, link.backward

        scale, reading = scale_of(self.codes), self.backend.reading
        likelihood = (reading.likelihood or "gaussian", reading.dispersion)
        return _native.external_manifold(
            self.codes,
            self.output_shape,
            self.has_std,
            scale,
            self.batch,
            metric,
            connect,
            cost is not None,
            self.tether,
            *likelihood,
        )
