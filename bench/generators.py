"""Large pretrained decoders: their passes against ONNX Runtime and PyTorch, and paths through the face generator."""

import argparse
import os
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnxruntime
import torch
from generator_models import GENERATORS, Generator
from program import geodesica, print_header, print_row

from geodesica import Space, _native


def fastest(*works: Callable[[], object]) -> list[float]:
    """Each one's least time. They take turns for some seconds, after a first run that is not counted."""
    times: list[list[float]] = []
    while len(times) < 2 or (np.sum(times) < 8 and len(times) < 20):
        times.append([])
        for work in works:
            time.sleep(0.1)  # The threads of the one before go on spinning for a moment.
            began = time.perf_counter()
            work()
            times[-1].append(time.perf_counter() - began)
    return list(np.min(times[1:], 0))


def compare(name: str, generator: Generator) -> None:
    model, codes = generator.folder / "decoder.onnx", np.load(generator.folder / "codes.npy")
    space, z = Space.from_onnx(model, codes, resolution=0), codes[: generator.batch]
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = len(os.sched_getaffinity(0))
    session = onnxruntime.InferenceSession(model, options)
    expected = session.run(None, {"z": z})[0]
    miss = np.abs(space.decode(z) - expected).max() / np.abs(expected).max()
    forward = fastest(lambda: space.decode(z), lambda: session.run(None, {"z": z}))

    nodes = codes[: max(generator.batch, 2)]

    def in_torch(channels_last: bool) -> Callable[[], object]:
        module, point = generator.module(channels_last), torch.tensor(z, requires_grad=True)
        return lambda: torch.autograd.grad(module(point).square().sum(), point)

    # The peer gets the layout in which it is faster. Its modules share their weights, so each is made in its turn.
    layout = min((False, True), key=lambda channels_last: fastest(in_torch(channels_last))[0])
    own, peer = fastest(lambda: _native.measure_line(space._manifold, nodes), in_torch(layout))
    both = [own / len(nodes), peer / len(z)]
    cells = [f"{1000 * forward[0] / len(z):.0f}", f"{forward[1] / forward[0]:.2f}", f"{1000 * both[0]:.0f}"]
    print_row(name, *cells, f"{both[1] / both[0]:.2f}", f"{miss:.0e}")


def face_paths(scratch: Path) -> None:
    """The commands' times, also in forward passes. Further pairs share a process, and with it the preconditioner."""
    folder = GENERATORS["face"]().folder
    imported = geodesica("import", folder / "decoder.onnx", "--codes", folder / "codes.npy", "-o", scratch / "space")
    first = geodesica("path", scratch / "space", "--from", 0, "--to", 1, "--tolerance", 0.05)
    space = Space.load(scratch / "space")
    (forward,) = fastest(lambda: space.decode(0))
    print_header("the face generator", "status", "seconds", "forward passes", "MB")
    for name, run, status in ("import", imported, ""), ("first path", first, first.rows[0]["status"]):
        print_row(name, status, f"{run.seconds:.0f}", f"{run.seconds / forward:.0f}", f"{run.megabytes:.0f}")
    space.path(0, 1, tolerance=0.05)
    for start in range(20, 36, 2):  # The solver was tuned on the codes before these.
        began = time.perf_counter()
        status = str(space.path(start, start + 1, tolerance=0.05).status)
        seconds = time.perf_counter() - began
        print_row(f"from {start} to {start + 1}", status, f"{seconds:.0f}", f"{seconds / forward:.0f}", "")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=[*GENERATORS, "path"], help="by default all")
    parts = parser.parse_args().parts
    print_header("decoder", "forward, ms a row", "× ONNX Runtime", "with the adjoint", "× PyTorch", "outputs differ by")
    for part in (part for part in parts if part != "path"):
        compare(part, GENERATORS[part]())
    if "path" in parts:
        with tempfile.TemporaryDirectory() as temporary:
            face_paths(Path(temporary))
