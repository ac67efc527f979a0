"""Trains the same VAE on Fashion-MNIST with geodesica and with PyTorch, and shows the memory that it takes.

Usage: training.py [PART ...], of compare, memory and sparse_memory
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import peer_training
import scipy.sparse
from program import fashion, geodesica, print_header, print_row
from sklearn.decomposition import PCA

EPOCHS = 4


def compare(scratch: Path) -> None:
    train, test = (fashion(part)[0].reshape(-1, 784).astype(np.float32) / 255 for part in ("train", "t10k"))
    np.save(scratch / "train.npy", train)
    np.save(scratch / "test.npy", test)
    pca = PCA(16).fit(train)
    floor = ((pca.inverse_transform(pca.transform(test)) - test) ** 2).mean()
    print_header("layers", "trainer", "seconds an epoch", "ratio", "test error", "of PCA's")
    for layers in ("dense", "conv"):
        words = ["fit", scratch / "train.npy", "--dim", 16, "--architecture", layers, "--validation", 0]
        # The difference leaves out what does not grow with the epochs, as PyTorch's time does.
        one, all_ = (geodesica(*words, "--epochs", n, "-o", scratch / "space").seconds for n in (1, EPOCHS))
        ours = (all_ - one) / (EPOCHS - 1)
        rows = geodesica("encode", scratch / "space", scratch / "test.npy", "-o", scratch / "z.npy").rows
        error = np.mean([float(row["error"]) ** 2 for row in rows]) / 784
        results = {
            "geodesica": (ours, error),
            "PyTorch": peer_training.train(train, test, 16, EPOCHS, layers == "conv"),
        }
        for name, (seconds, mean_square) in results.items():
            print_row(
                layers,
                name,
                f"{seconds:.2f}",
                f"{seconds / ours:.2f}",
                f"{mean_square:.5f}",
                f"{mean_square / floor:.2f}",
            )


def memory(scratch: Path) -> None:
    images, labels = fashion("train")
    print_header("rows", "data, MB", "peak beyond the data, MB")
    for copies in (1, 10):
        np.save(scratch / "many.npy", np.tile(images, (copies, 1, 1)))
        np.save(scratch / "labels.npy", np.tile(labels, copies))
        run = geodesica(
            "fit",
            scratch / "many.npy",
            "--labels",
            scratch / "labels.npy",
            "--dim",
            16,
            "--epochs",
            1,
            "-o",
            scratch / "space",
        )
        size = copies * images.nbytes / 2**20
        print_row(copies * len(images), f"{size:.0f}", f"{run.megabytes - size:.0f}")


def sparse_counts(rows: int, columns: int, share: float) -> scipy.sparse.csr_matrix:
    """Eight kinds of cells, each with its own rate for each gene; as float32, which is what scanpy keeps."""
    random = np.random.default_rng(0)
    rates = random.gamma(0.5, size=(8, columns))
    chances = np.minimum(share * rates / rates.mean(), 1).astype(np.float32)
    blocks = []
    for first in range(0, rows, 1000):
        kinds = random.integers(8, size=min(1000, rows - first))
        block = scipy.sparse.csr_matrix(random.random((len(kinds), columns), np.float32) < chances[kinds], dtype="f4")
        block.data += random.poisson(0.7, block.nnz)
        blocks.append(block)
    return scipy.sparse.vstack(blocks, "csr")


def sparse_memory(scratch: Path) -> None:
    counts = sparse_counts(200_000, 20_000, 0.03)
    size = (counts.data.nbytes + counts.indices.nbytes + counts.indptr.nbytes) / 2**20
    scipy.sparse.save_npz(scratch / "counts.npz", counts, compressed=False)
    words = ["--likelihood", "negative-binomial", "--dim", 10, "--epochs", 1]
    run = geodesica("fit", scratch / "counts.npz", *words, "-o", scratch / "space")
    print_header("counts", "filled", "sparse matrix, MB", "peak, MB", "seconds")
    filled = f"{counts.nnz / np.prod(counts.shape):.1%}"
    print_row("{:,} × {:,}".format(*counts.shape), filled, f"{size:.0f}", f"{run.megabytes:.0f}", f"{run.seconds:.0f}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (compare, memory, sparse_memory)}
    with tempfile.TemporaryDirectory() as folder:
        for name in sys.argv[1:] or parts:
            parts[name](Path(folder))
