"""Bad indices, duplicates, masks, and the outputs whose shape depends on data."""

import numpy as np
import pytest
from support.data import BF16, FLOATS, assert_same, normal, refused, scattered, whole
from support.device import ffi, launch, lib, message, ok, plan, tensor

import pyaclnn
from pyaclnn import ops

X, ROWS, FIVE = normal((5, 3)), normal((4, 3), seed=1), np.ones(5, np.float32)
IMAGE = np.ones((1, 1, 5), np.float32)


def wide(index):
    return np.repeat(index[:, None], 3, 1)


# Each takes four indices below 5, and has an output of this shape.
INDEXED = {
    "embedding": (lambda i, out: ops.embedding(X, i, out=out), (4, 3)),
    "embedding_dense_backward": (lambda i, out: ops.embedding_dense_backward(ROWS, i, 5, 0, True, out=out), (5, 3)),
    "index_select": (lambda i, out: ops.index_select(X, 0, i, out=out), (4, 3)),
    "gather_v2": (lambda i, out: ops.gather_v2(X, 0, i, out=out), (4, 3)),
    "gather": (lambda i, out: ops.gather(X, 0, wide(i), out=out), (4, 3)),
    "index": (lambda i, out: ops.index(X, [i], out=out), (4, 3)),
    "index_put_impl": (lambda i, out: ops.index_put_impl(out, [i], ROWS, True, True), (5, 3)),
    "scatter": (lambda i, out: ops.scatter(X, 0, wide(i), ROWS, 0, out=out), (5, 3)),
    "scatter_value": (lambda i, out: ops.scatter_value(X, 0, wide(i), 1, 0, out=out), (5, 3)),
    "scatter_add": (lambda i, out: ops.scatter_add(X, 0, wide(i), ROWS, out=out), (5, 3)),
    "index_add": (lambda i, out: ops.index_add(X, 0, i, ROWS, 1, out=out), (5, 3)),
    "index_copy": (lambda i, out: ops.inplace_index_copy(out, 0, i, ROWS), (5, 3)),
    "index_fill_tensor": (lambda i, out: ops.index_fill_tensor(X, 0, i.tolist(), 1, out=out), (5, 3)),
    "take": (lambda i, out: ops.take(FIVE, i, out=out), (4,)),
    "put": (lambda i, out: ops.inplace_put(out, i, FIVE[:4], True), (5,)),
    "scatter_reduce": (lambda i, out: ops.scatter_reduce(X, 0, wide(i), ROWS, 5, False, out=out), (5, 3)),
    "embedding_bag": (
        lambda i, out: ops.embedding_bag(
            X, i, np.array([0, 3]), False, 1, False, None, False, -1, out=[out, *[None] * 3]
        ),
        (2, 3),
    ),
    "bincount": (lambda i, out: ops.bincount(i, FIVE[:4], 5, out=out), (5,)),
    "max_unpool2d": (lambda i, out: ops.max_unpool2d(IMAGE[..., :4], i.reshape(1, 1, 4), [1, 5], out=out), (1, 1, 5)),
    "nll_loss": (lambda i, out: ops.nll_loss(normal((4, 5)), i, FIVE, 0, -100, out=(out, None)), (4,)),
    "nll_loss_backward": (
        lambda i, out: ops.nll_loss_backward(FIVE[:1], normal((4, 5)), i, FIVE, 2, -100, FIVE[:1], out=out),
        (4, 5),
    ),
    "adaptive_max_pool2d_backward": (
        lambda i, out: ops.adaptive_max_pool2d_backward(IMAGE[..., :4], IMAGE, i.reshape(1, 1, 4), out=out),
        (1, 1, 5),
    ),
}


@pytest.mark.parametrize("bad", [5, -6, 2**32, 2**63 - 1, -(2**63)])
@pytest.mark.parametrize("name", INDEXED)
def test_a_bad_index_is_named_before_anything_is_written(name, bad):
    call, shape = INDEXED[name]
    memory = np.full((3, *shape), 7, np.float32)
    with refused(161002, rf"\[.*2.*\] is {bad}; it must be "):
        call(np.array([1, 4, bad, bad]), memory[1])
    assert (memory == 7).all()
    call(np.array([1, 4, 0, 2]), memory[1])
    assert (memory[::2] == 7).all() and (memory[1] != 7).any()


