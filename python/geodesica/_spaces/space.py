"""A decoder with its codes."""

import os
import warnings
from collections.abc import Mapping
from functools import partial
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

import numpy as np

import geodesica._native as _native

from .._base.docstrings import public
from .._base.folders import Files, pack, unpack
from .._base.progress import Show, progress_bar
from .._base.results import Estimate, Training, estimate_of
from .._base.types import Array, ArrayLike, Data, File, Labels
from .._data.annotated import counts_for
from .._data.inputs import recipe_of
from .._data.tables import frame_of, tell
from .._decoding.callback import Callback, Cost
from .._decoding.decoders import completed, onnx_of
from .counterfactual import Explaining
from .fitting import Fitting
from .importing import Importing
from .showing import Showing
from .steering import example_sets, wished_labels, with_networks

if TYPE_CHECKING:
    import torch


def _restore_callback(held: Any, files: Files | None) -> tuple[Any, Callback]:
    """Formats 1 and 2 have no files, and hold the parts themselves. Format 1 has no tether and no shape of a code."""
    callback = Callback(held.backend, held.codes, held.batch, getattr(held, "latent_shape", held.codes.shape[1:]))
    called = callback.space(callback.parts(getattr(held, "tether", _native.default_tether), 0))
    if files is None:
        return completed(called, held.labels or None, held.data, False, True), callback
    return unpack(lambda folder: _native.load_called(folder, called), files), callback


def _restore(
    version: int, files: Files | None, held: Any, metric: Files, cost: Cost | None, training: Training | None
) -> "Space":
    if version > 3:
        raise _native.InputError(f"the pickle has format {version}, but this package reads up to 3; upgrade geodesica")
    with warnings.catch_warnings(action="ignore"):  # They were given when the space was made.
        if files is not None and held is None:
            source, callback = unpack(_native.Space.load, files), None
        else:
            source, callback = _restore_callback(held, files)
    space = Space(source, callback, unpack(_native.Metric.load, metric), cost)
    space.training = training
    return space


