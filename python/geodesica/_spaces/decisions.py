"""Users' classifiers as the native module's decisions."""

import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

import geodesica._native as _native

from .._base.types import Array
from .._data.inputs import array_of
from .._data.tables import is_frame, label_of, tell
from .._models.classifier import Classifier
from .given_rows import Rows

if TYPE_CHECKING:
    import torch


def _from_logits(logits: Array) -> Array:
    """A single logit is that of the second class."""
    table = np.asarray(logits, np.float64).reshape(len(logits), -1)
    table = np.c_[np.zeros(len(table)), table] if table.shape[1] == 1 else table
    shares = np.exp(table - table.max(1, keepdims=True))
    return np.asarray(shares / shares.sum(1, keepdims=True))


def _network(module: "torch.nn.Module") -> Callable[[Array], Array]:
    """A PyTorch module's probabilities. Its outputs are told from logits as those of an ONNX file are."""
    import torch

    from .._decoding.in_torch import TorchBackend
    from .._decoding.outputs import Reading

    backend = TorchBackend(module, None, (-1,), Reading())
    gives_probabilities: list[bool] = []

    def run(values: Array) -> Array:
        with backend.guard.evaluating(), torch.no_grad():
            outputs = module(torch.tensor(values, dtype=backend.dtype, device=backend.device))
        outputs = getattr(outputs, "logits", outputs)
        if isinstance(outputs, tuple | list):
            outputs = next((output for output in outputs if output.is_floating_point()), outputs[0])
        return array_of(outputs.reshape(len(values), -1).cpu().double())

    def probabilities(values: Array) -> Array:
        if not gives_probabilities:
            probed = run(_native.score_probes(values[0].size).reshape(-1, *values.shape[1:]))
            gives_probabilities.append(_native.are_probabilities(probed.astype(np.float32)))
            tell([_native.note_on_scores(gives_probabilities[0], probed.shape[1])])
        outputs = np.concatenate([run(part) for part in np.array_split(values, 1 + values.size // 2**20) if len(part)])
        return outputs if gives_probabilities[0] else _from_logits(outputs)

    return probabilities


def _probabilities(classifier: Any) -> Callable[[Any], Any]:
    if hasattr(classifier, "predict_proba"):
        return lambda batch: classifier.predict_proba(batch)
    if hasattr(classifier, "decision_function"):
        return lambda batch: _from_logits(classifier.decision_function(batch))
    if not callable(classifier):
        raise _native.InputError(f"a {type(classifier).__name__} gives no probabilities; give a function that does")
    return lambda batch: classifier(batch)


def _entry(target: object, classes: list[str] | None) -> str:
    """A target as `find_entry` takes it. Only a whole number can be an index."""
    if isinstance(target, bool | np.bool_):
        return f"name:{target}" if classes and str(target) in classes else str(int(target))
    if isinstance(target, int | np.integer) or (isinstance(target, str) and target.startswith(("name:", "index:"))):
        return str(target)
    return f"name:{label_of(target)}"


def _of_function(native: _native.Space, classifier: Any, target: object, rows: Rows) -> _native.Decision:
    """From a PyTorch module, an estimator or a function."""
    is_network = "torch" in sys.modules and isinstance(classifier, sys.modules["torch"].nn.Module)
    predict = _network(classifier) if is_network else _probabilities(classifier)
    owner = getattr(classifier, "__self__", classifier)
    classes = [label_of(name) for name in owner.classes_] if hasattr(owner, "classes_") else None
    entry = _entry(target, classes)
    if classes is None and entry.startswith("name:"):
        raise _native.InputError(f"the target is {target!r}; give the number of a column of the probabilities")
    chosen = None if classes is None else _native.find_entry(entry, classes, "class", 0)

    def batch_of(cells: Array, sources: Array) -> Any:
        if is_network:
            return _native.network_values(native, cells).reshape(len(cells), *getattr(rows, "shape", (-1,)))
        batch = rows.like(cells, sources)
        if is_frame(batch):
            batch.index = range(len(batch))
        return batch

    def decide(cells: Array, sources: Array) -> Array:
        batch = batch_of(cells, sources)
        try:
            table = np.asarray(array_of(predict(batch)), np.float64)
        except ValueError:
            # A row with an empty cell is first asked about alone, and scikit-learn refuses it in this way.
            if len(cells) == 1 and np.isnan(cells).any():
                return np.array([np.nan])
            raise
        if table.ndim not in (1, 2) or len(table) != len(cells):
            raise _native.InputError(f"the classifier gave shape {table.shape} for {len(cells)} rows; give a row each")
        table = table.reshape(len(cells), -1)
        table = np.c_[1 - table, table] if table.shape[1] == 1 else table
        column = chosen
        if column is None:
            column = _native.find_entry(entry, [str(k) for k in range(table.shape[1])], "class", 0)
        return np.ascontiguousarray(table[:, column])

    def accepts(cells: Array, sources: Array) -> Array:
        return np.asarray(np.ravel(owner.predict(batch_of(cells, sources))) == owner.classes_[chosen], np.float64)

    decision = _native.Decision.of_function(decide)
    if classes is not None and hasattr(owner, "predict"):
        decision.set_verdict(accepts)
    return decision


def decision_of(native: _native.Space, classifier: Any, target: object, rows: Rows) -> _native.Decision:
    if isinstance(classifier, Classifier):
        return _native.Decision.of_classifier(native, classifier._model, label_of(target))
    if not isinstance(classifier, str | os.PathLike):
        return _of_function(native, classifier, target, rows)
    entry = label_of(target) if Path(classifier).is_dir() else _entry(target, None)
    decision = _native.Decision.of_file(native, classifier, entry)
    tell(decision.notes)
    return decision
