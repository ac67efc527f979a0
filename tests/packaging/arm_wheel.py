"""The wheel of `make wheel-arm`, under qemu. Only `make check-arm` runs this file."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from formats.make_samples import USES
from support import ROOT, assert_close

ARM = ROOT / "build/arm"
DIGITS = ROOT / "examples/digits2"


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    (wheel,) = (ARM / "dist").glob("*-manylinux*_aarch64.whl")
    words = ["install", "--no-deps", "--target", folder, "--platform", wheel.stem.rpartition("-")[2], wheel]
    subprocess.run([sys.executable, "-m", "pip", *words], check=True)
    return folder


def test_python_finds_the_best_known_lengths(installed):
    script = f"""
import geodesica, numpy as np
space = geodesica.Space.from_onnx("{DIGITS}/decoder.onnx", np.load("{DIGITS}/codes.npy"))
pairs = np.load("{DIGITS}/pairs.npy")[:10]
np.save("lengths.npy", space.distance(pairs[:, 0], pairs[:, 1]))
"""
    subprocess.run([ARM / "python", "-c", script], env=os.environ | {"PYTHONPATH": str(installed)}, check=True)
    np.testing.assert_allclose(np.load("lengths.npy"), np.load(DIGITS / "best.npy")[:10], rtol=0.01)


@pytest.mark.parametrize("name", USES)
def test_the_program_opens_what_the_first_release_stored_on_x86(installed, name):
    samples, result = ROOT / "tests/formats/samples/1", Path("result.npy").resolve()
    program = ["qemu-aarch64", "-L", ARM / "root", installed / "geodesica.scripts/geodesica"]
    subprocess.run([*program, *map(str, USES[name]), "-o", result], cwd=samples, check=True)
    assert_close(np.load(result), np.load(samples / "expected.npz")[name], 1e-3)
