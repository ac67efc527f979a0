"""A decoder with its codes."""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np

import geodesica._native as _native

from ._anndata import counts_for
from ._checks import warn
from ._cost import manifold_of
from ._counterfactual import Explaining
from ._decoders import onnx_of
from ._external import Cost, ExternalSpace
from ._fitting import Fitting
from ._folders import Files, pack, unpack
from ._importing import Importing
from ._inputs import Array, File, recipe_of
from ._manifold import Manifold
from ._progress import Options, Show, progress_bar
from ._results import Estimate, Training, estimate_of, status_code
from ._showing import Showing
from ._steering import example_sets, pass_on_warnings, tell_effect, wished_labels, with_networks
from ._tables import frame_of


def _restore(
    version: int,
    files: Files | None,
    external: ExternalSpace | None,
    metric: Files,
    cost: Cost | None,
    training: Training | None,
) -> "Space":
    if version > 2:
        raise _native.InputError(f"the pickle has format {version}, but this package reads up to 2; upgrade geodesica")
    source = external if files is None else unpack(_native.Space.load, files)
    space = Space(source, external, unpack(_native.Metric.load, metric), cost)
    space.training = training
    return space


class Space(Importing, Fitting, Manifold, Showing, Explaining):
    """A latent space under the pull-back of a metric on data space. Make one with a `from_` method, `fit` or `load`."""

    labels: Array | None
    """As text, one for each code."""
    output_shape: tuple[int, ...]
    route: str
    """Where the decoder runs: "native", or "callback" for its own framework."""
    device: str | None = None
    """The PyTorch device that `to` chose, or None for geodesica's own engine."""
    training: Training | None = None
    """How `fit` went."""

    def __init__(
        self, source: Any, external: ExternalSpace | None = None, metric: Any = None, cost: Cost | None = None
    ) -> None:
        self._source, self._external, self._metric, self._cost = source, external, metric or _native.Metric(), cost
        self.route = "callback" if source is external else "native"
        self.labels = np.array(source.labels) if source.labels else None
        self.output_shape = tuple(source.output_shape)
        self._schema = source.schema_of_codes() if self.route == "native" else None
        self._latent_shape = external.latent_shape if external else ()
        self._has_told = False
        super().__init__(manifold_of(source, self._metric, cost), source.codes.reshape(-1, source.dim))

    def _like(self, source: Any, external: ExternalSpace | None, metric: Any, cost: Cost | None) -> "Space":
        """Another space, which stays on this one's device if its source does."""
        space = Space(source, external, metric, cost)
        space._latent_shape = self._latent_shape
        if self.device is not None and source is not external:
            space._check_device(self.device)
        return space

    def _review(self, points: Array, steps: Array, codes: Array, options: Options) -> None:
        """Tells once how much the steering changes."""
        is_late = (codes == status_code("time_limit")).any()
        if (self._metric.steers or self._cost) and len(points) and not self._has_told and not is_late:
            self._has_told, plain = True, self._source.manifold(_native.Metric())
            tell_effect(plain, self._manifold, points, steps, options.get("progress", True) is True)

    def _need_recipe(self, wish: str) -> None:
        if self._cost is not None:
            raise _native.InputError(f"{wish} cannot use a cost in Python; steer with a recipe or with examples")

    def _check_device(self, device: str) -> None:
        from ._device import check_against_cpu

        self.device = device
        points = self.codes[[0, -1]] if len(self.codes) > 1 else self.sample_prior(2)
        on_cpu = manifold_of(_native.on_cpu(self._source), self._metric, self._cost)
        check_against_cpu(self._manifold, on_cpu, points, device)

    def to(self, device: Any) -> "Space":
        """The same space and steering, run by PyTorch on `device`, such as "cuda"; with None, by geodesica again.

        Decoded outputs stay on the device while paths are solved. The new space first measures one line both there and
        in geodesica's engine, and raises RuntimeError if they differ. A pickle does not keep the device.
        """
        native = self._need_native("another device")
        if device is None:
            space = Space(_native.on_cpu(native), self._external, self._metric, self._cost)
        else:
            from ._device import on_device

            source, name = on_device(native, device)
            space = Space(source, self._external, self._metric, self._cost)
            space._check_device(name)
        space.training, space._latent_shape = self.training, self._latent_shape
        return space

    def __repr__(self) -> str:
        return f"<Space: {self.dim} → {self.output_shape}, {len(self.codes)} codes, {self.device or self.route}>"

    def __reduce__(self) -> tuple[Any, ...]:
        # A native space travels without the module that it came from.
        native = self._exported()
        files, external = (None, self._external) if native is None else (pack(native), None)
        parts = (2, files, external, pack(self._metric), self._cost, self.training)
        return _restore, parts, {"_latent_shape": self._latent_shape}

    @staticmethod
    def load(folder: File) -> "Space":
        """From a folder that `save` or the command line wrote."""
        return Space(_native.Space.load(folder))

    def _exported(self) -> Any:
        """The native space, also if the decoder's own framework solves since it is faster; or None."""
        return self._source if self.route == "native" else self._source.native

    def _need_native(self, wish: str) -> Any:
        native = self._exported()
        if native is None:
            raise _native.InputError(f"{wish} needs a decoder on the native route; export it to ONNX")
        return native

    def save(self, folder: File, metric: File | None = None) -> None:
        """Writes the folder that the command line reads. Any steering goes to its own folder, `metric`."""
        if metric is not None:
            self._need_recipe("a saved metric")
        self._need_native("saving").save(folder)
        if metric is not None:
            self._metric.save(metric)

    def steer(
        self,
        metric: Mapping[str, Any] | File | None = None,
        *,
        avoid: Any = None,
        prefer: Any = None,
        avoid_like: Any = None,
        prefer_like: Any = None,
        stay_near_data: bool = False,
        typical: bool = False,
        cost: Cost | None = None,
        noise: str = "",
        seed: int = 0,
    ) -> "Space":
        """The same decoder under another metric, which replaces any earlier steering.

        metric: a recipe, as a dict or a file, or the folder of a fitted metric. In a dict, a PyTorch module may stand
            for an ONNX file.
        avoid, prefer: labels.
        avoid_like, prefer_like: examples, as rows like the decoder's outputs or as the name of a file or a folder of
            pictures. What sets them apart from typical outputs is learned.
        stay_near_data: makes it costly to leave the data.
        typical: keeps pictures from fading or blurring on the way.
        cost: maps a batch of decoded means to a positive factor on each one's squared lengths. It is written in
            PyTorch, JAX or NumPy; NumPy's derivatives cost two decodings for each latent.
        noise: how the decoder's σ counts: "relaxed", "exact", "sampled" or "none".
        seed: for all random draws.
        """
        if cost is not None and not callable(cost):
            raise TypeError("the cost is no function")
        likes = (
            example_sets(each, self.output_shape, getattr(self._exported(), "schema", None))
            for each in (avoid_like, prefer_like)
        )
        wishes = (
            wished_labels("avoid", avoid),
            wished_labels("prefer", prefer),
            stay_near_data,
            *likes,
            typical,
            noise,
        )
        if isinstance(metric, str | os.PathLike) and os.path.isdir(metric):  # noqa: PTH112
            if any(wishes):
                raise _native.InputError(f"{metric}: this metric is fitted already; give other wishes with its recipe")
            return self._like(self._source, self._external, _native.Metric.load(metric), cost)

        def export(network: Any) -> bytes:
            points = self.codes[[0, len(self.codes) // 2, -1]] if len(self.codes) > 2 else self.sample_prior(3)
            return onnx_of(network, self.decode(points, frame=False), lambda file: Space.from_onnx(file)._source)

        recipe = recipe_of(with_networks(metric, export) if isinstance(metric, Mapping) else metric)
        fitted = self._source.fit_metric(recipe.with_wishes(*wishes), seed)
        pass_on_warnings(fitted.choices)
        return self._like(self._source, self._external, fitted, cost)

    @property
    def tether(self) -> float:
        """How firmly paths are kept among the codes: the ε of the constant tensor that solvers add to the metric."""
        return float(self._source.tether)

    def with_tether(self, tether: float) -> "Space":
        """The same space and steering with another tether. With 0, paths are shortest in the decoder's bare metric."""
        external = self._external and self._external.with_tether(tether)
        source = external if self.route == "callback" else self._source.with_tether(tether)
        space = Space(source, external, self._metric, self._cost)
        space.training, space.device, space._latent_shape = self.training, self.device, self._latent_shape
        return space

    @property
    def choices(self) -> list[str]:
        """The numbers that steering chose by itself."""
        return list(self._metric.choices)

    @property
    def columns(self) -> list[str]:
        """The names of the columns of the table that the space was made from; none if it had no header."""
        native = self._exported()
        return [] if native is None else list(native.schema.names())

    @property
    def names(self) -> list[str]:
        """Of the cells that the codes stand for; none for other data."""
        native = self._exported()
        return [] if native is None else list(_native.names_of(native))

    @property
    def depth(self) -> float | None:
        """In a model with size factors, the total count of the cell whose genes `decode` gives."""
        native = self._exported()
        return None if native is None else float(_native.depth_of(native)) or None

    def decode(self, points: Any, *, frame: bool | None = None) -> Any:
        """The decoder's mean, as an array or, with `frame`, as a data frame with the data's columns.

        A space with categories gives a frame with the likeliest ones, or with `frame=False` their probabilities.
        """
        rows, single = self._points(points)
        frames: Array = self._source.decode(rows).reshape(len(rows), *self.output_shape)
        schema = getattr(self._exported(), "schema", _native.Schema())
        if schema.has_categories() if frame is None else frame:
            return frame_of(frames.reshape(len(rows), -1), schema)
        return frames[0] if single else frames

    def encode(
        self,
        data: Any,
        *,
        label_column: str = "",
        image_size: int = 0,
        progress: bool | Show = True,
        layer: str | None = None,
    ) -> Estimate:
        """The codes of a batch, by the encoder or by optimization. The error is the distance to the decoded code.

        Pictures are brought to the decoder's channels and range, with a warning that says how. A row that lies far
        outside what the decoder can make has the status "out_of_range". `layer` holds an AnnData object's counts.
        """
        native = self._need_native("encoding")
        known = counts_for(native, data, layer, label_column, image_size)
        for note in native.adapt(known):
            warn(note)
        with progress_bar("encoding", progress) as show:
            return estimate_of(native.encode(known, show))

    def classify(self, classifier: File, points: Any) -> Array:
        """The class probabilities that an ONNX model gives the decoded points."""
        rows, single = self._points(points)
        probabilities: Array = self._need_native("classifying").classify(classifier, rows)
        return probabilities[0] if single else probabilities

    def sample_prior(self, count: int, *, seed: int = 0) -> Array:
        """From the standard normal distribution: wrapped, for a hyperbolic latent, and uniform on a sphere."""
        return np.asarray(self._source.sample_prior(count, seed))
