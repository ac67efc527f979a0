"""What a decoder's outputs mean: read from their kind or their names, and never from a guess."""

import dataclasses
import sys
from collections.abc import Mapping
from types import ModuleType
from typing import Any

import numpy as np

import geodesica._native as _native

from .._base.checks import warn
from .._base.types import Array
from .._data.inputs import array_of

_MEANS = ("mean", "mu", "loc", "reconstruction", "recon_x", "recon")
# These say what they hold only together with a likelihood.
_PARAMETERS = ("logits", "probs", "rate")
# For each name of a spread: whether it is a logarithm, and the power that makes it a standard deviation.
_SPREADS = (
    dict.fromkeys(("std", "stddev", "sigma", "scale"), (False, 1.0))
    | dict.fromkeys(("var", "variance"), (False, 0.5))
    | dict.fromkeys(("log_std", "logstd", "log_sigma", "log_scale"), (True, 1.0))
    | dict.fromkeys(("log_var", "logvar", "log_variance", "log_covariance"), (True, 0.5))
)
_BESIDE_THE_POINT = ("sample", "loss", "commit_loss", "last_hidden_state")
_DISTRIBUTIONS = {
    "Normal": "gaussian",
    "MultivariateNormal": "gaussian",
    "Bernoulli": "bernoulli",
    "Categorical": "categorical",
    "OneHotCategorical": "categorical",
    "Poisson": "poisson",
    "NegativeBinomial": "negative-binomial",
}
_CURE = "wrap it to give a dict with 'mean', and perhaps 'std', 'variance' or 'log_variance'"


def _is_array(value: object) -> bool:
    return hasattr(value, "shape") and hasattr(value, "dtype")


def _functions(array: object) -> ModuleType:
    """The namespace of its framework."""
    return sys.modules["torch"] if hasattr(array, "detach") else getattr(array, "__array_namespace__", lambda: np)()


def _named(result: Any) -> dict[str, Any] | None:
    """The arrays among the entries of a dict or the fields of an object."""
    entries: Any
    if isinstance(result, Mapping):
        entries = dict(result)
    elif hasattr(result, "_asdict"):
        entries = result._asdict()
    elif dataclasses.is_dataclass(result):
        entries = {field.name: getattr(result, field.name) for field in dataclasses.fields(result)}
    else:
        entries = getattr(result, "__dict__", None)
    return None if entries is None else {str(name): value for name, value in entries.items() if _is_array(value)}


