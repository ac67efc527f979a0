"""Spaces that are trained on data."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np

import geodesica._native as _native

from .._base.docstrings import public
from .._base.progress import Show
from .._base.results import Training, status_of
from .._base.training import training
from .._base.types import Array, Data, File, Labels
from .._data.annotated import cells_of, is_cells, layer_of, require_no_cell_options
from .._data.inputs import data_of, labels_of, recipe_of
from .._data.tables import tell
from .base import BaseSpace


class Fitting(BaseSpace):
    """A space's methods that train a new one."""

    @classmethod
    @public
    def fit(
        cls,
        data: Data,
        dim: int,
        labels: Labels | None = None,
        *,
        model: str | None = None,
        latent: str = "flat",
        likelihood: str | None = None,
        architecture: str = "dense",
        hidden: Sequence[int] = (),
        scale: str = "auto",
        metric: Mapping[str, Any] | File | None = None,
        beta: float | None = None,
        inducing: int = 64,
        tether: float = _native.default_tether,
        resolution: int | None = None,
        label_column: str = "",
        image_size: int = 0,
        categorical: Labels | None = None,
        standardize: bool | None = None,
        missing_values: Labels | None = None,
        keep_data: bool = False,
        ignore_column: Labels | None = None,
        keep_column: Labels | None = None,
        layer: str | None = None,
        use_rep: str | None = None,
        covariate: Labels | None = None,
        genes: int = 0,
        size_factors: bool = False,
        epochs: int = 0,
        batch: int = 0,
        learning_rate: float = 0,
        validation: float = 0.05,
        seed: int = 0,
        checkpoint: File = "",
        progress: bool | Show = True,
    ) -> Self:
        """Trains a generator on data and gives its latent space, as ``geodesica fit`` does.

        Parameters
        ----------
        data
            Shape (n, ...): an array, a sparse matrix, a data frame, an AnnData object, or the name of a file or of a
            folder of pictures.
        dim
            The number of latent dimensions.
        {labels}
        model
            "vae"; "ae", a plain autoencoder; "wgan", a Wasserstein GAN; "ppca", probabilistic PCA; or "gplvm", a
            Gaussian process latent variable model. By default it is "vae"; or "ppca" for cells whose values are no
            counts.
        latent
            Where a VAE's codes lie: "flat"; "hyperbolic", in the Poincaré ball, which suits trees; or "sphere", as unit
            vectors of dim + 1 values.
        likelihood
            Of the data, for a "vae" or an "ae": "gaussian", "bernoulli", "poisson" or "negative-binomial". By
            default it is the first, or the last for the counts of cells.
        architecture
            "dense", or "conv" for pictures.
        hidden
            The widths of the layers, or the channels of the convolutions, from the data's side on. By default they are
            chosen from the size of a row.
        scale
            The unit in which training measures errors: "columns" gives each column its own, and "common" all the same.
            "auto" is "common" for pictures, and else "columns".
        metric
            A recipe, as for `steer`, in whose metric a "vae" or an "ae" measures its reconstruction error. It does not
            steer paths.
        beta
            A VAE's weight on its KL term. By default it is 1, or 4 for the counts of cells.
        inducing
            The number of a "gplvm"'s inducing points.
        {tether, resolution}
        label_column
            The column of a table, by its name or its number from 1, or of an AnnData object's ``obs``, that holds the
            labels.
        {image_size}
        categorical
            The columns of a table that hold categories. "auto" stands for all that hold words, true and false, or the
            dtype "category". Cells may then be missing, and each column has the same share of a path's length.
        standardize
            Whether lengths measure each column in its standard deviation, so that one of incomes does not drown one of
            ages. By default they do if the scales differ so widely.
        {missing_values, keep_data, ignore_column}
        keep_column
            Columns of a table that hold data although they look like ids; or genes to keep beside the variable ones.
        {layer, use_rep, covariate, genes}
        size_factors
            Whether a model of counts keeps each row's total out of the geometry, as it always does for an AnnData
            object.
        {epochs, batch, learning_rate, validation, seed, checkpoint, progress}

        Returns
        -------
        The `Space`, with a code for each row. It decodes to the data's shape and units, and its `training` says how the
        run went.
        """
        layer = layer_of(layer, use_rep)
        job = _native.FitJob()
        job.model, job.likelihood, job.beta, job.latent = model, likelihood, beta, latent
        job.architecture, job.scale, job.tether, job.has_cells = architecture, scale, tether, is_cells(data)
        options = job.options
        options.dim, options.hidden, options.inducing, options.metric = dim, list(hidden), inducing, recipe_of(metric)
        options.standardize, options.size_factors = standardize, size_factors
        options.resolution, options.keep_data = resolution, keep_data
        values = _native.CellReading.of_fit(job)
        reading = {"categorical": categorical, "ignore_column": ignore_column, "keep_column": keep_column}
        reading["missing_values"] = missing_values
        with training(epochs, batch, learning_rate, validation, seed, checkpoint, progress) as schedule:
            if job.has_cells:
                known = cells_of(data, values, labels, label_column, layer, covariate, genes, **reading)
            else:
                require_no_cell_options(layer=layer, covariate=labels_of(covariate), genes=genes)
                known = data_of(data, labels, label_column, image_size, **reading)
            native, figures, settled, unconverged, notes = _native.fit_space(known, job, schedule)
        tell(notes, data)
        space = cls(native)
        space.training = Training(*figures)
        space._settled = dict(zip(("model", "dim", "likelihood", "beta"), settled, strict=True))
        status_of((np.arange(len(space.codes)) < unconverged).astype(int))
        return space

    @classmethod
    @public
    def disentangle(
        cls,
        data: Data,
        labels: Labels | None = None,
        *,
        blocks: int = 0,
        hidden: int = 0,
        label_column: str = "",
        image_size: int = 0,
        keep_column: Labels | None = None,
        epochs: int = 0,
        batch: int = 0,
        learning_rate: float = 0,
        validation: float = 0.05,
        seed: int = 0,
        checkpoint: File = "",
        progress: bool | Show = True,
    ) -> tuple[Self, Array]:
        """Finds the independent factors behind labelled data, as ``geodesica disentangle`` does.

        It trains an invertible network (GIN) to latents that are independent Gaussians within each class. The classes
        must differ in their means and spreads, or the factors cannot be told apart.

        Parameters
        ----------
        data
            Shape (n, ...), with at most 1,024 values in a row, all in one unit: an array, a data frame, or the name of
            a file or of a folder of pictures.
        labels
            Shape (n,): each row's class, unless the data holds them.
        {blocks, hidden, label_column, image_size, keep_column, epochs, batch, learning_rate, validation}
        {seed, checkpoint, progress}

        Returns
        -------
        The `Space`, with as many latents as a row has values; and each latent's standard deviation within the classes,
        of shape (dim,). Latents are ordered from the largest down, and those that are only noise come last.
        """
        with training(epochs, batch, learning_rate, validation, seed, checkpoint, progress) as options:
            known = data_of(data, labels, label_column, image_size, keep_column=keep_column)
            native, spreads, figures = _native.disentangle(known, blocks, hidden, options)
        space = cls(native)
        space.training = Training(*figures)
        return space, spreads
