"""Running a user's simulator, here or in other processes."""

import inspect
import io
import math
import multiprocessing
import pickle
import random
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import numpy as np

import geodesica._native as _native

from .._base.progress import Show, progress_bar
from .._base.types import Array
from .._data.inputs import numbers_of
from .._data.tables import is_frame

if TYPE_CHECKING:
    from distributed import Client


Prior = Callable[[int], Any]
Simulator = Callable[..., Any]

# A job is cut into this many batches whatever the workers, so that their number changes no result.
_BATCHES = 64
_LARGEST_BATCH = 1000


def take(rows: Any, which: Array) -> Any:
    """A copy of some rows, in the type that the prior gave them."""
    return rows.iloc[which] if is_frame(rows) else rows[which]


def join(parts: Sequence[Any]) -> Any:
    if is_frame(parts[0]):
        return sys.modules["pandas"].concat(parts, ignore_index=True)
    return sys.modules["torch"].cat(parts) if hasattr(parts[0], "detach") else np.concatenate(parts)


def draw(prior: Prior, count: int, batch: int = _LARGEST_BATCH) -> Any:
    parts = [prior(min(batch, count - first)) for first in range(0, count, batch)]
    if (drawn := sum(map(len, parts))) != count:
        raise _native.InputError(f"the prior gave {drawn} rows for {count}; let prior(n) draw n rows")
    return join(parts)


def padded(parts: Sequence[Array], axis: int) -> list[Array]:
    """Filled up with NaN to one length along that axis."""
    if any(part.ndim <= axis for part in parts):
        return list(parts)
    longest = max(part.shape[axis] for part in parts)
    widths = ([(0, longest - part.shape[axis] if i == axis else 0) for i in range(part.ndim)] for part in parts)
    return [np.pad(part, width, constant_values=np.nan) for part, width in zip(parts, widths, strict=True)]


def stacked(observations: Any, varies: bool) -> Any:
    """A list of sets or series of any sizes as one array. Anything else stays as it is."""
    if not varies or not isinstance(observations, list | tuple) or not observations:
        return observations
    return numbers_of(padded([numbers_of(each) for each in observations], 0))


def join_observations(parts: Sequence[Any], varies: bool) -> Any:
    if len({part.shape[1 + varies :] for part in parts}) > 1:
        raise _native.InputError(
            'the observations differ in their shape; for sets or series, give summary="set" or "series"'
        )
    return join(padded(parts, 1) if varies and not is_frame(parts[0]) else parts)


def _takes_generator(simulator: Simulator) -> bool:
    try:
        parameter = inspect.signature(simulator).parameters.get("rng")
    except ValueError:  # NumPy's own functions have no signature.
        return False
    return parameter is not None and (parameter.default is None or parameter.default is parameter.empty)


def _run(simulator: Simulator, parameters: Any, seed: np.random.SeedSequence, varies: bool) -> Any:
    count = len(parameters)
    keywords = {"rng": np.random.default_rng(seed)} if _takes_generator(simulator) else {}
    result = stacked(simulator(parameters, **keywords), varies)
    result = result if is_frame(result) else numbers_of(result).copy()
    if result.shape[:1] != (count,):
        raise _native.InputError(
            f"the simulator gave the shape {result.shape} for {count} rows of parameters; give an observation for each"
        )
    return result


def _pack(simulator: Simulator) -> bytes:
    """Without the random generators that it holds, since every copy of them would draw the same noise."""
    import cloudpickle

    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        def persistent_id(self, thing: object) -> type | None:
            return type(thing) if type(thing) in (np.random.Generator, np.random.RandomState) else None

    file = io.BytesIO()
    Pickler(file).dump(simulator)
    return file.getvalue()


def _run_packed(packed: bytes, parameters: Any, seed: np.random.SeedSequence, varies: bool) -> Any:
    class Unpickler(pickle.Unpickler):
        def persistent_load(self, kind: Any) -> Any:
            return kind(np.random.PCG64(seed.spawn(1)[0]))

    simulator = Unpickler(io.BytesIO(packed)).load()
    # Forked workers start with the same global streams.
    state = int(seed.spawn(1)[0].generate_state(1)[0])
    random.seed(state)
    np.random.seed(state)  # noqa: NPY002
    if "torch" in sys.modules:
        sys.modules["torch"].manual_seed(state)
    return _run(simulator, parameters, seed, varies)


def _use_one_thread() -> None:
    """PyTorch's threads do not survive a fork, and would be waited for."""
    if "torch" in sys.modules:
        sys.modules["torch"].set_num_threads(1)


class Simulations:
    """Runs simulators on batches of parameters. `varies` says whether observations are sets or series."""

    def __init__(
        self, client: "Client | ProcessPoolExecutor | None", varies: bool, seed: int, progress: bool | Show
    ) -> None:
        self.client, self.varies, self.progress = client, varies, progress
        # The flow's own draws start from the seed alone.
        self.seed = np.random.SeedSequence([seed, 1])

    def __call__(self, simulator: Simulator, parameters: Any) -> Any:
        count = len(parameters)
        is_shared = self.client is not None or _takes_generator(simulator)
        size = min(math.ceil(count / _BATCHES), _LARGEST_BATCH) if is_shared else _LARGEST_BATCH
        batches = [take(parameters, np.arange(first, min(first + size, count))) for first in range(0, count, size)]
        jobs = [(batch, seed, self.varies) for batch, seed in zip(batches, self.seed.spawn(len(batches)), strict=True)]
        futures = []
        if self.client is not None:
            packed = _pack(simulator)
            futures = [self.client.submit(_run_packed, packed, *job) for job in jobs]
        results = []
        try:
            with progress_bar("simulations", self.progress) as show:
                for i, job in enumerate(jobs):
                    results.append(futures[i].result() if futures else _run(simulator, *job))
                    show(min((i + 1) * size, count), count)
        finally:
            for future in futures:
                future.cancel()
        return join_observations(results, self.varies)


@contextmanager
def simulations(
    workers: int, client: "Client | None", varies: bool, seed: int, progress: bool | Show
) -> Iterator[Simulations]:
    if workers < 1 or seed < 0:
        raise _native.InputError(f"{workers} workers and the seed {seed}; give 1 or more, and a seed of 0 or more")
    if client is not None or workers == 1:
        yield Simulations(client, varies, seed, progress)
        return
    # Unlike a new interpreter, a fork does not run the user's script again.
    with ProcessPoolExecutor(workers, multiprocessing.get_context("fork"), _use_one_thread) as pool:
        yield Simulations(pool, varies, seed, progress)
