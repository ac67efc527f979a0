"""Counterfactuals beside DiCE, a greedy search and the nearest accepted row, all on one thread."""

import argparse
import functools
import pickle
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import peer_counterfactuals as peers
from decision_tables import TABLES, Table, numeric, pipeline
from program import print_header, print_row
from sklearn.ensemble import RandomForestClassifier
from threadpoolctl import threadpool_limits

PEERS: dict[str, Callable[..., pd.DataFrame]] = {
    "DiCE random": functools.partial(peers.dice, method="random"),
    "DiCE genetic": functools.partial(peers.dice, method="genetic"),
    "greedy": peers.greedy,
    "nearest accepted": peers.nearest_accepted,
}


class Judge:
    """Two measures of how odd a row is, from rows that no method has seen."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self.forests = {}
        values = self.values(table.rows)
        for name in table.rows:
            forest = RandomForestClassifier(30, min_samples_leaf=5, max_features=0.3, random_state=0)
            self.forests[name] = forest.fit(self.without(values, name), self.bins(table.rows, name))

    def values(self, rows: pd.DataFrame) -> pd.DataFrame:
        return pd.get_dummies(rows, prefix_sep="=").reindex(
            columns=pd.get_dummies(self.table.rows, prefix_sep="=").columns, fill_value=False
        )

    @staticmethod
    def without(values: pd.DataFrame, name: str) -> Any:
        return values[[column for column in values if column.partition("=")[0] != name]].to_numpy(float)

    def bins(self, rows: pd.DataFrame, name: str) -> Any:
        known = self.table.rows[name]
        if known.dtype == object:
            return rows[name].to_numpy()
        return np.searchsorted(np.unique(known.quantile(np.arange(1, 10) / 10)), rows[name])

    def surprise(self, rows: pd.DataFrame) -> Any:
        """−Σ log p(a column's category or decile | the other columns), by random forests."""
        values, total = self.values(rows), 0
        for name, forest in self.forests.items():
            chances = forest.predict_proba(self.without(values, name))
            total -= np.log((chances * (forest.classes_ == self.bins(rows, name)[:, None])).sum(1) + 1e-3)
        return total

    def remoteness(self, rows: pd.DataFrame) -> Any:
        """The mean distance to the five nearest rows."""
        return np.array(
            [np.sort(peers.distance(self.table, self.table.rows, row))[:5].mean() for _, row in rows.iterrows()]
        )


def is_valid(table: Table, model: Any, rows: pd.DataFrame, answers: pd.DataFrame) -> Any:
    valid = model.predict_proba(answers)[:, 1] > 0.5
    valid &= (answers[table.fixed] == rows[table.fixed]).all(axis=1)
    valid &= (answers[table.rising] >= rows[table.rising]).all(axis=1)
    for name, column in table.rows.items():
        if column.dtype == object:
            possible = answers[name].isin(column)
        else:
            possible = answers[name].between(rows[name].clip(None, column.min()), rows[name].clip(column.max()))
            possible &= column.dtype == float or answers[name] % 1 == 0
        valid &= possible | (answers[name] == rows[name])
    return valid


def scores(table: Table, judge: Judge, model: Any, rows: pd.DataFrame, answers: pd.DataFrame) -> pd.DataFrame:
    """Of the valid answers."""
    answers = answers.astype(dict.fromkeys(numeric(rows), float))
    if len(answers):
        answers = answers[is_valid(table, model, rows.loc[answers.index], answers)]
    if not len(answers):
        return pd.DataFrame(columns=["changes", "std", "range", "surprise", "remoteness", "lawful"], dtype=float)
    rows = rows.loc[answers.index]
    return pd.DataFrame(
        {
            "changes": (answers != rows).sum(axis=1),
            "std": peers.distance(table, rows, answers),
            "range": peers.distance(table, rows, answers, "range"),
            "surprise": judge.surprise(answers) - judge.surprise(rows),
            "remoteness": judge.remoteness(answers) - judge.remoteness(rows),
            "lawful": table.obeys(answers) if table.obeys else np.nan,
        }
    )


def dominates(theirs: pd.DataFrame, ours: pd.DataFrame) -> bool:
    """Nearer by either distance and more plausible by either judge, in the mean over the rows that both answer."""
    better = (theirs - ours).dropna(subset="std").mean() < 0
    return bool(better[["std", "range"]].any() and better[["surprise", "remoteness"]].any())


def timed(work: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    began = time.process_time()
    return work(*arguments), time.process_time() - began


def kept(file: Path, work: Callable[..., Any], *arguments: Any) -> Any:
    if not file.exists():
        file.write_bytes(pickle.dumps(timed(work, *arguments)))
    return pickle.loads(file.read_bytes())


def fit(table: Table) -> Any:
    import geodesica

    geodesica.set_threads(1)
    return geodesica.Space.fit(table.rows, 8, categorical="auto", progress=False)


def ours(space: Any, table: Table, model: Any, rows: pd.DataFrame) -> pd.DataFrame:
    import geodesica

    geodesica.set_threads(1)
    found = space.counterfactual(rows, model.predict_proba, 1, fixed=table.fixed, rising=table.rising, progress=False)
    return found.value[found.status == "converged"]


def compare(name: str, seed: int, count: int, folder: Path, peers_only: bool) -> None:
    whole = TABLES[name](seed)
    trains = np.random.default_rng(seed).random(len(whole.rows)) < 0.6
    table = replace(whole, rows=whole.rows[trains], accepted=whole.accepted[trains])
    unseen = whole.rows[~trains]
    for kind in ("trees", "network"):
        model = kept(folder / f"{name} {kind}", pipeline, kind, table.rows, table.accepted, seed)[0]
        rows = unseen[model.predict_proba(unseen)[:, 1] < 0.5]
        rows = (rows[table.obeys(rows)] if table.obeys else rows)[:count]
        runs = {peer: kept(folder / f"{name} {kind} {peer}", work, table, model, rows) for peer, work in PEERS.items()}
        judge = kept(folder / f"{name} judge", Judge, replace(whole, rows=unseen))[0]
        if peers_only:
            continue
        space, fitting = kept(folder / f"{name} space", fit, table)
        runs = {"geodesica": timed(ours, space, table, model, rows)} | runs
        scored = {method: scores(table, judge, model, rows, answers) for method, (answers, _) in runs.items()}
        answered = set().union(*(each.index for each in scored.values()))
        print(f"\n{name}, {kind}: {len(answered)} of {len(rows)} rows have an answer; fit took {fitting:.1f} s")
        names = ("valid", "invalid", "columns", "distance", "by range", "surprise", "remoteness", "lawful", "seconds")
        print_header("method", *names, "nearer and more plausible")
        for method, each in scored.items():
            answers, seconds = runs[method]
            means = (f"{each[key].mean():.2f}" for key in ("std", "range", "surprise", "remoteness"))
            lawful = f"{each.lawful.mean():.0%}" if table.obeys else ""
            verdict = "yes" if dominates(each.astype(float), scored["geodesica"].astype(float)) else "no"
            counts = (len(each), len(answers) - len(each), f"{each.changes.median():g}")
            print_row(method, *counts, *means, lawful, f"{seconds:.2f}", verdict)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=list(TABLES))
    parser.add_argument("--seed", type=int, default=2, help="the constants were chosen on seed 1")
    parser.add_argument("--rows", type=int, default=100)
    parser.add_argument("--keep", type=Path, help="a folder that keeps the models and the peers' answers for reuse")
    parser.add_argument("--peers-only", action="store_true", help="only fill that folder")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, threadpool_limits(1):
        store = (options.keep or Path(scratch)) / f"seed {options.seed}, {options.rows} rows"
        store.mkdir(parents=True, exist_ok=True)
        for title in options.tables:
            compare(title, options.seed, options.rows, store, options.peers_only)
