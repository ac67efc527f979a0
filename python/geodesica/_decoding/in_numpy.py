"""Decoders written in NumPy, which come with no derivatives."""

from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any

import numpy as np

from .._base.types import Array
from .backends import Backend, Head, Pull
from .outputs import Reading


class NumpyBackend(Backend):
    """Gradients are central differences of the head's results, which costs 4·dim calls.

    Each result depends on one point or on two that are next to each other. So the even points can all be moved at once,
    and then the odd ones.
    """

    def __init__(self, function: Callable[[Array], Any], scale: Array, reading: Reading) -> None:
        self.function, self.scale, self.reading = function, scale, reading

    @property
    def xp(self) -> ModuleType:
        return np

    def run(self, points: Array, head: Head, keeps: bool, *arrays: Any) -> tuple[list[Array], Pull]:
        outputs = self.reading(self.function(points))
        reach = np.finfo(np.result_type(outputs[0], np.float32)).eps ** (1 / 3) * self.scale

        def gradient(cotangents: Sequence[Any]) -> Array:
            weights, feature_weights = cotangents
            result = np.zeros_like(points)
            for axis, step in enumerate(np.diag(reach)):
                moved = [self.reading(self.function(points + sign * step)) for sign in (1, -1)]
                for parity in (0, 1):
                    chosen = np.arange(len(points)) % 2 == parity
                    (steps, features), (steps_back, features_back) = (
                        head(_mix(chosen, side, outputs), *arrays) for side in moved
                    )
                    links = np.where(weights != 0, weights * (steps - steps_back), 0)
                    change = np.r_[links, 0] + np.r_[0, links] + (feature_weights * (features - features_back)).sum(1)
                    result[chosen, axis] = change[chosen] / (2 * reach[axis])
            return result

        return head(outputs, *arrays), gradient


def _mix(chosen: Array, moved: list[Array], outputs: list[Array]) -> list[Array]:
    return [np.where(chosen.reshape(-1, *[1] * (y.ndim - 1)), x, y) for x, y in zip(moved, outputs, strict=True)]
