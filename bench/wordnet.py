"""Embeds WordNet's nouns (Princeton University) in each geometry, and times gensim's Poincaré trainer.

Usage: wordnet.py [GEOMETRY:DIM or links:GEOMETRY:DIM ...]
"""

import sys
import tempfile
import time
from pathlib import Path

from program import geodesica, print_header, print_row

GEOMETRIES = ("poincare", "translational", "euclidean")
USUAL = ["poincare:2", "poincare:3"]
USUAL += [f"{task}{geometry}:{dim}" for task in ("", "links:") for geometry in GEOMETRIES for dim in (5, 10, 200)]


def write_nouns(file: Path) -> None:
    """Hypernym and instance links, between the synsets' offsets."""
    with file.open("w") as edges:
        for line in Path("/usr/share/wordnet/data.noun").read_text().splitlines():
            fields = [] if line.startswith(" ") else line.partition("|")[0].split()
            edges.writelines(
                f"{fields[0]}\t{fields[i + 1]}\n" for i, field in enumerate(fields) if field in ("@", "@i")
            )


def gensim_rate() -> float:
    """Pairs a second, on a forest: on a single tree its negative sampler stalls."""
    from gensim.models.poincare import PoincareModel

    pairs = [
        ((tree, node), (tree, node >> up))
        for tree in range(100)
        for node in range(2, 100)
        for up in range(1, node.bit_length())
    ]
    rates = []
    for batch in (10, 100):
        model = PoincareModel(pairs, size=10, negative=50, burn_in=0)
        began = time.perf_counter()
        model.train(1, batch_size=batch)
        rates.append(len(pairs) / (time.perf_counter() - began))
    return max(rates)


def main(jobs: list[str], scratch: Path) -> None:
    nouns, training, held_out, model = (scratch / name for name in ("nouns.tsv", "train.tsv", "test.tsv", "model"))
    write_nouns(nouns)
    geodesica("hierarchy", "split", nouns, "-o", training, "--held-out", held_out)
    peer = gensim_rate()
    print_header("task", "mean rank", "MAP", "seconds", "MB", "pairs a second, × gensim")
    for job in jobs:
        *links, geometry, dim = job.split(":")
        words = [training, "--no-closure"] if links else [nouns]
        run = geodesica("hierarchy", "fit", *words, "--geometry", geometry, "--dim", dim, "-o", model)
        score = geodesica("hierarchy", "score", model, *(["--held-out", held_out] if links else [])).rows[0]
        rate = int(run.rows[0]["pairs"]) * int(run.rows[0]["epochs"]) / run.seconds
        figures = [f"{float(score['mean_rank']):.2f}", f"{float(score['map']):.3f}"]
        print_row(job, *figures, f"{run.seconds:.0f}", f"{run.megabytes:.0f}", f"{rate / peer:.0f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(sys.argv[1:] or USUAL, Path(folder))
