"""The live page, which the command line serves."""

import contextlib
import os
import shutil
import subprocess
import sysconfig
import tempfile
from pathlib import Path

import geodesica._native as _native


def explore(space: _native.Space, metric: _native.Metric | None, options: dict[str, object]) -> None:
    """`metric`, a fitted one or None, serves unless the options name another."""
    program = shutil.which("geodesica", path=os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()]))
    if program is None:
        raise FileNotFoundError("the program 'geodesica' is not on the PATH; install the package with pip")
    with tempfile.TemporaryDirectory() as scratch:
        space.save(folder := Path(scratch, "space"))
        if metric is not None and not options["metric"]:
            metric.save(fitted := Path(scratch, "metric"))
            options = options | {"metric": fitted}
        words = [program, "explore", str(folder), *(f"--{name}={value}" for name, value in options.items() if value)]
        # Through a pipe, so that a notebook shows the address.
        with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as server:
            line = ""
            try:
                with contextlib.suppress(KeyboardInterrupt):
                    for line in server.stdout or ():
                        print(line, end="", flush=True)
                    if server.wait() > 0:
                        raise (_native.InputError if server.returncode == 2 else OSError)(line.strip())
            finally:
                server.terminate()
