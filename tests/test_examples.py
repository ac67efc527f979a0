"""The long examples, each with the claim that the manual makes for it."""

import re
import subprocess
import sys

import pytest
from support import ROOT

pytestmark = pytest.mark.full


def figures(name, pattern):
    words = [sys.executable, ROOT / "examples" / name, *(["picture.png"] if name.startswith("paper") else [])]
    return [float(number) for number in re.findall(pattern, subprocess.check_output(words, text=True))]


def test_metric_samples_halve_the_share_off_the_data_and_keep_the_recall():
    prior_off, prior_recall, off, recall = figures("paper/a_gaussians.py", r"\d+\.\d+")[:4]
    assert off <= prior_off / 2
    assert recall >= prior_recall - 0.1


@pytest.mark.parametrize(
    ("name", "pattern", "lower", "higher"),
    [
        ("b_samples", r"precision (\S+),", 0, 1),
        ("c_avoid", r"probability (\S+),", 2, 1),
        ("d_metrics", r"(\S+)%", 3, 0),
        ("f_densities", r"(\S+)%", 2, 1),
    ],
)
def test_the_metric_moves_each_figure_the_right_way(name, pattern, lower, higher):
    found = figures(f"paper/{name}.py", pattern)
    assert found[lower] < found[higher]


def test_the_steered_mean_is_not_in_the_avoided_class():
    assert figures("paper/e_means.py", r"class (\d)")[2] != 3


def test_a_large_generator_gives_a_short_path_in_two_gigabytes():
    length, straight, memory = figures("large_generator.py", r"(?:^converged: length|line|memory) ([\d.]+)")
    assert length < straight
    assert memory < 2048


def test_the_explanations_reach_their_figures_on_fashion_mnist():
    printed = subprocess.check_output([sys.executable, ROOT / "examples/explain.py", "."], text=True)
    accuracy, miss, hottest, random, usual, unusual, pixels, learned = map(float, re.findall(r"\d+\.\d+", printed))
    assert accuracy >= 0.88
    assert miss < 1e-3
    assert hottest < random
    assert usual < unusual
    assert learned > pixels


def test_scanpy_takes_the_graph():
    assert figures("scanpy_graph.py", r"(\S+)%")[0] > 95
