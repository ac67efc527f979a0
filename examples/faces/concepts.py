"""Concept axes among the codes of MobileStyleGAN (Belousov, 2021).

usage: concepts.py FOLDER PICTURE.jpg, where FOLDER is from bench/face_generator.py
"""

import sys
import tomllib
from pathlib import Path

import numpy as np
from judge import TRAINING, Judge, hair_colour, mouth
from matplotlib import pyplot
from pictures import known_faces, render

from geodesica import Manifold, Space

FACES, AMOUNTS = 8, np.array([-1, 0, 1, 2])

folder = Path(sys.argv[1])
space = Space.from_onnx(folder / "decoder.onnx", np.load(folder / "codes.npy"))
known = known_faces(space, folder)
labels = tomllib.loads((Path(__file__).parent / "labels.toml").read_text())["judge"]
judges = {
    "blond": Judge(hair_colour, 1, known, labels["blond"]),
    "smiling": Judge(mouth, 50, known, labels["smiling"]),
}
# A StyleGAN's mapping network has straightened its codes, so the axes are taken as straight lines.
tags = [";".join(name for name, rows in labels.items() if row in rows) for row in TRAINING]
concepts = Manifold.named(f"euclidean:{space.dim}").concepts(space.codes[TRAINING], tags)

unseen = np.arange(TRAINING.max() + 1, len(known))
figure, axes = pyplot.subplots(1, 2, figsize=(2 * len(AMOUNTS) * 1.2, 4), layout="constrained")
for ax, (name, judge) in zip(axes, judges.items(), strict=True):
    chosen = np.random.default_rng(1).choice(unseen[judge(known[unseen]) < 0.3], FACES, replace=False)
    moved = concepts.move(name, space.codes[chosen], AMOUNTS).value
    faces = render(space, moved.reshape(FACES * len(AMOUNTS), -1))
    for judged, each in judges.items():
        scores = each(faces).reshape(FACES, -1).mean(0)
        print(f"along {name}, judged {judged}:", ", ".join(f"{score:.2f}" for score in scores))
    grid = faces.reshape(FACES, len(AMOUNTS), *faces.shape[1:]).transpose(0, 1, 3, 4, 2)[:3]
    ax.imshow(np.clip(np.vstack([np.hstack(list(row)) for row in grid]) / 2 + 0.5, 0, 1))
    ax.set(title=name, yticks=[], frame_on=False)
    ax.set_xticks(256 * np.arange(len(AMOUNTS)) + 128, [f"{amount:+d}" if amount else "as it is" for amount in AMOUNTS])
figure.savefig(sys.argv[2], dpi=100, bbox_inches="tight")