def bags(*offsets):
    return ops.embedding_bag(X, np.array([0, 1]), np.array(offsets), False, 0, False, None, False, -1)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: ops.repeat_interleave(FIVE, np.array([1, 1, 1, 1, 2]), 5), "slice 4 has 2 repeats"),
        (lambda: ops.repeat_interleave(FIVE, np.array([1, -1, 3, 1, 1]), 5), "slice 1 has -1 repeats"),
        (lambda: ops.repeat_interleave_tensor(np.array([2**62] * 3 + [2**62 + 3]), 3), "they must add up to 3"),
        (lambda: ops.repeat_interleave_grad(ROWS, np.array([1, 1]), 1), "the repeats add up to 2"),
        (lambda: bags(0, 3), r"offsets\[1\] is 3"),
        (lambda: bags(0, 2, 1), r"offsets\[2\] is 1"),
        (lambda: ops.inplace_masked_scatter(X.copy(), X == X, ROWS), "mask has 15 elements that are not zero"),
        (lambda: ops.search_sorted(FIVE[:3], X, False, False, np.array([0, 1, 3])), r"sorter\[2\] is 3"),
        (lambda: ops.ctc_loss(ROWS[:, None], np.array([[3]]), [4], [1], 0, False), r"targets\[0, 0\] is 3"),
        (lambda: ops.multilabel_margin_loss(FIVE[:3], np.array([0, 3, 0]), 0), "is 3; it must be from 0 to 2"),
        (lambda: ops.coalesce_sparse(np.array([0]), np.array([1]), np.array([[1]]), X[:1]), "a row of the outputs"),
    ],
)
def test_counts_offsets_and_labels_that_do_not_fit_are_named_at_the_launch(call, words):
    with refused(161002, words):
        call()


@pytest.mark.parametrize("threads", [1, 4])
def test_duplicates_take_effect_in_their_order(threads):
    pyaclnn.set_threads(threads)
    index, rows = np.random.default_rng(0).integers(0, 7, 3000), normal((3000, 100))
    added, replaced = np.zeros((7, 100), np.float32), np.zeros((7, 100), np.float32)
    found = ops.index_add(added, 0, index, rows, 1), ops.index_copy(replaced, 0, index, rows)
    elements = np.repeat(index[:, None], 100, 1)
    found += ops.scatter_add(added, 0, elements, rows), ops.scatter(replaced, 0, elements, rows, 0)
    for place, row in zip(index, rows, strict=True):
        added[place] += row
        replaced[place] = row
    for result, expected in zip(found, [added, replaced] * 2, strict=True):
        assert_same(result, expected)


@pytest.mark.parametrize("dtype", [np.int8, np.float16, np.float32, np.float64])
@pytest.mark.parametrize("index_dtype", [np.int32, np.int64])
def test_long_rows_of_indices(dtype, index_dtype):
    x = (normal((1500, 30)) * 30).astype(dtype).T
    for axis in 0, 1:
        index = np.random.default_rng(0).integers(-x.shape[axis], x.shape[axis], x.shape).astype(index_dtype)
        assert_same(ops.gather(x, axis, index), np.take_along_axis(x, index, axis))
    sums, ones = np.zeros_like(x), np.ones_like(x)
    np.add.at(sums, (np.arange(len(x))[:, None], index), 1)
    assert_same(ops.scatter_add(0 * ones, 1, index, ones), sums)
    assert_same(ops.scatter(0 * ones, 1, index, ones, 0), np.minimum(sums, 1))
    dense = np.ascontiguousarray(x)
    assert_same(ops.gather(dense, 1, index), np.take_along_axis(x, index, 1))
    assert_same(ops.scatter_add(0 * dense, 1, index, np.ones_like(dense)), sums)
    columns = index[0] % 1500
    assert_same(ops.index_select(x, 1, columns), x[:, columns])


def test_16_bit_sums_are_rounded_once():
    assert ops.scatter_add(np.zeros(1, BF16), 0, np.zeros(1024, int), np.ones(1024, BF16)).item() == 1024


@pytest.mark.parametrize("dtype", [np.float16, BF16])
@pytest.mark.parametrize("count", [5, 900])
def test_16_bit_sums_into_few_or_most_places(count, dtype):
    rng = np.random.default_rng(0)
    x, source = whole(rng, (300, 203), dtype), whole(rng, (count, 203), dtype)
    x[-1] = np.inf
    rows, places = rng.integers(0, 299, count), rng.integers(0, 299, (count, 150))
    by_rows, by_places = x.astype(float), x.astype(float)
    np.add.at(by_rows, rows, 2 * source.astype(float))
    np.add.at(by_places, (places, np.arange(150)), source[:, :150].astype(float))
    for out in np.empty_like(x), scattered(rng, x), np.asfortranarray(x):
        assert_same(ops.index_add(x, 0, rows, source, 2, out=out), by_rows.astype(dtype))
        assert_same(ops.scatter_add(x, 0, places, source, out=out), by_places.astype(dtype))


