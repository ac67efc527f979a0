"""How far default paths exceed the shortest known: on the stored decoders, and on fresh ones from seeds.

Fresh decoders and their references take some minutes for each seed, and are kept in build/accuracy/SEED.
"""

import argparse
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from fresh_decoders import MAKERS, WISH_MAKERS, Case, make_case
from judge_paths import Workload
from program import ROOT, geodesica, print_header, print_row
from reference_paths import Metric, reference_lengths

TOLERANCE = 0.01
TIGHT = 0.002
JUDGES_ROUNDING = 1e-5  # It sums thousands of float32 chords, and measures the same curve twice with this difference.
REPORTED_SEEDS = [27]
STORED = [folder for kind in ("workloads", "zoo") for folder in sorted((ROOT / "bench" / kind).iterdir())]


def stored_excess(folder: Path, scratch: Path, bare: bool) -> np.ndarray:
    """Of `import` and `path`, judged by ONNX Runtime."""
    space, curves = scratch / folder.name, scratch / "curves.npy"
    if not space.exists():
        geodesica("import", folder / "decoder.onnx", "--codes", folder / "codes.npy", "-o", space)
    geodesica("path", space, "--pairs", folder / "pairs.npy", "-o", curves, *(["--tether", 0] if bare else []))
    return Workload(folder, tethered=not bare and (folder / "tether.npy").exists()).excess(np.load(curves))


def report_stored(scratch: Path) -> None:
    print_header("decoder", "within 1%", "median excess", "worst")
    for bare in (False, True):
        for folder in (folder for folder in STORED if not bare or (folder / "best.npy").exists()):
            excess = stored_excess(folder, scratch, bare)
            within = f"{(excess <= TOLERANCE).sum()}/{len(excess)}"
            print_row(folder.name + ", bare" * bare, within, f"{np.median(excess):.2%}", f"{excess.max():.2%}")


def report_tether(scratch: Path) -> None:
    """Both paths' printed lengths are those of the bare metric."""
    print_header("decoder", "tethered paths are longer by, on average", "at most")
    for folder in STORED:
        words = ["path", scratch / folder.name, "--pairs", folder / "pairs.npy"]
        tethered, bare = (
            np.array([float(row["length"]) for row in geodesica(*words, *more).rows]) for more in ([], ["--tether", 0])
        )
        print_row(folder.name, f"{np.mean(tethered / bare - 1):.1%}", f"{np.max(tethered / bare - 1):.1%}")


@dataclass
class Solved:
    """One entry for each pair."""

    lengths: np.ndarray  # in the tethered metric, as the reference measures the returned curves
    errors: np.ndarray  # as printed, relative to the printed length
    converged: np.ndarray
    seconds: float


def solve(case: Case, metric: Metric, *options: object) -> Solved:
    run = geodesica("path", *case.options, "-o", case.folder / "curves.npy", *options)
    lengths = metric.lengths(torch.tensor(np.load(case.folder / "curves.npy"), dtype=torch.float32)).numpy()
    errors = np.array([float(row["error"]) / float(row["length"]) for row in run.rows])
    return Solved(lengths, errors, np.array([row["status"] == "converged" for row in run.rows]), run.seconds)


def fresh_cases(seed: int, names: Iterable[str] = MAKERS) -> Iterator[Case]:
    return (make_case(name, seed, ROOT / f"build/accuracy/{seed}") for name in names)


def reference(case: Case, metric: Metric) -> np.ndarray:
    file = case.folder / "reference.npy"
    if not file.exists():
        np.save(file, reference_lengths(metric, np.load(case.folder / "pairs.npy")))
    return np.asarray(np.load(file))


def judge(case: Case) -> tuple[np.ndarray, float]:
    """For each pair: whether it converged, its excess, and whether a tighter path is longer beyond its error."""
    metric = Metric(case.folder)
    usual, tight = solve(case, metric), solve(case, metric, "--tolerance", TIGHT)
    # A tighter path that beats the reference shows that the reference is not the shortest.
    excess = usual.lengths / np.minimum(reference(case, metric), tight.lengths) - 1
    longer = tight.lengths > usual.lengths * (1 + usual.errors + JUDGES_ROUNDING)
    return np.stack([usual.converged, excess, longer]), usual.seconds


def print_verdict(name: str, verdicts: np.ndarray, seconds: float) -> None:
    converged, excess, longer = verdicts[0] > 0, verdicts[1], verdicts[2]
    over = [(excess[converged] > factor * TOLERANCE).sum() for factor in (1, 3)]
    worst = f"{excess[converged].max(initial=0):.1%}"
    print_row(name, f"{converged.sum()}/{len(excess)}", *over, worst, int(longer.sum()), f"{seconds:.2f}")


def report_fresh(seeds: list[int], names: Iterable[str]) -> None:
    """Each row pools the seeds."""
    print_header(
        "latents, decoder", "converged", "of those over 1%", "over 3%", "worst", "tighter is longer", "seconds"
    )
    results = []
    for cases in zip(*(fresh_cases(seed, names) for seed in seeds), strict=True):
        verdicts, seconds = zip(*map(judge, cases), strict=True)
        results.append((np.hstack(verdicts), sum(seconds)))
        print_verdict(cases[0].name, *results[-1])
    print_verdict("all", np.hstack([verdicts for verdicts, _ in results]), sum(seconds for _, seconds in results))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--seed", type=int, nargs="+", default=REPORTED_SEEDS, help="the solver's constants were chosen on seeds 0 to 8"
    )
    seeds = parser.parse_args().seed
    with tempfile.TemporaryDirectory() as folder:
        report_stored(Path(folder))
        report_tether(Path(folder))
    report_fresh(seeds, MAKERS)
    report_fresh(seeds, WISH_MAKERS)
