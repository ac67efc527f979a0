"""A program that follows a release's manual keeps working.

Each folder holds such programs for one release, with what the earlier ones do not use. They are frozen: change one only
for a break whose upgrade step is in CHANGELOG.md. Those in C++ are built and run with the other C++ tests.
"""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from readers_files import write_readers_files
from support import BUILD

HERE = Path(__file__).parent


def programs(extension):
    files = sorted(HERE.glob(f"*/*.{extension}"))
    return pytest.mark.parametrize("program", files, ids=lambda file: f"{file.parent.name}/{file.stem}")


def assert_runs(*words):
    write_readers_files()
    environment = os.environ | {"PATH": f"{BUILD}{os.pathsep}{os.environ['PATH']}", "MPLBACKEND": "agg"}
    result = subprocess.run(words, env=environment, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr[-3000:]


@programs("sh")
def test_a_shell_program_runs(program):
    assert_runs("bash", program)


@pytest.mark.skipif(not (BUILD / "python").exists(), reason="only the release build has the Python module")
@programs("py")
def test_a_python_program_runs(program):
    assert_runs(sys.executable, program)
