"""Promotion, conversion and broadcasting, as Add, Mul, Cast and InplaceCopy show them."""

import itertools
from fractions import Fraction

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.data import (
    A2,
    A5,
    BF16,
    E4M3,
    NUMBERS,
    any_values,
    assert_same,
    f32,
    generators,
    normal,
    refused,
    scattered,
    shapes,
)

import pyaclnn
from pyaclnn import ops

E5M2 = ml_dtypes.float8_e5m2
INTEGERS = [np.int8, np.uint8, np.int16, np.uint16, np.int32, np.uint32, np.int64, np.uint64]
numbers = st.sampled_from(NUMBERS)


def promoted(a, b):
    """PyTorch's rule: within a category NumPy's, and across them the higher category's dtype."""
    category = {np.bool_: 0} | dict.fromkeys(INTEGERS, 1)
    if category.get(a, 2) != category.get(b, 2):
        return max(a, b, key=lambda dtype: category.get(dtype, 2))
    return np.float32 if {a, b} == {np.float16, BF16} else np.promote_types(a, b).type


def converted(array, dtype):
    """Only for values that NumPy rounds once."""
    with np.errstate(over="ignore"):
        return array.astype(dtype)


def test_every_pair_of_dtypes_promotes_as_in_pytorch():
    for a, b in itertools.product(NUMBERS, NUMBERS):
        assert_same(ops.mul(np.ones(2, a), np.ones((), b)), np.ones(2, promoted(a, b)))


@given(generators, shapes, numbers, numbers, st.sampled_from([np.float32, np.float64]))
def test_inputs_and_result_pass_through_the_promoted_dtype(rng, shape, a_dtype, b_dtype, out_dtype):
    dtype = promoted(a_dtype, b_dtype)
    a, b = (
        np.clip(any_values(rng, np.where(rng.random(len(shape)) < 0.3, 1, shape), own), -3000, 3000).astype(own)
        for own in (a_dtype, b_dtype)
    )
    with np.errstate(over="ignore"):
        expected = (converted(a, dtype) * converted(b, dtype)).astype(out_dtype)
    out = scattered(rng, np.zeros_like(expected))
    assert_same(ops.mul(scattered(rng, a), scattered(rng, b), out=out), expected)


@given(generators, shapes, numbers)
def test_the_output_may_be_an_input(rng, shape, dtype):
    a, b = (scattered(rng, any_values(rng, shape, dtype)) for _ in range(2))
    expected, doubled = ops.add(a, b, 3), ops.add(a, a, 1)
    assert_same(ops.add(a, b, 3, out=b), expected)
    assert_same(ops.inplace_add(a, a, 1), doubled)


@pytest.mark.parametrize("dtype", [np.float16, BF16])
@pytest.mark.parametrize("shape", [(40_001,), (70, 33), (3, 50, 95), (500, 96), (600, 131)])
def test_16_bit_rows_with_ends(shape, dtype):
    """The columns after a row's last group of 32 take another route, and in place none may be computed twice."""
    a = normal(shape).astype(dtype)
    for b in normal(shape[-1:], seed=1).astype(dtype), normal((*shape[:-1], 1), seed=2).astype(dtype):
        expected = (a.astype(np.float32) * b.astype(np.float32)).astype(dtype)
        assert_same(ops.inplace_mul(a.copy(), b), expected)


@pytest.mark.parametrize("name", ["logical_and", "logical_or", "logical_xor"])
def test_logic_on_any_bytes(name):
    a, b = np.random.default_rng(0).choice(np.uint8([0, 1, 2, 128]), (2, 5, 37))
    assert_same(getattr(ops, name)(a.view(bool), b[0].view(bool)), getattr(np, name)(a, b[0]))
    assert ops.logical_not(a.view(bool)).tobytes() == (a == 0).tobytes()


@pytest.mark.parametrize("source", INTEGERS)
def test_long_casts_between_integers_and_floats(source):
    x = any_values(np.random.default_rng(0), (40_001,), source)
    assert_same(ops.cast(x, np.float32), x.astype(np.float32))
    assert_same(ops.cast(x, np.float16), converted(x, np.float16))
    small = normal((40_001,)) * 1000
    assert_same(ops.cast(small, source), small.astype(np.int64).astype(source))