@dataclasses.dataclass
class Reading:
    """Turns a decoder's result into its mean, and σ if there is one. It learns the likelihood from a distribution."""

    likelihood: str = ""
    """Empty until the user or the decoder has named one."""
    logits: bool = False
    dispersion: Array = dataclasses.field(default_factory=lambda: np.empty(0))
    notes: set[str] = dataclasses.field(default_factory=set)

    def __post_init__(self) -> None:
        if self.likelihood:
            _native.find_name(self.likelihood, _native.likelihoods, "likelihood")

    @property
    def is_gaussian(self) -> bool:
        return self.likelihood in ("", "gaussian")

    def __call__(self, result: Any) -> list[Any]:
        if hasattr(result, "log_prob"):
            return self._of_distribution(result)
        logits = self.logits
        if _is_array(result):
            outputs = [result]
        elif named := _named(result):
            outputs, logits = self._of_names(named, isinstance(result, tuple))
        else:
            outputs = self._of_sequence(result)
        if logits and self.is_gaussian:
            raise _native.InputError("logits need a distribution; give a likelihood")
        if len(outputs) > 1 and not self.is_gaussian:
            raise _native.InputError(f"a {self.likelihood} decoder has one output, not two; wrap it to give its mean")
        return [self._mean_of_logits(outputs[0])] if logits else outputs

    def _mean_of_logits(self, logits: Any) -> Any:
        xp = _functions(logits)
        # The engine recognizes PyTorch's own operators, and keeps the digits of a probability near 1.
        if self.likelihood == "bernoulli":
            return logits.sigmoid() if hasattr(logits, "sigmoid") else (1 + xp.tanh(logits / 2)) / 2
        if self.likelihood != "categorical":
            return xp.exp(logits)
        if hasattr(logits, "softmax"):
            return logits.softmax(-1)
        weights = xp.exp(logits - logits.max(-1, keepdims=True))
        return weights / weights.sum(-1, keepdims=True)

    def _of_sequence(self, result: Any) -> list[Any]:
        if not isinstance(result, list | tuple) or len(result) not in (1, 2) or not all(map(_is_array, result)):
            given = f"{len(result)} values" if isinstance(result, list | tuple) else f"a {type(result).__name__}"
            raise _native.InputError(f"the decoder must give its mean, and gives {given}; {_CURE}")
        if len(result) == 2 and not self.likelihood:
            raise _native.InputError(
                "the decoder's second output has no name, and may be a standard deviation or a variance; "
                f"if it is a standard deviation, give likelihood='gaussian', and else {_CURE}"
            )
        return list(result)

    def _of_names(self, named: dict[str, Any], is_tuple: bool) -> tuple[list[Any], bool]:
        """The outputs, and whether the first holds logits."""
        means = [name for name in named if name in _MEANS] or [name for name in _PARAMETERS if name in named][:1]
        spreads = [name for name in _SPREADS if name in named]
        others = [name for name in named if name not in (*means, *spreads)]
        if not means and is_tuple and len(others) == 2 and not spreads:
            return self._of_sequence(list(named.values())), self.logits
        means = means or (["sample"] if "sample" in named else others)
        if len(means) != 1:
            raise _native.InputError(f"it is unclear which of the outputs {list(named)} is the mean; {_CURE}")
        if means[0] in _PARAMETERS and not self.likelihood:
            raise _native.InputError(f"the decoder gives '{means[0]}', but not of what; give a likelihood")
        if unused := [name for name in others if name not in (*means, *_BESIDE_THE_POINT, *_PARAMETERS)]:
            self.notes.add(f"the decoder's outputs {unused} are not measured; if one is a spread, {_CURE}")
        outputs = [named[means[0]]]
        if spreads:
            spread, (is_log, power) = named[spreads[0]], _SPREADS[spreads[0]]
            xp = _functions(spread)
            outputs.append(xp.exp(power * spread) if is_log else spread if power == 1 else xp.sqrt(spread))
        return outputs, self.logits or means[0] == "logits"

    def _of_distribution(self, distribution: Any) -> list[Any]:
        while type(distribution).__name__ == "Independent":
            distribution = distribution.base_dist
        name = type(distribution).__name__
        kind = _DISTRIBUTIONS.get(name)
        if kind is None or (name == "MultivariateNormal" and distribution.scale_tril.tril(-1).any()):
            known = "a Normal with independent values, Bernoulli, Categorical, Poisson or NegativeBinomial"
            raise _native.InputError(f"the decoder gives a {name}; give {known}, or wrap it to give its mean")
        if self.likelihood not in ("", kind):
            raise _native.InputError(f"the decoder gives a {name}, but the likelihood is {self.likelihood}; drop that")
        self.likelihood = kind
        if kind == "negative-binomial":
            self._take_dispersion(distribution.theta if hasattr(distribution, "theta") else distribution.total_count)
        if kind == "gaussian":
            return [distribution.mean, distribution.stddev if hasattr(distribution, "stddev") else distribution.scale]
        return [distribution.probs if kind in ("bernoulli", "categorical") else distribution.mean]

    def _take_dispersion(self, counts: Any) -> None:
        if self.dispersion.size > 0:
            return
        rows = array_of(counts).astype(np.float64).reshape(len(counts), -1)
        if not np.allclose(rows, rows[0]):
            raise _native.InputError("the negative binomial's dispersion changes with the code; give a fixed one")
        self.dispersion = rows[0]

    def check(self, outputs: list[Array]) -> None:
        """Raises InputError unless these values can be what they are read as, and warns of what was assumed."""
        mean, cure = outputs[0], "if they are logits or log rates, give logits=True"
        if len(outputs) > 1 and (outputs[1] < 0).any():
            raise _native.InputError(f"the second output is negative, and so no standard deviation; {_CURE}")
        if not self.is_gaussian and (mean < 0).any():
            raise _native.InputError(f"some outputs are negative, unlike a {self.likelihood} mean; {cure}")
        if self.likelihood == "bernoulli" and (mean > 1).any():
            raise _native.InputError(f"some outputs are over 1, unlike a probability; {cure}")
        if self.likelihood == "categorical" and (np.abs(mean.sum(-1) - 1) > 0.01).any():
            raise _native.InputError(f"the outputs do not sum to 1 along their last axis; {cure}")
        if self.likelihood != "negative-binomial" and self.dispersion.size > 0:
            raise _native.InputError("a dispersion belongs to the negative binomial likelihood; leave it out")
        if self.likelihood == "negative-binomial" and not (
            self.dispersion.size in (1, mean[0].size) and (self.dispersion > 0).all()
        ):
            raise _native.InputError(f"a negative binomial needs a dispersion: 1 or {mean[0].size} positive values")
        for note in sorted(self.notes):
            warn(note)
