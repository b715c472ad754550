"""Unpooling and its gradient, against their definitions."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.data import assert_same, generators, normal, refused, scattered

import pyaclnn


@given(
    generators,
    st.lists(st.integers(1, 6), min_size=4, max_size=5),
    st.sampled_from(["f2", "f4", "f8", "i1", "u1", "i2", "i4", "i8"]),
)
def test_unpooling(rng, shape, dtype):
    size = [extent + int(rng.integers(3)) for extent in shape[-3:]]
    x, g = rng.integers(1, 100, shape).astype(dtype), rng.integers(1, 100, [*shape[:-3], *size]).astype(dtype)
    indices = rng.integers(0, np.prod(size), shape)
    y, dx = np.zeros_like(g), np.zeros_like(x)
    for at in np.ndindex(*shape):
        place = (*at[:-3], *np.unravel_index(indices[at], size))
        y[place], dx[at] = x[at], g[place]
    assert_same(
        pyaclnn.max_unpool3d(scattered(rng, x), scattered(rng, indices.astype(rng.choice(["i4", "i8"]))), size), y
    )
    assert_same(pyaclnn.max_unpool3d_backward(scattered(rng, g), scattered(rng, indices)), dx)


@pytest.mark.parametrize("index", [-1, 64000, 2**62])
def test_the_first_bad_index_is_named(index):
    g, indices = normal((3, 40, 40, 40)), np.zeros((3, 40, 40, 40), np.int64)
    indices[1, 2, 3, 4] = indices[2, 0, 0, 0] = index
    with refused(161002, rf"indices\[1, 2, 3, 4\] is {index}; it must be from 0 to 63999"):
        pyaclnn.max_unpool3d_backward(g, indices)
    with refused(161002, r"indices\[1, 2, 3, 4\]"):
        pyaclnn.max_unpool3d(g, indices, 40)