def test_int32_rounds_once_to_bf16():
    """As a FLOAT, this would be a tie."""
    assert ops.cast(np.int32([2**24 + 2**16 + 1]), BF16).item() == 2**24 + 2**17


def test_alpha_is_not_fused_nor_rounded_but_in_bf16_on_a2():
    assert ops.add(f32(-1), f32(1 + 2**-12), 1 - 2**-12 + 2**-24).tolist() == [0]
    one, alpha = np.ones(1, BF16), 1 + 2**-8
    assert ops.add(-one, one, alpha).tolist() == [2**-8]
    pyaclnn.set_soc(A2)
    assert ops.add(-one, one, alpha).tolist() == [0]
    assert ops.add(-3 * one, one * BF16(1 + 2**-7), 3).tolist() == [2**-5]
    assert ops.add(-np.ones(1, np.float16), np.ones(1, np.float16), 1 + 2**-12).tolist() == [2**-12]


@pytest.mark.parametrize("alpha", [True, 1, 1.0, np.float16(1), BF16(1), np.uint64(1), np.array(1, np.int8)])
def test_a_scalar_of_any_dtype(alpha):
    assert ops.add(f32(1), f32(2), alpha).tolist() == [3]


def nearest(value, dtype):
    """By exact arithmetic, with ties to even."""
    info, size = ml_dtypes.finfo(dtype), abs(Fraction(value))
    exponent = size.numerator.bit_length() - size.denominator.bit_length()
    unit = Fraction(2) ** (max(exponent - (size < Fraction(2) ** exponent), info.minexp) - info.nmant)
    rounded = round(size / unit) * unit
    overflow = np.nan if dtype is E4M3 else np.inf
    return np.copysign(float(rounded) if rounded <= float(info.max) else overflow, float(value))


@pytest.mark.parametrize("dtype", [np.float32, np.float16, BF16, E4M3, E5M2])
def test_a_cast_rounds_once(dtype):
    rng, digits = np.random.default_rng(0), ml_dtypes.finfo(dtype).nmant + 1
    ties = [2 * int(m) + 1 for m in rng.integers(1 << digits - 1, 1 << digits, 20)]
    reals = [
        s * t * 2.0**e * (1 + d * 2**-50)
        for t in ties
        for d in (-1, 0, 1)
        for s in (1, -1)
        for e in range(-160, 130, 7)
    ]
    wholes = [(t << e - digits) + d for t in ties for d in (-1, 0, 1) for e in (digits + 2, 30, 55, 62)]
    sources = [np.array(reals), np.array(wholes), -np.array(wholes), np.array([2 * w + 1 for w in wholes], np.uint64)]
    for source in sources:
        expected = np.array([nearest(value, dtype) for value in source.tolist()])
        assert_same(ops.cast(source, dtype).astype(np.float64), expected)


@pytest.mark.parametrize("dtype", [np.float16, BF16, E4M3, E5M2])
def test_every_narrow_float_widens_exactly(dtype):
    codes = np.arange(256 ** np.dtype(dtype).itemsize).astype(f"u{np.dtype(dtype).itemsize}").view(dtype)
    with np.errstate(invalid="ignore"):
        assert_same(ops.cast(codes, np.float64), codes.astype(np.float64))
        assert_same(ops.cast(ops.cast(codes, np.float32), dtype), codes)


def test_hifloat8_is_cast_as_it_is_encoded():
    values = np.random.default_rng(0).normal(0, 50, 500).astype(np.float32)
    encoded = ops.cast(values, pyaclnn.HiFloat8Array)
    assert_same(encoded.codes, pyaclnn.HiFloat8Array.encode(values).codes)
    assert_same(ops.cast(encoded, np.float32), encoded.decode())


@given(generators, shapes, st.sampled_from([*INTEGERS, np.bool_]), st.sampled_from([*INTEGERS, np.bool_, np.float64]))
def test_integers_wrap(rng, shape, source, target):
    x = any_values(rng, shape, source)
    assert_same(ops.cast(scattered(rng, x), target), x.astype(target))
    assert_same(ops.inplace_copy(scattered(rng, np.ones([2, *shape], target)), x), np.stack([x, x]).astype(target))


