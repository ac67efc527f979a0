"""Straight, shortest and steered paths between the faces of MobileStyleGAN (Belousov, 2021).

usage: steer.py FOLDER PICTURE.jpg, where FOLDER is from bench/face_generator.py
"""

import sys
import time
import tomllib
from pathlib import Path

import numpy as np
from generator import RENDERED, Generator
from judge import TRAINING, Judge, edge_contrast, hair_colour, mouth, whole_face
from matplotlib import pyplot

from geodesica import Space

PAIRS, FRAMES, MIDDLE = 4, 9, slice(3, 6)
# The tether, the strength and the judges were chosen on the pairs of the seeds 0 and 1.
SEED, TETHER, STRENGTH = 2, 1, 3000

generator = Generator(Path(sys.argv[1]))
labels = tomllib.loads((Path(__file__).parent / "labels.toml").read_text())
judges = {
    "blond": Judge(whole_face, 50, generator.faces, labels["judge"]["blond"]),
    "blond by colour": Judge(hair_colour, 1, generator.faces, labels["judge"]["blond"]),
    "smiling": Judge(mouth, 50, generator.faces, labels["judge"]["smiling"]),
}
space = Space.from_onnx(generator.preview, generator.codes, tether=TETHER)
examples = {name: space.decode(generator.codes[rows]) for name, rows in labels["examples"].items()}
shown: list[tuple[str, np.ndarray]] = []


def under_the_papers_metric(*terms: dict[str, object]) -> Space:
    """Pictures are projected on their principal components, where an RBF network marks the data."""
    return space.steer({"projection": {"components": 512}, "term": [{"kind": "support"}, *terms]})


def likeness(attribute: str, wish: str) -> dict[str, object]:
    return {"kind": "likeness", "data": examples[attribute], "wish": wish, "strength": STRENGTH}


def pairs_judged(attribute: str, least: float, most: float) -> np.ndarray:
    """Of faces that neither the steering nor the judges know, as (2, pairs, latents)."""
    unseen = np.arange(TRAINING.max() + 1, RENDERED)
    scores = judges[attribute](generator.faces[unseen])
    chosen = np.random.default_rng(SEED).choice(unseen[(least <= scores) & (scores <= most)], (2, PAIRS), replace=False)
    return np.asarray(generator.codes[chosen])


def even_frames(curve: np.ndarray) -> tuple[np.ndarray, float]:
    """At equal steps in pixels, and their sum. Equal steered steps would crowd at the ends, where steps cost most."""
    steps = np.linalg.norm(np.diff(space.decode(curve).reshape(len(curve), -1), axis=0), axis=1)
    reached = np.r_[0, steps.cumsum()]
    marks = np.linspace(0, reached[-1], FRAMES)
    return np.stack([np.interp(marks, reached, latent) for latent in curve.T], 1), reached[-1]


def describe(name: str, curves: np.ndarray, remark: str = "") -> None:
    frames, lengths = zip(*map(even_frames, curves), strict=True)
    faces = generator.render(np.concatenate([points[MIDDLE] for points in frames]))
    scores = {name: judge(faces) for name, judge in judges.items()} | {"contrast": edge_contrast(faces)}
    figures = ", ".join(f"{key} {values.mean():.4f}" for key, values in scores.items())
    print(f"{name}: {figures}, length {np.mean(lengths):.1f}{remark}", flush=True)
    shown.append((name, generator.render(frames[0])))


def compare(pairs: np.ndarray, spaces: dict[str, Space]) -> None:
    describe("straight", np.linspace(pairs[0], pairs[1], 193, axis=1))
    for name, steered in spaces.items():
        began = time.perf_counter()
        paths = steered.path(pairs[0], pairs[1], tolerance=0.1, start="straight")
        remark = f"; {np.sum(paths.status == 'converged')} of {PAIRS} converged in {time.perf_counter() - began:.0f} s"
        describe(name, paths.sample(193), remark)


print("the judges' AUCs:", ", ".join(f"{name} {judge.quality:.2f}" for name, judge in judges.items()))
compare(
    pairs_judged("blond", 0.9, 1),
    {
        "shortest": space,
        "typical": space.steer(typical=True),
        "projection, RBF": under_the_papers_metric(),
        "avoid blond": under_the_papers_metric(likeness("blond", "avoid")),
    },
)
compare(pairs_judged("smiling", 0, 0.1), {"prefer smiling": under_the_papers_metric(likeness("smiling", "prefer"))})

figure, axes = pyplot.subplots(len(shown), figsize=(FRAMES + 1.6, len(shown)), layout="constrained")
for ax, (name, faces) in zip(axes, shown, strict=True):
    ax.imshow(np.clip(np.hstack(list(faces.transpose(0, 2, 3, 1))) / 2 + 0.5, 0, 1))
    ax.set(xticks=[], yticks=[], frame_on=False)
    ax.set_ylabel(name, rotation=0, ha="right", va="center")
figure.savefig(sys.argv[2], dpi=100, bbox_inches="tight")
