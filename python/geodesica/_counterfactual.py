"""Counterfactuals, and individual fairness."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, cast

import numpy as np

import geodesica._native as _native

from ._checks import warn
from ._decisions import Decoded, Rows, decision_of, function_of, is_native, rows_for
from ._inputs import Array, labels_of
from ._path import Path
from ._progress import TOLERANCE, Show, options_of
from ._report import Report
from ._results import ConvergenceWarning, status_of
from ._tables import label_of

if TYPE_CHECKING:
    from ._space import Space


class Counterfactuals:
    """One entry for each answer, in the order of the rows and with the best first, and one for a row that has none."""

    value: Any
    """The answers, in the form of the given rows. A row without an answer stays as it is."""
    status: Array
    """"converged" for an answer, and "not_found" for none; "time_limit" and others as for paths."""
    row: Array
    """The position of each entry's row among the given ones."""
    probability: Array
    """What the classifier gives `value`."""
    distance: Array
    """From the row; NaN without an answer."""
    changes: Array
    """How many columns or values differ."""
    broken_laws: Array
    """Not 0 only if no answer was found that keeps all laws of the table."""

    def __init__(self, space: "Space", answers: list[Any], rows: Rows, level: float | None) -> None:
        self._space, self._answers, self._rows, self._level = space, answers, rows, level
        self.status = np.array([answer.outcome for answer in answers], object)
        self.probability = np.array([answer.probabilities[-1] for answer in answers])
        self.distance = np.array([answer.distance for answer in answers])
        self.row, self.changes, self.broken_laws = (
            np.array([getattr(answer, name) for answer in answers], int) for name in ("row", "changes", "broken_laws")
        )
        ends = np.array([answer.steps[-1] for answer in answers]).reshape(len(answers), rows.cells.shape[1])
        self.value = rows.like(ends, self.row)
        if failed := np.count_nonzero(self.status != "converged"):
            message = f"{failed} of {len(answers)} result(s) were not found or did not converge; see their status"
            warn(message, ConvergenceWarning)

    def __repr__(self) -> str:
        return f"<Counterfactuals: {np.isfinite(self.distance).sum()} answer(s) for {len(self._rows.cells)} row(s)>"

    def steps(self, entry: int) -> tuple[Any, Array]:
        """The rows on the way from the given one to the answer at position `entry`, and their probabilities."""
        answer = self._answers[entry]
        return self._rows.like(
            np.array(answer.steps), np.full(len(answer.steps), answer.row)
        ), answer.probabilities.copy()

    def path(self, entry: int) -> Path:
        """The latent path of the answer at position `entry`."""
        points, error, steps, reach = self._answers[entry].path()
        if not len(points):
            raise _native.InputError("this entry has no latent path; see its steps")
        return Path(points, self.distance[entry], error, self.status[entry], steps, self._space, reach)

    def report(self, *, title: str = "") -> Report:
        """For a table, each answer's changes and its probability along the way; for pictures, their strips."""
        if self._level is None:
            raise _native.InputError("a report shows rows of data; plot a path, or start from rows with counterfactual")
        native = self._space._need_native("a report")
        return Report(lambda options: _native.counterfactual_report(native, self._answers, self._level, options), title)


@dataclass(frozen=True)
class UnequalPairs:
    """Near pairs of rows, by their positions, from the widest gap in probability down. `first` has the lower one.

    `swapped_probability` is that of the first row with the second's protected cells. As much of the gap as it closes is
    due to those alone.
    """

    first: Array
    second: Array
    distance: Array
    first_probability: Array
    second_probability: Array
    swapped_probability: Array
    status: Array


def _range(native: Any, column: Any, allowed: Any) -> tuple[str, float, float, list[str]]:
    schema, name = _native.table_schema(native), label_of(column).strip()
    with_categories = {own.lower() for own, kinds in zip(schema.names(), schema.categories(), strict=False) if kinds}
    values = [allowed] if isinstance(allowed, str) else list(allowed)
    if values and (name.lower() in with_categories or any(isinstance(value, str) for value in values)):
        return name, -math.inf, math.inf, [label_of(value).strip() for value in values]
    if len(values) != 2:
        raise _native.InputError(f"the range of '{name}' is {allowed!r}; give (low, high), or a list of categories")
    low, high = values
    return name, -math.inf if low is None else float(low), math.inf if high is None else float(high), []


def _names(columns: Any) -> list[str]:
    return [name.strip() for name in labels_of(columns)]


