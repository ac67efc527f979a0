"""Spaces that are trained on data."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

import geodesica._native as _native

from ._anndata import cells_of, is_cells, require_no_cell_options
from ._inputs import Array, File, data_of, labels_of, recipe_of
from ._progress import Show
from ._results import Training, status_of
from ._tables import print_notes
from ._training import training

if TYPE_CHECKING:
    from ._space import Space


# Defaults that give way to what cells need. They are told from a user's equal values by their identity.
class _UsualText(str):
    pass


class _UsualNumber(int):
    pass


USUAL_LIKELIHOOD, USUAL_BETA = _UsualText("gaussian"), _UsualNumber(1)


class Fitting:
    """A space's methods that train a new one. Each imports `Space` late, since that class derives from this one."""

    @staticmethod
    def fit(
        data: Any,
        dim: int,
        labels: Any = None,
        *,
        model: str = "vae",
        latent: str = "flat",
        likelihood: str = USUAL_LIKELIHOOD,
        architecture: str = "dense",
        hidden: Sequence[int] = (),
        scale: str = "auto",
        metric: Mapping[str, Any] | File | None = None,
        beta: float = USUAL_BETA,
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
        epochs: int = 0,
        batch: int = 0,
        learning_rate: float = 0,
        validation: float = 0.05,
        seed: int = 0,
        checkpoint: File = "",
        progress: bool | Show = True,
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
        from ._space import Space

        _native.validate_tether(tether)
        values = _native.Values.as_counts if likelihood in ("poisson", "negative-binomial") else _native.Values.any
        if not is_cells(data):
            require_no_cell_options(layer=layer, covariate=labels_of(covariate), genes=genes)
        elif likelihood is USUAL_LIKELIHOOD and model in ("vae", "ae"):
            likelihood, values = "negative-binomial", _native.Values.counts
        if is_cells(data) and beta is USUAL_BETA and model == "vae":
            beta = _native.usual_beta_for_cells
        network = (model, dim, latent, likelihood, scale, architecture, list(hidden), beta, inducing, standardize)
        reading = {"categorical": categorical, "ignore_column": ignore_column, "keep_column": keep_column}
        with training(epochs, batch, learning_rate, validation, seed, checkpoint, progress) as options:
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
        epochs: int = 0,
        batch: int = 0,
        learning_rate: float = 0,
        validation: float = 0.05,
        seed: int = 0,
        checkpoint: File = "",
        progress: bool | Show = True,
    ) -> tuple["Space", Array]:
        """As `geodesica disentangle`: the space, and each latent's spread within the classes, from the largest down."""
        from ._space import Space

        with training(epochs, batch, learning_rate, validation, seed, checkpoint, progress) as options:
            known = data_of(data, labels, label_column, image_size, keep_column=keep_column)
            native, spreads, figures = _native.disentangle(known, blocks, hidden, options)
        space = Space(native)
        space.training = Training(*figures)
        return space, spreads
