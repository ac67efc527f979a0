"""The commands and snippets of the manual, and its links."""

import operator
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from support import BUILD, ROOT, blocks, call, run

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
PYTHON = """
import geodesica, numpy, torch
d, codes, labels = 2, numpy.load("codes.npy"), numpy.load("labels.csv.npy")
decoder = torch.nn.Sequential(torch.nn.Linear(2, 16), torch.nn.Tanh(), torch.nn.Linear(16, 9))
"""


def pages_with(language):
    return pytest.mark.parametrize(
        "page", [page for page in PAGES if blocks(page, language)], ids=lambda page: page.name
    )


@pytest.fixture
def named_files(digits):
    """What the manual takes its reader to have."""
    random = np.random.default_rng(0)
    Path("examples").symlink_to(ROOT / "examples")
    for name in ("decoder.onnx", "codes.npy"):
        shutil.copy(ROOT / "examples/digits2" / name, name)
    np.save("pairs.npy", np.load(ROOT / "examples/digits2/pairs.npy")[:3])
    np.save("labels.csv.npy", np.load(ROOT / "examples/digits2/labels.npy"))
    np.savetxt("labels.csv", np.load("labels.csv.npy"), "%d")
    table = "a,b,c,species\n" + "".join(f"{a},{b},{a * b},{int(a > 0)}\n" for a, b in random.normal(size=(60, 2)))
    for name in ("flowers.csv", "new.csv", "data.csv"):
        Path(name).write_text(table)
    np.savetxt("points.csv", random.normal(size=(100, 2)), delimiter=",")
    Path("edges.tsv").write_text("dog\tanimal\ncat\tanimal\n")
    theta = random.uniform(-1, 1, (700, 2))
    arrays = {"data": theta[:100], "theta": theta, "x": random.normal(theta), "observation": [0, 0]}
    arrays |= {"images": random.uniform(size=(8, 8, 8)), "labels": np.arange(8) % 2, "points": theta[:3]}
    for name, values in arrays.items():
        np.save(name, values)


@pages_with("sh")
def test_commands_run(page, named_files):
    # The targets of make are this test's own callers, and the explorer, which never ends, has its own tests.
    script = re.sub(r"^(make|geodesica explore) .*", "", "".join(blocks(page, "sh")), flags=re.MULTILINE)
    path = f"{BUILD}{os.pathsep}{os.environ['PATH']}"
    result = subprocess.run(
        ["bash", "-ec", script], env=os.environ | {"PATH": path}, capture_output=True, text=True, check=False
    )
    assert result.returncode == 0, result.stderr


@pytest.mark.skipif(not (BUILD / "python").exists(), reason="only the release build has the Python module")
def test_python_snippets_run(named_files):
    script = PYTHON + "".join(block for page in PAGES for block in blocks(page, "python"))
    result = subprocess.run(
        [sys.executable, "-c", script],
        env=os.environ | {"MPLBACKEND": "agg"},
        capture_output=True,
        text=True,
        check=False,
    )
    assert result.returncode == 0, result.stderr


@pages_with("toml")
def test_recipes_steer(page, digits):
    for block in blocks(page, "toml"):
        Path("recipe.toml").write_text(block)
        assert run("path", digits, "--from", 0, "--to", 1, "--metric", "recipe.toml") != run(
            "path", digits, "--from", 0, "--to", 1
        )


@pytest.mark.skipif(not (BUILD / "python").exists(), reason="only the release build has the Python module")
def test_every_command_has_its_names_in_cpp_and_python():
    import geodesica

    rows = re.findall(r"^\| (`.*) \| (`.*) \| (`.*) \|$", (ROOT / "docs/cpp.md").read_text(), re.MULTILINE)
    commands, cpp, python = (re.findall("`(.*?)`", " ".join(cells)) for cells in zip(*rows, strict=True))
    assert set(commands) == set(re.findall(r"^  ([a-z -]*?) +[A-Z]", call("--help").stdout, re.MULTILINE))
    public = re.search(r"set\(public_headers(.*?)\)", (ROOT / "cmake/install.cmake").read_text(), re.DOTALL)[1]
    headers = [(ROOT / f"src/geodesica/{name}.h").read_text() for name in public.split()]
    for name in cpp:
        owner, _, function = name.rpartition("::")
        assert any(owner in text and f" {function}(" in text for text in headers), name
    for name in python:
        assert operator.attrgetter(name)(geodesica)


def test_links_lead_to_files_and_headings():
    for page in PAGES:
        for target, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text()):
            file = page.parent / target if target else page
            assert file.exists(), (page.name, target)
            if anchor:
                headings = re.findall(r"^#+ (.*)", file.read_text(), re.MULTILINE)
                assert anchor in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings], (
                    page.name,
                    anchor,
                )


def test_a_folder_uses_only_those_that_the_architecture_lists_above_it():
    order = re.findall(r"^\| `(\w+)/` \|", (ROOT / "docs/architecture.md").read_text(), re.MULTILINE)
    sources = ROOT / "src/geodesica"
    assert sorted(order) == sorted(folder.name for folder in sources.iterdir() if folder.is_dir())
    for rank, folder in enumerate(order):
        for file in (sources / folder).rglob("*.[ch]*"):
            assert set(re.findall(r'#include "geodesica/(\w+)/', file.read_text())) <= set(order[: rank + 1]), file
