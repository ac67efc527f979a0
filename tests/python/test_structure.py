"""The package's layers, its stub, and the benchmark of its features."""

import ast
import graphlib
import inspect
import subprocess
import sys
import time
from pathlib import Path

import features
import numpy as np
from support import BUILD, ROOT
from test_docstrings import public_things

from geodesica import Space

PACKAGE = ROOT / "python/geodesica"


def imports_of(file):
    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.ImportFrom) and node.level:
            folder = file.parents[node.level - 1]
            names = [node.module] if node.module else [alias.name for alias in node.names]
            yield from (folder.joinpath(*name.split(".")).with_suffix(".py") for name in names)


def test_no_imports_run_in_a_circle_among_files_or_folders():
    files = {file: set(imports_of(file)) for file in PACKAGE.rglob("*.py")}
    assert all(other.exists() for others in files.values() for other in others)
    folders = {}
    for file, others in files.items():
        folders.setdefault(file.parent, set()).update({other.parent for other in others} - {file.parent})
    for graph in files, folders:
        graphlib.TopologicalSorter(graph).prepare()


def test_every_public_method_explains_a_wrong_type():
    functions = {name: thing for name, thing in public_things() if inspect.isroutine(thing)}
    assert [name for name, thing in functions.items() if not hasattr(thing, "__wrapped__")] == []


def test_the_stub_is_that_of_the_native_module():
    subprocess.run(
        [sys.executable, "-m", "nanobind.stubgen", "-q", "-m", "geodesica._native", "-o", "new.pyi"], check=True
    )
    assert Path("new.pyi").read_text() == (PACKAGE / "_native.pyi").read_text(), "run `make stub`"


def test_the_benchmark_has_a_row_for_every_feature(monkeypatch):
    assert features.missing_rows(BUILD / "geodesica") == []
    monkeypatch.delitem(features.METHODS, "Space.steer")
    monkeypatch.setattr(features, "COMMANDS", [line for line in features.COMMANDS if not line.startswith("flow abc")])
    assert features.missing_rows(BUILD / "geodesica") == ["Space.steer", "flow abc"]


def test_the_progress_of_neighbors_rises_in_many_steps():
    def decode(z):
        time.sleep(0.0001)
        return np.sin(z @ weights)

    random, seen = np.random.default_rng(0), []
    weights = random.normal(size=(4, 20))
    space = Space.from_function(decode, random.normal(size=(150, 4)), batch=64)
    space.neighbors(k=5, progress=lambda done, total: seen.append((done, total)))
    counts = [done for done, _ in seen]
    assert counts == sorted(counts)
    assert len(set(counts)) > 3
    assert all(done <= total for done, total in seen)
