"""Straight, shortest and steered paths between the faces of MobileStyleGAN (Belousov, 2021).

usage: steer.py FOLDER PICTURE.jpg, where FOLDER is from bench/face_generator.py
"""

import sys
import time
import tomllib
from pathlib import Path

import numpy as np
from generator import RENDERED, Generator
from judge import TRAINING, Judge, edge_contrast
from matplotlib import pyplot

from geodesica import Space

PAIRS, FRAMES, MIDDLE = 3, 9, slice(3, 6)
# The paper's metric: pictures are projected on their principal components, where an RBF network marks the data.
RECIPE = {"projection": {"components": 512}, "term": [{"kind": "support"}]}

generator = Generator(Path(sys.argv[1]))
labels = tomllib.loads((Path(__file__).parent / "labels.toml").read_text())
judges = {name: Judge(name, generator.faces, positives) for name, positives in labels["judge"].items()}
space = Space.from_onnx(generator.preview, generator.codes)
examples = {name: space.decode(generator.codes[rows]) for name, rows in labels["examples"].items()}


def scores(points: np.ndarray) -> dict[str, float]:
    faces = generator.render(points)
    return {name: judge(faces).mean() for name, judge in judges.items()} | {"contrast": edge_contrast(faces).mean()}


def chosen_pairs() -> np.ndarray:
    """Of faces that neither the steering nor the judges know. Their straight lines are blond and do not smile."""
    unseen = np.arange(TRAINING.max() + 1, RENDERED)
    faces, random = generator.faces[unseen], np.random.default_rng(0)
    blond, serious = unseen[judges["blond"](faces) > 0.5], unseen[judges["smiling"](faces) < 0.5]
    pairs: list[np.ndarray] = []
    while len(pairs) < PAIRS:
        ends = generator.codes[[random.choice(blond), random.choice(serious)]]
        middle = scores(np.linspace(ends[0], ends[1], FRAMES)[MIDDLE])
        if middle["blond"] > 0.5 > middle["smiling"] and (ends[0] != ends[1]).any():
            pairs.append(ends)
    return np.stack(pairs, 1)


def plain_length(curve: np.ndarray) -> float:
    return float(np.linalg.norm(np.diff(space.decode(curve).reshape(len(curve), -1), axis=0), axis=1).sum())


def draw() -> None:
    figure, axes = pyplot.subplots(len(shown), squeeze=False, figsize=(FRAMES + 1.3, len(shown)), layout="constrained")
    for ax, (name, faces) in zip(axes.flat, shown.items(), strict=True):
        ax.imshow(np.clip(np.hstack(list(faces.transpose(0, 2, 3, 1))) / 2 + 0.5, 0, 1))
        ax.set(xticks=[], yticks=[], frame_on=False)
        ax.set_ylabel(name, rotation=0, ha="right", va="center")
    figure.savefig(sys.argv[2], dpi=110)


def describe(name: str, curves: np.ndarray, remark: str) -> None:
    middle = scores(curves[:, ::16][:, MIDDLE].reshape(-1, space.dim))
    figures = ", ".join(f"{key} {value:.3f}" for key, value in middle.items())
    print(f"{name}: {figures}, length {np.mean([plain_length(curve) for curve in curves]):.1f}; {remark}", flush=True)
    shown[name] = generator.render(curves[0, ::16])
    draw()


starts, ends = chosen_pairs()
shown: dict[str, np.ndarray] = {}
quality = " and ".join(f"{judge.quality:.2f}" for judge in judges.values())
describe("straight", np.linspace(starts, ends, 16 * FRAMES - 15, axis=1), f"the judges' AUCs are {quality}")
for name, steered in {
    "shortest": space,
    "typical": space.steer(typical=True),
    "projection, RBF": space.steer(RECIPE),
    "avoid blond": space.steer(RECIPE, avoid_like=examples["blond"]),
    "prefer smiling": space.steer(RECIPE, prefer_like=examples["smiling"]),
}.items():
    began = time.perf_counter()
    paths = steered.path(starts, ends, tolerance=0.1, start="straight")
    remark = f"{np.sum(paths.status == 'converged')} of {PAIRS} converged in {time.perf_counter() - began:.0f} s"
    describe(name, paths.sample(16 * FRAMES - 15), remark)
