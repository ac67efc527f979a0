"""Curvature against Gauss's equation in float64."""

from pathlib import Path

import numpy as np
import pytest
from support import Builder, call, column, run, saved


def gauss(embed, z, step=1e-3):
    """From the second fundamental form, by central differences."""
    u, v = step * np.eye(2)
    slopes = np.stack([embed(z + d) - embed(z - d) for d in (u, v)], 1) / (2 * step)

    def normal(a, b):
        second = (embed(z + a + b) - embed(z + a - b) - embed(z - a + b) + embed(z - a - b)) / (2 * step) ** 2
        return second - slopes @ np.linalg.lstsq(slopes, second)[0]

    return (normal(u, u) @ normal(v, v) - normal(u, v) @ normal(u, v)) / np.linalg.det(slopes.T @ slopes)


@pytest.mark.parametrize("unit", [1, 1e4])
def test_the_curvature_of_a_network_is_that_of_its_surface(unit):
    random = np.random.default_rng(0)
    first, bias, second = (np.float32(random.normal(size=shape)) for shape in ((2, 24), 24, (24, 6)))
    b = Builder()
    hidden = b.Tanh(b.Add(b.MatMul(b.input("z", ["n", 2]), first / np.float32(unit)), bias))
    codes = random.normal(size=(200, 2))
    run("import", b.save(mean=b.MatMul(hidden, second)), "--codes", saved("codes", unit * codes), "-o", "space")
    rows = run("curvature", "space", "codes.npy")
    exact = [gauss(lambda z: np.tanh(z @ first + bias) @ second, code) for code in codes]
    assert {row["status"] for row in rows} == {"converged"}
    np.testing.assert_allclose(column(rows, "curvature"), exact, rtol=2e-3, atol=1e-4)


def test_curvature_converges_at_the_codes_of_a_fit():
    from fresh_decoders import make_case

    space = make_case("2 fit cancer", 0, Path()).folder / "space"
    lines = call("curvature", space, space / "codes.npy").stdout.splitlines()[1:]
    assert np.mean(["converged" in line for line in lines]) >= 0.99
