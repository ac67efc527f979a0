"""The second back end: a space's graphs run in PyTorch, on any device. Decoded outputs stay there."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor

import geodesica._native as _native

from .._base.types import Array
from .device_operators import Operators
from .precision import full_precision

Values = dict[int, Tensor]

# The floats that a batch may keep between its passes, on a device that does not tell its memory.
_USUAL_FLOATS = 2**25
# Past this, a larger batch gains nothing, and the answer to Ctrl-C would wait for it.
_MOST_ROWS = 4096
# Of the values themselves. Float32 in another order of summation differs by 10⁻⁵, and a GPU's TF32 by 10⁻³.
_AGREEMENT = 5e-4


def _fetch(tensor: Tensor, dtype: type) -> Array:
    """The only way from the device."""
    return np.array(tensor.cpu().numpy(), dtype, order="C")


class _Program:
    """A graph in stages. Its state is a dict of the values that are still needed, by their numbers."""

    def __init__(self, graph: _native.Graph, device: torch.device) -> None:
        nodes, self.inputs, self.outputs = graph.nodes()
        self.shapes = [shape for _, _, shape in nodes]
        self.constants: Values = {}
        kernels = {}
        for i, ((name, *attributes), inputs, shape) in enumerate(nodes):
            if name == "constant":
                self.constants[i] = torch.tensor(attributes[0], device=device).reshape(1, *shape)
            elif name != "input":
                kernels[i] = getattr(Operators(device, shape, [self.shapes[k] for k in inputs]), name)(*attributes)
        # Nodes come after their inputs, and those of a stage after all outputs of the stage before.
        ends = np.maximum.accumulate([max(outputs) for outputs in self.outputs])
        self.steps = [
            [(i, kernel, nodes[i][1]) for i, kernel in kernels.items() if first < i <= last]
            for first, last in zip([-1, *ends], ends, strict=False)
        ]
        # After each stage that may be the last: the step that reads each value for the last time.
        self.last_uses = [
            {k: i for steps in self.steps[: last + 1] for i, _, inputs in steps for k in inputs}
            | {k: -1 for outputs in self.outputs[: last + 1] for k in outputs}
            for last in range(len(self.steps))
        ]
        kept = {k for steps in self.steps[1:] for _, _, inputs in steps for k in inputs if k <= ends[0]}
        sizes = {k: math.prod(self.shapes[k]) for k in [*kernels, *self.inputs]}
        # An operator holds its inputs, its output and a copy or two of them.
        self.row_floats = sum(sizes.get(k, 0) for k in kept) + 6 * max(sizes.values())

    def run(self, stage: int, state: Values, given: dict[int, Tensor], last: int) -> list[Tensor]:
        """`given` has inputs by their places. No stage after `last` will follow."""
        rows = len(next(iter(given.values())))
        state |= {self.inputs[i]: x.reshape(rows, *self.shapes[self.inputs[i]]) for i, x in given.items()}
        for i, kernel, inputs in self.steps[stage]:
            state[i] = kernel(*(state[k] if k in state else self.constants[k] for k in inputs))
            for k in inputs:
                if self.last_uses[last][k] == i:
                    state.pop(k, None)
        results = (state[k] if k in state else self.constants[k] for k in self.outputs[stage])
        return [x.reshape(len(x), -1).expand(rows, -1) for x in results]


class _Chords:
    def __init__(self, embedding: _Program, form: _Program | None, device: torch.device) -> None:
        self.embedding, self.form, self.device = embedding, form, device

    def forward(self, points: Array, links: Array, wants_gradient: bool) -> tuple[Array, Callable[[Array], Array]]:
        """Without `links`, each point is joined to the next."""
        last, state = int(wants_gradient), dict[int, Tensor]()
        form_state = dict[int, Tensor]()
        with full_precision(self.device), torch.inference_mode():
            z = torch.tensor(points, dtype=torch.float32, device=self.device)
            outputs = self.embedding.run(0, state, {0: z}, last)
            sides = torch.tensor(links.T, device=self.device) if len(links) else (slice(-1), slice(1, None))
            starts, ends = ([y[side] for y in outputs] for side in sides)
            if self.form is None:
                steps = [end - start for start, end in zip(starts, ends, strict=True)]
                energies = torch.stack([step.square().sum(1) for step in steps]).sum(0)
            else:
                energies = self.form.run(0, form_state, dict(enumerate(starts + ends)), last)[0][:, 0]

        def gradient(weights: Array) -> Array:
            with full_precision(self.device), torch.inference_mode():
                w = torch.tensor(weights, dtype=torch.float32, device=self.device)[:, None]
                if self.form is None:
                    pulls = [sign * w * step for sign in (-2, 2) for step in steps]
                else:
                    pulls = self.form.run(1, form_state, {2 * len(outputs): w}, 1)
                # The link from one line to the next has no weight, and may not be finite.
                pulls = [torch.where(w == 0, 0, pull) for pull in pulls]
                pad = torch.nn.functional.pad
                cotangents = {
                    1 + k: pad(pulls[k], (0, 0, 0, 1)) + pad(pulls[len(outputs) + k], (0, 0, 1, 0))
                    for k in range(len(outputs))
                }
                return _fetch(self.embedding.run(1, state, cotangents, 1)[0], np.float64)

        return _fetch(energies, np.float64), gradient


def _block_rows(device: torch.device, *programs: _Program | None) -> int:
    """A batch may take a quarter of a GPU's memory."""
    floats = torch.cuda.get_device_properties(device).total_memory // 16 if device.type == "cuda" else _USUAL_FLOATS
    return int(np.clip(floats // sum(program.row_floats for program in programs if program), 2, _MOST_ROWS))


def on_device(native: _native.Space, name: str | torch.device) -> tuple[_native.Space, str]:
    """The native space with this back end, and the device's name."""
    try:
        device = torch.empty(0, device=name).device
    except (RuntimeError, AssertionError, TypeError) as error:
        reason = str(error).strip().partition("\n")[0]
        raise _native.InputError(f"PyTorch cannot use the device '{name}' ({reason}); choose another") from None

    def make_rows(graph: _native.Graph) -> tuple[Callable[..., Any], int]:
        program = _Program(graph, device)

        def run(inputs: list[Array]) -> Array:
            with full_precision(device), torch.inference_mode():
                given = {i: torch.tensor(x, device=device) for i, x in enumerate(inputs)}
                return _fetch(program.run(0, {}, given, 0)[0], np.float32)

        return run, _block_rows(device, program)

    def make_chords(embedding: _native.Graph, form: _native.Graph | None) -> tuple[Callable[..., Any], int]:
        chords = _Chords(_Program(embedding, device), _Program(form, device) if form else None, device)
        return chords.forward, _block_rows(device, chords.embedding, chords.form)

    return _native.on_device(native, make_rows, make_chords), str(device)


def check_against_cpu(manifold: _native.Manifold, reference: _native.Manifold, points: Array, device: str) -> None:
    """The energy of the chord between two points, and its gradient, must be those of the CPU engine."""
    found, expected = (_native.measure_line(each, points)[:2] for each in (manifold, reference))
    # A gradient also jumps where rounding puts a ReLU on its other side.
    for name, factor, a, b in zip(("length", "gradient"), (1, 20), found, expected, strict=True):
        miss = np.linalg.norm(np.nan_to_num(a - b)) / max(float(np.linalg.norm(np.nan_to_num(b))), 1e-300)
        if miss > factor * _AGREEMENT or not np.array_equal(np.isfinite(a), np.isfinite(b)):
            raise RuntimeError(
                f"on '{device}', the {name} of a test line is {miss:.1e} off that of the CPU engine; "
                "keep this space on the CPU, and report the model"
            )
