"""Convolution and its gradients, against their definitions."""

from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import oracles
from support.data import (
    BF16,
    E4M3,
    FLOATS,
    assert_near,
    assert_same,
    f32,
    generators,
    normal,
    refused,
    scattered,
    whole,
)
from support.device import ffi, ints, launch, lib, ok, tensor

import pyaclnn
from pyaclnn.testing import golden
from pyaclnn.testing._golden import call_exactly


@st.composite
def layers(draw, backward=False):
    rng, axes, transposed = draw(generators), draw(st.integers(1, 3)), draw(st.booleans())
    groups = int(rng.choice([1, 1, 2, 7]))
    c_in, c_out = rng.choice([1, 2, 3, 7, 20, 35] if groups < 7 else [1, 1, 2], 2)
    size = rng.integers(1, [200, 24, 8][axes - 1], axes)
    kernel, stride, dilation = (rng.choice(c, axes) for c in ([1, 2, 3, 3, 4], [1, 1, 2, 2, 4], [1, 1, 1, 2, 5]))
    uneven = rng.random() < 0.3 and (axes == 2 or (axes == 1 and not transposed and not backward))
    pads = rng.integers(0, 7, (axes, 2)) if uneven else rng.integers(0, 7, (axes, 1)).repeat(2, 1)
    span = dilation * (kernel - 1) + 1
    if transposed:
        pads[(size - 1) * stride + span <= pads.sum(1)] = 0
    else:
        size = np.maximum(size, span - pads.sum(1))
    extra = rng.integers(0, stride if backward else np.maximum(stride, dilation)) * transposed
    x = (rng.integers(1, 5), groups * c_in, *size)
    w = (groups * c_in, c_out, *kernel) if transposed else (groups * c_out, c_in, *kernel)
    attributes = stride, pads.ravel() if uneven else pads[:, 0], dilation, transposed, extra, groups
    return rng, x, w, groups * c_out, attributes


def expected(x, w, bias, stride, padding, *rest):
    pads = np.reshape(padding, (x.ndim - 2, -1)) * [1, 1]
    return oracles.convolution(x, w, bias, stride, pads.tolist(), *rest)


@given(layers(), st.sampled_from(FLOATS))
def test_whole_numbers_come_out_exactly(layer, dtype):
    rng, *shapes, attributes = layer
    arrays = [whole(rng, shape, dtype) for shape in shapes]
    assert_same(pyaclnn.convolution(*arrays, *attributes), expected(*arrays, *attributes).astype(dtype))


@given(layers(), st.sampled_from(FLOATS), st.integers(0, 3))
def test_strides_and_threads_leave_the_bits_alone(layer, dtype, mode):
    rng, *shapes, attributes = layer
    arrays = [rng.normal(size=shape).astype(dtype) for shape in shapes]
    pyaclnn.set_threads(1)
    dense = pyaclnn.convolution(*arrays, *attributes, cube_math_type=mode)
    pyaclnn.set_threads(3)
    out = scattered(rng, np.zeros_like(dense))
    pyaclnn.convolution(*(scattered(rng, a) for a in arrays), *attributes, cube_math_type=mode, out=out)
    assert out.tobytes() == dense.tobytes()
    out[...] = 77
    assert (out.base == 77).all()


@given(layers(backward=True))
def test_gradients_are_the_adjoints(layer):
    rng, x_shape, w_shape, _, attributes = layer
    x, w, other_x, other_w = (whole(rng, shape) for shape in (x_shape, w_shape) * 2)
    g = whole(rng, expected(x, w, None, *attributes).shape)
    dx, dw, db = pyaclnn.convolution_backward(*(scattered(rng, a) for a in (g, x, w)), *attributes)
    assert np.vdot(*oracles.wide(dx, other_x)) == np.vdot(g, expected(other_x, w, None, *attributes))
    assert np.vdot(*oracles.wide(dw, other_w)) == np.vdot(g, expected(x, other_w, None, *attributes))
    assert_same(db, g.sum((0, *range(2, g.ndim))))


