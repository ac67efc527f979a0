"""The long examples, each with the claim that the manual makes for it."""

import re
import subprocess
import sys

import pytest
from support import ROOT

pytestmark = pytest.mark.full


def printed_by(name, *words):
    """It is printed here too, since the manual's figures come from it."""
    text = subprocess.check_output([sys.executable, ROOT / "examples" / name, *words], text=True)
    print(text)
    return text


def printed_for_faces(name):
    fetch = "import generator_models; generator_models.face()"
    subprocess.run([sys.executable, "-c", fetch], cwd=ROOT / "bench", check=True)
    return printed_by(f"faces/{name}", ROOT / "build/generators/face", "faces.jpg")


def figures(name, pattern):
    draws = name.startswith(("paper", "weekdays", "diffusion", "digit", "pyramid", "motions"))
    return [float(number) for number in re.findall(pattern, printed_by(name, *(["picture.png"] if draws else [])))]


def test_metric_samples_halve_the_share_off_the_data_and_keep_the_recall():
    prior_off, prior_recall, off, recall = figures("paper/a_gaussians.py", r"\d+\.\d+")[:4]
    assert off <= prior_off / 2
    assert recall >= prior_recall - 0.1


@pytest.mark.parametrize(
    ("name", "pattern", "lower", "higher"),
    [
        ("b_samples", r"precision (\S+),", 0, 2),
        ("c_avoid", r"probability (\S+),", 2, 1),
        ("e_means", r"lies (\S+) from", 1, 2),
        ("g_noise", r"largest (\S+)%", 2, 1),
        ("f_densities", r"(\S+)%", 2, 1),
    ],
)
def test_the_metric_moves_each_figure_the_right_way(name, pattern, lower, higher):
    found = figures(f"paper/{name}.py", pattern)
    assert found[lower] < found[higher]


def shares_of_figure_8():
    """For each seed, the shares among the 2s and around the three points, under each metric."""
    found = figures("paper/d_metrics.py", r"(\S+)%")
    assert len(found) == 30
    return [[found[first + k : first + 10 : 2] for k in (0, 1)] for first in (0, 10, 20)]


PLAIN, LDA, COVARIANCE, BOTH, COSTED = range(5)


def test_each_metric_of_figure_8_does_its_part_on_every_seed():
    for twos, near in shares_of_figure_8():
        assert max(twos[LDA], twos[BOTH]) < twos[PLAIN]
        assert near[COVARIANCE] > near[PLAIN]


@pytest.mark.parametrize(
    "seed", [0, pytest.param(1, marks=pytest.mark.xfail(reason="no path comes near", strict=True)), 2]
)
def test_the_sum_of_figure_8_draws_paths_and_a_cost_repels_them(seed):
    _, near = shares_of_figure_8()[seed]
    assert near[PLAIN] < near[BOTH] > near[COSTED]


def test_a_motion_keeps_out_of_a_ball_and_to_its_shape():
    clearance, miss, _ = figures("motions.py", r": (\d+\.\d+)")
    assert clearance >= 1
    assert miss < 0.1


def test_the_walk_through_the_weekdays_is_shorter_than_the_line_and_not_below_its_bound():
    straight, shortest = figures("weekdays.py", r"(\S+) times the bound")
    assert 1 <= shortest < straight


def test_a_large_generator_gives_a_short_path_in_two_gigabytes():
    length, straight, memory = figures("large_generator.py", r"(?:^converged: length|line|memory) ([\d.]+)")
    assert length < straight
    assert memory < 2048


def test_a_path_through_stable_diffusions_vae_is_shorter_than_the_line():
    length, straight = figures("diffusion.py", r"(?:^converged: length|line) ([\d.]+)")
    assert length < straight


def test_faces_lose_their_blond_hair_gain_a_smile_and_keep_their_contrast():
    pattern = r"colour (?P<blond>\S+), smiling (?P<smile>\S+), contrast (?P<contrast>[\d.]+)"
    straight, _, avoiding, serious, _, smiling = (
        {name: float(value) for name, value in row.groupdict().items()}
        for row in re.finditer(pattern, printed_for_faces("steer.py"))
    )
    assert avoiding["blond"] <= straight["blond"] / 2
    assert serious["smile"] < 0.5 < smiling["smile"]
    assert smiling["contrast"] >= 0.8 * serious["contrast"]


def test_the_explanations_reach_their_figures_on_fashion_mnist():
    printed = printed_by("explain.py", ".")
    accuracy, miss, hottest, random, usual, unusual, pixels, learned = map(float, re.findall(r"\d+\.\d+", printed))
    assert accuracy >= 0.88
    assert miss < 1e-3
    assert hottest < random
    assert usual < unusual
    assert learned > pixels


def test_some_latents_of_the_digits_are_global_and_some_local():
    widely, locally = figures("digit_latents.py", r"as many as (\S+) digits")
    assert widely > 8 > 6 > locally


def test_each_concept_axis_adds_its_attribute_to_faces():
    own = re.findall(r"along (\w+), judged \1: \S+, (\S+), \S+, (\S+)", printed_for_faces("concepts.py"))
    assert [float(before) < 0.3 and float(after) > 0.7 for _, before, after in own] == [True, True]


def test_a_pyramid_fits_the_half_space_better_than_three_flat_dimensions():
    hyperbolic, *flat = figures("pyramid.py", r"(\S+)%")
    assert hyperbolic < min(flat) / 2


def test_scanpy_takes_the_graph():
    assert figures("scanpy_graph.py", r"(\S+)%")[0] > 95
