"""Straight, shortest and steered paths between the faces of MobileStyleGAN (Belousov, 2021).

usage: steer.py FOLDER PICTURE.jpg, where FOLDER is from bench/face_generator.py
"""

import sys
import time
import tomllib
from collections.abc import Callable
from pathlib import Path

import numpy as np
from judge import TRAINING, Judge, edge_contrast, hair_colour, mouth, whole_face
from matplotlib import pyplot
from pictures import known_faces, render

from geodesica import Space

PAIRS, FRAMES, MIDDLE = 4, 9, slice(3, 6)
SEED = 5  # The judges and the product's defaults were chosen on the pairs of lower seeds.

folder = Path(sys.argv[1])
space = Space.from_onnx(folder / "decoder.onnx", np.load(folder / "codes.npy"))
labels = tomllib.loads((Path(__file__).parent / "labels.toml").read_text())
examples = {name: space.decode(space.codes[rows]) for name, rows in labels["examples"].items()}
known = known_faces(space, folder)
judges = {
    "blond": Judge(whole_face, 50, known, labels["judge"]["blond"]),
    "blond by colour": Judge(hair_colour, 1, known, labels["judge"]["blond"]),
    "smiling": Judge(mouth, 50, known, labels["judge"]["smiling"]),
}


def pairs_judged(attribute: str, least: float, most: float) -> np.ndarray:
    """Of faces that neither the steering nor the judges know, as (2, pairs, latents)."""
    unseen = np.arange(TRAINING.max() + 1, len(known))
    scores = judges[attribute](known[unseen])
    chosen = np.random.default_rng(SEED).choice(unseen[(least <= scores) & (scores <= most)], (2, PAIRS), replace=False)
    return np.asarray(space.codes[chosen])


Row = tuple[np.ndarray, dict[str, np.ndarray]]


def describe(name: str, frames: np.ndarray, remark: str = "") -> Row:
    """The frames, and their scores as (pairs, frames)."""
    faces = [render(space, points) for points in frames]
    measures: dict[str, Callable[[np.ndarray], np.ndarray]] = {**judges, "contrast": edge_contrast}
    scores = {key: np.stack([measure(row) for row in faces]) for key, measure in measures.items()}
    means = ", ".join(f"{key} {each[:, MIDDLE].mean():.4f}" for key, each in scores.items())
    print(f"{name}: {means}{remark}", flush=True)
    return frames, scores


def compare(pairs: np.ndarray, spaces: dict[str, Space]) -> dict[str, Row]:
    rows = {"straight": describe("straight", np.linspace(pairs[0], pairs[1], FRAMES, axis=1))}
    for name, steered in spaces.items():
        began = time.perf_counter()
        paths = steered.path(pairs[0], pairs[1], tolerance=0.1)
        remark = f"; {np.sum(paths.status == 'converged')} of {PAIRS} converged in {time.perf_counter() - began:.0f} s"
        rows[name] = describe(name, paths.sample(FRAMES), remark)
    return rows


def most_changed(rows: dict[str, Row], judged: str) -> list[tuple[str, np.ndarray]]:
    """The faces of the pair whose score the steering changes most."""
    straight, _, steered = (scores[judged][:, MIDDLE].mean(1) for _, scores in rows.values())
    print(
        f"each pair, judged {judged}:", ", ".join(f"{a:.2f} to {b:.2f}" for a, b in zip(straight, steered, strict=True))
    )
    return [(name, render(space, frames[np.abs(steered - straight).argmax()])) for name, (frames, _) in rows.items()]


print("the judges' AUCs:", ", ".join(f"{name} {judge.quality:.2f}" for name, judge in judges.items()))
fair, serious = pairs_judged("blond", 0.9, 1), pairs_judged("smiling", 0, 0.1)
hair = compare(fair, {"shortest": space, "avoid blond": space.steer(avoid_like=examples["blond"])})
smile = compare(serious, {"shortest": space, "prefer smiling": space.steer(prefer_like=examples["smiling"])})

strips = most_changed(hair, "blond by colour") + most_changed(smile, "smiling")
figure = pyplot.figure(figsize=(FRAMES + 1.6, len(strips) + 2.4), layout="constrained")
grid = figure.add_gridspec(2, height_ratios=[len(strips), 2.4])
above, below = figure.add_subfigure(grid[0]), figure.add_subfigure(grid[1])
for ax, (name, faces) in zip(above.subplots(len(strips)), strips, strict=True):
    ax.imshow(np.clip(np.hstack(list(faces.transpose(0, 2, 3, 1))) / 2 + 0.5, 0, 1))
    ax.set(xticks=[], yticks=[], frame_on=False)
    ax.set_ylabel(name, rotation=0, ha="right", va="center")
for ax, judged, rows in zip(below.subplots(1, 3, sharey=True), judges, (hair, hair, smile), strict=True):
    for _, scores in rows.values():
        ax.plot(np.arange(1, FRAMES + 1), scores[judged].mean(0), "o-")
    ax.set(title=f"judged {judged}", xlabel=f"frame (mean of {PAIRS} pairs)", ylim=(0, 1.03))
below.legend(ax.lines, ["straight", "shortest", "steered"], loc="outside right center", frameon=False)
figure.savefig(sys.argv[2], dpi=100, bbox_inches="tight")
