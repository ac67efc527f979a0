"""Distance matrices, neighbours, clusters and mixtures."""

import tempfile
from pathlib import Path

import numpy as np
from fresh_decoders import counts
from peer_paths import solve
from program import ROOT, Run, geodesica, print_header, print_row

WORKLOADS = ROOT / "bench/workloads"
RANDOM = np.random.default_rng(0)


def imported(name: str, scratch: Path, home: Path = WORKLOADS) -> np.ndarray:
    geodesica("import", home / name / "decoder.onnx", "--codes", home / name / "codes.npy", "-o", scratch / name)
    return np.load(home / name / "codes.npy")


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


def recall(space: Path, points: np.ndarray, run: Run, near: np.ndarray, scratch: Path) -> float:
    """Of 40 points, against tight paths to their 2,000 nearest in the latent space and to all that were found."""
    found = []
    for i in range(0, len(points), len(points) // 40):
        gaps = np.linalg.norm((points - points[i]) / points.std(0), axis=1)
        others = np.setdiff1d(np.union1d(gaps.argsort()[:2000], near[i]), i)
        # No path is shorter than its chord, so only those with a chord under the tenth distance can be neighbours.
        geodesica("decode", space, saved(scratch, points[[i, *others]], "some"), "-o", scratch / "images.npy")
        images = np.load(scratch / "images.npy").reshape(1 + len(others), -1)
        if space.name == "counts":
            images = 2 * np.sqrt(images)  # In these coordinates the Poisson's Fisher-Rao metric is Euclidean.
        others = others[
            np.linalg.norm(images[1:] - images[0], axis=1) <= 1.02 * float(run.rows[10 * i + 9]["distance"])
        ]
        pairs = saved(scratch, np.stack([points[others * 0 + i], points[others]], 1), "pairs")
        best = others[lengths(geodesica("path", space, "--pairs", pairs, "--tolerance", 0.003)).argsort()[:10]]
        found.append(np.isin(best, near[i]).mean())
    return float(np.mean(found))


def neighbors(scratch: Path) -> None:
    imported("fashion16", scratch)
    imported("walled", scratch, ROOT / "bench/zoo")
    geodesica("fit", saved(scratch, counts(RANDOM)), "--dim", 10, "--likelihood", "poisson", "-o", scratch / "counts")
    for name, count in (("fashion16", 5000), ("counts", 100_000), ("walled", 100_000)):
        space, points = scratch / name, np.load(scratch / name / "codes.npy")
        if count > len(points):
            noise = 0.3 * points.std(0) * RANDOM.normal(size=(count, points.shape[1]))
            points = points[RANDOM.integers(len(points), size=count)] + noise
        run = geodesica("neighbors", space, saved(scratch, points), "-o", scratch / "near.npy")
        share = recall(space, points, run, np.load(scratch / "near.npy"), scratch)
        show(f"10 neighbours of {count:,} codes of {name}", run, f"recall {share:.3f}")


def medoids(scratch: Path) -> None:
    space, codes = scratch / "fashion16", np.load(WORKLOADS / "fashion16/codes.npy")
    geodesica("decode", space, saved(scratch, codes[-20:]), "-o", scratch / "avoid.npy")
    recipe = scratch / "steer.toml"
    recipe.write_text('[[term]]\nkind = "cost"\ncenters = "avoid.npy"\nbandwidth = 2.5\nstrength = 20.0\n')
    run = geodesica("cluster", space, saved(scratch, codes[:1000]), "-k", 4, "--method", "kmedoids", "--metric", recipe)
    show("four medoids of 1,000 fashion16 codes, steered", run, ", ".join(sorted({row["status"] for row in run.rows})))


if __name__ == "__main__":
    print_header("job", "seconds", "MB", "")
    with tempfile.TemporaryDirectory() as folder:
        matrices(Path(folder))
        neighbors(Path(folder))
        medoids(Path(folder))
