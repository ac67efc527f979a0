"""Adds to a repaired wheel the licences of all that it bundles. Usage: add_licenses.py WHEEL"""

import re
import shutil
import subprocess
import sys
from importlib.metadata import distribution
from pathlib import Path

from auditwheel.wheeltools import InWheel

# Debian's packages whose code is compiled in.
COMPILED_IN = "fonts-dejavu-core libaec-dev libcli11-dev libeigen3-dev libgif-dev libhdf5-dev libprotozero-dev"
COMPILED_IN += " nlohmann-json3-dev"


def owner(library: Path) -> str:
    """The package that a shared library was copied from. auditwheel has put a hash into its name."""
    name = re.sub(r"-\w{8}\.so", ".so", library.name)
    return subprocess.check_output(["dpkg", "--search", f"*/{name}"], text=True).partition(":")[0]


def main(wheel: Path) -> None:
    scratch = wheel.with_suffix(".partial")
    with InWheel(wheel, scratch) as root:
        (info,) = root.glob("*.dist-info")
        copied = {owner(library) for library in root.glob("*.libs/*")}
        (folder := info / "licenses/bundled").mkdir()
        for package in sorted(copied | set(COMPILED_IN.split())):
            text = Path("/usr/share/doc", package, "copyright").read_bytes()
            (folder / package).write_bytes(text)
            # Debian names the common licences, and does not repeat their text.
            for name in re.findall(rb"/usr/share/common-licenses/([\w.+-]*\w)", text):
                shutil.copy(Path("/usr/share/common-licenses", name.decode()), folder)
        (own,) = (file for file in distribution("nanobind").files or () if file.match("*.dist-info/licenses/LICENSE"))
        shutil.copy(str(own.locate()), folder / "nanobind")
    scratch.replace(wheel)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