class Explaining:
    """A space's methods on a classifier's decisions."""

    def counterfactual(
        self,
        rows: Any,
        classifier: Any,
        target: Any,
        *,
        fixed: Any = (),
        rising: Any = (),
        falling: Any = (),
        ranges: Mapping[Any, Any] | None = None,
        probability: float = 0.5,
        count: int = 1,
        ignore_laws: bool = False,
        frames: int = 8,
        tolerance: float = TOLERANCE,
        time_limit: float = math.inf,
        start: str = "auto",
        progress: bool | Show = True,
    ) -> Counterfactuals:
        """As `geodesica counterfactual`: the least that must change in each row for the classifier to accept it.

        rows: a pandas frame, or an array of rows or pictures.
        classifier: a function from such rows to probabilities, an estimator with `predict_proba`, a PyTorch module,
            an ONNX file or a `Classifier`. Modules and ONNX files get values like the decoder's: a 0 or 1 for each
            category.
        target: a column of the probabilities. A text is the name of a class, as any target is for a `Classifier`.
        fixed, rising, falling: columns that stay, only rise or only fall, by their names or their numbers from 1.
        ranges: for a column, (low, high) with None for an open end, or a list of the categories that it may hold.
        probability: what the target's probability has to pass.
        count: the most answers for a row of a table, each with other columns.
        ignore_laws: whether a table's columns change regardless of how they depend on each other.
        frames: the steps on the way, for data that is no table.
        options: `time_limit` and `progress`, and for data that is no table `tolerance` and `start`.
        """
        options = options_of(tolerance, time_limit, start, progress)
        space = cast("Space", self)
        native = space._need_native("a counterfactual")
        given = rows_for(native, rows)
        decision = decision_of(native, classifier, target, given)
        limits = [_range(native, column, allowed) for column, allowed in (ranges or {}).items()]
        with space._solver("rows", options) as solver:
            wanted = _native.CounterfactualOptions(
                probability, solver, frames, _names(fixed), _names(rising), _names(falling), limits, count, ignore_laws
            )
            answers = _native.counterfactuals(native, space._metric, given.cells, decision, wanted)
        return Counterfactuals(space, answers, given, probability)

    def path_to_class(
        self,
        points: Any,
        classifier: Any,
        target: Any,
        *,
        probability: float = 0.5,
        frames: int = 8,
        tolerance: float = TOLERANCE,
        time_limit: float = math.inf,
        start: str = "auto",
        progress: bool | Show = True,
    ) -> Counterfactuals:
        """As `geodesica counterfactual --latent`: the shortest path from each latent point to one that is accepted.

        The classifier is given decoded points, and the result's `value` holds latent ones. The other parameters are
        those of `counterfactual`. This also works for a decoder on the callback route.
        """
        options = options_of(tolerance, time_limit, start, progress)
        space = cast("Space", self)
        starts, native = space._points(points)[0], space._exported()
        outputs = Rows(starts[:0], space.output_shape, np.float32)
        if native is not None or is_native(classifier):
            native = space._need_native("such a classifier")
            outputs = Decoded(native) if _native.holds_table(native) else outputs
            decision = decision_of(native, classifier, target, outputs).after_decoding(native)
        else:
            decide = function_of(classifier, target, outputs)
            decision = _native.Decision.of_function(lambda z, sources: decide(space.decode(z), sources))
        with space._solver("points", options) as solver:
            wanted = _native.CounterfactualOptions(probability, solver, frames, [], [], [], [], 1, False)
            answers = _native.paths_to_class(space._manifold, space.codes, starts, decision, wanted)
        return Counterfactuals(space, answers, Rows(starts, starts.shape[1:], np.float64), None)

    def fairness(
        self,
        rows: Any,
        classifier: Any,
        target: Any,
        *,
        protected: Any = (),
        neighbors: int = 5,
        top: int = 20,
        tolerance: float = TOLERANCE,
        time_limit: float = math.inf,
        start: str = "auto",
        progress: bool | Show = True,
    ) -> UnequalPairs:
        """As `geodesica fairness`: the near pairs of rows that the classifier treats most differently.

        rows, classifier, target, options: as for `counterfactual`.
        protected: a table's columns in which a difference costs nothing.
        neighbors: how many of each row's nearest others count as near.
        top: the most pairs to list.
        """
        options = options_of(tolerance, time_limit, start, progress)
        space = cast("Space", self)
        native = space._need_native("fairness")
        given = rows_for(native, rows)
        decision = decision_of(native, classifier, target, given)
        with space._solver("rows", options) as solver:
            ends, figures, codes = _native.unequal_pairs(
                native, space._metric, given.cells, decision, _names(protected), neighbors, top, solver
            )
        return UnequalPairs(*ends.T, *figures.T, status_of(codes))  # type: ignore[call-arg]
