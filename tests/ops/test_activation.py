"""GLU and its gradient, against their definitions."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import oracles
from support.data import BF16, FLOATS, assert_near, assert_same, generators, normal, scattered, shapes

import pyaclnn


@given(generators, shapes, st.sampled_from([*FLOATS, np.float64]))
def test_glu(rng, shape, dtype):
    dim = int(rng.integers(-len(shape), len(shape)))
    g = rng.normal(size=shape).astype(dtype)
    shape[dim] *= 2
    x = (3 * rng.normal(size=shape)).astype(dtype)
    y, dx = pyaclnn.glu(x, dim), pyaclnn.glu_backward(g, x, dim)
    assert_near(y, oracles.glu(x, dim))
    assert_near(dx, oracles.glu_backward(g, x, dim), scale=float(np.abs(g).max() * (1 + np.abs(x).max())))
    strided = scattered(rng, x)
    assert_same(pyaclnn.glu(strided, dim, out=scattered(rng, y * 0).astype(dtype, copy=False)), y)
    assert_same(pyaclnn.glu_backward(scattered(rng, g), strided, dim, out=strided), dx)


@pytest.mark.parametrize(("dtype", "reach"), [(np.float32, 85), (np.float64, 700)])
def test_the_sigmoid_over_its_whole_range(dtype, reach):
    b = np.linspace(-reach, reach, 200_001).astype(dtype)
    exact = 1 / (1 + np.exp(-b.astype(np.longdouble)))
    assert np.abs(pyaclnn.glu(np.concatenate([np.ones_like(b), b])) / exact - 1).max() < 2 * np.finfo(dtype).eps
    ends = pyaclnn.glu(np.array([1, 1, 1, 1, 1, 1e4, -1e4, np.inf, -np.inf, np.nan], dtype))
    np.testing.assert_array_equal(ends, [1, 0, 1, 0, np.nan])


def test_glu_rounds_to_its_own_dtype_first():
    x = normal(64, np.float16)
    assert_same(pyaclnn.glu(x, out=np.empty(32, np.float64)), pyaclnn.glu(x).astype(np.float64))


@pytest.mark.parametrize(("dtype", "ulp"), [(np.float16, 2**-10), (BF16, 2**-7)])
def test_glu_rounds_a_double_once(dtype, ulp):
    just_past_a_tie = np.array([1 + ulp / 2 + 2**-40, 1 + 3 * ulp / 2 - 2**-40, 800, 800])
    assert pyaclnn.glu(just_past_a_tie, out=np.empty(2, dtype)).tolist() == [1 + ulp, 1 + ulp]


@pytest.mark.parametrize("dtype", [*FLOATS, np.float64])
@pytest.mark.parametrize("shape", [(70, 1300), (3, 134, 37, 29), (2, 6, 50, 41), (3000, 10)])
def test_operands_that_lie_across_the_result(shape, dtype):
    x = normal(shape, dtype)
    y = pyaclnn.glu(x, 1)
    inner = 0 if len(shape) == 2 else 1  # transposed, or channels-last
    x_last, y_last = (np.moveaxis(np.moveaxis(a, inner, -1).copy(), -1, inner) for a in (x, y))
    assert_near(y, oracles.glu(x, 1))
    assert_same(pyaclnn.glu(x_last, 1), y)
    assert_same(pyaclnn.glu_backward(y_last, x_last, 1), pyaclnn.glu_backward(y, x, 1))
    assert_same(pyaclnn.glu(x, 1, out=np.zeros_like(y_last)), y)


def test_bf16_pairs_round_as_single_values_do():
    every = np.arange(2**16, dtype=np.uint16).view(BF16)
    gates = normal(2**16, BF16)
    one_by_one = pyaclnn.glu(np.stack([every, gates], 1), 1).ravel()
    assert_same(pyaclnn.glu(np.concatenate([every, gates]), 0), one_by_one)
