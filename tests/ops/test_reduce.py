"""ReduceSum, and through it the order of the fold engine."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.data import (
    BF16,
    NUMBERS,
    any_values,
    assert_near,
    assert_same,
    f32,
    generators,
    normal,
    refused,
    scattered,
    shapes,
)
from support.device import ints, lib, plan, tensor

import pyaclnn
from pyaclnn import ops


@given(generators, shapes, st.sampled_from(NUMBERS), st.booleans())
def test_sums(rng, shape, dtype, keep):
    x = any_values(rng, rng.permutation(shape), dtype)
    dims = [int(axis - x.ndim * rng.integers(2)) for axis in rng.permutation(x.ndim)[: rng.integers(x.ndim + 1)]]
    total, axes = ops.reduce_sum(x, dims, keep, dtype), tuple(dims) or None
    if x.dtype.kind in "biu":
        assert_same(total, np.asarray(x.sum(axes, dtype, keepdims=keep)))
    else:
        assert_near(
            total, np.asarray(x.astype(float).sum(axes, keepdims=keep)), np.abs(x.astype(float)).sum(axes).max(), 4
        )
    assert_same(ops.reduce_sum(scattered(rng, x), dims, keep, dtype, out=scattered(rng, total)), total)


def in_lanes(chunk):
    lanes = np.zeros(64, chunk.dtype)
    for start in range(0, len(chunk), 64):
        lanes[: len(chunk) - start] += chunk[start : start + 64]
    while len(lanes) > 1:
        lanes = lanes[: len(lanes) // 2] + lanes[len(lanes) // 2 :]
    return lanes[0]


def as_documented(terms, last_axis_is_summed):
    length = 1024 * -(-len(terms) // (64 * 1024))
    parts = [terms[start : start + length] for start in range(0, len(terms), length)]
    if last_axis_is_summed:
        parts = [[in_lanes(part[start : start + 1024]) for start in range(0, len(part), 1024)] for part in parts]
    return np.cumsum([np.cumsum(part, dtype=float)[-1] for part in parts])[-1].astype(terms.dtype)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("length", [5, 100, 1025, 70_000, 140_001])
def test_the_order_is_the_documented_one(dtype, threads, length):
    pyaclnn.set_threads(threads)
    x = normal((3, length), dtype) * np.exp(normal((3, length), dtype, seed=1) * 5)
    assert_same(ops.reduce_sum(x, [1], False, dtype), np.array([as_documented(row, True) for row in x]))
    assert_same(ops.reduce_sum(x.T, [0], False, dtype), np.array([as_documented(row, False) for row in x]))


@pytest.mark.parametrize("length", [2, 3, 7, 16, 17])
def test_short_rows_have_the_documented_order_too(length):
    x = normal((300, length)) * np.exp(normal((300, length), seed=1) * 5)
    assert_same(ops.reduce_sum(x, [1], False, x.dtype), np.array([as_documented(row, True) for row in x]))


@pytest.mark.parametrize("run", [100, 300, 2048, 3136])
def test_chunks_that_straddle_gaps_have_it_too(run):
    x = normal((30, 2, run)) * np.exp(normal((30, 2, run), seed=1) * 5)
    expected = np.array([as_documented(x[:, channel].ravel(), True) for channel in range(2)])
    assert_same(ops.reduce_sum(x, [0, 2], False, x.dtype), expected)


@pytest.mark.parametrize("dtype", [np.float32, np.float16, np.int32])
@pytest.mark.parametrize("shape", [(2100, 1030), (3, 1500, 600), (50_000, 2, 2), (2, 3000, 5), (40, 3, 2100)])
def test_many_blocks_and_parts(shape, dtype):
    x = np.random.default_rng(0).integers(-3, 4, shape).astype(dtype)
    for dims in ([0], [1], [-1], [0, -1], []):
        expected = x.astype(float).sum(tuple(dims) or None)
        assert_same(ops.reduce_sum(x, dims, False, dtype), np.asarray(expected).astype(dtype))


def test_terms_are_converted_first_and_then_added_widely():
    assert ops.reduce_sum(f32(0.75, 0.75, -2.5), [], False, np.int64) == -2
    assert ops.reduce_sum(f32(1 + 2**-12, -1), [], False, np.float16) == 0
    assert ops.reduce_sum(np.ones(3008, BF16), [], False, BF16) == 3008
    assert ops.reduce_sum(np.int8([100, 100]), [], False, np.int8) == -56
    assert ops.reduce_sum(np.int32([1, -1]), [], False, bool)
    for shape in ((1 << 24, 2), (1 << 24,)):
        assert_near(
            ops.reduce_sum(np.broadcast_to(f32(0.1), shape), [0], True, "f4").ravel()[:1], f32(0.1) * 2.0**24, ulps=2
        )


def test_empty_and_single_results():
    assert_same(ops.reduce_sum(np.ones((2, 0, 3)), [1], True, np.int8), np.zeros((2, 1, 3), np.int8))
    assert ops.reduce_sum(np.ones((2, 0)), [0], False, float).shape == (0,)
    assert ops.reduce_sum(np.ones((2, 0)), [1], False, float, out=np.ones(5)).tolist() == [0] * 5
    assert ops.reduce_sum(np.ones((2, 3)), [], False, float, out=np.ones((1, 1, 1))).tolist() == [[[6]]]
    assert_same(ops.reduce_sum(np.array(2.0), [-1], True, float), np.array(2.0))


def test_a_workspace_is_asked_for_only_to_share_out_long_sums():
    def workspace(shape):
        status, size, executor = plan("ReduceSum", tensor(shape), ints(1), False, lib.ACL_FLOAT, tensor(shape[:1]))
        assert status == lib.aclDestroyAclOpExecutor(executor) == 0
        return size

    pyaclnn.set_threads(4)
    assert workspace([1, 2000]) == workspace([10**6, 10**6]) == 0 < workspace([1, 10**9]) < 1024


@pytest.mark.parametrize(
    ("dims", "out", "words"),
    [
        ([2], None, r"dims is \[2\]; for self of rank 2 each value must be from -2 to 1"),
        ([1, -1], None, "names axis 1 twice"),
        ([0] * 100_000, None, r"dims is \[0, 0, .*\.\.\.\], which names axis 0 twice"),
        ([0], np.ones(2), r"out has shape \[2\]; it must be \[3\]"),
        ([0], np.ones(3, np.float32), "out has dtype FLOAT; it must be DOUBLE"),
    ],
    ids=range(5),
)
def test_refusals(dims, out, words):
    with refused(161002, words):
        ops.reduce_sum(np.ones((2, 3)), dims, False, float, out=out)


def test_lines_along_a_leading_axis_past_65536_rows():
    x = normal((65_537, 19))
    exact = x.astype(float)
    assert_near(ops.softmax(x, 0), np.exp(exact) / np.exp(exact).sum(0), ulps=16)
    assert_same(ops.cumsum(x, 0, np.float32), ops.cumsum(x.T.copy(), 1, np.float32).T)