@given(generators, st.integers(2, 3), st.booleans(), st.sampled_from(FLOATS))
def test_a_depthwise_filter_gives_the_bits_that_it_gives_in_company(rng, axes, transposed, dtype):
    groups, kernel = int(rng.integers(1, 40)), rng.choice([1, 3, 3, 3, 4, 5, 7], axes)
    size = kernel + rng.integers(0, [70, 9][axes - 2], axes)
    x, w, bias = normal((rng.integers(1, 6), groups, *size)), normal((groups, 1, *kernel), seed=1), normal(groups)
    attributes = [1] * axes, rng.integers(0, kernel // 2 + 1), [1] * axes, transposed, [0] * axes, groups
    assert_near(pyaclnn.convolution(x, w, bias, *attributes), expected(x, w, bias, *attributes), ulps=16)
    x, w, bias = (array.astype(dtype) for array in (x, w, bias))
    in_pairs = pyaclnn.convolution(x, w.repeat(2, int(transposed)), bias.repeat(2), *attributes)
    assert_same(pyaclnn.convolution(x, w, bias, *attributes), in_pairs[:, ::2])


LARGE = {
    "several channel blocks and strips": ((2, 200, 15, 15), (150, 200, 3, 3), 1, 1, 1, False),
    "several bands": ((1, 9, 150, 131), (13, 9, 3, 3), 1, 1, 1, False),
    "several small planes": ((9, 40, 7, 7), (70, 40, 3, 3), 1, 1, 1, False),
    "many tiny planes": ((70, 30, 2, 2), (9, 30, 2, 2), 1, 0, 1, False),
    "pointwise": ((3, 300, 23, 23), (50, 300, 1, 1), 1, 0, 1, False),
    "a kernel longer than a block": ((1, 2, 4000), (3, 2, 1700), 1, 300, 1, False),
    "a square kernel larger than a block": ((1, 2, 50, 50), (7, 2, 31, 31), 2, 15, 1, False),
    "broad borders": ((2, 12, 33, 33), (40, 12, 3, 3), 1, 12, 12, False),
    "broad borders, transposed": ((1, 12, 30, 30), (12, 40, 3, 3), 1, 9, 9, True),
    "islands in padding": ((1, 3, 4, 5), (2, 3, 3, 3), 1, 150, 60, False),
    "a wide fan": ((1, 20, 30), (20, 5, 600), 300, 70, 1, True),
    "phases without taps": ((2, 3, 4, 4), (3, 2, 2, 3), 50, 1, 7, True),
    "more pieces than are planned ahead": ((1, 2, 2, 3), (2, 2, 19, 19), 19, 1, 2, True),
    "one input that fans out": ((2, 30, 1, 1), (30, 20, 4, 5), 1, 0, 1, True),
    "one input, cropped": ((1, 30, 1, 1), (30, 20, 7, 6), 1, 1, 1, True),
    "a fan whose members differ": ((2, 40, 9, 10), (40, 24, 3, 5), 2, 1, 1, True),
    "a matrix and a vector": ((1, 700, 1, 1), (70, 700, 1, 1), 1, 0, 1, False),
    "a matrix and one window": ((1, 90, 3, 3), (37, 90, 3, 3), 1, 0, 1, False),
    "long sums": ((2, 1000, 5, 6), (20, 1000, 3, 3), 1, 1, 1, False),
    "a fan over channel blocks": ((2, 260, 9, 9), (260, 70, 4, 4), 2, 1, 1, True),
}


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
@pytest.mark.parametrize("name", LARGE)
def test_large_and_extreme_layers(name, dtype):
    """Which tiling these get depends on the machine; tests/c/tilings.c forces each."""
    x_shape, w_shape, *numbers, transposed = LARGE[name]
    rng, n = np.random.default_rng(0), len(x_shape) - 2
    x, w, bias = (whole(rng, shape, dtype) for shape in (x_shape, w_shape, w_shape[transposed]))
    attributes = *([number] * n for number in numbers), transposed, [0] * n, 1
    y = expected(x, w, bias, *attributes)
    assert_same(pyaclnn.convolution(x, w, bias, *attributes), y.astype(dtype))
    assert_same(golden(pyaclnn.convolution, x, w, bias, *attributes), y)
    if dtype == np.float32:
        g, other = whole(rng, y.shape), whole(rng, w_shape)
        dw = pyaclnn.convolution_backward(g, x, w, *attributes)[1]
        assert np.vdot(*oracles.wide(dw, other)) == np.vdot(g, expected(x, other, None, *attributes))
        assert np.array_equal(golden(pyaclnn.convolution_backward, g, x, w, *attributes)[1], dw)


def expected_with_padding(x, w, bias, stride, padding, dilation, transposed, *rest):
    """Around a transposed convolution's inputs lie more of them, which are zeros."""
    pads = np.reshape(padding, (x.ndim - 2, -1)) * [1, 1]
    if transposed:
        more = np.multiply(dilation, w.shape[2:]) // stride + 1
        x, pads = np.pad(x, [(0, 0), (0, 0), *zip(more, more, strict=True)]), pads + (more * stride)[:, None]
    with np.errstate(invalid="ignore"):
        return expected(x, w, bias, stride, pads, dilation, transposed, *rest)


def with_infinities(rng, array):
    array.flat[rng.integers(0, array.size, 2)] = rng.choice([np.inf, -np.inf, np.nan], 2)
    return array


@given(layers(), st.sampled_from(FLOATS))
def test_an_infinite_weight_gives_nan_over_padding_and_none_in_gaps(layer, dtype):
    rng, *shapes, attributes = layer
    x, w, bias = (whole(rng, shape, dtype) for shape in shapes)
    arrays = x, with_infinities(rng, w), bias
    assert_same(pyaclnn.convolution(*arrays, *attributes), expected_with_padding(*arrays, *attributes).astype(dtype))


@pytest.mark.parametrize("name", LARGE)
def test_an_infinite_weight_in_large_and_extreme_layers(name):
    x_shape, w_shape, *numbers, transposed = LARGE[name]
    rng, n = np.random.default_rng(1), len(x_shape) - 2
    arrays = whole(rng, x_shape), with_infinities(rng, whole(rng, w_shape)), None
    attributes = *([number] * n for number in numbers), transposed, [0] * n, 1
    y = expected_with_padding(*arrays, *attributes)
    assert_same(pyaclnn.convolution(*arrays, *attributes), y.astype("f4"))
    assert_same(golden(pyaclnn.convolution, *arrays, *attributes), y)


@pytest.mark.parametrize("channels", [1, 8, 32])
def test_padding_shows_alike_for_any_channel_count(channels):
    x, w = np.full((1, 4, 33, 33), 2**-100, np.float32), np.full((channels, 4, 3, 3), 2**-100, np.float32)
    last_tap_reads_input = np.outer(*[np.arange(33) < 33 - 12] * 2)
    y = pyaclnn.convolution(-x, w, padding=12, dilation=12)  # each product underflows to -0, which +0 then undoes
    assert (np.signbit(y) == last_tap_reads_input).all()
    w[-1, 0, 2, 2] = np.inf
    y = pyaclnn.convolution(x, w, padding=12, dilation=12)
    assert_same(y[0, -1], np.where(last_tap_reads_input, np.inf, np.nan).astype(np.float32))
    assert not y[0, :-1].any()


def test_an_infinite_weight_that_whole_blocks_meet_only_over_padding():
    x, w = np.ones((1, 16, 66, 66), np.float32), np.ones((32, 16, 3, 3), np.float32)
    w[0, 0, 0, 1] = np.inf
    y = pyaclnn.convolution(x, w, padding=48, dilation=48)[0, 0]
    assert np.isnan(y[:48]).all() and np.isposinf(y[48:]).all()


@given(layers(backward=True), st.booleans())
def test_exact_goldens_and_their_gradients(layer, infinite):
    rng, *shapes, attributes = layer
    x, w, bias = (scattered(rng, rng.normal(size=shape)) for shape in shapes)
    y = expected_with_padding(x, with_infinities(rng, w) if infinite else w, bias, *attributes)
    out = scattered(rng, np.zeros_like(y))
    call_exactly(lambda: pyaclnn.convolution(x, w, bias, *attributes, cube_math_type=2, out=out))
    np.testing.assert_allclose(out, y, rtol=0, atol=1e-12)
    assert np.count_nonzero(out.base != 77) == out.size
    if not infinite:
        g, other_x, other_w = (rng.normal(size=array.shape) for array in (y, x, w))
        dx, dw, db = golden(pyaclnn.convolution_backward, g, x, w, *attributes)
        effects = [np.vdot(g, expected(*pair, None, *attributes)) for pair in ((other_x, w), (x, other_w))]
        np.testing.assert_allclose([np.vdot(dx, other_x), np.vdot(dw, other_w)], effects, rtol=0, atol=1e-10)
        np.testing.assert_allclose(db, g.sum((0, *range(2, g.ndim))), rtol=0, atol=1e-11)


def test_a_weight_that_rounds_to_infinity_meets_far_padding():
    x, w, bias = f32(1, shape=(1, 1, 1)), f32(70000, shape=(1, 1, 1)), f32(5)
    assert pyaclnn.convolution(x, w, bias, padding=2).ravel().tolist() == [5, 5, 70005, 5, 5]
    y = pyaclnn.convolution(x, w, bias, padding=2, cube_math_type=2)
    assert_same(y.ravel(), f32(np.nan, np.nan, np.inf, np.nan, np.nan))


def chained(products, length):
    """The products are whole, so the float64 sum is exact and only its rounding to float32 counts."""
    total = 0.0
    for start in range(0, len(products), length):
        chain = np.float32(0)
        for product in products[start : start + length]:
            chain = np.float32(np.float64(chain) + product)
        total += float(chain)
    return np.float32(total)


@pytest.mark.parametrize(
    ("terms", "chain"),
    [((8192, 1), 8192), ((8193, 1), 1639), ((1000, 9), 1800), ((3, 3000), 1500), ((2, 100, 50), 1700)],
)
@pytest.mark.parametrize("rows", [1, 20])
def test_long_sums_are_cut_into_chains(terms, chain, rows):
    rng = np.random.default_rng(0)
    x, w = (rng.integers(0, 4096, (n, *terms)).astype(np.float32) for n in (1, rows))
    products = (x[0].astype(np.float64) * w[-1]).reshape(-1 if len(terms) < 3 else (terms[0], -1))
    if len(terms) == 3:  # no chain reaches from one channel's taps into the next one's
        products = np.pad(products, [(0, 0), (0, -products.shape[1] % chain)]).ravel()
    y = pyaclnn.convolution(x, w, np.full(rows, 1e6, np.float32))
    assert y.ravel()[-1] == chained(products, chain) + np.float32(1e6)


def test_a_long_phase_takes_no_short_one_with_it():
    x, w = (np.random.default_rng(n).integers(0, 4096, (5000, n)).astype(np.float32) for n in (2, 3))
    y = pyaclnn.convolution(x[None], w[:, None], stride=2, transposed=True).ravel()
    x, w = oracles.wide(x, w)
    assert y[1] == chained(x[:, 0] * w[:, 1], 5000)
    assert y[2] == chained(np.stack([x[:, 1] * w[:, 0], x[:, 0] * w[:, 2]], 1).ravel(), 2000)


def test_a_weight_gradient_counts_past_2_to_the_24():
    ones = np.broadcast_to(np.float32(1), (5, 1, 2048, 2048))
    mask = False, True, False
    assert pyaclnn.convolution_backward(ones, ones, ones[:1, :, :1, :1], output_mask=mask)[1].item() == 5 * 2**22


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("terms", [3, 100, 1543, 9000])
def test_one_position_gives_the_bits_that_it_gives_in_a_batch(terms, dtype):
    x, w, bias = (normal(shape, seed=len(shape)).astype(dtype) for shape in ((5, terms, 1), (43, terms, 1), (43,)))
    assert_same(pyaclnn.convolution(x[:1], w, bias), pyaclnn.convolution(x, w, bias)[:1])


@pytest.mark.parametrize("stride", [1, 2])
@pytest.mark.parametrize("channels_last", [False, True])
def test_many_small_groups_and_their_gradients(stride, channels_last):
    rng, attributes = np.random.default_rng(0), ([stride] * 2, [1, 1], [1, 1], False, [0, 0], 150)
    x, w, other_x, other_w = (whole(rng, shape) for shape in ((3, 150, 13, 14), (150, 1, 3, 3)) * 2)
    if channels_last:
        x = np.moveaxis(np.moveaxis(x, 1, -1).copy(), -1, 1)
    y = pyaclnn.convolution(x, w, None, *attributes)
    assert_same(y, expected(x, w, None, *attributes).astype(np.float32))
    dx, dw, _ = pyaclnn.convolution_backward(y, x, w, *attributes)
    assert np.vdot(*oracles.wide(dx, other_x)) == np.vdot(y, expected(other_x, w, None, *attributes))
    assert np.vdot(*oracles.wide(dw, other_w)) == np.vdot(y, expected(x, other_w, None, *attributes))


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize(("kernel", "stride", "dilation"), [(3, 1, 1), (3, 2, 1), (5, 1, 2), (2, 3, 1)])
def test_depthwise_layers_that_are_channels_last_throughout(kernel, stride, dilation, dtype):
    rng, attributes = np.random.default_rng(0), ([stride] * 2, [2, 1], [dilation] * 2, False, [0, 0], 75)
    x, w, bias = (
        whole(rng, (2, 31, 33, 75), dtype).transpose(0, 3, 1, 2),
        whole(rng, (75, 1, kernel, kernel), dtype),
        whole(rng, 75, dtype),
    )
    w[9, 0, 0, 0] = np.inf
    with np.errstate(invalid="ignore"):
        y = expected(x, w, bias, *attributes).astype(dtype)
    out = np.empty(np.take(y.shape, [0, 2, 3, 1]), dtype).transpose(0, 3, 1, 2)
    assert_same(pyaclnn.convolution(x, w, bias, *attributes, out=out), y)


@pytest.mark.parametrize("tiny", [None, np.s_[:], np.s_[20:]], ids=["none", "all", "some"])
def test_bf16_layers_have_the_sums_of_float(tiny):
    """Some CPUs take two BF16 terms at once, by an instruction that knows no subnormal sums."""
    x, w = normal((2, 37, 12, 13)) * 2**-50, normal((70, 37, 3, 3), seed=1) * 2**-50
    if tiny:
        w[:, tiny] *= 2**-30
        w[:, : tiny.start or 0] = 0
    x, w = x.astype(BF16), w.astype(BF16)
    y = pyaclnn.convolution(x.astype(np.float32), w.astype(np.float32), None, [1, 1], [1, 1])
    assert y.astype(BF16).any()
    assert_same(pyaclnn.convolution(x, w, None, [1, 1], [1, 1]), y.astype(BF16))


def test_real_numbers():
    x, w, bias = normal((2, 64, 12, 12)), normal((32, 64, 3, 3), seed=1), normal(32)
    y = expected(x, w, bias, [1, 1], [1, 1], [1, 1], False, [0, 0], 1)
    assert_near(pyaclnn.convolution(x, w, bias, padding=1), y, ulps=16)


@pytest.mark.parametrize("convolution", [pyaclnn.convolution, partial(golden, pyaclnn.convolution)])
def test_attributes_far_beyond_the_tensors(convolution):
    x, w, far = f32(1, 2, 3, shape=(1, 1, 3)), f32(10, 20, 30, shape=(1, 1, 3)), 2**58
    assert convolution(x, w, padding=far, dilation=far).tolist() == [[[20, 40, 60]]]
    assert convolution(x, w, stride=2**63 - 1).tolist() == [[[140]]]
    assert convolution(x, w, stride=far, padding=far).tolist() == [[[0, 140, 0]]]
    assert convolution(x, w, None, 1, far, far, True).tolist() == [[[20, 40, 60]]]


@pytest.mark.parametrize(("mode", "result"), [(0, 1 + 3 * 2**-11), (1, 1 + 2**-9), (2, 1 + 2**-9), (3, 1 + 2**-9)])
def test_cube_math_types(mode, result):
    x, w = f32(1 + 3 * 2**-11, 70000, shape=(1, 1, 2)), f32(1, shape=(1, 1, 1))
    y = pyaclnn.convolution(x, w, cube_math_type=mode).ravel()
    assert y[0] == result
    assert np.isinf(y[1]) == (mode == 2)


def test_the_sum_is_rounded_to_the_compute_type_before_the_output_type():
    x, w = np.array([[[2048, 1]]], np.float16), np.ones((1, 1, 2), np.float16)
    assert pyaclnn.convolution(x, w, out=np.empty((1, 1, 1), np.float32)).item() == 2048
    assert_same(pyaclnn.convolution(x, w.astype(BF16)), f32(2049, shape=(1, 1, 1)))


def test_8_bit_types():
    x, w = f32(1, 0.0625, 2, shape=(1, 1, 3)), np.ones((1, 1, 2))
    assert_same(pyaclnn.convolution(x.astype(E4M3), w.astype(E4M3)), np.array([[[1, 2]]], E4M3))
    y = pyaclnn.convolution(*map(pyaclnn.HiFloat8Array.encode, (x, w)))
    assert y.decode().tolist() == [[[1.125, 2]]]
    with refused(561103, "8-bit dtype must be that of both"):
        pyaclnn.convolution(x.astype(E4M3), w.astype(np.float32))


def test_a_nan_stays_in_its_window():
    x = np.ones((1, 1, 5, 40), np.float32)
    x[0, 0, 2, 0] = np.nan
    y = pyaclnn.convolution(x, np.ones((1, 1, 3, 3), np.float32), padding=1)
    assert np.argwhere(np.isnan(y[0, 0])).tolist() == [[row, column] for row in (1, 2, 3) for column in (0, 1)]


def test_an_empty_batch():
    x, w = normal((0, 2, 5)), normal((3, 2, 2))
    y = pyaclnn.convolution(x, w)
    dx, dw, db = pyaclnn.convolution_backward(y, x, w)
    assert (y.shape, dx.shape, dw.any(), db.tolist()) == ((0, 3, 4), x.shape, False, [0, 0, 0])


def test_the_mask_selects_gradients():
    x, w, g = normal((1, 2, 5)), normal((3, 2, 2)), normal((1, 3, 4))
    dx, dw, db = pyaclnn.convolution_backward(g, x, w, output_mask=(False, True, False))
    assert dx is None and db is None
    assert_same(dw, pyaclnn.convolution_backward(g, x, w)[1])


@pytest.mark.parametrize(("stride", "extra"), [((1,), (1,)), ((2,), (7,)), ((1, 2), (3, 2)), ((3, 2), (40, 5))])
def test_gradients_with_output_padding_past_the_stride(stride, extra):
    rng, axes = np.random.default_rng(0), len(stride)
    x, w, other_x, other_w = (whole(rng, shape) for shape in ((2, 3, *[5] * axes), (3, 2, *[2] * axes)) * 2)
    attributes = stride, [1] * axes, [2] * axes, True, extra, 1
    g = whole(rng, expected(x, w, None, *attributes).shape)
    dx, dw, _ = pyaclnn.convolution_backward(g, x, w, *attributes)
    assert np.vdot(*oracles.wide(dx, other_x)) == np.vdot(g, expected(other_x, w, None, *attributes))
    assert np.vdot(*oracles.wide(dw, other_w)) == np.vdot(g, expected(x, other_w, None, *attributes))


@pytest.mark.parametrize(
    ("g", "x", "w", "bias"),
    [
        ((9, 3, 50), (0, 2, 5), (3, 2, 2), 0),
        ((1, 3, 4), (2, 2, 5), (3, 2, 0), 0),
        ((2, 3, 4), (2, 0, 5), (3, 0, 2), 8),
    ],
    ids=["no batch", "no taps", "no channels, and gradOutput fits"],
)
def test_gradients_without_terms_are_zero(g, x, w, bias):
    tensors = [np.ones(shape, np.float32) for shape in (g, x, w)]
    gradients = [np.full(shape, 7, np.float32) for shape in (x, w, 3)]
    g_t, x_t, w_t, *outputs = (tensor(a.shape, ffi.from_buffer(a)) for a in tensors + gradients)
    attributes = ints(1), ints(0), ints(1), False, ints(0), 1, lib.aclCreateBoolArray([True] * 3, 3), 0
    workspace = ffi.new("char[]", pyaclnn.get_threads() << 22)
    ok(launch("ConvolutionBackward", g_t, x_t, w_t, ints(3), *attributes, *outputs, workspace=workspace))
    assert not gradients[0].any() and not gradients[1].any() and gradients[2].tolist() == [bias] * 3


def test_8_bit_gradients_of_a_transposed_convolution():
    g, x, w = ([[values]] for values in ([1, 2, 4], [1, 2], [2, 0.5]))
    for encode in (lambda values: np.array(values, E4M3), pyaclnn.HiFloat8Array.encode):
        gradients = pyaclnn.convolution_backward(*map(encode, (g, x, w)), transposed=True)
        assert [np.asarray(gradient, np.float32).ravel().tolist() for gradient in gradients] == [[3, 6], [5, 10], [7]]


def test_a_float_gradient_of_an_8_bit_weight_keeps_its_bits():
    rng, two, zero = np.random.default_rng(0), ints(2, 2), ints(0, 0)
    g, x, w = (whole(rng, shape, E4M3) for shape in ((3, 20, 18, 18), (3, 5, 9, 9), (5, 20, 2, 2)))
    dx, dw = np.empty(x.shape, E4M3), np.empty(w.shape, np.float32)
    g_t, x_t, w_t, dx_t, dw_t = (
        tensor(a.shape, ffi.cast("void *", a.ctypes.data), dtype="FLOAT" if a is dw else "FLOAT8_E4M3FN", format="NCHW")
        for a in (g, x, w, dx, dw)
    )
    attributes = two, zero, ints(1, 1), True, zero, 1, lib.aclCreateBoolArray([True, True, False], 3), 0
    workspace = ffi.new("char[]", pyaclnn.get_threads() << 22)
    ok(launch("ConvolutionBackward", g_t, x_t, w_t, ffi.NULL, *attributes, dx_t, dw_t, ffi.NULL, workspace=workspace))
    g, x, w = oracles.wide(g.reshape(3, 20, 9, 2, 9, 2), x, w)
    assert_same(dw, np.einsum("nohiwj,nchw->coij", g, x).astype(np.float32))
    assert_same(dx, np.einsum("nohiwj,coij->nchw", g, w).astype(E4M3))


@pytest.mark.parametrize("soc", [None, "Ascend950PR_9599"])
def test_the_inferred_output_of_a_mixed_transposed_convolution_is_accepted(soc):
    pyaclnn.set_soc(soc)
    x, w = np.ones((1, 1, 2, 2), np.float16), np.ones((1, 1, 2, 2), np.float32)
    assert pyaclnn.convolution(x, w, transposed=True).ravel().tolist() == [1, 2, 1, 2, 4, 2, 1, 2, 1]
