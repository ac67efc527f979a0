"""Spaces from models that were trained elsewhere."""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np

import geodesica._native as _native

from .._base.docstrings import public
from .._base.progress import progress_bar
from .._base.types import ArrayLike, Data, File, Labels
from .._data.inputs import columns_of, data_of, numbers_of, points_of
from .._data.tables import is_frame, table_of, tell
from .._decoding.decoders import choose_route, completed, from_function, from_module
from .._decoding.outputs import Reading
from .base import BaseSpace


class Importing(BaseSpace):
    """A space's `from_` methods."""

    @classmethod
    @public
    def from_points(
        cls, points: ArrayLike, labels: Labels | None = None, *, tether: float = _native.default_tether
    ) -> Self:
        """Data space itself, without a decoder. It is flat until `steer` makes its paths follow the points.

        Parameters
        ----------
        points
            An array of shape (n, dim), or a data frame. They become the codes.
        {labels, tether}

        Returns
        -------
        The `Space`, whose `decode` gives each point itself.
        """
        job = _native.SpaceImport()
        job.parts = _native.Parts(np.empty((0, 0)), "gaussian", np.empty(0), tether, None)
        if is_frame(points):
            rows, schema, notes = _native.table_points(table_of(points), columns_of())
            tell(notes, points)
        else:
            rows, schema = points_of(points), _native.Schema()
        data = data_of(rows, labels)
        data.schema = schema
        return cls(_native.import_space(job, data).space)

    @classmethod
    @public
    def from_onnx(
        cls,
        model: File | Sequence[File],
        codes: ArrayLike | None = None,
        labels: Labels | None = None,
        data: Data | None = None,
        *,
        latent: str = "",
        fix: Mapping[str, Any] | None = None,
        mean: str = "",
        std: str = "",
        variance: str = "",
        log_variance: str = "",
        likelihood: str = "gaussian",
        logits: bool = False,
        dispersion: ArrayLike = (),
        fit_std: bool = True,
        keep_data: bool = False,
        seed: int = 0,
        tether: float | None = None,
        resolution: int | None = None,
    ) -> Self:
        """The space of a decoder in an ONNX file, as from ``geodesica import``.

        Parameters
        ----------
        model
            The file, which maps latent points to data. Several files form an ensemble, with the mean of their metrics.
        codes
            Shape (n, dim): the latent points of the data. They are optional, but tell the solvers which part of the
            space matters, and let you name points by their index.
        {labels}
        data
            Shape (n, ...): what the codes stand for; an array, a data frame or the name of a file. Missing codes and
            a standard deviation are found from it.
        latent
            The name of the input that takes the code, if the model has several.
        fix
            The value of each other input, such as a class, by its name: one number, or as many as it has for one row.
        mean
            The name of the output that holds the mean, if the model has several and none is called "mean".
        std, variance, log_variance
            At most one of them: the name of the output that holds the decoder's uncertainty in that form. An output
            that is called "std" is found without.
        {likelihood, logits, dispersion}
        {fit_std, keep_data}
        seed
            For that fit.
        {tether, resolution}

        Returns
        -------
        The `Space`.
        """
        job = _native.SpaceImport()
        job.decoders, job.logits = (
            [Path(file) for file in ([model] if isinstance(model, str | os.PathLike) else model)],
            logits,
        )
        names = job.reading
        names.latent, names.mean, names.std, names.variance, names.log_variance = (
            latent,
            mean,
            std,
            variance,
            log_variance,
        )
        names.fix = {name: numbers_of(values).ravel().tolist() for name, values in (fix or {}).items()}
        rows = np.empty((0, 0)) if codes is None else points_of(codes)
        job.parts = _native.Parts(rows, likelihood, numbers_of(dispersion).ravel(), tether, resolution)
        with progress_bar("fitting") as show:
            job.completion = _native.Completion(fit_std, keep_data, seed, show)
            imported = _native.import_space(job, data_of(data, labels))
        tell(imported.notes)
        return cls(imported.space)

    @classmethod
    @public
    def from_torch(
        cls,
        decoder: Any,
        codes: ArrayLike | None = None,
        labels: Labels | None = None,
        data: Data | None = None,
        *,
        dim: int | tuple[int, ...] | None = None,
        likelihood: str = "",
        logits: bool = False,
        dispersion: ArrayLike = (),
        route: str = "auto",
        batch: int | None = None,
        verbose: bool = True,
        fit_std: bool = True,
        keep_data: bool = False,
        tether: float | None = None,
        resolution: int | None = None,
    ) -> Self:
        """The space of a PyTorch decoder, which runs in evaluation mode and is left as it was.

        Parameters
        ----------
        decoder
            A module, a method, a function, a program from ``torch.export``, or an autoencoder of diffusers or pythae.
            It maps a batch of codes to their means, to a distribution, or to a dict or an object with names such as
            "mean" and "std". It must not be random, and its rows must not affect each other.
        codes
            Shape (n, ...): the latent points of the data, in the shape that the decoder takes. They tell the solvers
            which part of the space matters, and let you name points by their index. The space keeps them flat, as (n,
            dim).
        {labels}
        data
            Shape (n, ...): what the codes stand for. Missing codes and a standard deviation are found from it.
        dim
            The size or the shape of one code. It is needed only without `codes`.
        {likelihood, logits, dispersion}
        route
            "native" exports the decoder to geodesica's engine, and "callback" calls it where it lives. "auto" exports
            one that is on the CPU, if that gives the same outputs and is not much slower. A decoder that was not
            exported cannot be saved as a folder.
        batch
            The most rows in one call of the decoder. By default it is chosen from the size of the output.
        verbose
            Whether to print the route.
        {fit_std, keep_data, tether, resolution}

        Returns
        -------
        The `Space`. Without a `likelihood` it is Gaussian, unless the decoder gives a distribution of another kind.
        """
        if route not in ("auto", "native", "callback"):
            raise _native.InputError(f"unknown route '{route}'; choose auto, native or callback")
        callback = from_module(decoder, codes, dim, Reading(likelihood, logits, numbers_of(dispersion).ravel()), batch)
        with progress_bar("exporting"):
            bare = choose_route(callback, callback.parts(tether, resolution), route, verbose)
        return cls(completed(bare, labels, data, fit_std, keep_data), callback)

    @classmethod
    @public
    def from_scvi(
        cls, model: Any, *, batch: Any = None, label_column: str = "", tether: float = _native.default_tether
    ) -> Self:
        """The space of a model of scvi-tools, with its cells as the codes.

        A step counts by how far it moves the expected counts, in units of their noise under the model's dispersion (the
        Fisher-Rao metric). That is taken for a cell of the median library size.

        Parameters
        ----------
        model
            A trained SCVI, LinearSCVI or SCANVI model, with its AnnData object.
        batch
            The name of the batch in which cells are decoded; by default the largest. Other covariates have their
            commonest value, or their mean.
        label_column
            The column of ``obs`` that holds the labels.
        {tether}

        Returns
        -------
        The `Space`, whose `decode` gives each gene's expected count.
        """
        from .._decoding.scvi_models import native_of

        _native.validate_tether(tether)
        with progress_bar("encoding"):
            return cls(native_of(model, batch, label_column, cls.from_onnx).with_tether(tether))

    @classmethod
    @public
    def from_function(
        cls,
        function: Callable[[Any], Any],
        codes: ArrayLike | None = None,
        labels: Labels | None = None,
        data: Data | None = None,
        *,
        dim: int | None = None,
        likelihood: str = "",
        logits: bool = False,
        dispersion: ArrayLike = (),
        batch: int | None = None,
        fit_std: bool = True,
        keep_data: bool = False,
        tether: float | None = None,
        resolution: int | None = None,
    ) -> Self:
        """The space of a decoder in JAX or NumPy. It can be pickled, but not saved as a folder.

        Parameters
        ----------
        function
            Maps flat codes, (n, dim), to their means, (n, ...), or to a dict with names such as "mean" and "std". For
            NumPy, derivatives are finite differences, which cost two more calls for each latent.
        codes
            Shape (n, dim): the latent points of the data. They tell the solvers which part of the space matters, and
            let you name points by their index.
        {labels}
        data
            Shape (n, ...): what the codes stand for. Missing codes and a standard deviation are found from it.
        dim
            The size of one code. It is needed only without `codes`.
        {likelihood, logits, dispersion}
        batch
            The most rows in one call of the function. By default it is chosen from the size of the output.
        {fit_std, keep_data, tether, resolution}

        Returns
        -------
        The `Space`. Without a `likelihood` it is Gaussian.
        """
        callback = from_function(
            function, codes, dim, Reading(likelihood, logits, numbers_of(dispersion).ravel()), batch
        )
        bare = callback.space(callback.parts(tether, resolution))
        return cls(completed(bare, labels, data, fit_std, keep_data), callback)

    @classmethod
    @public
    def from_language_model(
        cls,
        model: Any,
        layer: int,
        prompts: Sequence[str],
        *,
        tokenizer: Any = None,
        tokens: int = 1,
        tether: float = _native.default_tether,
    ) -> Self:
        """The space of one layer's activations in a language model, which the layers above it decode.

        A step counts by how much it changes the next token's probabilities p: as 2·‖d√p‖, the Fisher-Rao metric.

        Parameters
        ----------
        model
            A causal language model of Hugging Face's transformers, or its name or folder.
        layer
            The block, from 0, whose output is the latent space.
        prompts
            Two or more texts. Their activations are the codes, and they are the labels.
        tokenizer
            By default, the one that is stored with the model.
        tokens
            How many of a prompt's last tokens a point covers. The prompts should differ only in those.
        {tether}

        Returns
        -------
        The `Space`, in which dim is `tokens` times the layer's width. Its `decode` gives the next token's probabilities
        when a point replaces the activations at the end of the first prompt.
        """
        from .._decoding.language import open_layer

        with progress_bar("prompts"):
            decoder, codes = open_layer(model, layer, prompts, tokenizer, tokens)
        callback = from_module(decoder, codes, None, Reading("categorical", True), 64)
        return cls(completed(callback.space(callback.parts(tether)), prompts, None, False), callback)
