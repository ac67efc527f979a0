"""Plain messages for arguments of the wrong type, and warnings that point at the user's line."""

import functools
import inspect
import numbers
import sys
import types
import typing
import warnings
from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from typing import Any, ParamSpec, TypeVar

import numpy as np

import geodesica._native as _native

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

# For each annotation: the types that may stand for it, and its name in a message.
_KINDS: dict[Any, tuple[Any, str]] = {
    int: (numbers.Integral, "a whole number"),
    float: (numbers.Real, "a number"),
    bool: (bool | np.bool_, "True or False"),
    str: (str, "a text"),
    PathLike: (PathLike, "a path"),
    Mapping: (Mapping, "a dict"),
    Sequence: (list | tuple | range | np.ndarray, "a list"),
    tuple: (tuple, "a tuple"),
    Callable: (Callable, "a function"),
    types.NoneType: (types.NoneType, "None"),
}


class WrongType(_native.InputError, TypeError):
    """Bad input, which callers may also catch as the TypeError that Python would raise."""


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    frame, level = sys._getframe(), 1
    while frame.f_back is not None and (frame.f_globals.get("__package__") or "").partition(".")[0] == "geodesica":
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


def _wanted(value: Any, annotation: object) -> str:
    """What the annotation asks for in words, if the value is something else."""
    origin, arguments = typing.get_origin(annotation) or annotation, typing.get_args(annotation)
    if origin in (types.UnionType, typing.Union):
        choices = [_wanted(value, choice) for choice in arguments]
        return " or ".join(choices) if all(choices) else ""
    kinds, name = _KINDS.get(origin, (object, ""))
    if not isinstance(value, kinds):
        return name
    wrong = next(filter(None, (_wanted(item, arguments[0]) for item in value)), "") if origin is Sequence else ""
    return wrong and f"a list in which each is {wrong}"


def _find_fault(function: Callable[..., Any], arguments: tuple[Any, ...], keywords: dict[str, Any]) -> str:
    signature = inspect.signature(function)
    parameters = signature.parameters
    takes_any = any(parameter.kind == parameter.VAR_KEYWORD for parameter in parameters.values())
    if not takes_any and (unknown := [name for name in keywords if name not in parameters]):
        return f"there is no argument '{unknown[0]}'; choose among {', '.join(sorted(parameters.keys() - {'self'}))}"
    try:
        given = signature.bind(*arguments, **keywords).arguments
    except TypeError:
        return ""  # Python's own message says what is missing.
    for name, value in given.items():
        if wanted := _wanted(value, parameters[name].annotation):
            return f"{name} has the type {type(value).__name__}; give {wanted}"
    return ""


def explaining(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """The same function, but where it fails on an argument's type, the error names that argument."""

    @functools.wraps(function)
    def call(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result:
        try:
            return function(*arguments, **keywords)
        except (TypeError, AttributeError) as error:
            fault = "" if isinstance(error, WrongType) else _find_fault(function, arguments, keywords)
            if not fault and "incompatible function arguments" in str(error):
                fault = "an argument has the wrong type or shape, or a seed is negative; see its help"
            if not fault:
                raise
            raise WrongType(f"{function.__name__}: {fault}") from None

    return call
