"""A network that collapses or learns its rows by heart is not handed over."""

import numpy as np
import pytest
from sklearn.decomposition import PCA

from geodesica import Space


def error_on(rows, space):
    return np.mean((space.decode(np.asarray(space.encode(rows))) - rows) ** 2)


def test_a_small_wide_table_is_not_learned_by_heart():
    rng = np.random.default_rng(0)
    clean = np.outer(np.linspace(-0.5, 0.5, 150), rng.normal(0, 1.5, 300))
    space = Space.fit(clean + rng.normal(size=clean.shape), 10)
    assert np.mean((space.decode(space.codes) - clean) ** 2) < 0.3


def test_a_collapsed_fit_is_mended():
    rows = np.random.default_rng(0).normal(size=(700, 8)) * [8, 1, 1, 1, 1, 1, 1, 1]
    with pytest.warns(UserWarning, match="principal components"):
        space = Space.fit(rows, 2)
    np.testing.assert_allclose(space.decode(space.codes)[:, 0], rows[:, 0], atol=0.3)


@pytest.mark.parametrize("count", [12, 30, 60])
def test_a_few_noisy_rows_do_as_well_on_new_ones_as_principal_components(count):
    rng = np.random.default_rng(count)
    rows = rng.normal(size=(500, 2)) @ rng.normal(size=(2, 30)) + rng.normal(size=(500, 30))
    given, new = rows[:count], rows[count:]
    linear = PCA(2).fit(given)
    bar = np.mean((linear.inverse_transform(linear.transform(new)) - new) ** 2)
    assert error_on(new, Space.fit(given, 2)) < 1.1 * bar


def test_a_few_rows_on_an_arc_keep_their_network():
    angles = np.random.default_rng(0).uniform(0, 3, 500)
    rows = np.c_[np.cos(angles), np.sin(angles)]
    assert error_on(rows[50:], Space.fit(rows[:50], 1)) < 0.1 * np.linalg.eigvalsh(np.cov(rows.T))[0] / 2
