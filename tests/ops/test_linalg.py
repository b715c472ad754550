"""What a reference cannot say of the factorisations: free signs, singular matrices, and values that are not finite."""

import numpy as np
import pytest
from support.data import assert_same, f32, normal

from pyaclnn import ops


def matrices(shape, dtype):
    return (
        normal(shape, float) + 1j * normal(shape, float, 1) if np.dtype(dtype).kind == "c" else normal(shape)
    ).astype(dtype)


def assert_is_svd(x, is_full):
    sigma, u, v = ops.svd(x, is_full, True)
    rank, close = min(x.shape[-2:]), 100 * np.finfo(x.dtype).eps
    assert (u.shape[-1], v.shape[-1]) == (x.shape[-2:] if is_full else (rank, rank))
    product = (u[..., :rank] * sigma[..., None, :]) @ v[..., :rank].conj().swapaxes(-1, -2)
    np.testing.assert_allclose(product, x, 0, close * np.abs(x).max())
    for vectors in (u, v):
        products = vectors.conj().swapaxes(-1, -2) @ vectors
        np.testing.assert_allclose(products, np.broadcast_to(np.eye(vectors.shape[-1]), products.shape), 0, close)


@pytest.mark.parametrize("is_full", [False, True])
@pytest.mark.parametrize("shape", [(3, 9, 4), (4, 9), (40, 40), (2, 1, 1)])
@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.complex64, np.complex128])
def test_singular_vectors_are_orthonormal_and_give_the_matrix_back(dtype, shape, is_full):
    assert_is_svd(matrices(shape, dtype), is_full)


@pytest.mark.parametrize("is_full", [False, True])
@pytest.mark.parametrize(
    "x",
    [np.zeros((5, 3)), np.ones((4, 6)), normal((7, 2), float) @ normal((2, 7), float), 1e200 * normal((4, 4), float),
     1e-200 * normal((4, 4), float)],
    ids=["zero", "ones", "rank 2", "huge", "tiny"],
)  # fmt: skip
def test_singular_vectors_of_awkward_matrices(x, is_full):
    assert_is_svd(x, is_full)


@pytest.mark.parametrize("bad", [np.nan, np.inf])
@pytest.mark.parametrize(
    "factor",
    [lambda x: ops.svd(x, True, True)[0], lambda x: ops.linalg_qr(x, 0)[1], ops.inverse, lambda x: ops.slogdet(x)[1],
     lambda x: ops.linalg_cholesky(x, False)],
    ids=["svd", "qr", "inverse", "slogdet", "cholesky"],
)  # fmt: skip
def test_a_matrix_that_is_not_finite_ends_and_spoils_only_its_own_result(factor, bad):
    good = normal((30, 30)) + 40 * np.eye(30, dtype=np.float32)
    batch = np.stack([good, good])
    batch[0, 7, 3] = bad
    results = factor(batch)
    assert np.isnan(results[0]).any() or not np.isnan(bad)
    assert_same(np.asarray(results[1]), factor(good))


def test_singular_and_indefinite_matrices():
    singular = f32(1, 2, 2, 4, shape=(2, 2))
    assert not np.isfinite(ops.inverse(singular)).any()
    assert ops.slogdet(singular) == (0, -np.inf)
    assert np.isnan(ops.linalg_cholesky(f32(1, 2, 2, 1, shape=(2, 2)), False)[1, 1])


def test_a_matrix_without_rows_has_the_determinant_1():
    assert ops.slogdet(np.zeros((0, 0), np.float32)) == (1, 0)
