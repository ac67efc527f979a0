"""Other ways to a counterfactual. Each gives a frame with the index of the rows that it has answered."""

import contextlib
import io
import random
import signal
import warnings
from typing import Any

import numpy as np
import pandas as pd
from decision_tables import Table, numeric

# DiCE's genetic search never ends on some rows.
SECONDS_A_ROW = 3


class OutOfTime(BaseException):
    pass


def distance(table: Table, a: Any, b: Any, scale: str = "std") -> Any:
    """A changed category counts 1, and a number its change in standard deviations, or with "range" in those."""
    total = 0.0
    for name, column in table.rows.items():
        first, second = np.asarray(a[name]), np.asarray(b[name])
        if column.dtype == object:
            total = total + (first != second)
        else:
            total = total + np.abs(first - second) / (column.std() if scale == "std" else np.ptp(column))
    return total


def dice(table: Table, model: Any, rows: pd.DataFrame, method: str) -> pd.DataFrame:
    import dice_ml

    def give_up(*_: object) -> None:
        raise OutOfTime

    known = table.rows.assign(outcome=table.accepted.astype(int))
    data = dice_ml.Data(dataframe=known, continuous_features=numeric(rows), outcome_name="outcome")
    explainer = dice_ml.Dice(data, dice_ml.Model(model=model, backend="sklearn"), method=method)
    free = [name for name in rows if name not in table.fixed]
    signal.signal(signal.SIGPROF, give_up)
    random.seed(0)
    np.random.seed(0)  # noqa: NPY002
    answers = {}
    for index in rows.index:
        ranges = {name: [rows.at[index, name], table.rows[name].max()] for name in table.rising}
        signal.setitimer(signal.ITIMER_PROF, SECONDS_A_ROW)
        with (
            contextlib.suppress(OutOfTime, Exception),  # It raises if it finds nothing.
            contextlib.redirect_stderr(io.StringIO()),
            contextlib.redirect_stdout(io.StringIO()),
            warnings.catch_warnings(action="ignore"),
        ):
            found = explainer.generate_counterfactuals(
                rows.loc[[index]], 1, desired_class=1, features_to_vary=free, permitted_range=ranges or None
            ).cf_examples_list[0]
            sparse = found.final_cfs_df_sparse
            answers[index] = (found.final_cfs_df if sparse is None else sparse).iloc[0][rows.columns]
        signal.setitimer(signal.ITIMER_PROF, 0)
    frame = pd.DataFrame(answers.values(), list(answers), rows.columns)
    return frame.astype(dict.fromkeys(numeric(rows), float))


def greedy(table: Table, model: Any, rows: pd.DataFrame) -> pd.DataFrame:
    """Takes the nearest single change that is accepted, and until there is one, that which gains most."""
    moves = [
        (name, value)
        for name, column in table.rows.drop(columns=table.fixed).items()
        for value in (column if column.dtype == object else column.quantile(np.linspace(0, 1, 21), "nearest")).unique()
    ]
    answers = {}
    for index, row in rows.iterrows():
        allowed = [(name, value) for name, value in moves if name not in table.rising or value >= row[name]]
        now = row.to_dict()
        for _ in rows.columns:
            trials = pd.DataFrame([now | {name: value} for name, value in allowed])
            chances = model.predict_proba(trials)[:, 1]
            if chances.max() > 0.5:
                answers[index] = trials.iloc[np.where(chances > 0.5, distance(table, trials, row), np.inf).argmin()]
                break
            now = trials.iloc[chances.argmax()].to_dict()
    return pd.DataFrame(answers.values(), list(answers), rows.columns)


def nearest_accepted(table: Table, model: Any, rows: pd.DataFrame) -> pd.DataFrame:
    """The nearest row of the data that is accepted with the fixed columns of the one to explain."""
    donors = table.rows[model.predict_proba(table.rows)[:, 1] > 0.5]
    answers = {}
    for index, row in rows.iterrows():
        trials = donors.assign(**row[table.fixed], **{name: donors[name].clip(row[name]) for name in table.rising})
        trials = trials[model.predict_proba(trials)[:, 1] > 0.5]
        if len(trials):
            answers[index] = trials.iloc[distance(table, trials, row).argmin()]
    return pd.DataFrame(answers.values(), list(answers), rows.columns)
