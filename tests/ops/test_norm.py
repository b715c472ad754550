"""RMS normalisation and its gradient, against their definitions, and the corners of the other norms."""

import numpy as np
import pytest
from hypothesis import given
from support import oracles
from support.data import A5, assert_near, assert_same, f32, floats, generators, normal, scattered, shapes
from support.device import NULL, ffi, ints, launch, ok, status_of, tensor

import pyaclnn
from pyaclnn import ops


@given(generators, shapes, floats)
def test_rms_norms(rng, shape, dtype):
    x1, x2, dy = (rng.normal(size=shape).astype(dtype) for _ in range(3))
    gamma = rng.normal(size=shape[rng.integers(len(shape)) :]).astype(dtype)
    total = x1.astype(np.float32) + x2.astype(np.float32)
    y, rstd, kept = pyaclnn.add_rms_norm(x1, x2, gamma)
    for actual, expected in zip((y, rstd), oracles.rms_norm(total, gamma), strict=True):
        assert_near(actual, expected)
    assert_same(kept, total.astype(dtype))

    wide_gamma = gamma.astype(rng.choice([dtype, np.float32]))
    plain, scale = pyaclnn.rms_norm(scattered(rng, x1), wide_gamma)
    assert_near(plain, oracles.rms_norm(x1, gamma)[0])
    gradients = pyaclnn.rms_norm_grad(dy, x1, scale, wide_gamma)
    strided = pyaclnn.rms_norm_grad(*(scattered(rng, a) for a in (dy, x1, scale, wide_gamma)))
    for actual, again, expected in zip(gradients, strided, oracles.rms_norm_grad(dy, x1, scale, gamma), strict=True):
        assert_near(actual, expected, scale=16 * (1 + float(scale.max())), ulps=16)
        assert_same(again, actual)

    pyaclnn.set_soc(A5)
    first, second = scattered(rng, x1), scattered(rng, x2)
    assert_same(pyaclnn.inplace_add_rms_norm(first, second, scattered(rng, gamma)), rstd)
    pyaclnn.set_soc(None)
    assert_same(pyaclnn.inplace_add_rms_norm(x1, x2, gamma), rstd)
    for actual, expected in ((x1, y), (first, y), (x2, kept), (second, kept)):
        assert_same(actual, expected)


def test_long_rows_and_many_rows_stay_accurate():
    x = 1 + normal((1, 3_000_000))
    assert_near(pyaclnn.rms_norm(x, x[0])[1], oracles.rms_norm(x, x[0])[1], ulps=2)
    x, dy, gamma = normal((9000, 40)), normal((9000, 40), seed=1), normal(40)
    rstd = pyaclnn.rms_norm(x, gamma)[1]
    assert_near(
        pyaclnn.rms_norm_grad(dy, x, rstd[:, 0], gamma)[1], oracles.rms_norm_grad(dy, x, rstd, gamma)[1], ulps=32
    )


def test_inf_and_nan_stay_in_their_rows():
    x1, x2 = f32(np.inf, 1, np.nan, 1, 2, 2, 0, 0, shape=(4, 2)), np.zeros((4, 2), np.float32)
    rstd = pyaclnn.inplace_add_rms_norm(x1, x2, f32(1, 1), 0)
    np.testing.assert_array_equal(rstd.ravel(), [0, np.nan, 0.5, np.inf])
    np.testing.assert_array_equal(x1.ravel(), [np.nan, 0, np.nan, np.nan, 1, 1, np.nan, np.nan])
    assert x2[0, 0] == np.inf


def test_the_gamma_gradient_of_no_rows_is_zero():
    empty = normal((0, 3))
    assert pyaclnn.rms_norm_grad(empty, empty, normal((0, 1)), normal(3))[1].tolist() == [0, 0, 0]


def test_a_larger_rstd_has_the_rows_in_its_first_elements():
    x, gamma, y, rstd = normal((3, 4)), normal(4), np.empty((3, 4), np.float32), np.full((3, 4), 7, np.float32)
    x_t, gamma_t, y_t, rstd_t = (tensor(a.shape, ffi.from_buffer(a)) for a in (x, gamma, y, rstd))
    ok(launch("RmsNorm", x_t, gamma_t, 1e-6, y_t, rstd_t))
    exact = oracles.rms_norm(x, gamma)[1]
    assert_near(rstd.ravel()[:3], exact.ravel())
    assert (rstd.ravel()[3:] == 7).all()
    assert_near(pyaclnn.rms_norm_grad(y, x, rstd, gamma)[0], oracles.rms_norm_grad(y, x, exact, gamma)[0], ulps=32)


def test_layer_norm_takes_empty_statistics_only_where_there_are_no_lines():
    def status(lines):
        x, y, mean, rstd = (tensor(shape) for shape in ([lines, 4], [lines, 4], [0], [0]))
        return status_of("LayerNorm", x, ints(4), NULL, NULL, 1e-5, y, mean, rstd)

    assert [status(0), status(2)] == [0, 161002]


STANDARDISED = {
    "LayerNorm": lambda x: ops.layer_norm(x, x.shape[1:], None, None, 1e-5)[0],
    "GroupNorm": lambda x: ops.group_norm(x, None, None, *x.shape, 1, 1e-5)[0],
    "BatchNorm": lambda x: ops.batch_norm(x, None, None, None, None, True, 0.1, 1e-5)[2],
}


@pytest.mark.parametrize("level", [12.7, 100.1, 10000.1])
@pytest.mark.parametrize("name", STANDARDISED)
def test_data_far_from_zero_is_standardised_as_well_as_its_dtype_allows(name, level):
    assert not STANDARDISED[name](np.full((1, 1, 4099), level, np.float32)).any()
    x = normal((1, 1, 4099)) + np.float32(level)
    exact = x.astype(float)
    expected = (exact - exact.mean()) / np.sqrt(exact.var() + 1e-5)
    assert np.abs(STANDARDISED[name](x) - expected).max() < level * 2**-23


def test_the_gradient_of_gamma_over_millions_of_equal_rows():
    x, rstd = np.broadcast_to(np.float32(1.1), (2**22, 1)), np.broadcast_to(np.float32(1), (2**22, 1))
    assert ops.rms_norm_grad(x, x, rstd, f32(1))[1].item() == pytest.approx(1.21 * 2**22, rel=2e-5)
