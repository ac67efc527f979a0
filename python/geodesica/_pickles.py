"""Finds the modules that the pickles of earlier releases name, at the places that those have now."""

import importlib
import importlib.abc
import importlib.machinery
import sys
from types import ModuleType, SimpleNamespace

_PLACES = {
    "_backends": "_decoding.backends",
    "_classifier": "_models.classifier",
    "_concepts": "_manifolds.concepts",
    "_counterfactual": "_spaces.counterfactual",
    "_flow": "_inference.flow",
    "_hierarchy": "_models.hierarchy",
    "_language": "_decoding.language",
    "_manifold": "_manifolds.manifold",
    "_mixture": "_manifolds.mixture",
    "_numpy": "_decoding.in_numpy",
    "_outputs": "_decoding.outputs",
    "_path": "_manifolds.path",
    "_posterior_checks": "_inference.posterior_checks",
    "_results": "_base.results",
    "_similarity": "_models.similarity",
    "_space": "_spaces.space",
    "_stored": "_models.stored",
    "_torch": "_decoding.in_torch",
    "_torch_guard": "_decoding.torch_guard",
    "_external": "_pickles",
}

# Formats 1 and 2 name this class. Only its attributes are read.
ExternalSpace = SimpleNamespace


class _Finder(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    def find_spec(self, name: str, path: object, target: object = None) -> importlib.machinery.ModuleSpec | None:
        package, _, module = name.partition(".")
        return importlib.machinery.ModuleSpec(name, self) if package == __package__ and module in _PLACES else None

    def exec_module(self, module: ModuleType) -> None:
        place = _PLACES[module.__name__.partition(".")[2]]
        sys.modules[module.__name__] = importlib.import_module(f".{place}", __package__)


sys.meta_path.append(_Finder())
