"""Invertible networks, and inference from simulations."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

import geodesica._native as _native

from .._base.checks import warn
from .._base.docstrings import public
from .._base.progress import Show, progress_bar
from .._base.report import Report
from .._base.results import Estimate, estimate_of
from .._base.training import training
from .._base.types import Array, ArrayLike, Data, File, Labels
from .._data.inputs import data_of, numbers_of, points_of
from .._data.tables import frame_of_cells, is_frame, label_of
from .._models.stored import Stored
from .posterior_checks import Calibration, PredictiveCheck
from .rounds import around, edges_of, prior_draws, propose
from .simulation import Prior, Simulator, draw, join, join_observations, simulations, stacked

if TYPE_CHECKING:
    import pandas
    from distributed import Client


_NONE = np.empty((0, 0))
_USUAL_ROUNDS = 5
# A posterior from fewer simulations is too rough to cut the prior by.
_LEAST_IN_ROUND = 500
# The summary, model, architecture, blocks, hidden, missing and keep_data of `Flow.fit`.
_Network = tuple[str, str, str, int, int, str, bool]


def _numbers(values: Any, schema: _native.Schema | None) -> Array:
    """In the shape that they have. A data frame, or one row of it, is matched to the schema's columns."""
    if hasattr(values, "to_frame") and schema is not None and set(schema.names()) & set(map(str, values.keys())):
        return np.asarray(numbers_of(values.to_frame().T, schema)[0])
    return numbers_of(values, schema)


def _rows(values: object, size: int, schema: _native.Schema | None = None) -> tuple[Array, bool]:
    """Flat rows, and whether they were given as a single one."""
    array = _numbers(values, schema)
    single = array.size == size and (array.ndim == 0 or len(array) != 1 or array.shape == (size,))
    return (array.reshape(1, size) if single else points_of(array)), single


def _train(
    data: _native.Data,
    given: object,
    observation: object,
    bounds: ArrayLike | None,
    network: _Network,
    schedule: tuple[Any, ...],
) -> "Flow":
    limits = _NONE if bounds is None else np.atleast_2d(numbers_of(bounds))
    seen = data_of(stacked(given, network[0] != "vector"), allows_missing=True, as_cells=True)
    own = np.empty(0) if observation is None else np.atleast_1d(_numbers(observation, seen.schema))
    with training(*schedule) as options:
        native, figures, dropped = _native.Flow.fit(
            data, seen, limits, *network, own.reshape(1, -1), own.shape, options
        )
    flow = Flow(native, figures)
    flow.dropped = dropped
    return flow


def _warned(flow: "Flow") -> "Flow":
    if flow.dropped:
        warn(f"{flow.dropped} row(s) hold a value that is not finite, and were dropped")
    return flow


def _parameters(data: Any, **reading: Any) -> Any:
    return data_of(data, allows_missing=True, as_cells=True, **reading)


