"""Large operands that are transposed or channels-last, which each engine takes by a route of its own."""

import numpy as np
import pytest
from support.data import A2, BF16, any_values, assert_near, assert_same, in_every_order, normal

import pyaclnn
from pyaclnn import ops

COPIED = [np.bool_, np.int8, np.float16, np.int32, np.float32, np.int64, np.float64]


@pytest.mark.parametrize("target", COPIED)
@pytest.mark.parametrize("source", COPIED)
def test_copies_and_casts(source, target):
    for shape in (2, 131, 259), (1, 64, 128), (5, 300, 17):
        x = np.random.default_rng(0).integers(-100, 100, shape).astype(source)
        for given in in_every_order(x):
            assert_same(ops.cast(given, target), x.astype(target))
            assert_same(ops.inplace_copy(np.zeros_like(given, target), x), x.astype(target))


@pytest.mark.parametrize("dtype", [np.uint8, np.float16, np.float32, np.int64])
@pytest.mark.parametrize("width", [7, 16, 65, 1031])
def test_runs_are_flipped_filled_and_copied_within_their_ends(width, dtype):
    x, whole = any_values(np.random.default_rng(0), (9, width), dtype), np.full((9, width + 2), 77, dtype)
    assert_same(ops.flip(x, [1], out=whole[:, 1:-1]), x[:, ::-1])
    assert_same(ops.inplace_copy(whole[:, 1:-1], x), x)
    assert_same(ops.inplace_fill_scalar(whole[:, 1:-1], 5), np.full_like(x, 5))
    assert (whole[:, [0, -1]] == 77).all()


@pytest.mark.parametrize("soc", [None, A2])
@pytest.mark.parametrize("dtype", [np.float32, BF16, np.int32, np.float64])
def test_formulas(dtype, soc):
    pyaclnn.set_soc(soc)
    a, b = np.random.default_rng(0).integers(-9, 9, (2, 2, 150, 260)).astype(dtype)
    truths = a > b
    for x, mask in zip(in_every_order(a), in_every_order(truths), strict=True):
        for y in b, np.asfortranarray(b), np.broadcast_to(b[0, 0], b.shape):
            assert_same(ops.mul(x, y), a * y)
            assert_same(ops.gt_tensor(x, y), a > y)
            assert_same(ops.s_where(mask, x, y), np.where(truths, a, y))
        assert_same(ops.inplace_mul(x, b), a * b)


FOLDED_SHAPES = [(3, 150, 2100), (70_000, 2, 9), (40, 9, 12), (20, 1100, 17)]


def every_set_of_axes():
    return [0], [1], [2], [0, 1], [0, 2], [1, 2], [0, 1, 2]


@pytest.mark.parametrize("dtype", [np.float32, np.float16, np.float64])
@pytest.mark.parametrize("shape", FOLDED_SHAPES)
def test_sums_keep_their_order(shape, dtype):
    """test_reduce.py holds the dense sums to the documented order."""
    x = (normal(shape) * np.exp(normal(shape, seed=1)) / 16).astype(dtype)
    pyaclnn.set_threads(3)
    for axes in every_set_of_axes():
        total, norm = ops.reduce_sum(x, axes, False, dtype), ops.norm(x.astype("f4"), 2, axes, False)
        assert_near(norm, np.asarray(np.sqrt(np.square(x.astype(float)).sum(tuple(axes)))))
        for given in in_every_order(x):
            assert_same(ops.reduce_sum(given, axes, False, dtype), total)
            assert_same(ops.norm(given.astype("f4"), 2, axes, False), norm)


@pytest.mark.parametrize("dtype", [np.float32, np.int32, np.int64])
@pytest.mark.parametrize("shape", FOLDED_SHAPES)
def test_extremes(shape, dtype):
    x = any_values(np.random.default_rng(0), shape, dtype)
    for given in in_every_order(x):
        for axes in every_set_of_axes():
            assert_same(ops.amax(given, axes, False), np.asarray(x.max(tuple(axes))))
            assert_same(ops.amin(given, axes, False), np.asarray(x.min(tuple(axes))))


def test_products_keep_their_order():
    x = 1 + normal((40, 9, 1100)) / 64
    for axis in range(3):
        product = ops.prod_dim(x, axis, False, np.float32)
        assert_near(product, x.astype(float).prod(axis))
        for given in in_every_order(x):
            assert_same(ops.prod_dim(given, axis, False, np.float32), product)


def functions_of_lines(x, grad):
    length, y = x.shape[-1], ops.softmax(x, -1)
    weight = normal(length, x.dtype, 2)
    yield from (y, ops.log_softmax(x, -1), ops.softmax_backward(grad, y, -1), ops.log_softmax_backward(grad, y, -1))
    yield from ops.layer_norm(x, [length], weight, weight, 1e-5)


@pytest.mark.parametrize("dtype", [np.float32, BF16])
@pytest.mark.parametrize("length", [1, 3, 15, 31, 70, 1024, 1025])
def test_lines_in_the_lanes_have_the_bits_of_a_line_alone(length, dtype):
    x, grad = (normal((2, 3, 45, length)) * 3).astype(dtype)
    x[1, 7, 0], x[2, 44, -1] = np.nan, -np.inf
    alone = [list(functions_of_lines(x[at][None], grad[at][None])) for at in np.ndindex(3, 45)]
    exponentials = np.exp(x[0].astype(float))
    assert_near(ops.softmax(x, -1)[0], exponentials / exponentials.sum(-1, keepdims=True))
    for given in zip(in_every_order(x), in_every_order(grad), strict=True):
        for result, lines in zip(functions_of_lines(*given), zip(*alone, strict=True), strict=True):
            assert_same(result, np.concatenate(lines).reshape(result.shape))
