"""Movies, and maps with numbers, thumbnails and a user's embedding."""

import re
import zlib
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib import figure as figures
from PIL import Image, ImageSequence
from support import Builder, mlp, refusal, run, saved

from geodesica import InputError, Space

SVG = "{http://www.w3.org/2000/svg}"


def frames_of(file, mode):
    with Image.open(file) as movie:
        assert movie.info["loop"] == 0
        return np.stack([np.asarray(frame.convert(mode), float) for frame in ImageSequence.Iterator(movie)])


def test_a_movie_shows_the_frames_of_the_strip(digits):
    words = ["path", digits, "--from", "0,7", "--to", "1500,12", "--frames", 6, "--compare"]
    run(*words, "--movie", "movie.gif", "--strip", "strip.png")
    strip = np.asarray(Image.open("strip.png"))[:, : 6 * 28].reshape(2, 2, 28, 6, 28)  # pair, kind, y, step, x
    np.testing.assert_array_equal(frames_of("movie.gif", "L"), strip.transpose(3, 1, 2, 0, 4).reshape(6, 56, 56))
    assert ".gif" in refusal(*words, "--movie", "movie.mp4")


def test_a_movie_keeps_colours():
    colours = np.random.default_rng(0).uniform(size=(2, 3, 1, 1)) * np.linspace(0.5, 1, 10) * np.ones((12, 1))
    space = Space.from_function(lambda z: np.tensordot(z, colours, 1), np.eye(2))
    path = space.path(0, 1, start="straight")
    path.save_movie("movie.gif", 5)
    assert np.abs(frames_of("movie.gif", "RGB") - 255 * path.decode(5).transpose(0, 2, 3, 1)).mean() < 2.5
    with pytest.raises(InputError, match="no images"):
        Space.from_points(np.eye(3)).path(0, 1).save_movie("movie.gif")


def test_the_map_takes_an_embedding_numbers_and_thumbnails(digits):
    codes = Space.load(digits).codes
    places = np.c_[codes[:, 1] ** 3, codes[:, 0]]
    words = ["report", digits, "--from", 0, "--to", 1500, "--layers", "none", "-o", "map.svg", "-o", "map.pdf"]
    run(*words, "--embedding", saved("umap", places), "--color-by", saved("age", codes[:, 0]), "--thumbnails", 12)
    tree = ElementTree.parse("map.svg")
    assert len(tree.findall(f"{SVG}image")) == 12 + 1
    assert "age" in [text.text for text in tree.iter(f"{SVG}text")]
    groups = [[(float(dot.get("cx")), float(dot.get("cy"))) for dot in group] for group in tree.iter(f"{SVG}g")]
    # The colours follow the first latent, which this embedding puts upwards.
    assert np.all(np.diff([np.mean(group, 0)[1] for group in groups[:32] if group]) < 0)
    dots = np.concatenate([group for group in groups[:32] if group])
    shares = (places[[0, 1500]] - places.min(0)) / np.ptp(places, axis=0)
    expected = dots.min(0) + np.ptp(dots, axis=0) * np.c_[shares[:, 0], 1 - shares[:, 1]]
    np.testing.assert_allclose(groups[-1], expected, atol=0.2)

    pdf = Path("map.pdf").read_bytes()
    offsets = re.findall(rb"(\d{10}) 00000 n", pdf[int(pdf.split()[-2]) :])
    assert [pdf[int(offset) :].split()[0] for offset in offsets] == [b"%d" % i for i in range(1, 18)]
    contents = zlib.decompressobj().decompress(pdf.partition(b"stream\n")[2])
    assert contents.count(b" l S\n") == sum(map(len, groups))
    assert "for each of the" in refusal(*words, "--embedding", saved("short", places[1:]))


def test_thumbnails_are_drawn_on_a_subfigure_too(digits):
    ax = figures.Figure().subfigures(2)[0].add_subplot()
    assert len(Space.load(digits).path(0, 1500).plot(ax, thumbnails=3).artists) == 3


def test_long_names_stay_whole_and_inside_the_picture():
    names = np.array(["a cell type with a very long name indeed", "_short"])[np.arange(40) % 2]
    space = Space.from_onnx(mlp(), np.random.default_rng(0).normal(size=(40, 2)), names)
    report = space.report(0, 1, layers=[])
    assert names[0] in report.svg()
    report.save("map.png")
    assert np.asarray(Image.open("map.png"))[:, -6:].min() == 255
    for given in (None, figures.Figure().add_subplot()):
        ax = space.path(0, 1).plot(given)
        ax.figure.draw_without_rendering()
        assert {text.get_text() for text in ax.get_legend().texts} == set(names)
        assert ax.get_legend().get_window_extent().x1 <= ax.figure.bbox.x1


def test_a_plot_takes_an_embedding_numbers_and_thumbnails():
    b, codes = Builder(), np.random.default_rng(0).normal(size=(50, 3))
    space = Space.from_onnx(b.save(mean=b.MatMul(b.input("z", ["n", 3]), b.normal(3, 64))), codes)
    places = np.tanh(codes[:, 1:])
    ax = space.path(3, 4, start="straight").plot(color_by=codes[:, 0], embedding=places, thumbnails=5)
    np.testing.assert_array_equal(ax.collections[0].get_array(), codes[:, 0])
    np.testing.assert_allclose(ax.lines[0].get_xydata()[[0, -1]], places[3:5], atol=1e-9)
    assert len(ax.artists) == 5
    ax.figure.savefig("plot.pdf")
    with pytest.raises(InputError, match="for each of the 50 codes"):
        space.path(3, 4, start="straight").plot(color_by=codes)