@pytest.mark.parametrize("source", [np.float32, np.float64, BF16])
def test_floats_truncate_and_saturate(source):
    x = np.array([2.75, -2.75, -0.0, np.nan, np.inf, -np.inf, 2.0**31, 2.0**63], source)
    assert ops.cast(x, np.int32).tolist() == [2, -2, 0, 0, 2**31 - 1, -(2**31), 2**31 - 1, 2**31 - 1]
    assert ops.cast(x, np.int64).tolist() == [2, -2, 0, 0, 2**63 - 1, -(2**63), 2**31, 2**63 - 1]
    assert ops.cast(x, np.uint64).tolist() == [2, 2**64 - 2, 0, 0, 2**64 - 1, 2**63, 2**31, 2**63]
    assert ops.cast(x[:4], np.uint8).tolist() == [2, 254, 0, 0]
    assert ops.cast(np.append(x[:5], source(0.25)), bool).tolist() == [True, True, False, True, True, True]


def test_any_byte_but_zero_is_true():
    odd = np.array([0, 1, 2, 128], np.uint8).view(bool)
    assert ops.cast(odd, np.float32).tolist() == ops.mul(odd, odd).view(np.uint8).tolist() == [0, 1, 1, 1]


INTS, REALS = np.ones((2, 3), np.int32), np.ones((2, 3), np.float32)
REFUSALS = [
    (lambda: ops.add(REALS, np.ones(2, np.float32), 1), 161002, r"other has shape \[2\], which does not broadcast"),
    (lambda: ops.add(INTS, INTS, 0.5), 161002, "alpha has dtype DOUBLE, which cannot be cast to the tensors' INT32"),
    (lambda: ops.add(REALS, REALS, 1j), 161002, "alpha has dtype COMPLEX128; here it must be a real number"),
    (lambda: ops.add(REALS, REALS, None), 161001, "alpha is NULL"),
    (lambda: ops.add(REALS, REALS, 1, out=INTS.copy()), 161002, "out has dtype INT32, and result type FLOAT"),
    (lambda: ops.add(INTS, INTS, 1, out=INTS > 0), 161002, "out has dtype BOOL, and result type INT32"),
    (lambda: ops.mul(REALS[0], REALS[0], out=REALS.copy()), 161002, r"out has shape \[2, 3\]; it must be \[3\]"),
    (lambda: ops.mul(*np.broadcast_arrays(f32(1), np.ones((1,) * 9))), 161002, "self has rank 9"),
    (lambda: ops.mul(*(np.broadcast_to(f32(1), s) for s in ((2**40, 1), (2**40,)))), 161002, "overflow the limits"),
    (lambda: ops.inplace_add(REALS[0].copy(), REALS, 1), 161002, r"selfRef has shape \[3\]; it must be \[2, 3\]"),
    (lambda: ops.inplace_add(INTS.copy(), REALS, 1), 161002, "selfRef has dtype INT32, and result type FLOAT"),
    (lambda: ops.inplace_copy(REALS[0].copy(), REALS), 161002, "it must broadcast to that of selfRef"),
    (lambda: ops.cast(REALS, np.int64, out=INTS.copy()), 561103, "out has dtype INT32; it must have the one"),
]


@pytest.mark.parametrize(("call", "status", "words"), REFUSALS)
def test_refusals(call, status, words):
    with refused(status, words):
        call()


def test_what_depends_on_the_product():
    pyaclnn.set_soc(A5)
    assert ops.mul(f32(2.5), f32(3), out=np.empty(1, np.int32)).tolist() == [7]
    pyaclnn.set_soc(A2)
    with refused(161002, "can't be cast to the desired output type"):
        ops.mul(f32(2.5), f32(3), out=np.empty(1, np.int32))
    with refused(161002, "dtype is FLOAT8_E5M2.* on Ascend910B3"):
        ops.cast(REALS, E5M2)
    pyaclnn.set_soc("Ascend310P3")
    assert ops.add(f32(1), f32(2), 1).tolist() == [3]
    with refused(161002, "self has dtype BF16"):
        ops.add(REALS.astype(BF16), REALS, 1)


def test_empty_tensors():
    assert_same(ops.add(np.ones((7, 0, 6), np.int8), np.ones((7, 1, 1), BF16), 1), np.ones((7, 0, 6), BF16))
    assert ops.cast(np.ones(0), np.int64, out=np.ones(0, np.int8)).size == 0
