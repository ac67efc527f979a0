"""Data at an offset or on an extreme scale gives the same paths."""

import numpy as np
import pytest
from support import Builder, assert_close, column, computed, run, saved

RANDOM = np.random.default_rng(0)
ANGLES = np.r_[0, np.pi, RANDOM.uniform(0, np.pi, 400)]
ARC = np.c_[np.cos(ANGLES), np.sin(ANGLES)] + RANDOM.normal(size=(402, 2)) * 0.04
UNITS = {"gps": (0.01, [55.68, 12.57]), "utm": (20, [7.2e5, 6.17e6]), "tiny": (1e-30, 0), "huge": (1e30, 0)}


@pytest.mark.parametrize(
    "steering", [["--stay-near-data"], ["--metric", "local.toml"], []], ids=["near", "local", "plain"]
)
@pytest.mark.parametrize("stored", [False, True], ids=["table", "space"])
@pytest.mark.parametrize("units", UNITS)
def test_a_table_in_other_units_keeps_its_path(units, stored, steering, tmp_path):
    (tmp_path / "local.toml").write_text('[[term]]\nkind = "local_covariance"\n')

    def solve(scale, offset):
        np.savetxt("data.csv", ARC * scale + offset, delimiter=",", header="x,y", comments="")
        if stored:
            run("import", "--data", "data.csv", "-o", "space")
        rows = run("path", "space" if stored else "data.csv", "--from", 0, "--to", 1, *steering, "-o", "curve.npy")
        curve = (np.load("curve.npy")[0] - offset) / scale
        return column(rows, "length")[0], curve[:, 1].max(), np.linalg.norm(np.diff(curve, axis=0), axis=1).sum()

    here, there = solve(1, 0), solve(*UNITS[units])
    assert_close(there[1:], here[1:], 0.02)
    # A local covariance measures in its own standard deviations, which have no unit.
    unit = 1 if "local.toml" in steering else UNITS[units][0]
    assert there[0] / unit == pytest.approx(here[0], rel=0.01)


@pytest.mark.parametrize("dim", [2, 4])
@pytest.mark.parametrize(
    ("latent", "scale", "offset"), [(1, 1e-30, 0), (1, 1e30, 0), (1e-30, 1, 0), (1e30, 1, 0), (1, 1, 6e6)]
)
def test_a_decoder_in_other_units_keeps_its_lengths(dim, latent, scale, offset):
    def solve(latent, scale, offset):
        b = Builder()
        hidden = b.Tanh(b.Gemm(b.input("z", ["n", dim]), b.normal(dim, 16) / latent, b.normal(16)))
        codes = saved("codes", np.random.default_rng(1).normal(size=(100, dim)) * latent)
        run(
            "import",
            b.save(mean=b.Gemm(hidden, b.normal(16, 9) * scale, np.full(9, offset, float))),
            "--codes",
            codes,
            "-o",
            "s",
        )
        return column(run("path", "s", "--from", "0,1,2", "--to", "3,4,5"), "length") / scale

    np.testing.assert_allclose(solve(latent, scale, offset), solve(1, 1, 0), rtol=0.01)


@pytest.mark.parametrize("units", UNITS)
def test_a_table_in_other_units_keeps_its_mean(units):
    scale, offset = UNITS[units]
    assert_close((computed("mean", saved("data", ARC * scale + offset)) - offset) / scale, ARC.mean(0), 0.01)