class Flow(Stored):
    """An invertible network from data to standard normal codes, with an exact density.

    Trained on parameters and the observations that a simulator gives for them, it is the posterior of the parameters.
    Make one with `fit`, `from_simulator`, `from_models` or `load`.

    Attributes
    ----------
    dropped
        The rows that training left out, since they held a value that is not finite.
    training
        How training went; None for a model that was loaded from a folder.
    """

    _stored_as = _native.Flow
    dropped = 0

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of a row of the data."""
        return tuple(self._model.shape)

    @staticmethod
    @public
    def fit(
        data: Data,
        given: ArrayLike | None = None,
        *,
        bounds: ArrayLike | None = None,
        summary: str = "vector",
        model: str = "auto",
        architecture: str = "auto",
        blocks: int = 0,
        hidden: int = 0,
        keep_column: Labels | None = None,
        missing: str = "failed",
        categorical: Labels | None = None,
        keep_data: bool = False,
        epochs: int = 0,
        batch: int = 0,
        learning_rate: float = 0,
        validation: float = 0.05,
        seed: int = 0,
        checkpoint: File = "",
        progress: bool | Show = True,
    ) -> "Flow":
        """Learns the density of the data, or of the data given observations, as ``geodesica flow fit`` does.

        Parameters
        ----------
        data
            Shape (n, ...): an array, a data frame or a file. For inference, the parameters of n simulations.
        given
            Shape (n, ...): each row's observation. Sets and series may be a list of arrays of different lengths.
        bounds
            (low, high) for all columns, or such a pair for each. No sample leaves them.
        {summary, model, architecture, blocks, hidden, keep_column, missing}
        categorical
            The columns of a table that hold categories; "auto" for all that hold words.
        {keep_data, epochs, batch, learning_rate, validation, seed, checkpoint, progress}

        Returns
        -------
        The `Flow`.
        """
        rows = _parameters(data, keep_column=keep_column, categorical=categorical)
        network = (summary, model, architecture, blocks, hidden, missing, keep_data)
        schedule = (epochs, batch, learning_rate, validation, seed, checkpoint, progress)
        return _warned(_train(rows, given, None, bounds, network, schedule))

    @staticmethod
    @public
    def from_simulator(
        prior: Prior,
        simulator: Simulator,
        count: int = 10_000,
        *,
        observation: ArrayLike | None = None,
        rounds: int = 0,
        workers: int = 1,
        client: "Client | None" = None,
        bounds: ArrayLike | None = None,
        summary: str = "vector",
        model: str = "auto",
        architecture: str = "auto",
        blocks: int = 0,
        hidden: int = 0,
        missing: str = "failed",
        keep_data: bool = False,
        epochs: int = 0,
        batch: int = 0,
        learning_rate: float = 0,
        validation: float = 0.05,
        seed: int = 0,
        checkpoint: File = "",
        progress: bool | Show = True,
    ) -> "Flow":
        """Runs simulations, and learns the posterior of their parameters.

        Parameters
        ----------
        prior
            ``prior(n)`` draws n rows of parameters, as an array, a tensor or a pandas frame, whose words are
            categories. Rounds call it for up to 1,000 times as many rows as they simulate.
        simulator
            Maps such a batch to its observations: an array (n, ...), or a list of sets or series. If it has a
            parameter ``rng``, it gets a NumPy generator that follows from the seed.
        count
            The simulations of all rounds together.
        observation
            The one observation to spend them on. The flow is then right for no other.
        rounds
            Each round after the first simulates where the posterior so far lies. With 0, there is one for each 500
            simulations, from two to five; or without an observation, one.
        {workers, client}
        bounds
            (low, high) for all parameters, or such a pair for each. Rounds find the prior's edges by themselves.
        {summary, model, architecture, blocks, hidden, missing}
        {keep_data, epochs, batch, learning_rate, validation, seed, checkpoint, progress}

        Returns
        -------
        The `Flow`.
        """
        rounds = rounds or (1 if observation is None else int(np.clip(count // _LEAST_IN_ROUND, 2, _USUAL_ROUNDS)))
        if not 1 <= rounds <= count:
            raise _native.InputError(f"{count} simulations in {rounds} round(s); ask for many more than rounds")
        if rounds > 1 and observation is None:
            raise _native.InputError("rounds are for one observation; give it, or leave the rounds out")
        network = (summary, model, architecture, blocks, hidden, missing, keep_data)
        schedule = (epochs, batch, learning_rate, validation, seed, checkpoint, progress)
        first, *later = np.diff(np.arange(rounds + 1) * count // rounds).tolist()

        def read(rows: Any) -> Any:
            if not is_frame(rows):
                return _parameters(rows)
            return _parameters(rows, keep_column=rows.select_dtypes("number").columns, categorical="auto")

        def train() -> "Flow":
            return _train(read(parameters), seen, observation if later else None, bounds, network, schedule)

        parameters = draw(prior, first)
        finds_edges = bool(later) and bounds is None
        if finds_edges:
            many = read(join([parameters, prior_draws(prior)]))
            bounds = edges_of(many.read_exactly())
        with simulations(workers, client, summary != "vector", seed, progress) as simulate:
            seen = simulate(simulator, parameters)
            flow = train()
            for size in later:
                chosen = propose(prior, *flow._unchecked(seed), flow._model.kept_start, size)
                seen = join_observations([seen, simulate(simulator, chosen)], simulate.varies)
                parameters = join([parameters, chosen])
                if finds_edges:
                    bounds = around(numbers_of(bounds), read(parameters).read_exactly())
                flow = train()
        if observation is not None:
            flow._given(observation)
        return _warned(flow)

    @staticmethod
    @public
    def from_models(
        models: Mapping[str, tuple[Prior, Simulator]],
        count: int = 10_000,
        *,
        workers: int = 1,
        client: "Client | None" = None,
        summary: str = "vector",
        hidden: int = 0,
        missing: str = "failed",
        keep_data: bool = False,
        epochs: int = 0,
        batch: int = 0,
        learning_rate: float = 0,
        validation: float = 0.05,
        seed: int = 0,
        checkpoint: File = "",
        progress: bool | Show = True,
    ) -> "Flow":
        """Learns which of several simulators made an observation. `probabilities` then compares them.

        Parameters
        ----------
        models
            For each name a prior and a simulator, as for `from_simulator`. Their observations have one form; their
            parameters need not.
        count
            The simulations of all models together. Each gets as many, so all are equally likely beforehand.
        {workers, client, summary, hidden, missing}
        {keep_data, epochs, batch, learning_rate, validation, seed, checkpoint, progress}

        Returns
        -------
        A `Flow` with one column of categories, "model".
        """
        if not 2 <= len(models) <= count:
            raise _native.InputError(
                f"{count} simulations of {len(models)} model(s); give two or more, and many of each"
            )
        each = count // len(models)
        with simulations(workers, client, summary != "vector", seed, progress) as simulate:
            parts = [simulate(simulator, draw(prior, each)) for prior, simulator in models.values()]
        names = _native.Table(["model"], [[label_of(name) for name in models for _ in range(each)]])
        network = (summary, "auto", "auto", 0, hidden, missing, keep_data)
        schedule = (epochs, batch, learning_rate, validation, seed, checkpoint, progress)
        seen = join_observations(parts, simulate.varies)
        return _warned(_train(_parameters(names, categorical="model"), seen, None, None, network, schedule))

    def _unchecked(self, seed: int) -> tuple[Any, Any]:
        """Samples and densities at its own observation, without the warnings that a later round would outdate."""
        return (
            lambda count: self._model.sample(count, _NONE, seed)[0],
            lambda rows: self._model.log_prob(self._points(rows)[0], _NONE, seed)[0],
        )

    def _points(self, points: ArrayLike) -> tuple[Array, bool]:
        return _rows(points, math.prod(self.shape), self._model.schema)

    def _observations(self, given: object) -> Array:
        array = np.atleast_1d(_numbers(stacked(given, True), self._model.given_schema))
        return np.asarray(self._model.observations(array.reshape(1, -1), array.shape))

    def _given(self, given: object) -> Array:
        if given is None:
            return _NONE
        rows = self._observations(given)
        if doubt := self._model.doubt(rows):
            warn(doubt)
        return rows

    def _shaped(self, parts: tuple[Array, Array, Array], single: bool = False) -> Estimate:
        return estimate_of((parts[0].reshape(-1, *self.shape), parts[1], parts[2]), single)

    @public
    def sample(self, count: int, given: ArrayLike | None = None, *, seed: int = 0) -> Estimate:
        """Draws from the density, or from the posterior of an observation.

        Parameters
        ----------
        count
            How many rows.
        {given, seed}

        Returns
        -------
        An `Estimate` whose value has the shape (count, ...). A category is its position; `frame` spells it out. The
        error is the last change of any inverse that iterates.
        """
        return self._shaped(self._model.sample(count, self._given(given), seed))

    @public
    def frame(self, points: ArrayLike) -> "pandas.DataFrame":
        """Rows as a table, with the names of the columns and of the categories. It needs pandas.

        Parameters
        ----------
        points
            Shape (n, dim), such as the result of `sample`.

        Returns
        -------
        A data frame.
        """
        return frame_of_cells(self._points(points)[0], self._model.schema)

    @public
    def log_prob(self, points: ArrayLike, given: ArrayLike | None = None, *, seed: int = 0) -> Estimate:
        """The log density. A discrete column counts with the log of its value's probability.

        Parameters
        ----------
        points
            One row like the data's, or a batch (n, ...).
        {given, seed}

        Returns
        -------
        An `Estimate` with a value for each row, which is minus infinity outside the bounds. The error is 0 unless the
        determinant is estimated.
        """
        rows, single = self._points(points)
        return estimate_of(self._model.log_prob(rows, self._given(given), seed), single)

    @public
    def probabilities(
        self, given: ArrayLike | None = None, column: int | str | None = None, *, seed: int = 0
    ) -> dict[Any, Any]:
        """The probability of each value of a discrete column: of each model, category or whole number.

        Parameters
        ----------
        given
            One observation, or a batch of them.
        column
            Its name, or its index from 0. By default the first discrete column, whose probabilities are exact. For a
            later one the earlier ones are sampled, which leaves a standard error below 0.008.
        {seed}

        Returns
        -------
        A dict from each value to its probability; for several observations, to an array with one for each.
        """
        categories = self._model.schema.categories()
        for place, values, masses in self._model.probabilities(self._given(given), seed):
            if column is None or column in (place, *self.columns[place : place + 1]):
                keys = [categories[place][int(k)] if categories and categories[place] else int(k) for k in values]
                return dict(zip(keys, masses[0].tolist() if len(masses) == 1 else masses.T, strict=True))
        raise _native.InputError(f"no discrete column is {column!r}; name one of categories or of a few whole numbers")

    @public
    def encode(self, points: ArrayLike, given: ArrayLike | None = None) -> Array:
        """Maps data to its standard normal codes.

        Parameters
        ----------
        points
            One row like the data's, or a batch (n, ...).
        {given}

        Returns
        -------
        Shape (dim,) or (n, dim), where dim is the number of values in a row.
        """
        rows, single = self._points(points)
        codes: Array = self._model.encode(rows, self._given(given))
        return codes[0] if single else codes

    @public
    def decode(self, codes: ArrayLike, given: ArrayLike | None = None) -> Estimate:
        """Maps codes back to data.

        Parameters
        ----------
        codes
            Shape (dim,) or (n, dim).
        {given}

        Returns
        -------
        An `Estimate` with a row like the data's for each code.
        """
        rows, single = _rows(codes, math.prod(self.shape))
        return self._shaped(self._model.decode(rows, self._given(given)), single)

    @public
    def check(
        self,
        points: ArrayLike | None = None,
        given: ArrayLike | None = None,
        *,
        near: ArrayLike | None = None,
        seed: int = 0,
        progress: bool | Show = True,
    ) -> Calibration:
        """Tests the calibration: how the true parameters of simulations rank among their posterior samples.

        Parameters
        ----------
        points
            Shape (n, dim): parameters that training has not seen. By default, those that it held out.
        given
            Shape (n, ...): their observations.
        near
            An observation. Only the 100 simulations most like it are used, but at most a third of all.
        {seed, progress}

        Returns
        -------
        A `Calibration`.
        """
        with progress_bar("cases", progress) as show:
            truth = _NONE if points is None else points_of(numbers_of(points, self._model.schema))
            return Calibration(self._model.calibrate(truth, self._given(given), self._given(near), seed, show))

    def _predictions(
        self, simulator: Simulator | Data, observation: Array, count: int, seed: int, progress: bool | Show
    ) -> Array:
        if not callable(simulator):
            return self._observations(simulator)
        if len(observation) != 1:
            raise _native.InputError("predictions are compared with one observation; give it")
        rows = self._shaped(self._model.sample(count, observation, seed)).value
        with simulations(1, None, True, seed, progress) as simulate:
            return self._observations(simulate(simulator, self.frame(rows) if self.columns else rows))

    @public
    def check_predictions(
        self,
        simulator: Simulator | Data,
        given: ArrayLike | None = None,
        count: int = 1000,
        *,
        seed: int = 0,
        progress: bool | Show = True,
    ) -> PredictiveCheck:
        """A posterior predictive check: whether simulations from the posterior look like the observation.

        Parameters
        ----------
        simulator
            As for `from_simulator`; it gets a NumPy array, or a data frame if the columns have names. Or what it gave
            for samples of the posterior. Simulations with fewer members than the observation are left out.
        given
            The observation. A flow from rounds knows its own.
        count
            How many simulations to run.
        {seed, progress}

        Returns
        -------
        A `PredictiveCheck`.
        """
        observation = self._model.observation if given is None else self._given(given)
        predicted = self._predictions(simulator, observation, count, seed, progress)
        return PredictiveCheck(*self._model.check_predictions(observation, predicted))

    @public
    def export(self, file: File, given: ArrayLike | None = None) -> None:
        """Writes `decode` as an ONNX decoder in float32, which `Space.from_onnx` takes.

        Parameters
        ----------
        file
            The name of the file.
        given
            The observation, if the flow takes one.
        """
        self._model.export_decoder(file, self._given(given))

    @public
    def report(
        self,
        given: ArrayLike | None = None,
        *,
        simulator: Simulator | Data | None = None,
        title: str = "",
        seed: int = 0,
        progress: bool | Show = True,
    ) -> Report:
        """Shows samples, the corner plot and the calibration; for an observation, also the check near it.

        Parameters
        ----------
        given
            The observation. By default that of the rounds, or else a held-out simulation.
        simulator
            As for `check_predictions`, whose result is then shown too.
        {title, seed, progress}

        Returns
        -------
        A `Report`, which a notebook shows and `Report.save` writes.
        """
        observation = self._model.observation if given is None else self._given(given)

        def make(options: _native.ReportOptions) -> _native.Report:
            if simulator is not None:
                options.predicted = self._predictions(simulator, observation, 1000, seed, progress)
            return _native.Report.of_flow(self._model, observation, options)

        return Report(make, title, seed, progress)


@public
def rejection_abc(parameters: ArrayLike, simulations: ArrayLike, given: ArrayLike, count: int = 100) -> Array:
    """The baseline for a posterior: the parameters whose simulations lie nearest to the observation.

    Parameters
    ----------
    parameters
        Shape (n, dim).
    simulations
        Shape (n, ...): the observation that the simulator gave for each. Each value is measured in its standard
        deviation.
    given
        The real observation.
    count
        How many rows to keep.

    Returns
    -------
    Shape (count, dim), from the nearest on.
    """
    schema = None
    if is_frame(simulations):
        known = _parameters(simulations)
        simulations, schema = known.read_exactly(), known.schema
    seen = points_of(simulations)
    observation = _rows(given, seen.shape[1], schema)[0].ravel()
    return np.asarray(_native.rejection_abc(points_of(parameters), seen, observation, count))
