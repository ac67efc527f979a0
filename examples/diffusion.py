"""A path between two photographs in the VAE of Stable Diffusion (Rombach et al., 2022), beside the straight line.

usage: diffusion.py PICTURE.png
"""

import sys

import numpy as np
import torch
from diffusers import AutoencoderKL
from matplotlib import pyplot
from sklearn.datasets import load_sample_images

from geodesica import Space

photographs = torch.tensor(np.stack(load_sample_images().images)[:, :, 106:533]).permute(0, 3, 1, 2)
pictures = torch.nn.functional.interpolate(photographs / 127.5 - 1, 64, mode="area")

vae = AutoencoderKL.from_pretrained("stabilityai/sd-vae-ft-mse")
codes = vae.encode(pictures).latent_dist.mean
space = Space.from_torch(vae, codes)
path = space.path(0, 1, tolerance=0.05)
path.plot()
pyplot.savefig(sys.argv[1])

line = space.decode(np.linspace(space.codes[0], space.codes[1], 65)).reshape(65, -1)
straight = np.linalg.norm(np.diff(line, axis=0), axis=1).sum()
print(f"{path.status}: length {path.length:.1f}, straight line {straight:.1f}")
