"""Brings a user's wishes to the native recipe."""

import os
from collections.abc import Callable, Mapping
from typing import Any

import geodesica._native as _native

from .._base.checks import WrongType
from .._data.inputs import array_of, data_of, labels_of
from .._data.tables import is_frame

# As many as a table may have categories.
_MOST_LABELS = 1000


def wished_labels(name: str, labels: object) -> list[str]:
    shape = () if labels is None or isinstance(labels, set) else array_of(labels).shape
    if sum(extent > 1 for extent in shape) > 1 or max(shape, default=0) > _MOST_LABELS:
        raise WrongType(f"{name} takes a few labels, not an array of shape {shape}; give examples as {name}_like")
    return labels_of(labels)


def example_sets(examples: Any, shape: tuple[int, ...], schema: _native.Schema) -> list[Any]:
    """From none, the rows of one set, or the names of files and folders that each hold one."""
    if examples is None:
        return []
    names = examples if isinstance(examples, list | tuple) else [examples]
    if names and all(isinstance(name, str | os.PathLike) for name in names):
        return [os.fspath(name) for name in names]
    if not is_frame(examples) and not hasattr(examples, "tocsr"):
        examples = array_of(examples)
        examples = examples[None] if examples.shape == shape else examples
        if examples.ndim == 0 or examples.size == 0:
            raise _native.InputError("there are no examples; give some outputs, or the name of a file or a folder")
    return [data_of(examples, expected=schema)]


def with_networks(recipe: Any, export: Callable[[Any], bytes]) -> Any:
    """The recipe with the bytes of an ONNX model in place of each PyTorch network."""
    if isinstance(recipe, Mapping):
        return {key: with_networks(value, export) for key, value in recipe.items()}
    if isinstance(recipe, list | tuple):
        return [with_networks(value, export) for value in recipe]
    return export(recipe) if callable(recipe) else recipe
