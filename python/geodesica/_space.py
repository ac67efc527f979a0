"""A decoder with its codes."""

import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Unpack

import numpy as np

import geodesica._native as _native

from ._anndata import cells_of, counts_for, is_cells, require_no_cell_options
from ._checks import warn
from ._cost import manifold_of
from ._counterfactual import Explaining
from ._decoders import choose_route, from_function, from_module, onnx_of
from ._explore import explore
from ._external import Cost, ExternalSpace
from ._folders import Files, pack, unpack
from ._inputs import Array, File, columns_of, data_of, labels_of, numbers_of, points_of, recipe_of
from ._manifold import Manifold
from ._outputs import Reading
from ._progress import Options, Show, progress_bar
from ._report import Report
from ._results import Estimate, Training, estimate_of, status_code, status_of
from ._steering import example_sets, pass_on_warnings, tell_effect, wished_labels, with_networks
from ._tables import frame_of, is_frame, print_notes, table_of
from ._training import Schedule, training


# Defaults that give way to what cells need. They are told from a user's equal values by their identity.
class _UsualText(str):
    pass


class _UsualNumber(int):
    pass


_GAUSSIAN, _BETA = _UsualText("gaussian"), _UsualNumber(1)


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
        rows = np.empty((0, 0)) if codes is None else points_of(codes)
        known, r = data_of(data, labels), numbers_of(dispersion).ravel()
        with progress_bar("encoding") as show:
            native = _native.Space.from_onnx(
                files, rows, known, likelihood, logits, r, names, fixed, fit_std, seed, show
            )
        for note in native.notes + known.notes:
            warn(note)
        return Space(native.with_tether(tether))

    @staticmethod
    def from_torch(
        decoder: Any,
        codes: Any = None,
        labels: Any = None,
        data: Any = None,
        *,
        dim: int | tuple[int, ...] | None = None,
        likelihood: str = "",
        logits: bool = False,
        dispersion: Any = (),
        route: str = "auto",
        batch: int | None = None,
        verbose: bool = True,
        tether: float = _native.default_tether,
    ) -> "Space":
        """From a PyTorch decoder, which runs in evaluation mode and is left as it was.

        decoder: a module, a method, a function, a program from `torch.export`, or an autoencoder of diffusers or
            pythae. It gives its mean, a distribution, or a dict or an object whose names say what each output is.
        codes: latent points of the data, in any shape after the first axis; the decoder gets that shape.
        labels: one for each code.
        data: what steering is fitted to, in place of the decoded codes.
        dim: the size or the shape of one code, if there are none.
        likelihood, logits, dispersion: as in `from_onnx`. A distribution brings its own.
        route: "native" exports the decoder to geodesica's engine, and "callback" calls it where it lives. "auto"
            exports one on the CPU, if that gives the same outputs and is not much slower.
        batch: the most rows of one call.
        verbose: whether the route is printed.
        tether: how firmly paths are kept among the codes.
        """
        if route not in ("auto", "native", "callback"):
            raise _native.InputError(f"unknown route '{route}'; choose auto, native or callback")
        _native.validate_tether(tether)
        reading = Reading(likelihood, logits, numbers_of(dispersion).ravel())
        external = from_module(decoder, codes, labels, data, dim, reading, batch).with_tether(tether)

        def load(file: File) -> Any:
            kind, r = reading.likelihood or "gaussian", reading.dispersion
            return Space.from_onnx(file, codes, labels, data, likelihood=kind, dispersion=r, fit_std=False)._source

        return Space(choose_route(external, route, load, verbose), external)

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
        likelihood: str = "",
        logits: bool = False,
        dispersion: Any = (),
        batch: int | None = None,
        tether: float = _native.default_tether,
    ) -> "Space":
        """The same for a JAX function of flat codes, or a NumPy one, whose derivatives are finite differences."""
        reading = Reading(likelihood, logits, numbers_of(dispersion).ravel())
        external = from_function(function, codes, labels, data, dim, reading, batch).with_tether(tether)
        return Space(external, external)

    @staticmethod
    def from_language_model(
        model: Any,
        layer: int,
        prompts: Sequence[str],
        *,
        tokenizer: Any = None,
        tokens: int = 1,
        tether: float = _native.default_tether,
    ) -> "Space":
        """A layer's activations, measured by the Fisher-Rao distance between the next token's distributions.

        model: a causal language model of Hugging Face's transformers, or its name or folder.
        layer: the block, from 0, whose output is the latent space.
        prompts: their activations are the codes, and they are the labels. `decode` gives the next token's
            probabilities when a point replaces the activations at the end of the first prompt.
        tokenizer: by default, the one stored with the model.
        tokens: how many of a prompt's last tokens a point covers.
        tether: how firmly paths are kept among the codes.
        """
        from ._language import open_layer

        decoder, codes = open_layer(model, layer, prompts, tokenizer, tokens)
        external = from_module(decoder, codes, prompts, None, None, Reading("categorical", True), 64)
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
        beta: float = _BETA,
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

        An AnnData object or a .h5ad file gets the negative binomial and a `beta` of 4 by default. `layer` holds its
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
        if is_cells(data) and beta is _BETA and model == "vae":
            beta = _native.usual_beta_for_cells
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
        color_by: Any = None,
        embedding: Any = None,
        thumbnails: int = 0,
        title: str = "",
        seed: int = 0,
        progress: bool | Show = True,
    ) -> Report:
        """As `geodesica report`: the map, with paths from `a` to `b` or between codes that it chooses.

        The map's picture takes `color_by`, a number for each code; `embedding`, each code's place in two dimensions;
        and up to `thumbnails` decoded codes.
        """
        self._need_recipe("a report")

        def make(options: Any) -> Any:
            if a is not None or b is not None:
                options.starts, options.ends = self._batch(a, b)[0]
            if layers is not None:
                options.set_layers(list(layers))
            if color_by is not None:
                options.color_by, options.color_name = points_of(color_by), str(getattr(color_by, "name", "") or "")
            if embedding is not None:
                options.embedding = points_of(embedding)
            options.classifier, options.thumbnails = classifier, thumbnails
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
        if not metric:
            self._need_recipe("exploring")
        own = self._metric if self._metric.steers else None
        page = {"layers": ",".join(layers), "classify": classifier, "title": title}
        explore(self._need_native("exploring"), own, page | {"metric": metric, "port": port, "seed": seed})

    def strip(self, points: Any, columns: int | None = None) -> bytes:
        """A PNG picture of the decoded points, `columns` in a row, or all in one."""
        rows = self._points(points)[0]
        return bytes(self._need_native("a strip").strip(rows, len(rows) if columns is None else columns))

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
