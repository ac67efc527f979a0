"""A decoder with its codes."""

import os
import sys
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Unpack

import numpy as np

import geodesica._native as _native

from ._anndata import cells_of, counts_for, is_cells, require_no_cell_options
from ._backends import JaxBackend
from ._counterfactual import Explaining
from ._explore import explore
from ._export import faster_in_framework, to_native
from ._external import Cost, ExternalSpace, scale_of
from ._folders import Files, pack, unpack
from ._inputs import Array, File, columns_of, data_of, labels_of, numbers_of, points_of, recipe_of, rows_of
from ._manifold import Manifold
from ._numpy import NumpyBackend
from ._progress import Show, progress_bar
from ._report import Report
from ._results import Estimate, Training, estimate_of, status_of
from ._tables import frame_of, is_frame, print_notes, table_of
from ._training import Schedule, training


class _Usual(str):
    """A default, which gives way to what the data needs."""


_GAUSSIAN = _Usual("gaussian")


def _codes(codes: Any, dim: int | None) -> Array:
    if codes is None and dim is None:
        raise _native.InputError("the latent dimension is unknown; give codes or dim")
    return np.empty((0, dim or 0)) if codes is None else points_of(codes)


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


class Space(Manifold, Explaining):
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
        manifold = source.manifold(self._metric) if cost is None else source.manifold(self._metric, cost)
        super().__init__(manifold, source.codes.reshape(-1, source.dim))

    def _like(self, source: Any, external: ExternalSpace | None, metric: Any, cost: Cost | None) -> "Space":
        """Another space, which stays on this one's device if its source does."""
        space = Space(source, external, metric, cost)
        if self.device is not None and source is not external:
            space._check_device(self.device)
        return space

    def _check_device(self, device: str) -> None:
        from ._device import check_against_cpu

        self.device = device
        points = self.codes[[0, -1]] if len(self.codes) > 1 else self.sample_prior(2)
        check_against_cpu(self._manifold, _native.on_cpu(self._source).manifold(self._metric), points, device)

    def to(self, device: Any) -> "Space":
        """The same space and steering, run by PyTorch on `device`, such as "cuda"; with None, by geodesica again.

        Decoded outputs stay on the device while paths are solved. The new space first measures one line both there and
        in geodesica's engine, and raises RuntimeError if they differ. A pickle does not keep the device.
        """
        if self._cost is not None:
            raise _native.InputError("a cost function runs where its decoder does; move the decoder there")
        native = self._need_native("another device")
        if device is None:
            space = Space(_native.on_cpu(native), self._external, self._metric)
        else:
            from ._device import on_device

            source, name = on_device(native, device)
            space = Space(source, self._external, self._metric)
            space._check_device(name)
        space.training = self.training
        return space

    def __repr__(self) -> str:
        return f"<Space: {self.dim} → {self.output_shape}, {len(self.codes)} codes, {self.device or self.route}>"

    def __reduce__(self) -> tuple[Any, ...]:
        # A native space travels without the module that it came from.
        native = self._exported()
        files, external = (None, self._external) if native is None else (pack(native), None)
        return _restore, (2, files, external, pack(self._metric), self._cost, self.training)

    @staticmethod
    def load(folder: File) -> "Space":
        """From a folder that `save` or the command line wrote."""
        return Space(_native.Space.load(folder))

    @staticmethod
    def from_points(points: Any, labels: Any = None, *, tether: float = _native.default_tether) -> "Space":
        """Data space itself, to be steered."""
        if is_frame(points):
            rows, schema, notes = _native.table_points(table_of(points), columns_of())
            print_notes(points, notes)
            return Space(_native.Space.of_points(rows, labels_of(labels)).with_schema(schema).with_tether(tether))
        return Space(_native.Space.of_points(points_of(points), labels_of(labels)).with_tether(tether))

    @staticmethod
    def from_onnx(
        model: File | Sequence[File],
        codes: Any = None,
        labels: Any = None,
        data: Any = None,
        *,
        latent: str = "",
        fix: Mapping[str, Any] | None = None,
        mean: str = "",
        std: str = "",
        variance: str = "",
        log_variance: str = "",
        likelihood: str = "gaussian",
        logits: bool = False,
        dispersion: Any = (),
        fit_std: bool = True,
        seed: int = 0,
        tether: float = _native.default_tether,
    ) -> "Space":
        """As `geodesica import`. Several models form an ensemble. With `data`, missing codes and σ are fitted."""
        _native.validate_tether(tether)
        files = [model] if isinstance(model, str | os.PathLike) else list(model)
        names = {"latent": latent, "mean": mean, "std": std, "variance": variance, "log_variance": log_variance}
        fixed = {name: numbers_of(values).ravel().tolist() for name, values in (fix or {}).items()}
        known, r = data_of(data, labels), numbers_of(dispersion).ravel()
        with progress_bar("encoding") as show:
            native = _native.Space.from_onnx(
                files, _codes(codes, 0), known, likelihood, logits, r, names, fixed, fit_std, seed, show
            )
        for note in native.notes + known.notes:
            warnings.warn(note, stacklevel=2)
        return Space(native.with_tether(tether))

    @staticmethod
    def from_torch(
        decoder: Any,
        codes: Any = None,
        labels: Any = None,
        data: Any = None,
        *,
        dim: int | None = None,
        route: str = "auto",
        batch: int | None = None,
        verbose: bool = True,
        tether: float = _native.default_tether,
    ) -> "Space":
        """From a module or a function that maps (n, dim) to a mean, or to a mean and a standard deviation.

        A decoder on the CPU is exported to the native engine, if that gives the same outputs and is not much slower.
        Otherwise, or with `route="callback"`, it is called where it lives, on `batch` rows at a time. It runs in
        evaluation mode. The route is printed, and kept in `route`. `data` is what steering is fitted to, in place of
        the decoded codes.
        """
        from ._torch import TorchBackend

        if route not in ("auto", "native", "callback"):
            raise _native.InputError(f"unknown route '{route}'; choose auto, native or callback")
        backend = TorchBackend(decoder, codes)
        external = ExternalSpace(backend, _codes(codes, dim), labels_of(labels), rows_of(data), batch).with_tether(
            tether
        )
        native, reason = None, "as asked" if route == "callback" else "which is not the CPU"
        if route == "native" or (route == "auto" and backend.device.type == "cpu"):
            native, reason = to_native(
                external, lambda file: Space.from_onnx(file, codes, labels, data, fit_std=False)._source
            )
        if native is None and route == "native":
            raise _native.InputError(f"the decoder cannot run natively: {reason}; give route='callback'")
        if native is not None:
            external.native = native = native.with_tether(tether)
        if native is not None and route == "auto" and (reason := faster_in_framework(external)):
            native = None
        if verbose:
            where = "the native engine" if native else f"PyTorch on {backend.device} ({reason})"
            print(f"geodesica: the decoder runs in {where}", file=sys.stderr)
        return Space(native or external, external)

    @staticmethod
    def from_scvi(
        model: Any, *, batch: Any = None, label_column: str = "", tether: float = _native.default_tether
    ) -> "Space":
        """From a trained SCVI, LinearSCVI or SCANVI model of scvi-tools, with its cells as the codes.

        Lengths are those of the Fisher-Rao metric with the model's dispersion, for a cell of the median library size in
        `batch`, by default the largest. Other covariates have their commonest value, or their mean. `label_column`
        names a column of `obs`.
        """
        from ._scvi import native_of

        _native.validate_tether(tether)
        return Space(native_of(model, batch, label_column, Space.from_onnx).with_tether(tether))

    @staticmethod
    def from_function(
        function: Callable[[Any], Any],
        codes: Any = None,
        labels: Any = None,
        data: Any = None,
        *,
        dim: int | None = None,
        batch: int | None = None,
        tether: float = _native.default_tether,
    ) -> "Space":
        """The same for a JAX function, or for a NumPy one, whose derivatives are taken by finite differences."""
        codes = _codes(codes, dim)
        probe = function(np.resize(codes if len(codes) else 0.0, (2, codes.shape[1])))
        first = next(iter(probe.values())) if isinstance(probe, dict) else probe[0]
        backend = (
            JaxBackend(function)
            if type(first).__module__.startswith("jax")
            else NumpyBackend(function, scale_of(codes))
        )
        external = ExternalSpace(backend, codes, labels_of(labels), rows_of(data), batch)
        external = external.with_tether(tether)
        return Space(external, external)

    @staticmethod
    def fit(
        data: Any,
        dim: int,
        labels: Any = None,
        *,
        model: str = "vae",
        latent: str = "flat",
        likelihood: str = _GAUSSIAN,
        architecture: str = "dense",
        hidden: Sequence[int] = (),
        scale: str = "auto",
        metric: Mapping[str, Any] | File | None = None,
        beta: float = 1,
        inducing: int = 64,
        tether: float = _native.default_tether,
        label_column: str = "",
        image_size: int = 0,
        categorical: Any = None,
        standardize: bool = False,
        ignore_column: Any = None,
        keep_column: Any = None,
        layer: str | None = None,
        covariate: Any = None,
        genes: int = 0,
        size_factors: bool = False,
        **schedule: Unpack[Schedule],
    ) -> "Space":
        """As `geodesica fit`, on a dense or sparse array, a data frame or a path. A 0 is the model's choice.

        `categorical` names the columns of categories; "auto" stands for all that hold words, true and false, or the
        dtype "category". Cells may then be missing. With it or with `standardize`, each column has the same share of a
        path's length. `keep_column` names columns that are data although they look like ids.

        An AnnData object or a .h5ad file gets the negative binomial unless a `likelihood` is given. `layer` holds its
        counts, `covariate` names columns of `obs` to keep out of the geometry, `genes` is the number of variable genes
        to keep, and `keep_column` names further ones. `size_factors` keeps each row's total count out of the geometry,
        as is always done for such data.
        """
        _native.validate_tether(tether)
        values = _native.Values.as_counts if likelihood in ("poisson", "negative-binomial") else _native.Values.any
        if not is_cells(data):
            require_no_cell_options(layer=layer, covariate=labels_of(covariate), genes=genes)
        elif likelihood is _GAUSSIAN and model in ("vae", "ae"):
            likelihood, values = "negative-binomial", _native.Values.counts
        network = (model, dim, latent, likelihood, scale, architecture, list(hidden), beta, inducing, standardize)
        reading = {"categorical": categorical, "ignore_column": ignore_column, "keep_column": keep_column}
        with training(**schedule) as options:
            if is_cells(data):
                known = cells_of(data, values, labels, label_column, layer, covariate, genes, **reading)
            else:
                known = data_of(data, labels, label_column, image_size, **reading)
            fitted = _native.Space.fit(known, recipe_of(metric), *network, size_factors, options)
        native, *figures, unconverged, notes = fitted
        print_notes(data, notes)
        space = Space(native.with_tether(tether))
        space.training = Training(*figures)
        status_of((np.arange(len(space.codes)) < unconverged).astype(int))
        return space

    @staticmethod
    def disentangle(
        data: Any,
        labels: Any = None,
        *,
        blocks: int = 0,
        hidden: int = 0,
        label_column: str = "",
        image_size: int = 0,
        keep_column: Any = None,
        **schedule: Unpack[Schedule],
    ) -> tuple["Space", Array]:
        """As `geodesica disentangle`: the space, and each latent's spread within the classes, from the largest down."""
        with training(**schedule) as options:
            known = data_of(data, labels, label_column, image_size, keep_column=keep_column)
            native, spreads, figures = _native.disentangle(known, blocks, hidden, options)
        space = Space(native)
        space.training = Training(*figures)
        return space, spreads

    def report(
        self,
        a: Any = None,
        b: Any = None,
        *,
        layers: Sequence[str] | None = None,
        classifier: File = "",
        title: str = "",
        seed: int = 0,
        progress: bool | Show = True,
    ) -> Report:
        """As `geodesica report`: the map, with paths from `a` to `b` or between codes that it chooses."""

        def make(options: Any) -> Any:
            if a is not None or b is not None:
                options.starts, options.ends = self._batch(a, b)[0]
            if layers is not None:
                options.set_layers(list(layers))
            options.classifier = classifier
            return _native.Report.of_space(self._need_native("a report"), self._metric, options)

        return Report(make, title, seed, progress)

    def explore(
        self,
        metric: File = "",
        *,
        layers: Sequence[str] = (),
        classifier: File = "",
        title: str = "",
        port: int = 0,
        seed: int = 0,
    ) -> None:
        """As `geodesica explore`: serves the live page until Ctrl-C. `metric`, a recipe file, replaces any steering."""
        page = {"layers": ",".join(layers), "classify": classifier, "title": title}
        explore(self._need_native("exploring"), page | {"metric": metric, "port": port, "seed": seed})

    def strip(self, points: Any, columns: int | None = None) -> bytes:
        """A PNG picture of the decoded points, `columns` in a row, or all in one."""
        rows = self._points(points)[0]
        return bytes(self._need_native("a strip").strip(rows, len(rows) if columns is None else columns))

    def _exported(self) -> Any:
        """The native space, also if the decoder's own framework solves since it is faster; or None."""
        return self._source if self.route == "native" else self._source.native if self._cost is None else None

    def _need_native(self, wish: str) -> Any:
        native = self._exported()
        if native is None:
            raise _native.InputError(f"{wish} needs a decoder on the native route; export it to ONNX")
        return native

    def save(self, folder: File, metric: File | None = None) -> None:
        """Writes the folder that the command line reads. Any steering goes to its own folder, `metric`."""
        self._need_native("saving").save(folder)
        if metric is not None:
            self._metric.save(metric)

    def steer(
        self,
        metric: Mapping[str, Any] | File | None = None,
        *,
        avoid: Any = None,
        prefer: Any = None,
        stay_near_data: bool = False,
        cost: Cost | None = None,
        noise: str = "",
        seed: int = 0,
    ) -> "Space":
        """The same decoder under another metric, which replaces any earlier steering.

        `metric` is a recipe, as a dict or a file, or the folder of a fitted metric. `avoid` and `prefer` take labels.
        `cost` maps a batch of decoded means to a positive factor on each one's squared lengths. It is written in the
        decoder's framework, and so takes the callback route.
        """
        if cost is not None and self._external is None:
            raise _native.InputError("a cost function needs a space from from_torch or from_function; use a recipe")
        source = self._source if cost is None else self._external
        wishes = (labels_of(avoid), labels_of(prefer), stay_near_data, noise)
        if isinstance(metric, str | os.PathLike) and os.path.isdir(metric):  # noqa: PTH112
            if any(wishes):
                raise _native.InputError(f"{metric}: this metric is fitted already; give other wishes with its recipe")
            return self._like(source, self._external, _native.Metric.load(metric), cost)
        return self._like(
            source, self._external, self._source.fit_metric(recipe_of(metric).with_wishes(*wishes), seed), cost
        )

    @property
    def tether(self) -> float:
        """How firmly paths are kept among the codes: the ε of the constant tensor that solvers add to the metric."""
        return float(self._source.tether)

    def with_tether(self, tether: float) -> "Space":
        """The same space and steering with another tether. With 0, paths are shortest in the decoder's bare metric."""
        external = self._external and self._external.with_tether(tether)
        source = external if self.route == "callback" else self._source.with_tether(tether)
        space = Space(source, external, self._metric, self._cost)
        space.training, space.device = self.training, self.device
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
        self, data: Any, *, label_column: str = "", image_size: int = 0, progress: bool | Show = True, layer: str | None = None
    ) -> Estimate:
        """The codes of a batch, by the encoder or by optimization. The error is the distance to the decoded code.

        Pictures are brought to the decoder's channels and range, with a warning that says how. A row that lies far
        outside what the decoder can make has the status "out_of_range". `layer` holds an AnnData object's counts.
        """
        native = self._need_native("encoding")
        known = counts_for(native, data, layer, label_column, image_size)
        for note in native.adapt(known):
            warnings.warn(note, stacklevel=2)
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
