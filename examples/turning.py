"""Trains a VAE on letters at random angles, and walks from one angle to another: straight, and on the shortest path.

Usage: turning.py PICTURE.png
"""

import sys

import numpy as np
from matplotlib import font_manager, pyplot
from PIL import Image, ImageDraw, ImageFont

import geodesica

LETTERS, SIDE, FRAMES = "FGR", 32, 11
FONT = ImageFont.truetype(font_manager.findfont("DejaVu Sans:bold"), 3 * SIDE)


def drawn(letter: str, degrees: float) -> np.ndarray:
    picture = Image.new("L", (4 * SIDE, 4 * SIDE))
    ImageDraw.Draw(picture).text((2 * SIDE, 2 * SIDE), letter, 255, FONT, "mm")
    return np.asarray(picture.rotate(degrees, Image.Resampling.BILINEAR).reduce(4)) / 255


random = np.random.default_rng(0)
space = geodesica.Space.fit([drawn(letter, angle) for letter in LETTERS for angle in random.uniform(0, 360, 500)], 8)

figure, axes = pyplot.subplots(2, len(LETTERS) - 1, figsize=(13, 1.35), layout="constrained")
for column, letter in zip(axes.T, LETTERS[::2], strict=True):
    a, b = space.encode([drawn(letter, 0), drawn(letter, -150)]).value
    rows = space.decode(np.linspace(a, b, FRAMES)), space.path(a, b).decode(FRAMES)
    for ax, frames in zip(column, rows, strict=True):
        ax.imshow(np.hstack(list(frames)), cmap="gray_r", vmin=0, vmax=1)
        ax.set(xticks=[], yticks=[], frame_on=False)
for ax, name in zip(axes[:, 0], ("straight line", "geodesica"), strict=True):
    ax.set_ylabel(name, rotation=0, ha="right", va="center", fontsize=13)
figure.savefig(sys.argv[1], dpi=80)
