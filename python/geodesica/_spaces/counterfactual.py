"""Counterfactuals, and individual fairness."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

import geodesica._native as _native

from .._base.checks import warn
from .._base.docstrings import public
from .._base.progress import TOLERANCE, Show, options_of
from .._base.report import Report
from .._base.results import ConvergenceWarning, status_of
from .._base.types import Array, ArrayLike, Data, Labels
from .._data.inputs import labels_of
from .._data.tables import label_of
from .._manifolds.path import Path, PathDetails, detail_arrays
from .base import BaseSpace
from .decisions import decision_of
from .given_rows import Decoded, Frame, Rows, rows_for


class Counterfactuals:
    """The answers of `Space.counterfactual` or `Space.path_to_class`.

    Each attribute has one entry for each answer, in the order of the rows and with a row's best answer first. A row
    without an answer has one entry too.

    Attributes
    ----------
    value
        The answers, in the form of the given rows. A row without an answer stays as it is.
    status
        "converged" for an answer, and "not_found" for none; "time_limit" and others as for an `Estimate`.
    row
        The position of each entry's row among the given ones.
    probability
        That of the target class, which the classifier gives `value`.
    distance
        From the row to its answer; NaN without one.
    changes
        How many columns or values differ.
    broken_laws
        How many dependences between a table's columns the answer breaks. It is 0 unless no answer was found that keeps
        them all.
    """

    value: Any
    status: Array
    row: Array
    probability: Array
    distance: Array
    changes: Array
    broken_laws: Array

    def __init__(
        self, space: BaseSpace, answers: list[_native.Counterfactual], rows: Rows, level: float | None
    ) -> None:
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
            faults = [answer.fault for answer in answers if answer.fault]
            warn("\n".join([message, *faults[:20]]), ConvergenceWarning)

    def __repr__(self) -> str:
        return f"<Counterfactuals: {np.isfinite(self.distance).sum()} answer(s) for {len(self._rows.cells)} row(s)>"

    @public
    def steps(self, entry: int) -> tuple[Any, Array]:
        """The way from a given row to one answer.

        Parameters
        ----------
        entry
            The answer's position in `value`.

        Returns
        -------
        The rows on the way, in the form of the given ones, and the target's probability at each, of shape (steps,).
        """
        answer = self._answers[entry]
        return self._rows.like(
            np.array(answer.steps), np.full(len(answer.steps), answer.row)
        ), answer.probabilities.copy()

    @public
    def path(self, entry: int) -> Path:
        """The latent path to one answer. An answer for a table has none; see `steps`.

        Parameters
        ----------
        entry
            The answer's position in `value`.

        Returns
        -------
        The `Path`.
        """
        points, error, steps, reach, native = self._answers[entry].path()
        if not len(points):
            raise _native.InputError("this entry has no latent path; see its steps")
        details = PathDetails(*detail_arrays(native))[0]
        return Path(points, self.distance[entry], error, self.status[entry], steps, self._space, reach, details)

    @public
    def report(self, *, title: str = "") -> Report:
        """Shows each answer's changes to a table and its probability on the way, or the frames of a picture.

        Parameters
        ----------
        {title}

        Returns
        -------
        A `Report`, which a notebook shows and `Report.save` writes.
        """
        if self._level is None:
            raise _native.InputError("a report shows rows of data; plot a path, or start from rows with counterfactual")
        native, level = self._space._source, self._level
        return Report(lambda options: _native.counterfactual_report(native, self._answers, level, options), title)


@dataclass(frozen=True)
class UnequalPairs:
    """Rows that are alike but are treated differently, from `Space.fairness`.

    Each attribute has the shape (pairs,), from the widest gap in probability down.

    Attributes
    ----------
    first, second
        The two rows' positions among the given ones. The first has the lower probability.
    distance
        Between them, without the protected columns.
    first_probability, second_probability
        What the classifier gives each for the target class.
    swapped_probability
        That of the first row with the second's protected cells. As much of the gap as it closes is due to those cells
        alone. NaN if no column is protected.
    status
        How the solver of the distance ended, as for an `Estimate`.
    """

    first: Array
    second: Array
    distance: Array
    first_probability: Array
    second_probability: Array
    swapped_probability: Array
    status: Array


def _range(native: _native.Space, column: object, allowed: Any) -> tuple[str, float, float, list[str]]:
    schema, name = _native.table_schema(native), label_of(column).strip()
    with_categories = {own.lower() for own, kinds in zip(schema.names(), schema.categories(), strict=False) if kinds}
    values = [allowed] if isinstance(allowed, str) else list(allowed)
    if values and (name.lower() in with_categories or any(isinstance(value, str) for value in values)):
        return name, -math.inf, math.inf, [label_of(value).strip() for value in values]
    if len(values) != 2:
        raise _native.InputError(f"the range of '{name}' is {allowed!r}; give (low, high), or a list of categories")
    low, high = values
    return name, -math.inf if low is None else float(low), math.inf if high is None else float(high), []


def _names(columns: Labels | None, rows: Rows) -> list[str]:
    """A frame's own labels count too where the space has no names, as for columns 0, 1, 2."""
    names = [name.strip() for name in labels_of(columns)]
    if not isinstance(rows, Frame) or rows.schema.names():
        return names
    labels = [label_of(label) for label in rows.frame.columns[rows.places]]
    return [f"index:{1 + _native.find_entry(name, labels, 'column', 1)}" for name in names]


