"""SciPy's matrices and arrays of pictures, from Python."""

import pickle
import resource
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse as sp
from support import Builder, mlp

import geodesica
from geodesica import Classifier, Space

COUNTS = np.random.default_rng(0).poisson(0.4, (12, 6))
QUICKLY = {"likelihood": "poisson", "hidden": [4], "epochs": 2}


@pytest.mark.parametrize("layout", ["csr", "csc", "coo", "bsr", "dia", "lil", "dok"])
def test_a_sparse_matrix_trains_as_its_array_and_stays_sparse(layout):
    for values, kind in ((COUNTS, "matrix"), (COUNTS > 0, "array")):
        matrix = getattr(sp, f"{layout}_{kind}")(values)
        space = pickle.loads(pickle.dumps(Space.fit(matrix, 2, keep_data=True, **QUICKLY)))
        assert space.codes.tolist() == Space.fit(values, 2, **QUICKLY).codes.tolist()
        assert space.encode(matrix).value.tolist() == space.codes.tolist()
        space.save("space")
        assert sp.load_npz("space/data.npz").toarray().tolist() == values.tolist()
        assert geodesica.read_data("space/data.npz")[0].tolist() == values.tolist()


def test_a_matrix_with_repeats_is_summed_and_left_as_it_was():
    matrix = sp.csr_matrix(([1.0, 2, 4, 8], [2, 0, 2, 1], [0, 3, 4]), (2, 3))
    assert Space.fit(matrix, 1, **QUICKLY).codes.tolist() == Space.fit(matrix.toarray(), 1, **QUICKLY).codes.tolist()
    assert matrix.indices.tolist() == [2, 0, 2, 1]


def test_other_models_take_sparse_rows():
    matrix, labels = sp.csr_array(COUNTS), np.arange(12) % 2
    found = [Classifier.fit(data, labels, epochs=1).predict(data).log_posteriors.tolist() for data in (matrix, COUNTS)]
    assert found[0] == found[1]
    codes = np.random.default_rng(0).normal(size=(12, 2))
    spaces = [Space.from_function(lambda z: np.tanh(np.tile(z, 3)), codes, labels, data) for data in (matrix, COUNTS)]
    tensors = [space.steer(stay_near_data=True).tensor(codes).tolist() for space in spaces]
    assert tensors[0] == tensors[1]


def test_a_matrix_too_large_to_fill_in_is_not_filled_in():
    matrix = sp.csr_matrix(([1.0], ([7], [5])), (200_000, 20_000))
    codes = np.random.default_rng(0).normal(size=(200_000, 2))
    Space.from_onnx(mlp(size=20_000), codes, data=matrix, fit_std=False, keep_data=True).save("space")
    assert (sp.load_npz("space/data.npz") != matrix).nnz == 0


def test_bytes_are_converted_with_a_warning_and_other_far_rows_have_a_status():
    b = Builder()
    b.save(mean=b.Reshape(b.Sigmoid(b.MatMul(b.input("z", ["n", 2]), 2 * b.normal(2, 48))), [-1, 3, 4, 4]))
    space = Space.from_onnx("decoder.onnx", codes := np.random.default_rng(0).normal(size=(30, 2)))
    pictures = np.moveaxis(255 * space.decode(codes[:2]), 1, -1).round()
    with pytest.warns(UserWarning, match=r"to \(3, 4, 4\), and from the range 0 to 255 to the range 0 to 1"):
        np.testing.assert_allclose(space.encode(pictures.astype(np.uint8)), codes[:2], atol=0.05)
    with pytest.warns(UserWarning) as caught:
        assert set(space.encode(pictures).status) == {"out_of_range"}
    assert geodesica.ConvergenceWarning in [warning.category for warning in caught]
    with pytest.warns(UserWarning, match="far outside"):
        Space.from_onnx("decoder.onnx", codes[:2], data=255 * space.decode(codes[:2]))


def test_a_limit_on_the_size_of_files_raises_and_leaves_nothing():
    model = mlp(size=6)
    codes = np.random.default_rng(0).normal(size=(600, 2))
    space = Space.from_onnx(model, codes, data=sp.csr_matrix(np.ones((600, 6))), fit_std=False, keep_data=True)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, limits[1]))
    try:
        with pytest.raises(OSError, match="space: cannot write: File too large"):
            space.save("space")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert list(Path().iterdir()) == [Path(model)]
