"""Ties, saturation, packing, groups and each chip's roundings. references/quantise.py has the plain cases."""

import numpy as np
import pytest
from support.data import A2, A5, BF16, assert_same, normal, refused

import pyaclnn
from pyaclnn import ops

INT8, INT32, INT4, E4M3 = 2, 3, 29, 36


def quantised(values, scales, zero_points=None, divides=False):
    """With ones for x1 and zeros for x2 and gamma, what is quantised is beta."""
    ones, zeros = np.ones((2, len(values)), np.float32), np.zeros((2, len(values)), np.float32)
    scales, beta = np.full(len(values), scales, np.float32), np.float32(values)
    return ops.add_rms_norm_quant_v2(ones, zeros, zeros[0], scales, None, zero_points, None, beta, -1, 0, divides)[0]


@pytest.mark.parametrize("copies", [1, 9])  # short rows pass through a buffer, and long ones are stored directly
def test_ties_go_to_even_and_the_ends_saturate(copies):
    values = [0.5, 1.5, -2.5, 126.5, 127.5, -128.5, 1e30, -np.inf, np.inf, np.nan, -0.0] * copies
    assert quantised(values, 1).tolist() == [[0, 2, -2, 126, 127, -128, 127, -128, 127, 0, 0] * copies] * 2


def test_the_zero_point_is_added_before_the_rounding():
    assert quantised([1, 1], 2, np.int32([1, 2]), divides=True)[0].tolist() == [2, 2]


def test_rows_of_zeros_and_of_one_value():
    x = np.float16([[0, 0], [3, 3]])
    y, scale, _ = ops.dynamic_quant_v2(x, None, None, INT8)
    assert y.tolist() == [[0, 0], [127, 127]] and scale[0] == 0
    _, scale, offset = ops.dynamic_quant_v2(x, None, None, INT8, np.empty(2, np.float32))
    assert (scale == np.float32(1e-12)).all() and offset[0] == 127


@pytest.mark.parametrize("has_offset", [False, True])
def test_four_bit_integers_are_packed_with_the_first_lowest(has_offset):
    integers = np.random.default_rng(0).integers(-8 if has_offset else -7, 8, (3, 300, 64))
    integers[..., :2] = -8 if has_offset else -7, 7
    offset = np.empty((3, 300), np.float32) if has_offset else None
    y, scale, _ = ops.dynamic_quant_v2((integers / 4).astype(np.float16), None, None, INT32, offset)
    assert y.shape == (3, 300, 8) and (scale == 0.25).all()
    assert_same(((y[..., None] >> 4 * np.arange(8) & 15 ^ 8) - 8).reshape(integers.shape), integers)


@pytest.mark.parametrize(
    ("ends", "words"),
    [([4, 3, 6], r"\[1\] is 3"), ([-1, 3, 6], r"\[0\] is -1"), ([1, 2, 5], r"\[2\] is 5"), ([7, 7, 7], r"\[0\] is 7")],
)
def test_bad_ends_of_groups_write_nothing(ends, words):
    out = np.full((6, 4), 9, np.int8), np.full(6, 9, np.float32)
    with refused(161002, "groupIndexOptional" + words + ".* number of rows, 6"):
        ops.dynamic_quant_v2(normal((6, 4), np.float16), normal((3, 4), np.float16), np.int32(ends), INT8, out=out)
    assert all((array == 9).all() for array in out)


@pytest.mark.parametrize(
    ("x", "smooth", "groups", "dst_type", "words"),
    [
        ((8,), None, None, INT8, r"x has shape \[8\]; it must be \[..., R, H\], of rank 2 or more"),
        ((2, 8), (7,), None, INT8, r"smoothScalesOptional has shape \[7\]; .* which here is \[8\]"),
        ((2, 8), (3, 8), None, INT8, "of rank 1"),
        ((2, 8), (8,), 3, INT8, "of rank 2"),
        ((2, 8), None, 3, INT8, "groupIndexOptional is given, so smoothScalesOptional must be too"),
        ((2, 8), (1025, 8), 1025, INT8, "with G from 1 to 1024"),
        ((2, 12), None, None, INT32, "packs 8 values"),
        ((2, 8), None, None, INT4, "dstType is INT4, which this library does not compute"),
        ((2, 8), None, None, E4M3, "which this library does not compute"),
        ((2, 8), None, None, 2**32 + INT8, "it must be the aclDataType of INT8 or INT32"),
    ],
)
def test_the_limits_of_dynamic_quant(x, smooth, groups, dst_type, words):
    smooth, ends = smooth and np.ones(smooth, np.float16), groups and np.zeros(groups, np.int32)
    with refused(161002, words):
        ops.dynamic_quant_v2(np.ones(x, np.float16), smooth, ends, dst_type)


def test_a_scale_per_channel_is_refused():
    with refused(161002, r"scaleOut has shape \[8\]; .* which here is \[2\]"):
        ops.dynamic_quant_v2(np.ones((2, 8), np.float16), None, None, INT8, out=(None, np.empty(8, np.float32)))


def norm_and_quantise(x1, x2, gamma, scales, zero_points=None, beta=None):
    return ops.add_rms_norm_quant_v2(x1, x2, gamma, scales, None, zero_points, None, beta, -1, 1e-6, True)


@pytest.mark.parametrize(
    ("data", "scales", "zero_points", "takers"),
    [
        (np.float16, np.float32, np.int32, {A2, A5}),
        (BF16, BF16, BF16, {A2, A5}),
        (np.float16, np.float16, np.float16, {A5}),
        (np.float16, np.float32, np.float32, {A5}),
        (BF16, np.float32, np.int32, {A5}),
        (np.float32, np.float32, np.float32, {A5}),
        (np.float16, np.float16, np.int32, set()),
        (np.float16, BF16, BF16, set()),
    ],
)
@pytest.mark.parametrize("soc", [A2, A5])
def test_the_sets_of_dtypes(soc, data, scales, zero_points, takers):
    pyaclnn.set_soc(soc)
    x = np.ones((2, 4), data)
    arguments = x, x, x[0], np.ones(4, scales), np.ones(4, zero_points)
    if soc in takers:
        assert (norm_and_quantise(*arguments)[0] == 2).all()
    else:
        with refused(161002, "has dtype"):
            norm_and_quantise(*arguments)


@pytest.mark.parametrize("soc", [A2, A5])
def test_float16_is_rounded_as_add_rms_norm_rounds_it(soc):
    pyaclnn.set_soc(soc)
    x1, x2, gamma = normal((40, 1100), np.float16), normal((40, 1100), np.float16, 1), normal(1100, np.float16, 2)
    *_, total, norm = norm_and_quantise(x1, x2, gamma, np.ones(1100, np.float32))
    expected, _, expected_total = ops.add_rms_norm(x1, x2, gamma, 1e-6)
    assert_same(norm, expected)
    assert_same(total, expected_total)


@pytest.mark.parametrize(("has_beta", "second"), [(False, 2.0), (True, 1.9921875)])
def test_a2_rounds_a_bf16_sum_only_beside_a_beta(has_beta, second):
    """The second sum is 1 + 2^-8, which BF16 takes for 1. The many ones keep the RMS at 1."""
    pyaclnn.set_soc(A2)
    x1, x2, gamma = np.ones((1, 4096), BF16), np.zeros((1, 4096), BF16), np.full(4096, 1.9921875, BF16)
    x2[0, 1] = 2**-8
    norm = norm_and_quantise(x1, x2, gamma, x1[0], beta=x2[0] if has_beta else None)[3]
    assert float(norm[0, 1]) == second
