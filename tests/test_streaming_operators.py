"""GLU, RMSNorm, unpooling and bilinear resizing, against their definitions."""

import numpy as np
import oracles
import pytest
from device import ffi, launch, ok, tensor
from hypothesis import given
from hypothesis import strategies as st
from support import A2, A5, FLOATS, assert_near, assert_same, f32, generators, normal, refused, scattered

import pyaclnn

floats = st.sampled_from(FLOATS)
shapes = st.tuples(st.lists(st.integers(1, 3), max_size=5), st.sampled_from([1, 3, 16, 31, 65, 1030])).map(
    lambda parts: [*parts[0], parts[1]]
)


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
    last, dx_last = (np.ascontiguousarray(a.transpose(0, 2, 3, 1)) for a in (g, dx))
    assert_same(pyaclnn.upsample_bilinear2d_backward(last, dx_last.shape, align, *scales, format="NHWC"), dx_last)


@given(generators, st.lists(st.integers(1, 70), min_size=4, max_size=4), floats, st.booleans(), st.booleans())
def test_resizing(rng, sizes, dtype, align, scaled):
    original, resized = sizes[:2], sizes[2:]
    scales = [(r + 0.4) / o if scaled and original != resized else None for o, r in zip(original, resized, strict=True)]
    check_resizing(rng, (2, rng.choice([1, 3, 20])), original, resized, dtype, align, scales)


@pytest.mark.parametrize(
    ("channels", "original", "resized"),
    [
        (2, (2, 3), (3000, 5)),
        (2, (3, 2), (4, 5000)),
        (3, (3, 2500), (5, 3100)),
        (1, (3000, 2500), (2, 3)),
        (600, (3, 70), (200, 9)),
    ],
)
def test_resizing_beyond_one_block(channels, original, resized):
    check_resizing(np.random.default_rng(0), (1, channels), original, resized, np.float32)


def test_resizing_doubles():
    x = np.array([0, 0.1]).reshape(1, 1, 2, 1)
    y = pyaclnn.upsample_bilinear2d(x, (1, 4), True, format="NHWC")
    np.testing.assert_allclose(y.ravel(), [0, 0.1 / 3, 0.2 / 3, 0.1], rtol=1e-15)


def test_the_same_size_is_a_copy_whatever_the_scale():
    g = f32(1, np.inf, -0.0, shape=(1, 1, 1, 3))
    assert pyaclnn.upsample_bilinear2d_backward(g, g.shape, False, 1, 1.1).tobytes() == g.tobytes()
    pyaclnn.set_soc(A2)
    assert np.isinf(pyaclnn.upsample_bilinear2d_backward(g, g.shape, False, 1, 1.1)).sum() == 2


def test_a_larger_rstd_has_the_rows_in_its_first_elements():
    x, gamma, y, rstd = normal((3, 4)), normal(4), np.empty((3, 4), np.float32), np.full((3, 4), 7, np.float32)
    x_t, gamma_t, y_t, rstd_t = (tensor(a.shape, ffi.from_buffer(a)) for a in (x, gamma, y, rstd))
    ok(launch("RmsNorm", x_t, gamma_t, 1e-6, y_t, rstd_t))
    exact = oracles.rms_norm(x, gamma)[1]
    assert_near(rstd.ravel()[:3], exact.ravel())
    assert (rstd.ravel()[3:] == 7).all()
    assert_near(pyaclnn.rms_norm_grad(y, x, rstd, gamma)[0], oracles.rms_norm_grad(y, x, exact, gamma)[0], ulps=32)