class Space(Importing, Fitting, Showing, Explaining):
    """The latent space of a decoder, in which a path is as long as the curve that it decodes to.

    Make one from a trained model with `from_torch`, `from_onnx` or another ``from_`` method; train one with `fit`; or
    `load` one. It has all the methods of a `Manifold`, such as `path`, `distances` and `mean`, and `steer` changes what
    counts as long.

    A method takes one point of shape (dim,) or a batch of shape (n, dim), and answers alike. Arrays of any framework,
    lists and data frames serve, and an integer stands for the code with that index. A space can be pickled.

    Attributes
    ----------
    codes
        Shape (codes, dim): the latent points of the data, which show which part of the space matters. There may be
        none.
    labels
        Shape (codes,), as text; or None.
    output_shape
        The shape of the decoder's output for one point.
    route
        Where the decoder runs: "native" in geodesica's engine, or "callback" in its own framework.
    device
        The PyTorch device that `to` chose, or None.
    training
        How `fit` went, or None.
    """

    def _check_device(self, device: str) -> None:
        from .._decoding.device import check_against_cpu

        self.device = device
        points = self.codes[[0, -1]] if len(self.codes) > 1 else self.sample_prior(2)
        on_cpu = Space(_native.on_cpu(self._source), None, self._fitted, self._cost)._manifold
        check_against_cpu(self._manifold, on_cpu, points, device)

    @public
    def to(self, device: "str | torch.device") -> "Space":
        """The same space and steering, run by PyTorch on a device such as a GPU. It needs the native route.

        Decoded outputs stay on the device while paths are solved. A pickle does not keep the device.

        Parameters
        ----------
        device
            A PyTorch device or its name, such as "cuda"; or None, to return to geodesica's own engine.

        Returns
        -------
        A new `Space`.

        Raises
        ------
        RuntimeError
            If a trial line measures differently on the device than in geodesica's engine.
        """
        if device is None:
            space = self._like(_native.on_cpu(self._source), self._fitted, self._cost)
            space.device = None
            return space
        from .._decoding.device import on_device

        source, name = on_device(self._source, device)
        space = self._like(source, self._fitted, self._cost)
        space._check_device(name)
        return space

    def __repr__(self) -> str:
        return f"<Space: {self.dim} → {self.output_shape}, {len(self.codes)} codes, {self.device or self.route}>"

    def __reduce__(self) -> tuple[Any, ...]:
        # An exported decoder travels without the module that it came from.
        source: _native.Space | SimpleNamespace = self._source
        callback, held = self._callback, None
        if callback is not None and not self._source.is_exported:
            kept = {name: getattr(callback, name) for name in ("backend", "batch", "latent_shape")}
            held = SimpleNamespace(**kept, codes=np.array(self.codes))
            source = SimpleNamespace(save=partial(_native.save_called, self._source))
        parts = (3, pack(source), held, pack(self._fitted), self._cost, self.training)
        return _restore, parts, {"_latent_shape": self._latent_shape}

    @staticmethod
    @public
    def load(folder: File) -> "Space":
        """Opens a stored space.

        Parameters
        ----------
        folder
            What `save` or the command line wrote.

        Returns
        -------
        The `Space`, without steering. Give the folder of a saved metric to `steer` to restore that.
        """
        return Space(_native.Space.load(folder))

    @public
    def save(self, folder: File, metric: File | None = None) -> None:
        """Writes the space as a folder, which `load` and the command line read. It needs an exported decoder.

        Parameters
        ----------
        folder
            Where to write it. An older space there is replaced.
        metric
            A second folder, for the fitted steering; `steer` takes it. Without one, the steering is not saved.
        """
        if metric is not None:
            self._need_recipe("a saved metric")
        self._source.save(folder)
        if metric is not None:
            self._fitted.save(metric)

    @public
    def steer(
        self,
        metric: Mapping[str, Any] | File | None = None,
        *,
        avoid: Labels | None = None,
        prefer: Labels | None = None,
        avoid_like: Data | None = None,
        prefer_like: Data | None = None,
        stay_near_data: bool = False,
        typical: bool = False,
        strength: float = 1,
        cost: Cost | None = None,
        noise: str = "",
        seed: int = 0,
    ) -> "Space":
        """The same decoder with another rule for what is long, so that paths avoid or prefer some outputs.

        The wishes can be combined with each other and with a recipe. They replace any earlier steering, and hold for
        distances and statistics too.

        Parameters
        ----------
        metric
            A recipe, which lists the terms of a metric on the decoder's outputs, as a dict or a TOML file; or the
            folder of a fitted metric. In a dict, arrays may stand for files, and a PyTorch module for an ONNX file. The
            manual's page on steering lists the terms.
        avoid
            One or several labels. A step through their class counts thirty times, and paths stay near the data.
        prefer
            One or several labels. A step outside their class counts sixty times, and paths stay near the data.
        avoid_like, prefer_like
            Some dozens of examples of what to keep away from, or near: shape (examples, ...) like the decoder's
            outputs, or the name of a file or of a folder of pictures. What sets them apart from typical outputs is
            learned.
        stay_near_data
            Whether steps count more and more as they leave the data. Pictures then also keep their contrast.
        typical
            Whether to keep pictures from fading or blurring on the way.
        strength
            A factor on the costs of all these wishes, from 0.001 to 1000.
        cost
            A function from decoded means, (n, ...), to n positive factors on the squared length of a step there. It is
            written in PyTorch, JAX or NumPy; NumPy's derivatives cost two decodings for each latent. No path enters
            a region where it is infinite.
        noise
            How the decoder's standard deviation σ counts. "relaxed" measures its change like that of the mean. "exact"
            keeps a recipe's projection from cancelling that change. By default, one of these two is chosen. "sampled"
            averages over fixed draws of the noise. "none" measures only the mean.
        {seed}

        Returns
        -------
        A new `Space`. Its `choices` list the numbers that were chosen from the data.
        """
        if cost is not None and not callable(cost):
            raise TypeError("the cost is no function")
        unwanted, wanted = (
            example_sets(each, self.output_shape, self._source.schema) for each in (avoid_like, prefer_like)
        )
        wishes = (
            wished_labels("avoid", avoid),
            wished_labels("prefer", prefer),
            stay_near_data,
            unwanted,
            wanted,
            typical,
            strength,
            noise,
        )

        def export(network: Any) -> bytes:
            points = self.codes[[0, len(self.codes) // 2, -1]] if len(self.codes) > 2 else self.sample_prior(3)
            return onnx_of(network, self.decode(points, frame=False))

        file, metric = (os.fspath(metric), None) if isinstance(metric, str | os.PathLike) else ("", metric)
        recipe = recipe_of(with_networks(metric, export) if isinstance(metric, Mapping) else metric)
        fitted = _native.resolve_metric(file, recipe, *wishes, lambda whole: self._source.fit_metric(whole, seed))
        tell(fitted.notes)
        space = self._like(self._source, fitted, cost)
        if self.device is not None:
            space._check_device(self.device)
        return space

    @property
    def tether(self) -> float:
        """How firmly paths are kept among the codes; `with_tether` changes it."""
        return float(self._source.tether)

    @public
    def with_tether(self, tether: float) -> "Space":
        """The same space and steering with another tether.

        The tether adds a little of the plain latent distance to the length that the solvers minimize. Reported lengths
        do not include it.

        Parameters
        ----------
        {tether}

        Returns
        -------
        A new `Space`.
        """
        return self._like(self._source.with_tether(tether), self._fitted, self._cost)

    @property
    def resolution(self) -> int:
        """The longer side at which pictures are measured, or 0 if all their pixels are."""
        return self._source.resolution or 0

    @property
    def choices(self) -> list[str]:
        """The numbers, such as bandwidths, that `steer` chose by itself, as lines of text."""
        return list(self._metric.choices)

    @property
    def columns(self) -> list[str]:
        """The names of the columns of the table that the space was made from; none if it had no header."""
        return list(self._source.schema.names())

    @property
    def names(self) -> list[str]:
        """The name of the cell that each code stands for; none for other data."""
        return list(_native.names_of(self._source))

    @property
    def depth(self) -> float | None:
        """In a model with size factors, the total count of the cell whose genes `decode` gives; else None."""
        return float(_native.depth_of(self._source)) or None

    @public
    def decode(self, points: ArrayLike, *, frame: bool | None = None) -> Any:
        """The decoder's mean at latent points.

        Parameters
        ----------
        points
            Shape (dim,), the index of a code, or shape (n, dim).
        frame
            Whether to give a pandas frame with the data's columns. By default, only a table with categories does.

        Returns
        -------
        An array of the `output_shape`, with an axis of n in front for a batch; or a frame with a row for each point. A
        frame has the likeliest categories, and an array the probability of each. Values are float32, unless a column
        lies too far from 0 for that.
        """
        rows, single = self._points(points)
        schema = self._source.schema
        decode = self._source.decode_exactly if schema.is_far else self._source.decode
        frames: Array = decode(rows).reshape(len(rows), *self.output_shape)
        if schema.has_categories() if frame is None else frame:
            return frame_of(frames.reshape(len(rows), -1), schema)
        return frames[0] if single else frames

    @public
    def encode(
        self,
        data: Data,
        *,
        label_column: str = "",
        image_size: int = 0,
        progress: bool | Show = True,
        layer: str | None = None,
    ) -> Estimate:
        """The codes of data: by the encoder or, if there is none, by a search for the code that decodes nearest.

        Pictures are brought to the decoder's channels and range, with a warning that says how.

        Parameters
        ----------
        data
            A batch of shape (n, ...) like the decoder's outputs: an array, a sparse matrix, a data frame, an AnnData
            object, or the name of a file or of a folder of pictures.
        label_column
            A column of a table that holds labels, and so is left out.
        {image_size, progress, layer}

        Returns
        -------
        An `Estimate` whose `value` has the shape (n, dim). Its `error` is the distance from each row to its decoded
        code. A row far outside what the decoder can make has the status "out_of_range".
        """
        native = self._source
        known = counts_for(native, data, layer, label_column, image_size)
        tell(native.adapt(known))
        with progress_bar("encoding", progress) as show:
            return estimate_of(native.encode(known, show))

    @public
    def classify(self, classifier: File, points: ArrayLike) -> Array:
        """Runs a classifier on decoded points, as a check of what a path passes through.

        Parameters
        ----------
        classifier
            An ONNX file that takes the decoder's outputs. Pictures are resized to what it takes, and outputs that are
            no probabilities count as logits.
        points
            Shape (dim,), the index of a code, or shape (n, dim).

        Returns
        -------
        The probability of each class: shape (classes,), or (n, classes).
        """
        rows, single = self._points(points)
        probabilities: Array = self._source.classify(classifier, rows)
        return probabilities[0] if single else probabilities

    @public
    def sample_prior(self, count: int, *, seed: int = 0) -> Array:
        """Draws from the standard normal distribution: wrapped, for a hyperbolic latent, and uniform on a sphere.

        Parameters
        ----------
        count
            How many points to draw.
        {seed}

        Returns
        -------
        Shape (count, dim).
        """
        return np.asarray(self._source.sample_prior(count, seed))
