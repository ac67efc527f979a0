"""Runs clang-tidy on every file of a build, except those whose preprocessed text has passed before."""

import hashlib
import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PASSED = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "geodesica/tidy"
TIDY = "clang-tidy-19"


def fingerprint(entry: dict[str, str], settings: bytes) -> str:
    words = shlex.split(entry["command"])
    flags = words[: words.index("-o")]
    text = subprocess.check_output([*flags, "-E", "-C", "-P", entry["file"]], cwd=entry["directory"])
    return hashlib.sha256((settings + " ".join(flags).encode() + text).replace(bytes(ROOT), b"")).hexdigest()


def passes(entry: dict[str, str], build: Path, settings: bytes) -> bool:
    mark = PASSED / fingerprint(entry, settings)
    if mark.exists():
        return True
    result = subprocess.run([TIDY, "--quiet", "-p", build, entry["file"]], capture_output=True, text=True, check=False)
    if result.returncode == 0:
        mark.touch()
    else:
        print(result.stdout or result.stderr, flush=True)
    return result.returncode == 0


def main(build: Path) -> int:
    PASSED.mkdir(parents=True, exist_ok=True)
    settings = subprocess.check_output([TIDY, "--version"]) + (ROOT / ".clang-tidy").read_bytes()
    commands = json.loads((build / "compile_commands.json").read_text())
    # nanobind's sources are compiled with ours.
    entries = [entry for entry in commands if "nanobind-static" not in entry["command"]]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        passed = sum(pool.map(lambda entry: passes(entry, build, settings), entries))
    print(f"clang-tidy: {passed} of {len(entries)} files pass")
    return 0 if passed == len(entries) else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
