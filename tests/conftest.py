import re
import signal

import pytest
from support import BUILD, ROOT, run


def pytest_ignore_collect(collection_path):
    """Only the release build has the Python module, so the others leave out the files that begin by importing it."""
    if (BUILD / "python").exists() or collection_path.suffix != ".py":
        return None
    return True if re.search(r"^(import|from) geodesica\b", collection_path.read_text(), re.MULTILINE) else None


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
