"""The explanations of parameters that many functions share."""

import re
import textwrap
from collections.abc import Callable

from .checks import Arguments, Result, explaining

_SHARED = {
    # Solvers.
    "tolerance": "The error allowed in a path's length, as a share of that length. Less takes longer.",
    "time_limit": """Seconds after which the best results so far are returned, with the status "time_limit". Those
        that were not begun are NaN.""",
    "start": """Where the search for a path begins. "auto" tries the routes of a grid in two and three dimensions; in
        more, the straight line, and other routes if the path curves much. "roadmap" always tries the other routes.
        "straight" only bends the straight line, which is quickest but can miss a shorter path elsewhere.""",
    "progress": """Whether long work shows a bar in a terminal or a notebook; or a function that is called with the
        work done and its total.""",
    "seed": "For all random draws: the same seed gives the same result.",
    "points": "Shape (n, dim). By default, the space's codes.",
    "weights": "Shape (n,): how much each point counts. By default all count alike.",
    # Training.
    "epochs": "Passes over the data. With 0, their number is chosen from its size.",
    "batch": "Rows in one step of training. With 0, the model chooses.",
    "learning_rate": "The highest rate of the schedule. With 0, the model chooses.",
    "validation": "The share of the rows, but at most 4,096, held out to choose the best weights and to stop early.",
    "checkpoint": """A folder for the state of the run. If it is interrupted, the same call goes on from there. The
        folder is removed once the work is done.""",
    "blocks": "How many invertible layers follow each other. With 0, the model chooses.",
    "hidden": "The width of the network within each. With 0, the model chooses.",
    # Flows.
    "given": """One observation, or one for each row, if the flow takes them. A missing value is NaN. A flow from
        rounds knows its own.""",
    "summary": """What an observation is: a "vector"; a "set" of members in no order, such as trials; or a "series" of
        steps in time. The last two have the shape (members, values), and may differ in their length.""",
    "model": """The kind of invertible layer: "spline", "coupling", "autoregressive" or "residual". "auto" is the first
        for rows of up to 32 values, and else the second.""",
    "architecture": """The networks within those layers: "dense" or "conv". "auto" gives pictures convolutions.""",
    "missing": """What NaN in a simulated observation means. "failed": the simulation is dropped. "simulated": the value
        is missing. "random": the same, and training hides more values at random, so that any may be missing later.""",
    "workers": "How many processes run the simulations. More than one needs cloudpickle.",
    "client": "A Dask client, whose workers run them instead.",
    # Data.
    "label_column": "The column of a table that holds the labels, by its name or its number from 1.",
    "ignore_column": "One or several columns of a table to leave out.",
    "keep_column": "One or several columns of a table that hold data, although they look like ids.",
    "missing_values": """What marks a missing cell of a table, such as ["NA", -999], in place of the usual marks. An
        empty cell always does.""",
    "keep_data": """Whether the model holds rows of the data, which `save` and pickles then store word for word. By
        default it holds only summaries.""",
    "image_size": "The side of a square to which the pictures of a folder are resized. With 0 they keep their size.",
    "X": "Shape (n, dim): points of the space.",
    "y": "Not used; it is there for scikit-learn's pipelines.",
    # Single cells.
    "adata": "An AnnData object whose cells have their codes, from `fit` or `embed`.",
    "space": "The space of those codes.",
    "layer": """The layer of an AnnData object that holds the counts, or "raw". By default they are in its X, or in
        the layer that the space was fitted to.""",
    "use_rep": """The entry of an AnnData object's ``obsm``, such as "X_pca", to take in place of a layer.""",
    "root": """Where the process begins: an index or a name, a list of either, or a mask. Of roots that lie together,
        the one in their middle counts.""",
    "shortest": "Whether to take the length of the shortest path, in place of the distance along the data.",
    "covariate": """One or several columns of an AnnData object's ``obs``, such as the batch, that should not count as
        a difference between cells.""",
    "genes": """How many of an AnnData object's most variable genes to keep. With 0, those that its ``var`` marks as
        highly variable, or else 1,000.""",
    # Decisions.
    "classifier": """A function from such rows to probabilities, (n, classes); an estimator with ``predict_proba`` or
        ``decision_function``, whose ``predict`` must accept an answer too; a PyTorch module; an ONNX file; or a
        `Classifier`. A module gets values like the decoder's, with a 0 or 1 for each category. No gradient is
        needed.""",
    "target": """The wanted class, by its name or as the index of a column of the probabilities. A whole number that is
        the name of one class and the index of another is refused; write "name:1" or "index:1". For a `Classifier`, it
        is always a name.""",
    # Spaces.
    "labels": "Shape (n,): a class for each code, by which to steer paths and to colour pictures.",
    "tether": """How firmly paths are kept among the codes. Far from them a decoder was never trained, and can have
        shortcuts that mean nothing. 0 turns this off; raise it tenfold if paths still stray. By default it is 0.001, or
        1 for a decoder with over 64 latents whose pictures are measured at a lower resolution.""",
    "resolution": """The longer side to which pictures are averaged down before steps between them are measured, or 0
        for all pixels. By default, pictures of over 128 pixels are measured at 64. Lengths keep the whole picture's
        unit.""",
    "fit_std": """Whether a Gaussian decoder without a standard deviation gets one fitted to `data`. It rises away from
        the data, which keeps paths near it.""",
    "likelihood": """The distribution whose mean the decoder gives: "gaussian", "bernoulli", "categorical" (with the
        classes on the last axis), "poisson" or "negative-binomial". All but the first get the Fisher-Rao metric, which
        measures a change of the mean in units of the distribution's own noise.""",
    "logits": "Whether the decoder gives that distribution's logits or log rates, and not its mean.",
    "dispersion": "The r of a negative binomial, whose variance is μ + μ²/r: one number, or one for each output.",
    # Pictures.
    "features": "One or several of the `names`. By default, the four that change most and the four that peak most.",
    "title": "The heading of the page. By default it says what is shown.",
    "color_by": "Shape (codes,): a number for each code, which colours it in place of its label.",
    "embedding": """Shape (codes, 2): each code's place in the picture, such as a UMAP gives. A path is then drawn
        among the places of its nearest codes.""",
    "thumbnails": "The most decoded codes to draw as small pictures at their places.",
}


def _entries(line: re.Match[str]) -> str:
    indent, names = line.groups()
    texts = {name: textwrap.fill(" ".join(_SHARED[name].split()), 108) for name in names.split(", ")}
    entries = (f"{name}\n{textwrap.indent(text, '    ')}" for name, text in texts.items())
    return textwrap.indent("\n".join(entries), indent)


def public(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Marks what users call. An error names an argument of the wrong type, and each line such as `{seed, progress}` in
    the docstring becomes the entries for those parameters.
    """
    if function.__doc__:
        function.__doc__ = re.sub(r"^( *)\{([\w, ]+)\}$", _entries, function.__doc__, flags=re.MULTILINE)
    return explaining(function)
