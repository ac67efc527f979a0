"""Distance matrices, neighbours and mixtures."""

import tempfile
from pathlib import Path

import numpy as np
from peer_paths import solve
from program import ROOT, Run, geodesica, print_header, print_row

WORKLOADS = ROOT / "bench/workloads"
RANDOM = np.random.default_rng(0)


def imported(name: str, scratch: Path) -> np.ndarray:
    geodesica(
        "import", WORKLOADS / name / "decoder.onnx", "--codes", WORKLOADS / name / "codes.npy", "-o", scratch / name
    )
    return np.load(WORKLOADS / name / "codes.npy")


def saved(scratch: Path, values: np.ndarray, name: str = "points") -> Path:
    np.save(scratch / f"{name}.npy", values)
    return scratch / f"{name}.npy"


def lengths(run: Run) -> np.ndarray:
    return np.array([float(row["length"]) for row in run.rows])


def show(job: str, run: Run, remark: str) -> None:
    print_row(job, f"{run.seconds:.1f}", f"{run.megabytes:.0f}", remark)


def matrices(scratch: Path) -> None:
    space, codes = scratch / "digits2", RANDOM.permutation(imported("digits2", scratch))
    peer = solve(WORKLOADS / "digits2/decoder.onnx", np.load(WORKLOADS / "digits2/pairs.npy"), None)[1] / 100
    # So few pairs are solved on the decoder itself, and not on tables.
    rows, columns = np.arange(250), 999 - np.arange(250)
    truth = lengths(geodesica("path", space, "--pairs", saved(scratch, np.stack([codes[rows], codes[columns]], 1))))
    for words in ([], ["--fast"]):
        run = geodesica("distances", space, saved(scratch, codes[:1000]), *words, "-o", scratch / "d.npy")
        errors = np.abs(np.load(scratch / "d.npy")[rows, columns] / truth - 1)
        remark = (
            f"{peer * 499500 / run.seconds:.0f} × stochman a pair; {(errors <= 0.02).mean():.1%} within 2% of `path`"
        )
        show(" ".join(["distances of 1,000 digits2 codes", *words]), run, f"{remark}, worst {errors.max():.1%}")
    run = geodesica(
        "distances", space, saved(scratch, codes[:100]), saved(scratch, codes[:1000], "others"), "-o", scratch / "d.npy"
    )
    show("a tenth of that matrix", run, "")
    run = geodesica("cluster", space, scratch / "others.npy", "-k", 3, "--method", "land")
    show("three LANDs on 1,000 digits2 codes", run, ", ".join(sorted({row["status"] for row in run.rows})))


def neighbors(scratch: Path) -> None:
    space, codes = scratch / "fashion16", imported("fashion16", scratch)
    paths = geodesica("path", space, "--pairs", saved(scratch, codes[RANDOM.integers(len(codes), size=(5000, 2))]))
    run = geodesica("neighbors", space, "-o", scratch / "near.npy")
    near = np.load(scratch / "near.npy")
    # No path is shorter than its chord, so only the codes with a chord under the tenth distance can be neighbours.
    geodesica("decode", space, saved(scratch, codes), "-o", scratch / "images.npy")
    images, found = np.load(scratch / "images.npy").reshape(len(codes), -1), []
    for i in range(0, len(codes), 50):
        chords = np.linalg.norm(images - images[i], axis=1)
        others = np.setdiff1d(np.flatnonzero(chords <= 1.02 * float(run.rows[10 * i + 9]["distance"])), i)
        pairs = np.stack([codes[others * 0 + i], codes[others]], 1)
        best = others[
            lengths(geodesica("path", space, "--pairs", saved(scratch, pairs), "--tolerance", 0.003)).argsort()[:10]
        ]
        found.append(np.isin(best, near[i]).mean())
    show(
        "10 neighbours of 5,000 fashion16 codes",
        run,
        f"{run.seconds / paths.seconds:.2f} of the time of 5,000 paths; recall {np.mean(found):.3f}",
    )
    many = np.tile(codes, (10, 1)) + 0.3 * RANDOM.normal(size=(10 * len(codes), 16))
    show("10 neighbours of 50,000", geodesica("neighbors", space, saved(scratch, many)), "")


if __name__ == "__main__":
    print_header("job", "seconds", "MB", "")
    with tempfile.TemporaryDirectory() as folder:
        matrices(Path(folder))
        neighbors(Path(folder))