def test_masks_among_the_indices():
    x, mask, whole = normal((4, 5, 6)), normal((5, 6)) > 0, None
    picked = x[:, mask]
    assert_same(ops.index(x, [whole, mask], out=np.empty_like(picked, order="C")), picked)
    with refused(161002, "depends on a mask's values"):
        ops.index(x, [whole, mask])
    with refused(161002, rf"indices\[1\].* {mask.sum()} "):
        ops.index(x, [whole, mask], out=np.empty((4, mask.sum() - 1), np.float32))
    assert_same(ops.index_put_impl(x.copy(), [whole, mask], -picked, False, False), np.where(mask, -x, x))
    assert_same(ops.index_put_impl(x.copy(), [whole, mask], np.float32([2]), True, False), x + np.float32(2) * mask)


def view_shape(handle):
    shape, rank = ffi.new("int64_t **"), ffi.new("uint64_t *")
    ok(lib.aclGetViewShape(handle, shape, rank))
    return ffi.unpack(shape[0], rank[0])


def test_the_launch_writes_the_shape_into_the_descriptor():
    x, places, workspace = np.float32([[0, 3, -0.0], [np.nan, 0, 1]]), np.full(12, -1), ffi.new("char[]", 4096)
    self, out = tensor([2, 3], ffi.from_buffer(x)), tensor([6, 2], ffi.from_buffer(places), dtype="INT64")
    ok(launch("Nonzero", self, out, workspace=workspace))
    assert view_shape(out) == [3, 2] and places.tolist() == [0, 1, 1, 0, 1, 2] + [-1] * 6
    x[:], places[:] = 1, -1
    assert launch("Nonzero", self, out, workspace=workspace) == 161002 and "out is shaped for 3" in message()
    assert (places == -1).all()


@pytest.mark.parametrize("share", [0, 0.001, 0.5, 1])
def test_selections_across_many_tasks(share):
    pyaclnn.set_threads(3)
    x = normal((70, 5001))
    mask = np.random.default_rng(1).random(x.shape) < share
    assert_same(ops.masked_select(x, mask), x[mask])
    assert_same(ops.nonzero(mask), np.argwhere(mask))
    assert_same(ops.nonzero_v2(mask), np.argwhere(mask).T)


def test_the_cost_follows_the_indices_and_not_the_table():
    """The table has 2^50 elements, all in one row's memory."""
    table = np.broadcast_to(normal(1024), (2**40, 1024))
    assert_same(ops.embedding(table, np.array([2**40 - 1, 5])), table[:2])
    assert ops.gather(table, 0, np.array([[2**39]])).item() == table[0, 0]


def repeated(*shape):
    return np.broadcast_to(np.int64(1), shape)


# Each puts every term of TERMS' rows at place 1 of a row of zeros, or of ones for a product.
TERMS = np.arange(1, 11).reshape(2, 5)
ACCUMULATIONS = {
    "ScatterAdd": (lambda x, terms: ops.scatter_add(x, 1, repeated(2, 5), terms), [15, 40]),
    "Scatter adds": (lambda x, terms: ops.scatter(x, 1, repeated(2, 5), terms, 1), [15, 40]),
    "Scatter multiplies": (lambda x, terms: ops.scatter(x + 1, 1, repeated(2, 2), terms, 2), [2, 42]),
    "ScatterValue": (lambda x, _: ops.scatter_value(x, 1, repeated(2, 5), 3, 1), [15, 15]),
    "IndexAdd": (lambda x, terms: ops.index_add(x, 1, repeated(5), terms, 1), [15, 40]),
    "IndexPutImpl": (lambda x, terms: ops.index_put_impl(x, [None, repeated(5)], terms, True, False), [15, 40]),
}


@pytest.mark.parametrize("dtype", [*FLOATS, np.int32, np.int64])
@pytest.mark.parametrize("name", ACCUMULATIONS)
def test_an_expanded_index_gathers_every_term(name, dtype):
    call, expected = ACCUMULATIONS[name]
    assert call(np.zeros((2, 2), dtype), TERMS.astype(dtype))[:, 1].tolist() == expected


def test_an_embeddings_gradient_is_divided_before_it_is_rounded():
    grad = np.full((8, 1), 1e4, np.float16)
    assert ops.embedding_dense_backward(grad, repeated(8), 2, -1, True).tolist() == [[0], [1e4]]


def test_the_workspace_of_a_16_bit_scatter_follows_its_elements():
    column, index = tensor([1000], strides=[10_000], dtype="FLOAT16"), tensor([9], dtype="INT64")
    status, size, executor = plan("ScatterAdd", column, 0, index, tensor([9], dtype="FLOAT16"), column)
    ok(status, lib.aclDestroyAclOpExecutor(executor))
    assert size < 20_000
