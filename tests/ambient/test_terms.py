"""Each term against NumPy. In a space without a decoder, the tensor is the ambient metric itself."""

import tomllib
from pathlib import Path

import numpy as np
import pytest
from scipy.special import logsumexp, softmax
from scipy.stats import multivariate_normal
from sklearn.decomposition import PCA
from support import Builder, assert_close, call, column, computed, refusal, run, runtime, saved

LABELS = np.arange(300) % 3


def make_space(dim):
    random = np.random.default_rng(0)
    data = random.normal(size=(300, dim)) * 0.5 + 2.0 * np.eye(dim)[0] * LABELS[:, None] + 3
    run("import", "--data", saved("data", data), "--labels", saved("labels", LABELS), "-o", "space")
    return data, data[:8] + random.normal(size=(8, dim)) * 0.3


def tensors(recipe, points):
    """By way of a saved metric, whose numbers are returned too."""
    Path("recipe.toml").write_text(recipe)
    run("metric", "space", "--metric", "recipe.toml", "-o", "fitted")
    result = computed("tensor", "space", saved("points", points), "--metric", "fitted")
    np.testing.assert_array_equal(computed("tensor", "space", "points.npy", "--metric", "recipe.toml"), result)
    term = tomllib.loads(Path("fitted/fitted.toml").read_text())["term"][0]
    return result, {k: np.load(f"fitted/{v}") if str(v).endswith(".npy") else v for k, v in term.items()}


def logs(x, centers, bandwidth):
    return -((x[:, None] - centers) ** 2).sum(-1) / (2 * bandwidth**2)


def scaled(values, dim):
    return values[:, None, None] * np.eye(dim)


@pytest.mark.parametrize("dim", [2, 12])
def test_a_cost_on_a_label_sums_kernels_on_its_data(dim):
    data, x = make_space(dim)
    actual, _ = tensors('[[term]]\nkind = "cost"\nlabel = 1\nbandwidth = 0.9\nstrength = 3\nweight = 2', x)
    assert_close(actual, scaled(2 * (1 + 3 * np.exp(logs(x, data[LABELS == 1], 0.9)).sum(1)), dim), 1e-4)


def test_a_narrow_cost_far_from_the_middle_keeps_its_digits():
    make_space(2)
    x = np.array([[100.0078125, 0]])
    actual, _ = tensors('[[term]]\nkind = "cost"\ncenters = [[100, 0], [-100, 0]]\nbandwidth = 0.01\nstrength = 9', x)
    assert_close(actual, scaled(1 + 9 * np.exp(logs(x, np.array([[100, 0]]), 0.01)).sum(1), 2), 1e-4)


@pytest.mark.parametrize("dim", [2, 12])
def test_local_covariance(dim):
    data, x = make_space(dim)
    actual, _ = tensors('[[term]]\nkind = "local_covariance"\nbandwidth = 0.8\nepsilon = 0.01', x)
    sums = (np.exp(logs(x, data, 0.8))[..., None] * (data - x[:, None]) ** 2).sum(1)
    assert_close(actual, np.eye(dim) / (sums[:, None] + 0.01), 1e-4)


@pytest.mark.parametrize("dim", [2, 40])
def test_rbf_support_is_near_1_on_the_data_and_large_away_from_it(dim):
    data, x = make_space(dim)
    x = np.vstack([x, data, data[:1] + 30 * np.eye(dim)[0]])
    actual, term = tensors('[[term]]\nkind = "support"\ndata = "data.npy"', x)
    h = np.exp(logs(x @ term.get("view", np.eye(dim)).T, term["centers"], term["bandwidths"])) @ term["heights"][0]
    np.testing.assert_allclose(actual, scaled(1 / (term["alpha"] * h + term["epsilon"]), dim), rtol=1e-3)
    assert term["heights"].min() >= 0
    assert np.quantile(actual[8:-1, 0, 0], [0.1, 0.9]) == pytest.approx([1, 1], abs=0.7)
    assert actual[-1, 0, 0] == pytest.approx(1000)


def test_gmm_support_is_a_density_with_a_peak_of_1():
    data, x = make_space(3)
    actual, _ = tensors('[[term]]\nkind = "support"\nmodel = "gmm"\nclusters = 1\nalpha = 5\nepsilon = 0.1', x)
    covariance = np.cov(data.T, bias=True)
    normal = multivariate_normal(data.mean(0), covariance + 0.1 * covariance.diagonal().mean() * np.eye(3))
    assert_close(actual, scaled(1 / (5 * normal.pdf(x) / normal.pdf(data.mean(0)) + 0.1), 3), 1e-4)


def test_a_mixture_blends_its_matrices_even_far_from_all_centres():
    data, x = make_space(3)
    x[0] += 500
    roots = np.random.default_rng(1).normal(size=(4, 3, 3))
    matrices = roots @ roots.transpose(0, 2, 1)
    files = f'centers = "{saved("c", data[:4])}"\nmatrices = "{saved("m", matrices)}"'
    recipe = f'[[term]]\nkind = "mixture"\n{files}\nbandwidth = 1.5'
    assert_close(tensors(recipe, x)[0], np.tensordot(softmax(logs(x, data[:4], 1.5), 1), matrices, 1), 1e-4)


