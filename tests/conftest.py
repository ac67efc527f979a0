import signal

import pytest
from support import ROOT, run


@pytest.fixture(autouse=True, scope="session")
def interruptible():
    """A script starts its background jobs with Ctrl-C ignored, and some tests wait for one."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def digits():
    """The folder of a 2-D VAE on four digits."""
    folder = ROOT / "examples/digits2"
    run(
        "import",
        folder / "decoder.onnx",
        "--codes",
        folder / "codes.npy",
        "--labels",
        folder / "labels.npy",
        "-o",
        "space",
    )
    return "space"
