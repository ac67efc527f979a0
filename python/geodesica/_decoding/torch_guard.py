"""Runs a user's PyTorch function in evaluation mode, and leaves every module that it touches as it was."""

import contextlib
import functools
import inspect
import threading
from collections.abc import Iterator, Mapping
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

import geodesica._native as _native

# A lambda, the object that it names, that object's list, and the module in it.
_SEARCH_DEPTH = 4
_MOST_SEARCHED = 256


def modules_behind(value: Any, depth: int = _SEARCH_DEPTH) -> list[torch.nn.Module]:
    """The modules that a callable holds or names. Their own methods may read `training` without being called."""
    if isinstance(value, torch.nn.Module):
        return [value]
    if depth == 0 or inspect.ismodule(value) or inspect.isclass(value):
        return []
    parts: list[Any] = []
    if inspect.ismethod(value):
        return modules_behind(value.__self__, depth) or modules_behind(value.__func__, depth)
    if isinstance(value, functools.partial):
        parts = [value.func, *value.args, *value.keywords.values()]
    elif inspect.isfunction(value):
        with contextlib.suppress(ValueError):  # A cell that is still empty.
            parts += [cell.cell_contents for cell in value.__closure__ or ()]
        parts += [*(value.__defaults__ or ()), *(value.__globals__.get(name) for name in value.__code__.co_names)]
    elif isinstance(value, list | tuple | Mapping):
        parts = list(value.values() if isinstance(value, Mapping) else value) if len(value) < _MOST_SEARCHED else []
    else:
        parts = list(getattr(value, "__dict__", {}).values())
    return [module for part in parts for module in modules_behind(part, depth - 1)]


def _storages(values: Any) -> dict[int, torch.Tensor]:
    plain = (leaf for leaf in tree_leaves(values) if type(leaf) in (torch.Tensor, torch.nn.Parameter))
    return {tensor.untyped_storage().data_ptr(): tensor for tensor in plain if tensor.layout == torch.strided}


class _Writes(TorchDispatchMode):
    """Keeps a copy of each tensor from before the call that an operator is about to write to."""

    supports_higher_order_operators = True

    def __init__(self) -> None:
        super().__init__()
        self.made: set[int] = set()
        self.wrapped: set[int] = set()
        self.copies: list[tuple[torch.Tensor, torch.Tensor]] = []

    def __torch_dispatch__(self, operator: Any, types: object, arguments: Any = (), keywords: Any = None) -> Any:
        keywords = keywords or {}
        # `deepcopy` takes memory without an operator, wraps it and its source in tensors by `set_`, and then copies.
        if operator is torch.ops.aten.copy_.default and _storages(arguments).keys() <= self.wrapped:
            self.made |= _storages(arguments[0]).keys()
        declared = operator._schema.arguments if hasattr(operator, "_schema") else []
        for i, argument in enumerate(declared):
            # Batch normalization does not declare that it writes its statistics.
            if (argument.alias_info and argument.alias_info.is_write) or argument.name.startswith("running_"):
                targets = _storages(arguments[i] if i < len(arguments) else keywords.get(argument.name))
                self.copies += [(each, each.clone()) for address, each in targets.items() if address not in self.made]
        result = operator(*arguments, **keywords)
        if getattr(operator, "overloadpacket", None) is torch.ops.aten.set_:
            self.wrapped |= _storages(result).keys()
        inputs = {} if operator is torch.ops.aten.lift_fresh.default else _storages([arguments, keywords])
        self.made |= _storages(result).keys() - inputs.keys()
        return result

    def undo(self) -> bool:
        """Whether anything had changed."""
        changed = False
        for tensor, copy in reversed(self.copies):
            if _differ(tensor, copy):
                tensor.data.copy_(copy)
                changed = True
        return changed


def _differ(a: Any, b: Any) -> bool:
    """A tensor that was missing or has grown is a cache, and does not count."""
    if a is b or a is None or b is None or a.shape != b.shape:
        return False
    return not torch.equal(a.nan_to_num(), b.nan_to_num().to(a))


class Guard:
    """The modules of one function. Those that cannot be seen from outside are found while it is watched."""

    def __init__(self, function: Any) -> None:
        self.roots = list(dict.fromkeys(modules_behind(function)))

    @contextlib.contextmanager
    def evaluating(self) -> Iterator[list[torch.nn.Module]]:
        """Gives the modules that it will set back. It does not call `eval`, in which some models merge weights."""
        training = [module for root in self.roots for module in root.modules() if getattr(module, "training", False)]
        for module in training:
            module.training = False
        try:
            yield training
        finally:
            for module in training:
                module.training = True

    @contextlib.contextmanager
    def watching(self) -> Iterator[None]:
        """The same, but slower: it finds new modules, undoes any change of state, and raises InputError for one."""
        thread, writes = threading.get_ident(), _Writes()
        buffers = {module: dict(module._buffers.items()) for root in self.roots for module in root.modules()}

        def meet(root: torch.nn.Module, _: object) -> None:
            if root in buffers or threading.get_ident() != thread:
                return
            self.roots.append(root)
            for module in root.modules():
                buffers.setdefault(module, dict(module._buffers.items()))
                if getattr(module, "training", False):
                    training.append(module)
                    module.training = False

        hook = torch.nn.modules.module.register_module_forward_pre_hook(meet)
        try:
            with self.evaluating() as training, writes:
                yield
        finally:
            hook.remove()
            changed = writes.undo()
            for module, old in buffers.items():
                for name in [name for name in old if _differ(old[name], module._buffers[name])]:
                    module._buffers[name], changed = old[name], True
        if changed:
            raise _native.InputError(
                "each call changes the model, as batch normalization does in training; that was undone. "
                "Call eval() before you export or wrap it"
            )
