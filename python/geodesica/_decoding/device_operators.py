"""The operators of the engine's graphs, in PyTorch. Every tensor has a batch axis, which is 1 for a constant."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

import geodesica._native as _native

from .._base.types import Array

Kernel = Callable[..., Tensor]


def _to_integer(x: Tensor, count: float) -> Tensor:
    least = min(count, 0) / 2
    return (x.trunc() - least).remainder(abs(count)) + least if count else x.trunc()


# In the order of `Function` and of `Arithmetic` in kernels/elementwise.h.
_FUNCTIONS: list[Kernel] = [
    lambda x: x,
    torch.relu,
    functional.leaky_relu,
    torch.sigmoid,
    torch.tanh,
    functional.softplus,
    torch.erf,
    torch.exp,
    torch.expm1,
    torch.log,
    torch.sqrt,
    torch.reciprocal,
    torch.rsqrt,
    torch.abs,
    torch.floor,
    torch.round,
    _to_integer,
    torch.log1p,
    torch.sin,
    torch.cos,
    torch.atan,
]
_ARITHMETIC: list[Kernel] = [
    torch.add,
    torch.sub,
    torch.mul,
    torch.div,
    torch.maximum,
    torch.minimum,
    lambda a, b: (a > b).float(),
    lambda a, b: (a == b).float(),
    lambda a, b: torch.where(b > 0, a, 0),
    lambda a, b: a * b * (1 - b),
    lambda a, b: torch.where(a == 0, 0, a * b),
]


class Operators:
    """Each method takes an operator's attributes and gives its kernel, for one node of a graph."""

    def __init__(self, device: torch.device, shape: Sequence[int], input_shapes: list[list[int]]) -> None:
        self.device, self.shape, self.input_shapes = device, list(shape), input_shapes

    def unary(self, number: int, parameter: float) -> Kernel:
        function = _FUNCTIONS[number]
        return (lambda x: function(x, parameter)) if function in (functional.leaky_relu, _to_integer) else function

    def binary(self, number: int) -> Kernel:
        shapes = [[-1, *[1] * (len(self.shape) - len(shape)), *shape] for shape in self.input_shapes]
        return lambda a, b: _ARITHMETIC[number](a.reshape(shapes[0]), b.reshape(shapes[1]))

    def reshape(self) -> Kernel:
        return lambda x: x.reshape(-1, *self.shape)

    def transpose(self, order: list[int]) -> Kernel:
        return lambda x: x.permute(0, *(axis + 1 for axis in order))

    def sum(self, first: int, end: int) -> Kernel:
        return lambda x: x.sum(tuple(range(first + 1, end + 1)), keepdim=True)

    def max(self, first: int, end: int) -> Kernel:
        return lambda x: x.amax(tuple(range(first + 1, end + 1)), keepdim=True)

    def broadcast(self) -> Kernel:
        return lambda x: x.expand(-1, *self.shape)

    def resample(self, axis: int, taps: Array) -> Kernel:
        """Round k adds each output's k-th tap. An output that has none reads an entry of zeros past the input's end."""
        extent, given = self.shape[axis], self.input_shapes[0][axis]
        taps = taps[np.argsort(taps[:, 0], kind="stable")]
        targets, sources = taps[:, :2].astype(np.int64).T
        rounds = np.arange(len(taps)) - np.searchsorted(targets, targets)
        indices = np.full((rounds.max(initial=0) + 1, extent), given)
        weights = np.ones(indices.shape, np.float32)
        indices[rounds, targets], weights[rounds, targets] = sources, taps[:, 2]
        trailing = len(self.shape) - axis - 1
        scaled, padded = (weights != 1).any(), (indices == given).any()
        if not scaled and not padded and np.array_equal(indices, [indices[0, 0] + np.arange(extent)]):
            return lambda x: x.narrow(axis + 1, int(indices[0, 0]), extent)
        places = torch.tensor(indices, device=self.device)
        factors = torch.tensor(weights, device=self.device).reshape(-1, extent, *[1] * trailing)

        def kernel(x: Tensor) -> Tensor:
            x = functional.pad(x, [0, 0] * trailing + [0, 1]) if padded else x
            total = None
            for place, factor in zip(places, factors, strict=True):
                term = x.index_select(axis + 1, place)
                term = term * factor if scaled else term
                total = term if total is None else total + term
            assert total is not None
            return total

        return kernel

    def _places(self, x: Tensor, indices: Tensor, extent: int) -> tuple[Tensor, Tensor, Tensor]:
        """x and the indices for the same rows, and whether each index names an entry."""
        rows = max(len(x), len(indices))
        indices = indices[..., None].expand(rows, -1, -1, self.shape[2])
        inside = (indices >= 0) & (indices < extent)
        return x.expand(rows, -1, -1, -1), torch.where(inside, indices, 0).long(), inside

    def pick(self) -> Kernel:
        def kernel(x: Tensor, indices: Tensor) -> Tensor:
            x, places, inside = self._places(x, indices, x.shape[2])
            return torch.where(inside, x.gather(2, places), 0)

        return kernel

    def spread(self) -> Kernel:
        def kernel(x: Tensor, indices: Tensor) -> Tensor:
            x, places, inside = self._places(x, indices, self.shape[1])
            return x.new_zeros(len(x), *self.shape).scatter_add(2, places, torch.where(inside, x, 0))

        return kernel

    def dense(self, transposed: bool) -> Kernel:
        return lambda x, weights, bias: functional.linear(x, weights[0] if transposed else weights[0].T, bias[0])

    def matmul(self, transposed: bool) -> Kernel:
        return lambda a, b: a @ (b.mT if transposed else b)

    def convolve(
        self, transposed: bool, strides: list[int], dilations: list[int], pads: list[int], groups: int
    ) -> Kernel:
        """PyTorch pads both ends alike. The far end is then made up for, or cut."""
        if len(strides) > 3:
            raise _native.InputError("PyTorch has no convolution over more than three axes; keep this space on the CPU")
        given, taps, wanted = self.input_shapes[0][1:-1], self.input_shapes[1][2:], self.shape[1:-1]
        coarse, fine = (given, wanted) if transposed else (wanted, given)
        reach = (np.array(coarse) - 1) * strides + (np.array(taps) - 1) * dilations + 1
        spare = fine - (reach - 2 * np.array(pads))  # The fine pixels past those that equal padding would meet.
        options: dict[str, Any] = {"stride": strides, "dilation": dilations, "groups": groups, "padding": pads}
        direct = bool(((spare >= 0) & (spare < strides)).all())
        if transposed:
            options |= {"output_padding": spare.tolist()} if direct else {"padding": 0}
        margins = np.stack([-np.array(pads), spare - pads] if transposed else [0 * spare, -spare], 1)
        changes = margins[::-1].ravel().tolist()
        function = getattr(functional, f"conv{'_transpose' * transposed}{len(strides)}d")

        def kernel(x: Tensor, weights: Tensor, bias: Tensor) -> Tensor:
            x = x.flatten(0, 1).movedim(-1, 1)
            if transposed and not direct:
                y = functional.pad(function(x, weights[0], **options), changes).movedim(1, -1) + bias[0]
            else:
                y = function(x if direct else functional.pad(x, changes), weights[0], bias[0], **options).movedim(1, -1)
            return y.reshape(-1, *self.shape)

        return kernel