def test_local_lda_with_grouped_labels():
    data, x = make_space(3)
    center = np.array([6, 3, 3.0])
    actual, _ = tensors('[[term]]\nkind = "local_lda"\ngroups = [[0, 1], [2]]\ncenters = [6, 3, 3]\nrounds = 1', x)
    distances = np.linalg.norm(data - center, axis=1)
    near = np.argsort(distances)[:50]
    weights = (1 - (distances[near] / (1.001 * distances[near[-1]])) ** 3) ** 3
    weights, points, between, within = weights / weights.sum(), data[near], 0, 0
    for own in (LABELS[near] == 2, LABELS[near] != 2):
        mean = np.average(points[own], 0, weights[own])
        between += weights[own].sum() * np.outer(mean - weights @ points, mean - weights @ points)
        within += weights[own] @ (points[own] - mean) ** 2
    assert_close(actual[0], between / np.outer(within, within) + np.diag(7e-4 / within), 1e-4)


@pytest.mark.parametrize("seed", range(3))
def test_local_lda_of_decoded_codes_leaves_no_hole_in_a_boundary(seed):
    # A disc and a ring on a curved surface, with a gap between them.
    random, b = np.random.default_rng(seed), Builder()
    labels, angles = np.arange(2000) % 3 == 0, random.uniform(0, 2 * np.pi, 2000)
    radii = np.sqrt(np.where(labels, random.uniform(0, 1, 2000), random.uniform(1.4**2, 2**2, 2000)))
    codes = saved("codes", radii[:, None] * np.c_[np.cos(angles), np.sin(angles)])
    z = b.input("z", ["n", 2])
    bends = b.Mul(b.Sin(b.MatMul(z, np.float32(2 * random.normal(size=(2, 6))))), 0.2)
    decoder = b.save(mean=b.Concat(z, bends, axis=1))
    run("import", decoder, "--codes", codes, "--labels", saved("labels", labels.astype(int)), "-o", "space")
    Path("recipe.toml").write_text('[[term]]\nkind = "local_lda"')
    rays = np.c_[np.cos(angles[:60]), np.sin(angles[:60])]
    points = saved("points", (np.linspace(0.5, 1.9, 30)[:, None, None] * rays).reshape(-1, 2))
    metric = computed("tensor", "space", points, "--metric", "recipe.toml").reshape(30, 60, 2, 2)
    radial, around = (np.sqrt(np.einsum("ri,srij,rj->sr", v, metric, v)) for v in (rays, rays[:, ::-1] * [-1, 1]))
    # Each way across costs much more than as long a way inside the ring.
    assert radial.mean(0).min() > 3 * np.median(around[-1])


@pytest.mark.parametrize("kind", ["mixture", "local_lda"])
def test_a_learned_metric_finds_the_axis_that_parts_the_classes(kind):
    data = np.random.default_rng(0).normal(size=(400, 4)) * [0.1, 3, 3, 3] + np.outer(
        np.arange(400) % 2, [0.6, 0, 0, 0]
    )
    run("import", "--data", saved("data", data), "--labels", saved("labels", np.arange(400) % 2), "-o", "space")
    diagonals = tensors(f'[[term]]\nkind = "{kind}"', data[:20])[0].diagonal(0, 1, 2)
    assert (diagonals[:, 0] > 30 * diagonals[:, 1:].max(1)).all()


@pytest.mark.parametrize("ending", ["logits", "Softmax", "LogSoftmax"])
def test_a_classifier_as_a_cost_and_along_a_path(ending):
    _, x = make_space(3)
    b = Builder()
    logits = b.Gemm(b.input("x", ["n", 3]), b.normal(3, 4))
    expected = softmax(runtime(b.model(y=logits), x=np.float32(x))[0], 1)
    b.save("classifier.onnx", y=logits if ending == "logits" else getattr(b, ending)(logits))
    actual, _ = tensors('[[term]]\nkind = "cost"\nclassifier = "classifier.onnx"\nclass = [0, 2]\nstrength = 7', x)
    assert_close(actual, scaled(1 + 7 * expected[:, [0, 2]].sum(1), 3), 1e-4)
    rows = run("path", "space", "--pairs", saved("pair", x[:2]), "--classify", "classifier.onnx", "--frames", 2)
    for name in ("path", "straight"):
        assert_close(column(rows, name), expected[:2].ravel(), 1e-4)


def test_raw_terms_add_up_by_their_weights():
    _, x = make_space(3)
    first, second = '[[term]]\nkind = "local_lda"\n', '[[term]]\nkind = "support"\n'
    total, _ = tensors(f'weights = "raw"\n{first}weight = 0.5\n{second}weight = 3\n[[term]]\nkind = "euclidean"', x)
    assert_close(total, 0.5 * tensors(first, x)[0] + 3 * tensors(second, x)[0] + np.eye(3), 1e-5)


