"""Data, layouts and assertions for the tests."""

import itertools
from contextlib import contextmanager

import ml_dtypes
import numpy as np
import pytest
from hypothesis import strategies as st

import pyaclnn

BF16, E4M3 = ml_dtypes.bfloat16, ml_dtypes.float8_e4m3fn
FLOATS = [np.float32, np.float16, BF16]
NUMBERS = [*FLOATS, np.float64, np.int8, np.uint8, np.int16, np.int32, np.int64, np.bool_]
A2, A5 = "Ascend910B3", "Ascend950PR_9599"
generators = st.integers(0, 2**32).map(np.random.default_rng)
floats = st.sampled_from(FLOATS)
shapes = st.tuples(st.lists(st.integers(1, 3), max_size=5), st.sampled_from([1, 3, 16, 31, 65, 1030])).map(
    lambda parts: [*parts[0], parts[1]]
)


def normal(shape, dtype=np.float32, seed=0):
    return np.random.default_rng(seed).normal(size=shape).astype(dtype)


def whole(rng, shape, dtype=np.float32):
    """Small integers, whose sums are exact in any order."""
    return rng.integers(-3, 4, shape).astype(dtype)


def f32(*values, shape=-1):
    return np.array(values, np.float32).reshape(shape)


def any_values(rng, shape, dtype):
    """Normal reals, or integers of the dtype's whole range."""
    if np.dtype(dtype).kind in "iu":
        return np.asarray(rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True))
    return np.asarray(rng.random(shape) < 0.5 if dtype is np.bool_ else 3 * rng.normal(size=shape)).astype(dtype)


def scattered(rng, array):
    """The same values, with shuffled axes and gaps."""
    if array.ndim == 0:
        return array.copy()
    order, steps = rng.permutation(array.ndim), rng.choice([1, 1, 1, 2], array.ndim)
    base = np.full([array.shape[axis] * step + 1 for axis, step in zip(order, steps, strict=True)], 77, array.dtype)
    view = base[tuple(slice(1, None, step) for step in steps)].transpose(np.argsort(order))
    view[...] = array
    return view


def in_every_order(array):
    """The same values without gaps, with their axes in each order in memory."""
    for order in itertools.permutations(range(array.ndim)):
        yield array.transpose(order).copy().transpose(np.argsort(order))


def assert_same(actual, expected):
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    wide = actual.dtype if actual.dtype.kind in "iuc" else np.float64
    np.testing.assert_array_equal(actual.astype(wide), expected.astype(wide))


def assert_near(actual, expected, scale=None, ulps=8):
    """Within one rounding to the result's dtype, plus `ulps` float32 roundings of `scale`."""
    assert actual.shape == expected.shape
    info = ml_dtypes.finfo(actual.dtype)
    scale = np.abs(expected).max(initial=0) if scale is None else scale
    slack = ulps * min(float(info.eps), 2**-23) * scale + float(info.smallest_subnormal)
    error = np.abs(actual.astype(np.float64) - expected)
    assert (error <= 0.51 * float(info.eps) * np.abs(expected) + slack).all(), error.max()


@contextmanager
def refused(status, words):
    with pytest.raises(pyaclnn.AclnnError, match=words) as caught:
        yield
    assert caught.value.status == status
