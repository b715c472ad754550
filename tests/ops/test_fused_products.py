"""The INT8 and the grouped product beyond their oracles, and weights in FRACTAL_NZ."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from references.matmul_fused import words
from support.data import A2, A5, BF16, any_values, assert_same, generators, normal, refused, scattered
from support.device import NULL, launch, message, ok, tensor

import pyaclnn
from pyaclnn import ffi, lib, ops
from pyaclnn._call import run
from pyaclnn._descriptors import DTYPE_CODES, RawTensor

NZ, ND = 29, 2
sides = st.sampled_from([1, 2, 5, 13, 31, 64, 67, 130, 530, 1030])


def sums_of(x, weight, function=ops.quant_matmul_v5, transposes=False, columns=None):
    out = np.empty((len(x), columns or weight.shape[1]), np.int32)
    return function(x, weight, None, np.float32([3]), *[None] * 5, False, transposes, 0, out=out)


@given(generators, st.integers(1, 20), sides, sides, st.sampled_from(["plain", "transposed", "scattered"]))
def test_integer_sums_are_exact_in_every_layout(rng, rows, terms, columns, layout):
    x, weight = any_values(rng, (rows, terms), np.int8), any_values(rng, (terms, columns), np.int8)
    arranged = {"plain": np.asarray, "transposed": np.asfortranarray, "scattered": lambda a: scattered(rng, a)}[layout]
    assert_same(sums_of(arranged(x), arranged(weight)), x.astype(np.int32) @ weight)


@pytest.mark.parametrize(("terms", "expected"), [(70000, 70000 * 2**14), (2**17 + 1, 2**14 - 2**31)])
def test_the_extremes_never_saturate_on_the_way_and_wrap_at_the_end(terms, expected):
    assert (sums_of(np.full((7, terms), -128, np.int8), np.full((terms, 17), -128, np.int8)) == expected).all()


def test_a_packed_scale_has_ten_bits_of_fraction_and_its_offset_counts_once():
    def product(offset):
        packed = words([1 + 2**-10 + 2**-11], [-7]) | 2**12
        out = np.empty((1, 1), np.int8 if offset != "none" else np.float16)
        offset = np.float32([-7]) if offset == "twice" else None
        return ops.quant_matmul_v5(
            np.int8([[64]]), np.int8([[1]]), None, packed, None, None, offset, None, None, False, False, 0, out=out
        ).item()

    assert [product(offset) for offset in ("none", "once", "twice")] == [64 + 2**-4, 57, 57]


def test_a_product_without_terms_is_its_bias():
    x, weight, bias = np.zeros((2, 0), np.int8), np.zeros((0, 3), np.int8), np.int32([1, 2, 3])
    assert (
        ops.quant_matmul_v5(x, weight, None, np.float32([2]), *[None] * 4, bias, False, False, 0).tolist()
        == [[2, 4, 6]] * 2
    )


def grouped(x, weight, counts, kind=0, function=ops.grouped_matmul_v4, lists=(), out=None, split=3):
    more = (None, 0) * (function is ops.grouped_matmul_weight_nz)
    lists = [None if each is None else [each] for each in (*lists, *[None] * 6)[:6]]
    weight = weight if isinstance(weight, list) else [weight]
    return function([x], weight, *lists, np.array(counts), None, None, None, split, kind, 1, 0, *more, out=out)[0]


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("dtype", [np.float32, BF16, np.int8])
@pytest.mark.parametrize("is_transposed", [False, True])
def test_a_group_of_any_size_has_the_bits_of_its_own_product(dtype, is_transposed, threads):
    """The launch plans each group in scratch memory, and asserts that phase one has asked for enough."""
    pyaclnn.set_threads(threads)
    rng, counts = np.random.default_rng(0), [*range(15), 31, 32, 287, 289, 577]
    x, weights = any_values(rng, (sum(counts), 300), dtype), any_values(rng, (len(counts), 300, 600), dtype)
    weights = weights.swapaxes(1, 2).copy().swapaxes(1, 2) if is_transposed else weights
    parts = zip(np.split(x, np.cumsum(counts)[:-1]), weights, strict=True)
    expected = [sums_of(rows, weight) if dtype is np.int8 else ops.mm(rows, weight, 0) for rows, weight in parts]
    assert_same(grouped(x, weights, counts)[0], np.concatenate(expected))


@pytest.mark.parametrize("dtype", [np.float32, BF16])
def test_the_gradient_of_each_weight_has_the_bits_of_its_own_product(dtype):
    counts = [0, 1, 31, 32, 300, 8193, 0]
    x, grad = normal((sum(counts), 20), dtype), normal((sum(counts), 70), dtype, 1)
    parts = zip(*(np.split(each, np.cumsum(counts)[:-1]) for each in (x, grad)), strict=True)
    out = grouped(x.T, grad, counts, 2, out=[np.ones((len(counts), 20, 70), dtype)])[0]
    assert_same(out, np.stack([ops.mm(rows.T, own, 0) for rows, own in parts]))


def test_rows_past_the_last_group_and_a_bad_list_leave_the_result_alone():
    x, weights, out = np.ones((6, 4), "f4"), np.ones((2, 4, 3), "f4"), np.full((6, 3), 7, "f4")
    with refused(161002, "add up to at most 6"):
        grouped(x, weights, [2, 5], out=[out])
    assert (out == 7).all()
    assert grouped(x, weights, [0, 2], out=[out])[0][:, 0].tolist() == [4, 4, 7, 7, 7, 7]
    assert grouped(x[:0], weights, [0, 0])[0].shape == (0, 3)


def test_one_input_is_cut_by_its_results():
    x, weights = normal((7, 4)), [normal((4, 3), seed=1), normal((4, 5), seed=2)]
    first, second = grouped(x, weights, [2, 4], split=0, out=[np.empty((2, 3), "f4"), np.empty((4, 5), "f4")])
    assert_same(first, ops.mm(x[:2], weights[0], 0))
    assert_same(second, ops.mm(x[2:6], weights[1], 0))


@pytest.mark.parametrize("soc", [A2, A5])
@pytest.mark.parametrize("dtype", [np.float16, BF16])
def test_quantised_weights_round_as_in_the_plain_product(dtype, soc):
    pyaclnn.set_soc(soc)
    x, weights = normal((40, 96), dtype), any_values(np.random.default_rng(0), (3, 96, 70), np.int8)
    scales, offsets = normal((2, 3, 70), dtype, 1)
    parts = zip(np.split(x, [2, 9]), weights, scales, offsets, strict=True)
    expected = np.concatenate([ops.weight_quant_batch_matmul_v2(*part, None, None, None, 0) for part in parts])
    for arranged in weights, weights.swapaxes(1, 2).copy().swapaxes(1, 2):
        assert_same(grouped(x, arranged, [2, 7, 31], lists=[None, None, None, scales, offsets])[0], expected)


def blocks_of(plain):
    """FRACTAL_NZ by its definition."""
    width = 32 // plain.itemsize
    padded = np.pad(plain, [(0, 0)] * (plain.ndim - 2) + [(0, -plain.shape[-2] % 16), (0, -plain.shape[-1] % width)])
    return padded.reshape(*padded.shape[:-2], -1, 16, padded.shape[-1] // width, width).transpose(
        *range(plain.ndim - 2), -2, -4, -3, -1
    )


def on_device(array):
    address = ffi.new("void **")
    ok(
        lib.aclrtMalloc(address, array.nbytes, 0),
        lib.aclrtMemcpy(address[0], array.nbytes, array.tobytes(), array.nbytes, 1),
    )
    return address[0]


def cast(source, shape, dtype, formats, stored):
    """Padded blocks need more room than their shape says, so they go through device memory."""
    addresses = on_device(source), on_device(stored)
    tensors = [
        tensor(shape, address, dtype=dtype, format=name) for address, name in zip(addresses, formats, strict=True)
    ]
    ok(
        launch("NpuFormatCast", *tensors),
        lib.aclrtMemcpy(ffi.from_buffer(stored), stored.nbytes, addresses[1], stored.nbytes, 2),
    )
    return stored


def stored_shape(shape, dtype, target=NZ, additional=-1):
    extents, rank, actual = ffi.new("int64_t **"), ffi.new("uint64_t *"), ffi.new("int *")
    status = lib.aclnnNpuFormatCastCalculateSizeAndFormat(
        tensor(shape, dtype=dtype), target, additional, extents, rank, actual
    )
    assert status or actual[0] == target
    return (status, message()) if status else tuple(extents[0][0 : rank[0]])


@pytest.mark.usefixtures("device")
@pytest.mark.parametrize("shape", [(32, 64), (1, 1), (40, 24), (2, 3, 17, 33), (300, 500)])
@pytest.mark.parametrize(("dtype", "name"), [(np.float16, "FLOAT16"), (np.int8, "INT8")])
def test_the_cast_to_blocks_and_back(shape, dtype, name):
    plain = any_values(np.random.default_rng(0), shape, dtype)
    blocks = blocks_of(plain).copy()
    assert stored_shape(shape, name) == blocks.shape and stored_shape(shape, name, ND) == shape
    assert_same(cast(plain, shape, name, ["ND", "FRACTAL_NZ"], np.ones_like(blocks)), blocks)
    assert_same(cast(blocks, shape, name, ["FRACTAL_NZ", "FRACTAL_NZ"], np.ones_like(blocks)), blocks)
    assert_same(cast(blocks, shape, name, ["FRACTAL_NZ", "ND"], np.ones_like(plain)), plain)
    assert_same(ops.npu_format_cast(plain), plain)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (([16], "BF16"), "rank 1"),
        (([1] * 7, "BF16"), "rank 7"),
        (([0, 16], "BF16"), "at least 1"),
        (([16, 16], "FLOAT", NZ, 1), "this library"),
        (([1, 16, 4, 4], "FLOAT16", 3), "this library"),
    ],
)
def test_refusals_of_the_size_query(arguments, words):
    status, text = stored_shape(*arguments)
    assert status == 161002 and words in text
    assert lib.aclnnNpuFormatCastCalculateSizeAndFormat(NULL, NZ, -1, NULL, NULL, NULL) == 161001


def test_refusals_of_the_cast():
    with refused(161002, "contiguous"):
        ops.npu_format_cast(np.ones((4, 4), "f2").T)
    wide = np.ones((16, 16), "f4")
    with refused(161002, "this library does not compute FRACTAL_NZ"):
        run("aclnnNpuFormatCast", wide, RawTensor(wide.shape, DTYPE_CODES[wide.dtype], (16, 1), 0, NZ, wide.copy()))


@pytest.mark.parametrize("soc", [None, A2, A5])
@pytest.mark.parametrize("rows", [1, 40])
def test_each_form_for_blocks_has_the_bits_of_its_plain_one(rows, soc):
    pyaclnn.set_soc(None)
    rng = np.random.default_rng(0)
    reals, integers = normal((2, 96, 160), BF16), any_values(rng, (2, 96, 160), np.int8)
    blocked = [ops.trans_matmul_weight(each) for each in (reals[0], integers[0], integers[0].T, reals, integers)]
    pyaclnn.set_soc(soc)
    x, bytes_, bias, counts = (
        normal((rows, 96), BF16),
        any_values(rng, (rows, 96), np.int8),
        normal(160, BF16),
        [rows // 3, rows - rows // 3],
    )
    assert_same(ops.matmul_weight_nz(x, blocked[0], 0), ops.mm(x, reals[0], 0))
    assert_same(ops.addmm_weight_nz(bias, x, blocked[0], 1, 1, 0), ops.addmm(bias, x, reals[0], 1, 1, 0))
    for weight, transposes in (blocked[1], False), (blocked[2], True):
        assert_same(sums_of(bytes_, weight, ops.quant_matmul_weight_nz, transposes, 160), sums_of(bytes_, integers[0]))
    scales = normal((2, 160), BF16)
    for left, plain, weight, lists in [
        (x, reals, blocked[3], []),
        (bytes_, integers, blocked[4], [None, scales]),
        (x, integers, blocked[4], [None, None, None, scales, scales]),
    ]:
        assert_same(
            grouped(left, weight, counts, 0, ops.grouped_matmul_weight_nz, lists)[0],
            grouped(left, plain, counts, lists=lists)[0],
        )


def test_the_forms_for_blocks_take_no_plain_weight():
    x = np.ones((32, 32), "f2")
    for attempt in [
        lambda: ops.matmul_weight_nz(x, x, 0),
        lambda: ops.addmm_weight_nz(x, x, x, 1, 1, 0),
        lambda: sums_of(x.astype("i1"), x.astype("i1"), ops.quant_matmul_weight_nz),
        lambda: grouped(x, x[None], [32], 0, ops.grouped_matmul_weight_nz),
    ]:
        with refused(161002, "it must be FRACTAL_NZ"):
            attempt()
