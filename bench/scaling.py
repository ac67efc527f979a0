"""How the time of `path` grows with the latent dimension, and falls with the threads."""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import torch
from fresh_decoders import chain, export
from program import ROOT, geodesica, print_header, print_row
from torch import nn

PAIRS = 400


def dimensions(scratch: Path) -> None:
    """An untrained decoder with two small hidden layers. Its own cost is linear in the dimension."""
    print_header("latents", "set-up, s", "a pair, ms", "the same for each 128 latents", "converged")
    for dim in (128, 256, 512, 1024, 2048, 4096):
        torch.manual_seed(0)
        export(nn.Sequential(*chain([dim, 64, 64, 100], nn.Tanh)), scratch / "decoder.onnx")
        codes = np.random.default_rng(0).normal(size=(1000, dim))
        np.save(scratch / "codes.npy", codes)
        space = scratch / f"space{dim}"
        geodesica("import", scratch / "decoder.onnx", "--codes", scratch / "codes.npy", "-o", space)
        runs = []
        for count in (2, 2 + PAIRS):
            np.save(scratch / "pairs.npy", codes[: 2 * count].reshape(count, 2, dim))
            runs.append(geodesica("path", space, "--pairs", scratch / "pairs.npy"))
        pair = (runs[1].seconds - runs[0].seconds) / PAIRS
        converged = sum(row["status"] == "converged" for row in runs[1].rows)
        cells = f"{runs[0].seconds - 2 * pair:.2f}", f"{1000 * pair:.1f}", f"{1000 * pair * 128 / dim:.1f}"
        print_row(dim, *cells, f"{converged}/{2 + PAIRS}")


def threads(scratch: Path) -> None:
    """By Amdahl's law, a serial share s gives n threads the speed-up 1 / (s + (1 − s) / n)."""
    print_header("workload", "pairs", "two threads, × one", "serial share", "16 cores would give", "64 cores")
    for folder in sorted((ROOT / "bench/workloads").iterdir()):
        geodesica("import", folder / "decoder.onnx", "--codes", folder / "codes.npy", "-o", scratch / folder.name)
        codes, usual = np.load(folder / "codes.npy"), len(np.load(folder / "pairs.npy"))
        for count in (usual, 10 * usual):
            np.save(scratch / "pairs.npy", codes[np.random.default_rng(0).integers(len(codes), size=(count, 2))])
            words = ["path", scratch / folder.name, "--pairs", scratch / "pairs.npy", "--threads"]
            one, two = np.min([[geodesica(*words, n).seconds for n in (1, 2)] for _ in range(2)], 0)
            serial = max(2 * two / one - 1, 0)
            gains = (f"{1 / (serial + (1 - serial) / cores):.1f}" for cores in (16, 64))
            print_row(folder.name, count, f"{one / two:.2f}", f"{serial:.0%}", *gains)


if __name__ == "__main__":
    PARTS = {"dimensions": dimensions, "threads": threads}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS), help="by default all")
    with tempfile.TemporaryDirectory() as temporary:
        for part in parser.parse_args().parts:
            PARTS[part](Path(temporary))
