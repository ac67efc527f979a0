"""Invertible networks, and inference from simulations."""

import math
from collections.abc import Callable
from typing import Any, Unpack

import numpy as np

import geodesica._native as _native

from ._checks import warn
from ._inputs import Array, File, data_of, numbers_of, points_of
from ._progress import Show, progress_bar
from ._report import Report
from ._results import Estimate, estimate_of, status_of
from ._stored import Stored
from ._tables import is_frame
from ._training import Schedule, training

_NONE = np.empty((0, 0))


class Calibration:
    """How true values rank among a flow's samples. If the flow is right, ranks are even."""

    ranks: Array
    """(cases, dim): the share of the samples below the true value."""
    p_values: Array
    """For each parameter, and last for all together: the chance of ranks so uneven."""

    def __init__(self, native: Any) -> None:
        self._calibration = native
        self.ranks, self.p_values, self.status = native.ranks.copy(), native.p_values(), status_of(native.status)

    def coverage(self, level: float) -> Array:
        """How often each central interval, and last the likeliest region, of that mass holds the truth."""
        return np.asarray(self._calibration.coverage(level))

    def histogram(self, bins: int = 10) -> Array:
        """(bins, dim): the counts of the ranks."""
        return np.asarray(self._calibration.histogram(bins), int)


def _rows(values: Any, size: int, schema: Any = None) -> tuple[Array, bool]:
    """Flat rows, and whether they were given as a single one."""
    if hasattr(values, "to_frame") and schema is not None and set(schema.names()) & set(map(str, values.keys())):
        return numbers_of(values.to_frame().T, schema), True  # One row of a data frame.
    array = numbers_of(values, schema)
    single = array.size == size and (array.ndim == 0 or len(array) != 1 or array.shape == (size,))
    return (array.reshape(1, size) if single else points_of(array)), single


class Flow(Stored):
    """An invertible network from data to standard normal codes, with an exact density. Make one with `fit` or `load`.

    Each `given` is one observation, or one for each point.
    """

    _native = _native.Flow
    dropped = 0
    """The rows that `fit` left out, since they held a value that is not finite."""

    @property
    def shape(self) -> tuple[int, ...]:
        """Of a row of the data."""
        return tuple(self._model.shape)

    @staticmethod
    def fit(
        data: Any,
        given: Any = None,
        *,
        bounds: Any = None,
        summary: str = "vector",
        model: str = "auto",
        architecture: str = "auto",
        blocks: int = 0,
        hidden: int = 0,
        keep_column: Any = None,
        **schedule: Unpack[Schedule],
    ) -> "Flow":
        """As `geodesica flow fit`. `bounds` is (low, high), or such a pair for each column."""
        limits = _NONE if bounds is None else np.atleast_2d(numbers_of(bounds))
        with training(**schedule) as options:
            network = (summary, model, architecture, blocks, hidden)
            rows = data_of(data, keep_column=keep_column, allows_missing=True)
            native, figures, dropped = _native.Flow.fit(
                rows, data_of(given, allows_missing=True), limits, *network, options
            )
        if dropped:
            warn(f"{dropped} row(s) hold a value that is not finite, and were dropped")
        flow = Flow(native, figures)
        flow.dropped = dropped
        return flow

    @staticmethod
    def from_simulator(
        prior: Callable[[int], Any], simulator: Callable[[Any], Any], count: int = 10_000, **options: Any
    ) -> "Flow":
        """Fits the posterior. `prior(n)` draws n rows of parameters; `simulator` maps such a batch to observations."""
        if count < 1:
            raise _native.InputError(f"{count} simulations; ask for many more")
        parameters, observations = [], []
        with progress_bar("simulations", options.get("progress", True)) as show:
            for first in range(0, count, 1000):
                drawn = prior(min(1000, count - first))
                parameters.append(numbers_of(drawn).copy())
                observations.append(numbers_of(simulator(drawn)).astype(np.float32))
                show(first + len(parameters[-1]), count)
        return Flow.fit(np.concatenate(parameters), np.concatenate(observations), **options)

    def _given(self, given: Any) -> Array:
        if given is None:
            return _NONE
        rows = _rows(given, self._model.given_size, self._model.given_schema)[0]
        if far := np.count_nonzero(self._model.novelty(rows) > 1):
            warn(f"{far} observation(s) lie far from all simulations; simulate more widely")
        return rows

    def _shaped(self, parts: tuple[Array, Array, Array], single: bool = False) -> Estimate:
        return estimate_of((parts[0].reshape(-1, *self.shape), parts[1], parts[2]), single)

    def sample(self, count: int, given: Any = None, *, seed: int = 0) -> Estimate:
        """Draws. The error is the last change of any inverse that iterates."""
        return self._shaped(self._model.sample(count, self._given(given), seed))

    def log_prob(self, points: Any, given: Any = None, *, seed: int = 0) -> Estimate:
        """The log density. The error is 0 unless the determinant is estimated."""
        rows, single = _rows(points, math.prod(self.shape), self._model.schema)
        return estimate_of(self._model.log_prob(rows, self._given(given), seed), single)

    def encode(self, points: Any, given: Any = None) -> Array:
        """From data to codes."""
        rows, single = _rows(points, math.prod(self.shape), self._model.schema)
        codes: Array = self._model.encode(rows, self._given(given))
        return codes[0] if single else codes

    def decode(self, codes: Any, given: Any = None) -> Estimate:
        """From codes to data."""
        rows, single = _rows(codes, math.prod(self.shape))
        return self._shaped(self._model.decode(rows, self._given(given)), single)

    def check(
        self, points: Any = None, given: Any = None, *, seed: int = 0, progress: bool | Show = True
    ) -> Calibration:
        """On true parameters and their observations; by default on those that training held out."""
        with progress_bar("cases", progress) as show:
            truth = _NONE if points is None else points_of(numbers_of(points, self._model.schema))
            return Calibration(self._model.calibrate(truth, self._given(given), seed, show))

    def export(self, file: File, given: Any = None) -> None:
        """Writes `decode` as an ONNX decoder, which `Space.from_onnx` takes."""
        self._model.export_decoder(file, self._given(given))

    def report(self, given: Any = None, *, title: str = "", seed: int = 0, progress: bool | Show = True) -> Report:
        """Samples, the corner plot and the calibration."""
        observation = self._given(given)
        return Report(lambda options: _native.Report.of_flow(self._model, observation, options), title, seed, progress)


def rejection_abc(parameters: Any, simulations: Any, given: Any, count: int = 100) -> Array:
    """The parameters whose simulations lie nearest to the observation: the baseline for a posterior."""
    schema = None
    if is_frame(simulations):
        known = data_of(simulations, allows_missing=True)
        simulations, schema = known.read(), known.schema
    seen = points_of(simulations)
    observation = _rows(given, seen.shape[1], schema)[0].ravel()
    return np.asarray(_native.rejection_abc(points_of(parameters), seen, observation, count))
