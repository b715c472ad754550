"""Integer arithmetic, which runs at each dtype's own width, and division, which goes by way of DOUBLE."""

import itertools

import numpy as np
import pytest
from support.data import A2, any_values, assert_same, scattered

import pyaclnn
from pyaclnn import ops

NARROW = [np.int8, np.uint8, np.int16, np.int32]
BINARY = {
    "mul": np.multiply,
    "maximum": np.maximum,
    "minimum": np.minimum,
    "bitwise_and_tensor": np.bitwise_and,
    "bitwise_xor_tensor": np.bitwise_xor,
    "gt_tensor": np.greater,
    "eq_tensor": np.equal,
}


@pytest.mark.parametrize("dtype", NARROW)
@pytest.mark.parametrize("name", BINARY)
def test_narrow_integers_in_any_layout(name, dtype):
    rng = np.random.default_rng(0)
    for shape in (40_001,), (130, 203), (300, 3):
        a, b = any_values(rng, (2, *shape), dtype)
        b.flat[::3] = a.flat[::3]
        for other in b, np.asfortranarray(b), scattered(rng, b), b[..., :1], np.broadcast_to(b[:1], shape):
            assert_same(getattr(ops, name)(a, other), BINARY[name](a, other))


@pytest.mark.parametrize("soc", [None, A2])
@pytest.mark.parametrize("dtype", [np.int8, np.uint8, np.int32])
def test_sums_wrap_also_in_place(dtype, soc):
    pyaclnn.set_soc(soc)
    a, b = any_values(np.random.default_rng(0), (2, 70, 99), dtype)
    expected = (a.astype(np.int64) + 3 * b.astype(np.int64)).astype(dtype)
    assert_same(ops.inplace_add(a, b, 3), expected)


@pytest.mark.parametrize("dtype", NARROW)
def test_operands_of_other_widths_are_converted_first(dtype):
    rng = np.random.default_rng(0)
    a, small, truths = any_values(rng, (70, 99), dtype), any_values(rng, (99, 70), np.int8).T, rng.random(99) < 0.5
    assert_same(ops.mul(a, small), a * small)
    assert_same(ops.mul(a, truths, out=np.empty((99, 70), np.int64).T), (a * truths).astype(np.int64))
    assert_same(ops.s_where(truths, a, a[::-1].copy()), np.where(truths, a, a[::-1]))


@pytest.mark.parametrize("dtype", NARROW)
def test_scalars(dtype):
    x = any_values(np.random.default_rng(0), (9, 77), dtype)
    assert_same(ops.muls(x, 101), x * dtype(101))
    assert_same(ops.gt_scalar(x, 101), x > 101)
    assert_same(ops.clamp(x, 3, 101), x.clip(3, 101))


def test_a_truth_is_any_byte_but_zero_in_arithmetic_too():
    a, b = np.random.default_rng(0).choice(np.uint8([0, 1, 2, 128]), (2, 5, 37))
    for name, rule in ("mul", np.logical_and), ("bitwise_xor_tensor", np.logical_xor), ("maximum", np.logical_or):
        assert getattr(ops, name)(a.view(bool), b.view(bool)).tobytes() == rule(a, b).tobytes()
    assert_same(ops.eq_tensor(a.view(bool), b.view(bool)), (a != 0) == (b != 0))


def test_division_is_exact_on_both_sides_of_what_a_double_holds():
    sizes = [1, 2, 3, 7, 2**24 + 1, 2**31 - 1, 2**49 - 1, 2**49, 2**49 + 1, 2**52 - 1, 2**53 + 1, 2**63 - 1]
    for sizes_a, sizes_b in (sizes[:7], sizes[:7]), (sizes, sizes):
        pairs = list(itertools.product([0, *sizes_a, *(-n for n in sizes_a)], [*sizes_b, *(-n for n in sizes_b)]))
        a, b = np.array(pairs).T.copy()
        assert ops.floor_divide(a, b).tolist() == [x // y for x, y in pairs]
        assert ops.remainder_tensor_tensor(a, b).tolist() == [x % y for x, y in pairs]
        assert ops.fmod_tensor(a, b).tolist() == [abs(x) % abs(y) * (-1 if x < 0 else 1) for x, y in pairs]
