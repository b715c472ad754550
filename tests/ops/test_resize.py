"""Bilinear resizing and its gradient, against their definitions, and the scales of nearest resizing."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import oracles
from support.data import A2, A5, assert_near, assert_same, f32, floats, generators, scattered

import pyaclnn
from pyaclnn import ops


def check_resizing(rng, planes, original, resized, dtype, align=False, scales=(None, None)):
    x, g = (rng.normal(size=(*planes, *size)).astype(dtype) for size in (original, resized))
    h, w = (
        oracles.bilinear_matrix(*axis, align, scale) for *axis, scale in zip(original, resized, scales, strict=True)
    )
    y, dx = (
        pyaclnn.upsample_bilinear2d(x, resized, align, *scales),
        pyaclnn.upsample_bilinear2d_backward(g, x.shape, align, *scales),
    )
    wide_x, wide_g = oracles.wide(x, g)
    assert_near(y, h @ wide_x @ w.T, scale=4)
    assert_near(dx, h.T @ wide_g @ w, scale=h.T @ np.abs(wide_g) @ w + 1)
    assert_same(pyaclnn.upsample_bilinear2d(scattered(rng, x), resized, align, *scales), y)
    out = scattered(rng, np.zeros_like(x))
    assert_same(pyaclnn.upsample_bilinear2d_backward_v1(scattered(rng, g), x.shape, align, *scales, out=out), dx)
    last, dx_last, x_last, y_last = (np.ascontiguousarray(a.transpose(0, 2, 3, 1)) for a in (g, dx, x, y))
    assert_same(pyaclnn.upsample_bilinear2d(x_last, resized, align, *scales, format="NHWC"), y_last)
    assert_same(pyaclnn.upsample_bilinear2d_backward(last, dx_last.shape, align, *scales, format="NHWC"), dx_last)


@given(generators, st.lists(st.integers(1, 70), min_size=4, max_size=4), floats, st.booleans(), st.booleans())
def test_resizing(rng, sizes, dtype, align, scaled):
    original, resized = sizes[:2], sizes[2:]
    scales = [(r + 0.4) / o if scaled and original != resized else None for o, r in zip(original, resized, strict=True)]
    check_resizing(rng, (2, rng.choice([1, 3, 20])), original, resized, dtype, align, scales)


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
@pytest.mark.parametrize(
    ("channels", "original", "resized"),
    [
        (2, (2, 3), (3000, 5)),
        (2, (3, 2), (4, 5000)),
        (3, (3, 2500), (5, 3100)),
        (1, (3000, 2500), (2, 3)),
        (600, (3, 70), (200, 9)),
        (64, (1500, 1), (3000, 1)),
        (1100, (3, 40), (4, 90)),
        (40, (5, 900), (3, 2)),
        (130, (2, 2), (30, 700)),
    ],
)
def test_resizing_beyond_one_block(channels, original, resized, dtype):
    check_resizing(np.random.default_rng(0), (1, channels), original, resized, dtype)


def test_resizing_doubles():
    x = np.array([0, 0.1]).reshape(1, 1, 2, 1)
    y = pyaclnn.upsample_bilinear2d(x, (1, 4), True, format="NHWC")
    np.testing.assert_allclose(y.ravel(), [0, 0.1 / 3, 0.2 / 3, 0.1], rtol=1e-15)


def test_the_same_size_is_a_copy_whatever_the_scale():
    g = f32(1, np.inf, -0.0, shape=(1, 1, 1, 3))
    assert pyaclnn.upsample_bilinear2d_backward(g, g.shape, False, 1, 1.1).tobytes() == g.tobytes()
    pyaclnn.set_soc(A2)
    assert np.isinf(pyaclnn.upsample_bilinear2d_backward(g, g.shape, False, 1, 1.1)).sum() == 2


@pytest.mark.parametrize(
    ("soc", "dtype", "size", "scales", "rows"),
    [
        (A5, "f4", (5, 5), (1.1, 1.1), "00123"),
        (A2, "f4", (5, 5), (1.1, 1.1), "01234"),
        ("Ascend310P3", "f4", (5, 5), (1.1, 1.1), "01234"),
        (A2, "f4", (10, 118), (2.1, 23.6), "0011223344"),
        (A2, "f4", (10, 119), (2.1, 23.8), "0001122334"),
        (A2, "f4", (6, 6), (1.3, 1.3), "001233"),
        (A2, "f4", (6, 6), (1.3, -1), "001234"),
        (A5, "f4", (6, 6), (1.3, -1), "001233"),
        (A5, "u1", (6, 6), (1.3, 1.3), "001234"),
        ("Ascend910A", "f4", (6, 6), (1.3, 1.3), "001234"),
    ],
)
def test_the_scales_that_nearest_resizing_uses(soc, dtype, size, scales, rows):
    pyaclnn.set_soc(soc)
    x = np.arange(5, dtype=dtype).repeat(5).reshape(1, 1, 5, 5)
    assert ops.upsample_nearest2d_v2(x, size, *scales)[0, 0, :, 0].tolist() == list(map(int, rows))


@pytest.mark.parametrize(("shape", "scale", "is_a_copy"), [((5, 5), 1.1, True), ((8, 16), 1.05, False)])
def test_a2_takes_a_small_nearest_gradient_of_the_same_size_for_a_copy(shape, scale, is_a_copy):
    pyaclnn.set_soc(A2)
    grad = np.ones((1, 1, *shape), np.float32)
    assert (ops.upsample_nearest2d_backward(grad, shape, grad.shape, scale, scale) == 1).all() == is_a_copy
