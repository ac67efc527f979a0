"""Time limits and Ctrl-C. Each job here would take minutes, and is given many times what it should need."""

import resource
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
from PIL import Image
from support import BUILD, ROOT, call, run, saved

FOLDER = ROOT / "bench/workloads/conv32"
CODES = np.load(FOLDER / "codes.npy")
JOBS = {
    "path": ["path", "space", "--pairs", "pairs.npy"],
    "steered": ["path", "space", "--pairs", "pairs.npy", "--stay-near-data"],
    "log": ["log", "space", "--pairs", "pairs.npy"],
    "exp": ["exp", "space", "points.npy", "points.npy"],
    "transport": ["transport", "space", "points.npy", "--pairs", "pairs.npy"],
    "distances": ["distances", "space"],
    "fast": ["distances", "space", "--fast"],
    "neighbors": ["neighbors", "space", "-k", 50],
    "mean": ["mean", "space"],
    "pga": ["pga", "space", "-k", 2],
    "density": ["density", "space", "points.npy"],
    **{method: ["cluster", "space", "-k", 3, "--method", method] for method in ("kmeans", "kmedoids", "land")},
}


@pytest.fixture(autouse=True)
def space(in_scratch_folder):
    run("import", FOLDER / "decoder.onnx", "--codes", saved("points", CODES[:2000]), "-o", "space")
    saved("pairs", np.stack([CODES[:2000], CODES[:2000][::-1]], 1))


def test_progress_moves_while_a_single_path_is_solved():
    geodesica = pytest.importorskip("geodesica")

    def decoder(z):
        time.sleep(0.03)
        return np.concatenate([z, 5 * np.exp(-(z * z).sum(1))[:, None]], 1)

    reports = []
    space = geodesica.Space.from_function(decoder, dim=4)
    space.path([-3, 0, 0, 0], [3, 0, 0, 0], start="straight", progress=lambda done, total: reports.append(done / total))
    assert reports == sorted(reports)
    assert len({share for share in reports if 0 < share < 1}) >= 3


def limit_processor_time():
    resource.setrlimit(resource.RLIMIT_CPU, (15, 15))


@pytest.mark.parametrize("job", JOBS)
def test_a_time_limit_ends_the_job_with_its_status(job):
    words = [BUILD / "geodesica", *map(str, JOBS[job]), "--time-limit", "0.2", "--threads", "2", "-o", "out.npy"]
    result = subprocess.run(words, preexec_fn=limit_processor_time, capture_output=True, text=True, check=False)
    assert result.returncode == 3, result.stderr
    assert "time_limit" in result.stdout


def interrupted(words, started=lambda process: None):
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            started(process)
            time.sleep(0.7)
            process.send_signal(signal.SIGINT)
            return process.communicate(timeout=10)[1], process.returncode
        finally:
            process.kill()


@pytest.mark.parametrize("job", ["distances", "fast", "kmedoids"])
def test_ctrl_c_ends_a_command(job):
    assert interrupted([BUILD / "geodesica", *map(str, JOBS[job]), "-o", "out.npy"])[1] in (130, -signal.SIGINT)


@pytest.mark.skipif(not (BUILD / "python").exists(), reason="only the release build has the Python module")
@pytest.mark.parametrize(
    "work", ["distances(space.codes, fast=True)", "neighbors(space.codes, 50)", "mean(space.codes)"]
)
def test_ctrl_c_ends_a_call_from_python(work):
    script = f"import geodesica; space = geodesica.Space.load('space'); print(flush=True); space.{work}"
    assert "KeyboardInterrupt" in interrupted([sys.executable, "-c", script], lambda job: job.stdout.readline())[0]


def test_compare_keeps_the_time_limit_and_the_tolerance_for_its_plain_row(digits):
    words = ["path", digits, "--from", 0, "--to", 1500, "--compare", "--strip", "strip.png"]
    late = call(*words, "--avoid", 2, "--time-limit", 0)
    assert "the plain path of pair 0 ended with time_limit" in late.stderr

    def plain_row(*options):
        run(*words, *options)
        return np.asarray(Image.open("strip.png"))[35:55]

    tight = plain_row("--tolerance", 1e-4)
    assert np.array_equal(plain_row("--tolerance", 1e-4, "--avoid", 2), tight)
    assert not np.array_equal(plain_row("--avoid", 2), tight)