def test_weights_are_shares_in_any_unit_and_are_told():
    data, x = make_space(3)
    recipe = '[[term]]\nkind = "local_covariance"\nweight = 3\n[[term]]\nkind = "euclidean"'
    total, _ = tensors(recipe, x)
    assert "local_covariance 75%, euclidean 25%" in call("metric", "space", "--metric", "recipe.toml", "-o", "m").stderr
    run("import", "--data", saved("data", 1000 * data), "-o", "space")
    assert_close(tensors(recipe, 1000 * x)[0], total, 1e-3)


@pytest.mark.parametrize("dim", [2, 40])
def test_nearness_is_near_1_on_the_data_and_rises_without_a_plateau(dim):
    data, _ = make_space(dim)
    x = np.vstack([data[:1] + np.outer([10, 20, 40, 80], np.eye(dim)[0]), data])
    actual, term = tensors('[[term]]\nkind = "nearness"', x)
    squares = -2 * logs(x @ term.get("view", np.eye(dim)).T, term["centers"], term["bandwidths"])
    remoteness = np.maximum(-0.2 * logsumexp(-squares / 0.2, 1) - term["free"], 0)
    np.testing.assert_allclose(actual[:, 0, 0], 1 + 100 * (30 * np.log1p(remoteness / 30)) ** 2, rtol=1e-2)
    assert (np.diff(actual[:4, 0, 0]) > 0).all()
    assert np.median(actual[4:, 0, 0]) < actual[0, 0, 0] / 100


@pytest.mark.parametrize(("size", "count"), [(30, 4), (400, 12), (2200, 1000)])
def test_a_projection_holds_the_principal_components(size, count):
    random = np.random.default_rng(0)
    data = np.float32(random.normal(size=(300, size)) * 0.8 ** np.arange(size) + 5)
    b = Builder()
    run(
        "import",
        b.save(y=b.Gemm(b.input("z", ["n", 2]), b.normal(2, size))),
        "--data",
        saved("data", data),
        "--keep-data",
        "-o",
        "space",
    )
    Path("recipe.toml").write_text(f"[projection]\ncomponents = {count}")
    run("metric", "space", "--metric", "recipe.toml", "-o", "fitted")
    axes = np.load("fitted/projection.npy")
    assert_close(axes @ axes.T, np.eye(count), 1e-6)
    assert_close(np.abs(axes[:4] @ PCA(4, svd_solver="full").fit(data).components_.T), np.eye(4), 1e-3)


def test_chosen_numbers_are_printed():
    make_space(2)
    result = call("path", "space", "--from", 0, "--to", 2, "--avoid", 1)
    assert result.returncode == 0
    assert "balls = " in result.stderr
    assert "strength = " in result.stderr


@pytest.mark.parametrize(
    ("recipe", "line", "words"),
    [
        ('[[term]]\nkind = "suport"', 2, "did you mean 'support'"),
        ('[[term]]\nkind = "cost"\nlabel = 1\nbandwith = 2', 4, "did you mean 'bandwidth'"),
        ('[[terms]]\nkind = "cost"', 1, "did you mean 'term'"),
        ('[[term]]\nkind = "euclidean"\nweight = -1', 3, "negative"),
        ('[[term]]\nkind = "cost"\ncenters = [[1, 2]]', 3, "rows of 3"),
        ('[[term]]\nkind = "cost"\ncenters = "gone.npy"', 3, "gone.npy"),
        ('[[term]]\nkind = "cost"\nlabel = 7', 3, "0, 1, 2"),
        ('[[term]]\nkind = "cost"\nlabel = 1\nbandwidth = "wide"', 4, "number"),
        ('[[term]]\nkind = "cost"', 1, "something to avoid"),
        ('[[term]]\nkind = "mixture"\ncenters = [0, 0, 0]\nmatrices = [[1, -1, 1]]', 4, "negative"),
        ("[projection]\ncomponents = 2", 2, "at least 3"),
        ("[[term]\n", 1, "TOML"),
    ],
)
def test_a_wrong_recipe_is_named_with_its_line(recipe, line, words):
    make_space(3)
    Path("recipe.toml").write_text(recipe)
    message = refusal("path", "space", "--from", 0, "--to", 1, "--metric", "recipe.toml")
    assert f"recipe.toml: line {line}:" in message
    assert words in message


def test_a_kind_may_have_any_letter_case_and_an_empty_recipe_is_refused():
    points = saved("points", np.eye(2))
    Path("recipe.toml").write_text('[[term]]\nkind = "Euclidean"\nweight = 4\n')
    assert_close(computed("tensor", points, points, "--metric", "recipe.toml")[0], 4 * np.eye(2), 1e-6)
    Path("recipe.toml").write_text("")
    assert "is empty" in refusal("tensor", points, points, "--metric", "recipe.toml", "-o", "g.npy")
