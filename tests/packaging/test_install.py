"""Each way to install, from outside the checkout."""

import itertools
import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from support import BUILD, ROOT, blocks, column, run

CLEAN = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
MAIN_JOB = "import geodesica; print(geodesica.Space.load('space').path(0, 1).length)"


def output(*words, **environment):
    result = subprocess.run(list(map(str, words)), capture_output=True, text=True, env=CLEAN | environment, check=False)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture
def length(digits):
    return pytest.approx(column(run("path", digits, "--from", 0, "--to", 1), "length")[0], rel=1e-5)


def check_pip_install(source, length):
    output(sys.executable, "-m", "venv", "fresh")
    output("fresh/bin/pip", "install", source)
    assert float(output("fresh/bin/python", "-c", MAIN_JOB)) == length
    assert float(output("fresh/bin/geodesica", "path", "space", "--from", 0, "--to", 1).split(",")[-3]) == length
    package = next(Path("fresh/lib").glob("*/site-packages/geodesica"))
    assert (package / "py.typed").exists()
    assert (package / "_native.pyi").exists()
    return package


def test_the_wheel_is_self_contained_and_imports_beside_its_peers_in_any_order(length):
    package = check_pip_install(*(ROOT / "build/dist").glob("*.whl"), length)
    libraries = output("ldd", *package.glob("_native*.so")).splitlines()
    assert all(
        "geodesica.libs" in line for line in libraries if any(name in line for name in ("tbb", "hwy", "fmt", "zip"))
    )
    Path("only").mkdir()
    for folder in (package, package.with_name("geodesica.libs")):
        Path("only", folder.name).symlink_to(folder.resolve())
    # Each peer before and after geodesica, and each once first.
    for order in itertools.islice(itertools.permutations(["geodesica", "torch", "onnx", "onnxruntime"]), 0, None, 5):
        script = f"import {', '.join(order)}; torch.ones(99, 99) @ torch.ones(99, 99); {MAIN_JOB}"
        assert float(output(sys.executable, "-c", script, PYTHONPATH="only")) == length


def test_the_wheel_is_for_the_stable_abi_and_has_the_licence_of_each_library():
    (wheel,) = (ROOT / "build/dist").glob("*-cp311-abi3-*.whl")
    with zipfile.ZipFile(wheel) as archive:
        names = archive.namelist()
    licenses = {Path(name).name for name in names if "/licenses/bundled/" in name}
    assert {"libeigen3-dev", "nanobind", "LGPL-2.1"} <= licenses
    for library in re.findall(r"geodesica\.libs/(\S*?)-\w{8}\.so", " ".join(names)):
        owners = re.findall(r"^[\w.+-]+", output("dpkg", "--search", f"*/{library}.so.*"), re.MULTILINE)
        assert licenses & set(owners), library


@pytest.mark.full
def test_pip_installs_from_a_git_url(length):
    check_pip_install(f"git+file://{ROOT}", length)


def test_a_consumer_and_the_manuals_program_find_the_installed_library(length):
    output("cmake", "--install", BUILD, "--prefix", "prefix")
    shutil.copytree(ROOT / "examples/consumer", "source")
    Path("source/manual.cpp").write_text(blocks("cpp.md", "cpp")[0])
    with Path("source/CMakeLists.txt").open("a") as project:
        project.write("add_executable(manual manual.cpp)\ntarget_link_libraries(manual geodesica::geodesica)\n")
    output("cmake", "-S", "source", "-B", "consumer", f"-DCMAKE_PREFIX_PATH={Path('prefix').resolve()}")
    output("cmake", "--build", "consumer", "--parallel", 2)
    assert float(output("consumer/consumer", "space").split()[0]) == length
    steered = column(run("path", "space", "--from", 0, "--to", 1500, "--avoid", 2), "length")[0]
    assert float(output("consumer/manual").split()[0]) == pytest.approx(steered, rel=1e-5)


def test_the_debian_package_names_its_libraries_and_runs(length):
    output("cpack", "--config", BUILD / "CPackConfig.cmake")
    (package,) = Path().glob("*.deb")
    assert "libtbb" in output("dpkg-deb", "--field", package, "Depends")
    output("dpkg-deb", "--extract", package, "root")
    assert float(output("root/usr/bin/geodesica", "path", "space", "--from", 0, "--to", 1).split(",")[-3]) == length


def test_missing_system_packages_are_named():
    hidden = [f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in ("hwy", "TBB")]
    result = subprocess.run(["cmake", "-S", ROOT, "-B", "build", *hidden], capture_output=True, text=True, check=False)
    assert "apt-get install libhwy-dev libtbb-dev" in result.stderr
