"""Times paths on a PyTorch device, by `Space.to` and by calling the module there, against the native engine."""

import argparse
import time

import numpy as np
import torch
from program import ROOT, print_header, print_row
from torch_decoder import TorchDecoder

from geodesica import Space


def timed_lengths(space: Space, pairs: np.ndarray) -> tuple[np.ndarray, float]:
    """The first run also compiles, and builds what all pairs share."""
    space.path(pairs[:2, 0], pairs[:2, 1])
    began = time.perf_counter()
    return np.asarray(space.path(pairs[:, 0], pairs[:, 1]).length), time.perf_counter() - began


def compare(name: str, device: str, count: int) -> None:
    folder = ROOT / "bench/workloads" / name
    codes = np.load(folder / "codes.npy")
    pairs = codes[np.random.default_rng(0).integers(len(codes), size=(count, 2))]
    native = Space.from_onnx(folder / "decoder.onnx", codes)
    module = TorchDecoder(folder / "decoder.onnx", True)
    module.weights = {key: w.to(device) if w.is_floating_point() else w for key, w in module.weights.items()}
    callback = Space.from_torch(module, torch.tensor(codes, device=device), route="callback", verbose=False)
    expected, seconds = timed_lengths(native, pairs)
    for route, space in (("to(device)", native.to(device)), ("callback", callback)):
        lengths, own = timed_lengths(space, pairs)
        difference = np.nanmax(np.abs(lengths / np.maximum(expected, 1e-30) - 1)[expected > 0])
        print_row(name, route, f"{own:.2f}", f"{seconds / own:.2f}", f"{difference:.2%}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("device")
    parser.add_argument("--pairs", type=int, default=250)
    arguments = parser.parse_args()
    print_header("workload", "route", "seconds", "× the native engine", "lengths differ by at most")
    for workload in ("fashion16", "conv32"):
        compare(workload, arguments.device, arguments.pairs)
