"""Each kind of page, in Chromium."""

from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect
from support import Builder, column, mlp, refusal, run, saved

MARKUP = "</script><b>&"


def report(*words):
    run("report", *words, "-o", "page.html")
    return Path("page.html").resolve().as_uri()


def drawing(page):
    page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
    return page.locator(".stage > canvas").evaluate("(canvas) => canvas.toDataURL()")


def drag(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=3)
    page.mouse.up()


def test_the_map_shows_the_solver_s_paths_and_answers_to_each_control(digits, visit):
    b = Builder()
    classifier = b.save("classifier.onnx", logits=b.MatMul(b.input("x", ["n", 784]), b.normal(784, 3)))
    pairs = ["--from", "0,7", "--to", "1500,900"]
    page = visit(report(digits, "--avoid", 2, *pairs, "--classify", classifier))
    assert Path("page.html").stat().st_size < 2 << 20
    for kind, words in (("shortest", []), ("steered", ["--avoid", 2])):
        length = column(run("path", digits, *pairs, *words), "length")[0]
        expect(page.locator(f"#{kind}")).to_contain_text(f"{float(f'{length:.4g}'):g} ±")
    expect(page.locator(".way .bars > div")).to_have_count(3 * 14)

    actions = [page.get_by_label(name).click for name in ("ellipses", "means", "clusters", "density", "samples")]
    actions += [
        page.locator("#legend input").first.click,
        lambda: page.get_by_label("Along the path").fill("2"),
        lambda: page.get_by_label("Pair").select_option(index=1),
        lambda: drag(page, (300, 300), (360, 340)),
        lambda: (page.mouse.wheel(0, -300), page.wait_for_function("() => camera.scale > 1")),
    ]
    drawings = [drawing(page)]
    for action in actions:
        action()
        drawings.append(drawing(page))
    assert len(set(drawings)) == len(drawings)
    page.mouse.move(400, 400)
    expect(page.locator(".tip canvas")).to_be_visible()
    page.set_viewport_size({"width": 375, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 375


@pytest.mark.parametrize("dim", [1, 2, 5])
def test_labels_stay_text_in_any_dimension(dim, visit):
    codes = saved("codes", np.random.default_rng(0).normal(size=(60, dim)))
    run("import", mlp(dim), "--codes", codes, "--labels", saved("labels", [MARKUP, "é"] * 30), "-o", "space")
    page = visit(report("space", "--title", MARKUP, "-o", "map.svg", "-o", "map.png"))
    expect(page.locator("h1")).to_have_text(MARKUP)
    expect(page.locator("#legend label").first).to_have_text(MARKUP)
    expect(page.locator("#shortest .values")).to_contain_text(".")
    texts = list(ElementTree.parse("map.svg").getroot().itertext())
    assert MARKUP in texts
    assert any(text.startswith("principal axis 1") for text in texts) == (dim > 2)
    assert page.locator("figure img").evaluate_all("(all) => all.every((image) => image.naturalWidth > 0)")


def test_a_space_of_many_dimensions_gets_paths_only_on_request(visit):
    run("import", mlp(70), "--codes", saved("codes", np.random.default_rng(0).normal(size=(30, 70))), "-o", "space")
    expect(visit(report("space", "-o", "map.png")).locator(".way")).to_have_count(0)
    expect(visit(report("space", "--from", 0, "--to", 1)).locator(".way")).to_have_count(2)


def test_the_png_is_the_picture_that_a_browser_makes_of_the_svg(digits, visit):
    run("report", digits, "--layers", "none", "-o", "map.svg", "-o", "map.png")
    visit(Path("map.svg").resolve().as_uri()).locator("svg").screenshot(path="seen.png")
    ours, seen = (
        np.array(Image.open(name).convert("RGB").resize((175, 150)), float) for name in ("map.png", "seen.png")
    )
    assert ours.std() > 20
    assert np.abs(ours - seen).mean() < 2


def test_a_space_without_codes_gets_the_same_page_at_any_thread_count():
    run("import", mlp(), "-o", "space")
    for threads in (1, 3):
        run("report", "space", "--threads", threads, "-o", f"{threads}.html")
    assert Path("1.html").read_bytes() == Path("3.html").read_bytes()
    assert ".html" in refusal("report", "space", "-o", "page.docx")
    assert "'means'" in refusal("report", "space", "--layers", "mean", "-o", "page.html")


@pytest.mark.parametrize("dim", [2, 4])
def test_the_disk_finds_a_node_lists_its_ancestors_and_follows_a_drag(dim, visit):
    Path("edges.tsv").write_text("".join(f"n{i}\tn{(i - 1) // 3}\n" for i in range(1, 200)) + f"{MARKUP}\tn13\n")
    run("hierarchy", "fit", "edges.tsv", "--dim", dim, "--epochs", 20, "-o", "model")
    page = visit(report("model", "-o", "disk.png"))
    page.get_by_label("Search").fill("SCRIPT")
    page.locator("#matches button").click()
    expect(page.locator("#details h2")).to_have_text(MARKUP)
    expect(page.locator("#ancestors li")).to_have_text(["n13", "n4", "n1", "n0"])
    drawing(page)
    box = page.locator(".stage > canvas").bounding_box()
    middle = np.array([box["x"] + box["width"] / 2, box["y"] + box["height"] / 2])
    drag(page, middle, middle + [120, -90])
    drawing(page)
    assert page.evaluate("minus(placeOf(chosen[0]), lens.middle)") == pytest.approx([120, -90], abs=2)


def test_the_pages_of_a_flow_and_a_classifier_show_their_figures(visit):
    random = np.random.default_rng(0)
    theta = random.normal(size=(1000, 3))
    run("flow", "fit", saved("theta", theta), "--given", saved("x", random.normal(theta)), "--epochs", 1, "-o", "flow")
    images = saved("images", random.uniform(size=(64, 8, 8)))
    run("flow", "fit", images, "--epochs", 1, "-o", "pictures")
    run("classifier", "fit", images, "--labels", saved("labels", [MARKUP, "b"] * 32), "--epochs", 1, "-o", "classifier")
    for words, names in [
        (["flow"], ["corner", "samples", "ranks", "coverage"]),
        (["pictures"], ["samples"]),
        (["classifier", "--data", images], ["heat-maps"]),
    ]:
        shown = visit(report(*words)).locator("figure")
        assert shown.evaluate_all("(all) => all.filter((f) => f.firstChild.naturalWidth).map((f) => f.id)") == names


def test_data_in_the_disk_has_a_legend_and_its_labels_stay_text(visit):
    rows = np.random.default_rng(0).normal(size=(30, 3))
    labels = saved("labels", np.where(rows[:, 0] > 0, MARKUP, "plain"))
    run("hierarchy", "embed", saved("rows", rows), "--labels", labels, "-o", "model")
    run("report", "model", "-o", "page.html")
    page = visit(Path("page.html").resolve().as_uri())
    expect(page.locator("#legend li")).to_have_text([MARKUP, "plain"])
    page.get_by_label("Search").fill("17")
    page.keyboard.press("Enter")
    expect(page.locator("#details h2")).to_have_text(f"{MARKUP if rows[17, 0] > 0 else 'plain'}: 17")
