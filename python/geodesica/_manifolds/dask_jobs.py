"""Jobs on a Dask cluster."""

import pickle
import time
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

import geodesica._native as _native

from .._base.folders import Files, pack, unpack
from .._base.progress import Options, progress_bar
from .._base.types import Array
from .._data.tables import Note
from .path import PathJob

if TYPE_CHECKING:
    from distributed import Client, Future


def _share(client: "Client", manifold: Any) -> tuple["Future", int]:
    """The manifold as a task's result, and the number of parts to cut a job into.

    Each worker fetches that result once. Unlike scattered data, it can be made again if its workers are lost.
    """
    import cloudpickle

    return client.submit(pickle.loads, cloudpickle.dumps(manifold)), 4 * max(len(client.nthreads()), 2)


def _run_part(manifold: Any, work: Callable[..., Any], options: Options, began: float, *arguments: object) -> Any:
    """On a worker, with what is left of the time limit of a call that `began` at that time of day."""
    with manifold._lock:  # The worker's other threads may keep this part waiting.
        limit = options["time_limit"]
        left = min(limit, max(began + limit - time.time(), 0))
        return work(manifold, *arguments, {**options, "time_limit": left})


def _submit(
    client: "Client", shared: "Future", work: Callable[..., Any], options: Options, began: float, *arguments: object
) -> "Future":
    return client.submit(_run_part, shared, work, {**options, "progress": False}, began, *arguments)


def _results(futures: list["Future"], options: Options) -> Iterator[Any]:
    with progress_bar("parts", options.get("progress", True)) as show:
        for done, future in enumerate(futures):
            show(done, len(futures))
            yield future.result()


def _distance_shard(manifold: Any, a: Array, b: Array, fast: bool, shard: tuple[int, int], options: Options) -> Files:
    return pack(manifold._distances(a, b, fast, shard, "", options))


def _some_paths(manifold: Any, job: PathJob, options: Options) -> Any:
    return manifold._paths(job, options)


def distances(client: "Client", manifold: Any, a: Array, b: Array, fast: bool, options: Options) -> _native.Distances:
    began = time.time()
    shared, count = _share(client, manifold)
    futures = [_submit(client, shared, _distance_shard, options, began, a, b, fast, (i, count)) for i in range(count)]
    shards = _results(futures, options)
    return _native.merge_shards(count, lambda _: unpack(_native.Distances.load, next(shards)))


def paths(client: "Client", manifold: Any, job: PathJob, options: Options) -> tuple[tuple[Array, ...], list[Note]]:
    began = time.time()
    shared, count = _share(client, manifold)
    groups = np.array_split(np.arange(len(job.starts)), max(1, min(count, len(job.starts))))
    jobs = (
        job._replace(
            starts=job.starts[rows], ends=job.ends[rows], initial=None if job.initial is None else job.initial[rows]
        )
        for rows in groups
    )
    found = list(_results([_submit(client, shared, _some_paths, options, began, part) for part in jobs], options))
    points, steps, *others = zip(*(arrays for arrays, _ in found), strict=True)
    most = max(part.shape[1] for part in steps)
    points = tuple(np.pad(part, [(0, 0), (0, most + 1 - part.shape[1]), (0, 0)], "edge") for part in points)
    steps = tuple(np.pad(part, [(0, 0), (0, most - part.shape[1])]) for part in steps)
    return tuple(np.concatenate(parts) for parts in (points, steps, *others)), max(
        (notes for _, notes in found), key=len
    )
