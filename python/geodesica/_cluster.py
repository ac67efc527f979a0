"""Jobs on a Dask cluster."""

import pickle
from collections.abc import Iterator
from typing import Any

import numpy as np

import geodesica._native as _native

from ._folders import Files, pack, unpack
from ._inputs import Array
from ._progress import Options, progress_bar


def _share(client: Any, manifold: Any) -> tuple[Any, int]:
    """The manifold as a task's result, and the number of parts to cut a job into.

    Each worker fetches that result once. Unlike scattered data, it can be made again if its workers are lost.
    """
    import cloudpickle

    return client.submit(pickle.loads, cloudpickle.dumps(manifold)), 4 * max(len(client.nthreads()), 2)


def _quiet(options: Options) -> Options:
    return {**options, "progress": False}


def _results(futures: list[Any], options: Options) -> Iterator[Any]:
    with progress_bar("parts", options.get("progress", True)) as show:
        for done, future in enumerate(futures):
            show(done, len(futures))
            yield future.result()


def _distance_shard(manifold: Any, a: Array, b: Array, fast: bool, shard: tuple[int, int], options: Options) -> Files:
    return pack(manifold._distances(a, b, fast, shard, "", options))


def _some_paths(manifold: Any, a: Array, via: Array, b: Array, options: Options, through_data: bool) -> Any:
    return manifold._paths(a, via, b, options, through_data)


def distances(client: Any, manifold: Any, a: Array, b: Array, fast: bool, options: Options) -> Any:
    shared, count = _share(client, manifold)
    futures = [client.submit(_distance_shard, shared, a, b, fast, (i, count), _quiet(options)) for i in range(count)]
    shards = _results(futures, options)
    return _native.merge_shards(count, lambda _: unpack(_native.Distances.load, next(shards)))


def paths(
    client: Any, manifold: Any, a: Array, via: Array, b: Array, options: Options, through_data: bool
) -> tuple[Array, ...]:
    shared, count = _share(client, manifold)
    groups = np.array_split(np.arange(len(a)), max(1, min(count, len(a))))
    futures = [
        client.submit(_some_paths, shared, a[rows], via, b[rows], _quiet(options), through_data) for rows in groups
    ]
    points, steps, *others = zip(*_results(futures, options), strict=True)
    # Shorter curves repeat their last point.
    most = max(part.shape[1] for part in steps)
    points = tuple(np.pad(part, [(0, 0), (0, most + 1 - part.shape[1]), (0, 0)], "edge") for part in points)
    steps = tuple(np.pad(part, [(0, 0), (0, most - part.shape[1])]) for part in steps)
    return tuple(np.concatenate(parts) for parts in (points, steps, *others))
