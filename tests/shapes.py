"""Small data sets whose structure is known."""

import numpy as np

CIRCLE = 2 * np.stack([np.cos(2 * np.pi * np.arange(7) / 7), np.sin(2 * np.pi * np.arange(7) / 7)], 1)


def ring(count=800, noise=0.05, seed=0):
    """Three quarters of the unit circle, from one end to the other."""
    random = np.random.default_rng(seed)
    angles = np.sort(random.uniform(0, 1.5 * np.pi, count))
    return np.stack([np.cos(angles), np.sin(angles)], 1) + noise * random.normal(size=(count, 2))


def seven_gaussians(count=3500, spread=0.1, seed=0):
    random = np.random.default_rng(seed)
    return CIRCLE[random.integers(7, size=count)] + spread * random.normal(size=(count, 2))


def blobs(count=400, height=12, width=12, seed=0):
    """Images of one bright spot each, with values from 0 to 1."""
    places = np.random.default_rng(seed).uniform(0.15, 0.85, (2, count, 1, 1))
    rows, columns = np.linspace(0, 1, height)[:, None], np.linspace(0, 1, width)
    return np.exp(-((rows - places[0]) ** 2 + (columns - places[1]) ** 2) / 0.08).astype(np.float32)


def along(curve, count=400):
    """Points on a polyline."""
    steps = np.linspace(0, len(curve) - 1, count)
    return np.stack([np.interp(steps, np.arange(len(curve)), axis) for axis in curve.T], 1)
