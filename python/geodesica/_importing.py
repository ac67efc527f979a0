"""Spaces from models that were trained elsewhere."""

import os
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

import geodesica._native as _native

from ._checks import warn
from ._decoders import choose_route, from_function, from_module
from ._inputs import File, columns_of, data_of, labels_of, numbers_of, points_of
from ._outputs import Reading
from ._progress import progress_bar
from ._tables import is_frame, print_notes, table_of

if TYPE_CHECKING:
    from ._space import Space


class Importing:
    """A space's `from_` methods. Each imports `Space` late, since that class derives from this one."""

    @staticmethod
    def from_points(points: Any, labels: Any = None, *, tether: float = _native.default_tether) -> "Space":
        """Data space itself, to be steered."""
        from ._space import Space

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
        from ._space import Space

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
        from ._space import Space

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
        from ._space import Space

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
        from ._space import Space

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
        from ._space import Space

        decoder, codes = open_layer(model, layer, prompts, tokenizer, tokens)
        external = from_module(decoder, codes, prompts, None, None, Reading("categorical", True), 64)
        external = external.with_tether(tether)
        return Space(external, external)
