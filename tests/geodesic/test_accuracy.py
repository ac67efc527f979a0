"""Default paths against the best known ones, and against closed forms that chords misjudge."""

from pathlib import Path

import numpy as np
import pytest
from judge_paths import Workload
from support import ROOT, Builder, column, computed, run, saved

STORED = {folder.name: folder for kind in ("workloads", "zoo") for folder in (ROOT / "bench" / kind).iterdir()}
DIGITS = STORED["digits2"]


def imported(folder, codes=None):
    run("import", folder / "decoder.onnx", "--codes", codes or folder / "codes.npy", "-o", "space")
    return "space"


def excess_of(name, *options, tethered):
    curves = computed(
        "path", imported(STORED[name]), "--pairs", saved("pairs", Workload(STORED[name]).pairs[:30]), *options
    )
    return Workload(STORED[name], tethered=tethered).excess(curves)


@pytest.mark.parametrize("name", sorted(STORED))
def test_default_paths_are_within_the_tolerance_of_the_best_known(name):
    excess = excess_of(name, tethered=name != "digits2")
    assert (excess > 0.01).sum() <= 1
    assert excess.max() <= 0.02


@pytest.mark.parametrize("name", ["digits2", "fashion16", "conv32"])
def test_without_a_tether_the_workloads_meet_the_bare_metric(name):
    assert excess_of(name, "--tether", 0, tethered=False).max() <= 0.01


@pytest.mark.parametrize("name", ["deep", "walled", "creased"])
def test_a_tighter_tolerance_gives_no_longer_path(name):
    judge = Workload(STORED[name], tethered=True)
    words = ["path", imported(STORED[name]), "--pairs", saved("pairs", judge.pairs[:8])]
    rows = run(*words, "-o", "usual.npy")
    usual = np.array([judge.length(curve) for curve in np.load("usual.npy")])
    tight = np.array([judge.length(curve) for curve in computed(*words, "--tolerance", 0.003)])
    assert np.all(tight <= usual + column(rows, "error"))


@pytest.mark.parametrize("far", [[[30, 30]], [[1e6, 0]], [[-500, 3], [40, 900], [0, -70]]])
def test_outlying_codes_change_no_path_among_the_others(far):
    judge = Workload(DIGITS)
    space = imported(DIGITS, saved("codes", np.r_[np.load(DIGITS / "codes.npy"), far]))
    assert judge.excess(computed("path", space, "--pairs", saved("pairs", judge.pairs[:30]))).max() <= 0.01


@pytest.mark.parametrize("with_codes", [False, True])
@pytest.mark.parametrize("dim", [1, 2, 3, 5])
def test_a_fold_counts_with_its_whole_length(dim, with_codes):
    # x = |z| is flat and keeps lengths, so that the distance is |a − b| while the chord is shorter.
    b = Builder()
    points = np.random.default_rng(dim).normal(size=(60, dim))
    run(
        "import", b.save(mean=b.Abs(b.input("z", ["n", dim]))), *["--codes", saved("z", points)] * with_codes, "-o", "s"
    )
    rows = run("path", "s", "--pairs", saved("pairs", points.reshape(-1, 2, dim)))
    np.testing.assert_allclose(column(rows, "length"), np.linalg.norm(points[::2] - points[1::2], axis=1), rtol=0.01)


@pytest.mark.parametrize("seed", range(4))
def test_a_loose_tolerance_is_met_among_the_folds_of_a_network(seed):
    random, b = np.random.default_rng(seed), Builder()

    def normal(*shape):
        return np.float32(random.normal(size=shape))

    hidden = b.Relu(b.Gemm(b.input("z", ["n", 2]), normal(2, 32), normal(32)))
    hidden = b.Relu(b.Gemm(hidden, normal(32, 32) / 4, normal(32)))
    run("import", b.save(mean=b.Gemm(hidden, normal(32, 2) / 4)), "-o", "s")
    rows = run("path", "s", "--pairs", saved("pairs", normal(60, 2, 2)), "--tolerance", 0.1)
    assert {row["status"] for row in rows} == {"converged"}


def test_a_line_over_many_folds_has_their_total_variation():
    b = Builder()
    run("import", b.save(mean=b.Sin(b.Mul(b.input("z", ["n", 1]), 7.0))), "-o", "s")
    pairs = np.random.default_rng(0).uniform(-4, 4, (30, 2, 1))
    fine = np.sin(7 * np.linspace(pairs[:, 0, 0], pairs[:, 1, 0], 100_000))
    lengths = column(run("path", "s", "--pairs", saved("pairs", pairs)), "length")
    np.testing.assert_allclose(lengths, np.abs(np.diff(fine, axis=0)).sum(0), rtol=0.01)


@pytest.mark.parametrize("slope", [2, 10])
def test_a_fold_near_either_end_of_a_line_counts(slope):
    b = Builder()
    run("import", b.save(mean=b.LeakyRelu(b.input("z", ["n", 1]), alpha=-float(slope))), "-o", "s")
    near = np.geomspace(3e-4, 0.2, 60)
    pairs = np.r_[np.c_[-near, np.ones(60)], np.c_[-np.ones(60), near]]
    lengths = column(run("path", "s", "--pairs", saved("pairs", pairs[:, :, None])), "length")
    np.testing.assert_allclose(lengths, pairs @ [-slope, 1], rtol=0.01)


def test_a_line_climbs_the_thin_spike_at_each_lone_code():
    b, spikes = Builder(), np.float32([[-0.613, 0.117, 0.731]])
    z = b.input("z", ["n", 1])
    offsets = b.Sub(z, spikes)
    model = b.save(mean=b.Concat(z, b.Exp(b.Mul(b.Mul(offsets, offsets), -1e7)), axis=1))
    run("import", model, "--codes", saved("codes", np.r_[-1, 1, spikes[0]][:, None]), "-o", "s")
    # Each spike is 1 high, and too thin to save any of the way along z.
    assert column(run("path", "s", "--from", 0, "--to", 1), "length") == pytest.approx([2 + 3 * 2], rel=0.01)


def test_a_smooth_space_needs_no_fine_grid():
    geodesica = pytest.importorskip("geodesica")

    def decoded_points(**options):
        rows = []

        def decoder(z):
            rows.append(len(z))
            return np.c_[z, np.sin(z).sum(1)]

        space = geodesica.Space.from_function(decoder, np.random.default_rng(0).normal(size=(300, 3)))
        return space.path(0, 1, progress=False, **options).length, sum(rows)

    (usual, few), (thorough, many) = decoded_points(), decoded_points(start="roadmap")
    assert usual == pytest.approx(thorough, rel=0.01)
    assert few < many


# On seed 8, a relaxation of pair 16 jumps across an island of codes, which doubles its length unless it is undone.
@pytest.mark.parametrize(
    ("name", "seed", "first"), [("2 fit floor", 0, 0), ("2 fit floor", 8, 10), ("2 fit wine", 0, 0)]
)
def test_paths_in_a_fitted_plane_are_no_longer_than_routes_on_a_fine_grid(name, seed, first):
    import torch
    from fresh_decoders import make_case
    from reference_paths import Metric, grid_routes

    case = make_case(name, seed, Path())
    metric, pairs = Metric(case.folder), np.load(case.folder / "pairs.npy")[first : first + 10]
    routes = [metric.lengths(torch.tensor(route[None]).float()).item() for route in grid_routes(metric, pairs)]
    curves = computed("path", case.folder / "space", "--pairs", saved("pairs", pairs))
    assert np.all(metric.lengths(torch.tensor(curves).float()).numpy() <= 1.01 * np.array(routes))
