"""How long the explorer takes to answer a click, and how long the disk takes to draw WordNet's nouns."""

import shutil
import statistics
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from playwright.sync_api import Page, sync_playwright
from program import BUILD, ROOT, geodesica, print_header, print_row
from wordnet import write_nouns

CLICK = """async ([from, to]) => {
  wishes.ends = [from];
  const began = performance.now();
  mapView.tap(toScreen(to));
  await queue;
  return performance.now() - began;
}"""
FRAME = """async (step) => {
  const began = performance.now();
  diskView.drag(lens.middle, [lens.middle[0] + 4, lens.middle[1] + step % 3]);
  stage.redraw();
  await new Promise(requestAnimationFrame);
  return performance.now() - began;
}"""


def show(job: str, times: list[float]) -> None:
    print_row(job, f"{statistics.median(times):.0f}", f"{np.quantile(times, 0.95):.0f}")


def clicks(page: Page, scratch: Path) -> None:
    folder, space = ROOT / "examples/digits2", scratch / "space"
    geodesica(
        "import",
        folder / "decoder.onnx",
        "--codes",
        folder / "codes.npy",
        "--labels",
        folder / "labels.npy",
        "-o",
        space,
    )
    pairs = np.load(folder / "pairs.npy").tolist()
    with subprocess.Popen([BUILD / "geodesica", "explore", space], stdout=subprocess.PIPE, text=True) as server:
        assert server.stdout is not None
        page.goto(server.stdout.readline())
        show("a click on digits2", [page.evaluate(CLICK, pair) for pair in pairs])
        page.locator("#avoid input").nth(2).check()
        page.evaluate("queue")
        show("the same, avoiding a class", [page.evaluate(CLICK, pair) for pair in pairs])
        server.terminate()


def frames(page: Page, scratch: Path) -> None:
    write_nouns(scratch / "nouns.tsv")
    geodesica("hierarchy", "fit", scratch / "nouns.tsv", "--epochs", 1, "-o", scratch / "nouns")
    geodesica("report", scratch / "nouns", "-o", scratch / "disk.html")
    page.goto((scratch / "disk.html").as_uri())
    show("a frame while 82,115 nodes are dragged", [page.evaluate(FRAME, step) for step in range(100)])


if __name__ == "__main__":
    print_header("in Chromium", "median, ms", "95th percentile")
    with tempfile.TemporaryDirectory() as temporary, sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        clicks(tab, Path(temporary))
        frames(tab, Path(temporary))