class Explaining(BaseSpace):
    """A space's methods on a classifier's decisions."""

    @public
    def counterfactual(
        self,
        rows: Data,
        classifier: Any,
        target: str | int,
        *,
        fixed: Labels = (),
        rising: Labels = (),
        falling: Labels = (),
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
        """The least that must change in each row for a classifier to give it the target class.

        The space, which is fitted to the same kind of data, tells what is plausible. The search is local, so a cheaper
        answer can exist. This is ``geodesica counterfactual``, and needs an exported decoder.

        Parameters
        ----------
        rows
            A pandas frame, or an array of rows or pictures of shape (n, ...).
        {classifier, target}
        fixed, rising, falling
            The columns of a table that must not change, may only rise, or may only fall; by their names or their
            numbers from 1.
        ranges
            For a column's name, (low, high) with None for an open end, or a list of the categories that it may hold.
        probability
            What the target's probability has to pass. A higher one goes further into the class.
        count
            The most answers for a row of a table, each with other columns.
        ignore_laws
            Whether a table's columns may change regardless of how they depend on each other in the data.
        frames
            For data that is no table, the number of rows in an answer's `Counterfactuals.steps`.
        tolerance, start
            As for `path`. They count only for data that is no table, whose answers are the ends of latent paths.
        {time_limit, progress}

        Returns
        -------
        `Counterfactuals`, whose `value` holds the changed rows in the form of `rows`.
        """
        options = options_of(tolerance, time_limit, start, progress)
        native = self._source
        given = rows_for(native, rows)
        decision = decision_of(native, classifier, target, given)
        limits = [_range(native, _names([name], given)[0], allowed) for name, allowed in (ranges or {}).items()]
        with self._solver("rows", options) as solver:
            named = _names(fixed, given), _names(rising, given), _names(falling, given)
            wanted = _native.CounterfactualOptions(probability, solver, frames, *named, limits, count, ignore_laws)
            answers = _native.counterfactuals(native, self._metric, given.cells, decision, wanted)
        return Counterfactuals(self, answers, given, probability)

    @public
    def path_to_class(
        self,
        points: ArrayLike,
        classifier: Any,
        target: str | int,
        *,
        probability: float = 0.5,
        frames: int = 8,
        tolerance: float = TOLERANCE,
        time_limit: float = math.inf,
        start: str = "auto",
        progress: bool | Show = True,
    ) -> Counterfactuals:
        """The shortest path from each latent point to any that a classifier takes for the target class.

        This is ``geodesica counterfactual --latent``.

        Parameters
        ----------
        points
            Shape (dim,), the index of a code, or shape (n, dim).
        classifier
            As for `counterfactual`. It is given decoded points.
        {target}
        probability
            What the target's probability has to pass. A higher one goes further into the class.
        frames
            The number of points in an answer's `Counterfactuals.steps`.
        {tolerance, time_limit, start, progress}

        Returns
        -------
        `Counterfactuals`, whose `value` holds the paths' ends, of shape (n, dim), and whose `Counterfactuals.path`
        gives each path.
        """
        options = options_of(tolerance, time_limit, start, progress)
        starts, native = self._points(points)[0], self._source
        outputs = Decoded(native) if _native.holds_table(native) else Rows(starts[:0], self.output_shape, np.float32)
        decision = decision_of(native, classifier, target, outputs).after_decoding(native)
        with self._solver("points", options) as solver:
            wanted = _native.CounterfactualOptions(probability, solver, frames, [], [], [], [], 1, False)
            answers = _native.paths_to_class(self._manifold, self.codes, starts, decision, wanted)
        return Counterfactuals(self, answers, Rows(starts, starts.shape[1:], np.float64), None)

    @public
    def fairness(
        self,
        rows: Data,
        classifier: Any,
        target: str | int,
        *,
        protected: Labels = (),
        neighbors: int = 5,
        top: int = 20,
        tolerance: float = TOLERANCE,
        time_limit: float = math.inf,
        start: str = "auto",
        progress: bool | Show = True,
    ) -> UnequalPairs:
        """The pairs of like rows that a classifier treats most differently, as from ``geodesica fairness``.

        Parameters
        ----------
        rows
            A pandas frame, or an array of rows or pictures of shape (n, ...).
        {classifier, target}
        protected
            The columns of a table, such as sex, in which a difference does not make two rows less alike.
        neighbors
            How many of each row's nearest others count as alike.
        top
            The most pairs to list.
        tolerance, start
            As for `path`. They count only for data that is no table, whose rows are as far apart as their codes.
        time_limit
            Seconds after which the pairs that were found so far are returned.
        {progress}

        Returns
        -------
        The `UnequalPairs`.
        """
        options = options_of(tolerance, time_limit, start, progress)
        native = self._source
        given = rows_for(native, rows)
        decision = decision_of(native, classifier, target, given)
        with self._solver("rows", options) as solver:
            ends, figures, codes = _native.unequal_pairs(
                native, self._metric, given.cells, decision, _names(protected, given), neighbors, top, solver
            )
        return UnequalPairs(*ends.T, *figures.T, status_of(codes))  # type: ignore[call-arg]
