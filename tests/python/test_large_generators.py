"""Large pictures are measured at a lower resolution, and a costly decoder gets a draft."""

import pickle
from pathlib import Path

import numpy as np
import pytest
import torch
from support import assert_close, call, column, refusal, run, saved
from torch import nn

from geodesica import InputError, Space

CODES = np.random.default_rng(0).normal(size=(40, 4))
ROUTES = pytest.mark.parametrize("route", ["native", "callback"])


def blocky(side=256, channels_last=False):
    """A generator of 64 × 64 pixels, and the same with each pixel repeated."""
    torch.manual_seed(0)
    small = nn.Sequential(nn.Linear(4, 3 * 64 * 64), nn.Tanh(), nn.Unflatten(1, (3, 64, 64)))

    def large(z):
        picture = nn.functional.interpolate(small(z), size=side)
        return picture.permute(0, 2, 3, 1) if channels_last else picture

    return small, large


def made(decoder, codes=CODES, **options):
    return Space.from_torch(decoder, codes, verbose=False, **options)


@ROUTES
@pytest.mark.parametrize("channels_last", [False, True])
def test_lengths_keep_the_unit_of_the_whole_picture_which_is_still_decoded(route, channels_last):
    small, large = blocky(channels_last=channels_last)
    space = made(large, route=route)
    assert space.resolution == 64
    assert_close(space.decode(CODES[:2]), large(torch.tensor(CODES[:2]).float()).detach().numpy(), 1e-5)
    assert space.path(0, 1).length == pytest.approx(4 * made(small).path(0, 1).length, rel=0.01)


@ROUTES
def test_detail_finer_than_the_resolution_counts_only_when_all_pixels_do(route):
    checks = torch.tensor(np.indices((192, 192)).sum(0) % 2 * 2 - 1).float()

    def decoder(z):
        return z[:, 0, None, None, None] + z[:, 1, None, None, None] * checks

    def tensor(**options):
        return made(decoder, CODES[:, :2], route=route, **options).tensor([0.0, 0.0]) / 192**2

    assert_close(tensor(resolution=0), np.eye(2), 5e-3)
    assert_close(tensor(resolution=48), np.diag([1, 0]), 5e-3)
    assert_close(tensor(), np.diag([1, 1 / 81]), 5e-3)  # Each 3 × 3 pixels have one check too many.


@ROUTES
def test_a_pickle_keeps_the_resolution(route):
    space = made(blocky()[0], route=route, resolution=16)
    assert_close(pickle.loads(pickle.dumps(space)).tensor(0), space.tensor(0), 1e-6)


def test_many_latents_behind_a_lower_resolution_get_a_firm_tether():
    decoder = nn.Sequential(nn.Unflatten(1, (1, 10, 10)), nn.Upsample(size=130))
    codes = np.random.default_rng(0).normal(size=(9, 100))
    options = [{}, {"tether": 0.001}, {"resolution": 0}]
    assert [made(decoder, codes, route="callback", **each).tether for each in options] == [1, 0.001, 0.001]


def test_pictures_up_to_128_pixels_are_measured_whole_and_other_outputs_have_no_resolution():
    assert made(blocky(128)[1]).resolution == 0
    with pytest.raises(InputError, match="picture"):
        made(nn.Linear(4, 7), resolution=2)


def test_import_says_what_it_measures_and_takes_examples_of_the_full_size():
    made(blocky()[1], route="native").save("exported")
    words = ["import", "exported/decoder.onnx", "--codes", saved("codes", CODES), "-o", "space"]
    assert "resolution" in refusal(*words, "--resolution", -1)
    assert "measured at 64 × 64" in call(*words).stderr
    space = Space.load("space")
    examples = space.decode(CODES[CODES[:, 0] > 0.5])
    rows = run("path", "space", "--from", 0, "--to", 1, "--avoid-like", saved("examples", examples))
    assert column(rows, "length")[0] == pytest.approx(space.steer(avoid_like=examples).path(0, 1).length, rel=0.01)


def costly():
    """Its last layers do most of the work, and change the picture little."""
    torch.manual_seed(0)
    early = nn.Sequential(nn.Linear(4, 8 * 64), nn.Tanh(), nn.Unflatten(1, (8, 8, 8)), nn.Conv2d(8, 8, 3, padding=1))
    late = [nn.Upsample(size=64), nn.Conv2d(8, 192, 1), nn.Conv2d(192, 192, 5, padding=2), nn.Tanh()]
    return nn.Sequential(early, nn.Tanh(), *late, nn.Conv2d(192, 3, 1))


def test_a_costly_decoder_stores_a_draft_and_is_still_what_measures_the_path():
    space = made(costly(), route="native")
    space.save("space")
    path = Space.load("space").path(0, 1, tolerance=0.02)
    manifest = Path("space/space.toml")
    assert "draft" in manifest.read_text()
    manifest.write_text("".join(line for line in manifest.read_text().splitlines(True) if "draft" not in line))
    plain = Space.load("space").path(0, 1, tolerance=0.02)
    assert (path.status, plain.status) == ("converged", "converged")
    assert path.length == pytest.approx(plain.length, rel=0.02)
    assert path.details.passes < plain.details.passes


def test_a_cheap_decoder_gets_no_draft():
    made(costly()[0], route="native").save("space")
    assert "draft" not in Path("space/space.toml").read_text()
