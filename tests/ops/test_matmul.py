"""The matrix products' order of sums, their compute types, and weights in other forms."""

import numpy as np
import pytest
from support.data import A2, A5, BF16, any_values, assert_near, assert_same, f32, normal, refused, whole
from support.device import NULL, asked, ffi, ints, launch, lib, message, ok, plan, status_of, tensor

import pyaclnn
from pyaclnn import ops

DTYPE_NAMES = {np.float16: "FLOAT16", BF16: "BF16", np.int8: "INT8", np.float32: "FLOAT"}


def chained(a, b):
    """One FLOAT chain for each output. The factors have so few digits that a double holds each step exactly."""
    sums = np.zeros((len(a), b.shape[1]), np.float32)
    for column, row in zip(a.T.astype(float), b.astype(float), strict=True):
        sums = (sums + np.outer(column, row)).astype(np.float32)
    return sums


def into_float(a, b):
    return ops.mm(a, b, 0, out=np.empty((len(a), b.shape[1]), np.float32))


def described(array, shape=None, **more):
    memory = ffi.from_buffer(array.view(np.uint8))
    return tensor(shape or list(array.shape), memory, **{"dtype": DTYPE_NAMES.get(array.dtype.type), **more})


@pytest.mark.parametrize("dtype", [np.float32, np.float16, BF16])
@pytest.mark.parametrize(("m", "k", "n"), [(1, 700, 90), (3, 4100, 17), (37, 1030, 130), (600, 65, 70), (70, 33, 2)])
def test_a_sum_is_one_chain_whatever_the_layout(m, k, n, dtype):
    a, b = normal((m, k), BF16).astype(dtype), normal((k, n), BF16, 1).astype(dtype)
    for left in a, np.asfortranarray(a):
        for right in b, np.asfortranarray(b):
            assert_same(into_float(left, right), chained(a, b))


@pytest.mark.parametrize("dtype", [np.float32, BF16])
@pytest.mark.parametrize(("m", "k", "n"), [(1, 1, 1), (8, 8, 8), (3, 17, 5), (1, 40, 24), (32, 32, 32), (33, 32, 31)])
def test_each_of_many_small_products_is_one_chain(m, k, n, dtype):
    a, b = normal((3, 70, m, k), BF16).astype(dtype), normal((3, 70, k, n), BF16, 1).astype(dtype)
    for left, right in (a, b), (np.asfortranarray(a), b[:, :1]), (a[:1], np.asfortranarray(b)):
        pairs = zip(
            *(np.broadcast_to(x, (3, 70, *x.shape[2:])).reshape(210, *x.shape[2:]) for x in (left, right)), strict=True
        )
        expected = np.array([chained(*pair) for pair in pairs]).reshape(3, 70, m, n)
        assert_same(ops.matmul(left, right, 0), expected.astype(dtype))


def test_small_products_are_scaled_and_added_to():
    rng = np.random.default_rng(0)
    a, b, addend = whole(rng, (90, 4, 5)), whole(rng, (90, 5, 6)), whole(rng, (90, 1, 6))
    assert_same(ops.baddbmm(addend, a, b, 2, 3, 0), 2 * addend + 3 * a @ b)


@pytest.mark.parametrize("tiny", [np.s_[:, :], np.s_[600:, 70:]], ids=["all", "some"])
def test_bf16_products_keep_subnormal_sums(tiny):
    a, b = (normal((12, 1100)) * 2**-45).astype(BF16), np.zeros((1100, 140), BF16)
    b[tiny] = (normal(b.shape, seed=1) * 2**-90)[tiny]
    found = into_float(a, b)
    assert 0 < np.abs(found[:, -1]).max() < 2**-126
    assert_same(found, chained(a, b))


def test_long_sums_are_cut_and_added_in_double():
    a, b = normal((7, 8193), BF16), normal((8193, 40), BF16, 1)
    assert_same(into_float(a[:, 1:], b[1:]), chained(a[:, 1:], b[1:]))
    pieces = [chained(a[:, k : k + 2048], b[k : k + 2048]) for k in range(0, 8193, 2048)]
    assert_same(into_float(a, b), np.sum(pieces, 0, float).astype(np.float32))


@pytest.mark.parametrize(
    ("soc", "mode", "kept_bits"), [(A5, 0, 23), (A5, 1, 10), (A5, 2, 10), (A5, 3, 10), (A2, 3, 11), (A2, 4, 23)]
)
def test_cube_math_type_rounds_the_factors(soc, mode, kept_bits):
    pyaclnn.set_soc(soc)
    values = np.float32(1 + 2.0 ** -np.arange(1, 24))
    found = ops.mm(np.stack([values, 0 * values], 1), f32(1, 0, shape=(2, 1)), mode)
    assert found.ravel().tolist() == [*values[:kept_bits], *[1] * (23 - kept_bits)]


@pytest.mark.parametrize("narrow", [np.float16, BF16])
def test_unlike_factors_meet_in_float(narrow):
    a, b = np.ones((1, 1), narrow), f32(1 + 2**-20, shape=(1, 1))
    assert_same(ops.mm(a, b, 0), b)
    assert_same(ops.mm(b, a, 0), b)


def test_old_products_compute_float_in_float16():
    pyaclnn.set_soc("Ascend310P3")
    row, column = f32(1e6, 1 + 2**-12, shape=(1, 2)), f32(1, 1, shape=(2, 1))
    assert ops.mm(row, column, 1).item() == 65504 + 1
    with refused(161002, "FLOAT needs 1 or 2"):
        ops.mm(row, column, 0)


def test_when_addmm_rounds_its_product():
    """The product is 2049, which FLOAT16 lacks."""
    a, b, bias = np.float16([[2048, 1]] * 2), np.float16([[1], [1]]), np.float16([[-2048]] * 2)
    assert ops.addmm(bias, a, b, 1, 1, 0)[0] == 0
    assert ops.addmm(bias[0], a, b, 1, 1, 0)[0] == ops.addmm(bias, a, b, 1, 1, 4)[0] == 1
    pyaclnn.set_soc(A2)
    assert ops.addmm(bias, a, b, 1, 1, 0)[0] == 1


def test_a_factor_of_0_hides_nan():
    nan, one = np.full((2, 2), np.nan, np.float32), np.ones((2, 2), np.float32)
    assert_same(ops.addmm(nan, one, one, 0, 1, 0), 2 * one)
    assert_same(ops.addmm(one, nan, nan, 3, 0, 0), 3 * one)


def as_blocks(matrices):
    width, (*_, rows, columns) = 32 // matrices.itemsize, matrices.shape
    padded = np.pad(matrices.reshape(-1, rows, columns), [(0, 0), (0, -rows % 16), (0, -columns % width)])
    return padded.reshape(*padded.shape[:2], -1, width).swapaxes(1, 2).ravel()


def converted(matrix):
    """The weight's descriptor and memory, after aclnnTransMatmulWeight."""
    code = getattr(lib, "ACL_" + DTYPE_NAMES[matrix.dtype.type])
    room = np.full(asked(lib.aclnnCalculateMatmulWeightSizeV2, ints(*matrix.shape), code, kind="uint64_t"), 77)
    memory = room.astype(matrix.dtype)
    memory[: matrix.size] = matrix.ravel()
    weight = described(memory, list(matrix.shape))
    ok(launch("TransMatmulWeight", weight))  # with no workspace, which llama.cpp would free too early
    return weight, memory


@pytest.mark.parametrize("dtype", [np.float16, BF16, np.int8])
@pytest.mark.parametrize("shape", [(16, 32), (5, 3), (50, 70), (3, 2, 33, 100), (256, 512), (1000, 577)])
def test_the_layout_of_a_converted_weight(shape, dtype):
    matrix = any_values(np.random.default_rng(0), shape, dtype)
    weight, memory = converted(matrix)
    assert_same(memory, as_blocks(matrix))
    assert asked(lib.aclGetFormat, weight, kind="aclFormat") == lib.ACL_FORMAT_FRACTAL_NZ


@pytest.mark.parametrize("dtype", [np.float16, BF16])
@pytest.mark.parametrize("is_transposed", [False, True])
@pytest.mark.parametrize(("m", "k", "n"), [(1, 600, 50), (3, 17, 1100), (40, 530, 100), (1, 576, 1090), (3, 8208, 21)])
def test_a_product_with_blocks_has_the_bits_of_a_plain_one(m, k, n, is_transposed, dtype):
    a, b, out = normal((m, k), dtype), normal((k, n), dtype, 1), np.empty((m, n), dtype)
    weight, memory = converted(b.T if is_transposed else b)
    if is_transposed:
        weight = described(memory, [k, n], strides=[1, k], format="FRACTAL_NZ")
    ok(launch("Mm", described(a), weight, described(out), 0, workspace=ffi.new("char[]", 2**26)))
    assert_same(out, ops.mm(a, b, 0))


def test_the_room_that_a_weight_needs():
    size = ffi.new("uint64_t *")
    assert asked(lib.aclnnCalculateMatmulWeightSize, ints(3, 17, 33), kind="uint64_t") == 3 * 32 * 48
    assert lib.aclnnCalculateMatmulWeightSize(ints(5), size) == 161002 and "2 to 6 values" in message()
    assert lib.aclnnCalculateMatmulWeightSize(ints(2**40, 2**40), size) == 161002 and "overflow" in message()
    assert lib.aclnnCalculateMatmulWeightSizeV2(NULL, lib.ACL_INT8, size) == 161001
    with refused(161002, "mmWeightRef"):
        ops.trans_matmul_weight(np.ones((5, 3), np.float16))


@pytest.mark.parametrize("is_transposed", [False, True])
@pytest.mark.parametrize("m", [1, 20])
def test_int4_weights_have_the_even_element_in_the_low_bits(m, is_transposed):
    rng = np.random.default_rng(0)
    x, weight, y = whole(rng, (m, 64), np.float16), rng.integers(-8, 8, (64, 38)), np.empty((m, 38), np.float16)
    scale = rng.choice(np.float16([0.5, 1, 2]), (2, 38))
    stored = (weight.T if is_transposed else weight).ravel() & 15
    nibbles = (stored[::2] | stored[1::2] << 4).astype(np.uint8)
    packed = described(nibbles, [64, 38], strides=[1, 64] if is_transposed else NULL, dtype="INT4")
    arguments = described(x), packed, described(scale), NULL, NULL, NULL, NULL, 32, described(y)
    ok(launch("WeightQuantBatchMatmulV2", *arguments, workspace=ffi.new("char[]", 2**24)))
    assert_near(y, x.astype(float) @ (weight * scale.repeat(32, 0)), ulps=0)


def packed(weight):
    """Eight INT4 to an INT32, along the last axis."""
    nibbles = np.ascontiguousarray(weight).view(np.uint8) & 15
    return (nibbles[:, ::2] | nibbles[:, 1::2] << 4).view(np.int32)


@pytest.mark.parametrize("dtype", [np.float16, BF16])
@pytest.mark.parametrize("bits", [4, 8])
@pytest.mark.parametrize(
    ("m", "k", "n", "group"), [(1, 576, 1104, 32), (3, 4288, 40, 96), (2, 8320, 8, 0), (20, 608, 88, 96)]
)
def test_weights_that_run_along_the_terms_give_the_same_bits(m, k, n, group, bits, dtype):
    rng, groups = np.random.default_rng(0), -(-k // (group or k))
    x, weight = normal((m, k), dtype), rng.integers(-(2 ** (bits - 1)), 2 ** (bits - 1), (k, n), np.int8)
    scale, offset = (normal((groups, n), seed=1) / 64).astype(dtype), normal((groups, n), dtype, 2)
    forms = (weight, np.asfortranarray(weight)) if bits == 8 else (packed(weight), packed(weight.T).T)
    for offsets in None, offset:
        across, along = (
            ops.weight_quant_batch_matmul_v2(x, form, scale, offsets, None, None, None, group) for form in forms
        )
        assert_same(along, across)


@np.errstate(over="ignore", invalid="ignore")
def test_every_integer_with_every_float16_scale_is_rounded_once():
    """Halving the weight tells its own overflow from that of the result."""
    scale = np.arange(2**16, dtype=np.uint16).view(np.float16)[None]
    x, weight = np.eye(1, 32, dtype=np.float16) / 2, np.zeros((32, 2**16), np.int8, order="F")
    for integer in range(-128, 128):
        weight[0] = integer
        expected = (integer * scale.astype("f4") + 0 * scale).astype(np.float16) / 2
        assert_same(ops.weight_quant_batch_matmul_v2(x, weight, scale, None, None, None, None, 0), expected)


@pytest.mark.parametrize("m", [1, 512])
@pytest.mark.parametrize("strides", [NULL, [1, 8192]], ids=["across", "along"])
def test_the_workspace_holds_tiles_of_the_weight_alone(m, strides):
    pyaclnn.set_threads(2)
    x, scale, y = (tensor(shape, dtype="FLOAT16") for shape in ([m, 8192], [256, 32768], [m, 32768]))
    weight = tensor([8192, 32768], strides=strides, dtype="INT4")
    status, size, executor = plan("WeightQuantBatchMatmulV2", x, weight, scale, NULL, NULL, NULL, NULL, 32, y)
    ok(status, lib.aclDestroyAclOpExecutor(executor))
    assert size < 2**22


def test_forms_that_are_not_computed_are_refused():
    x, scale, y = (tensor(shape, dtype="FLOAT16") for shape in ([4, 64], [32], [4, 32]))
    plain, blocks = (tensor([64, 32], dtype="INT8", format=format) for format in ("ND", "FRACTAL_NZ"))
    for weight, quant_scale in (blocks, NULL), (plain, scale):
        assert status_of("WeightQuantBatchMatmulV2", x, weight, scale, NULL, quant_scale, NULL, NULL, 0, y) == 161002
        assert "this library does not" in message()
    assert status_of("Mm", tensor([4, 64]), tensor([64, 32], format="FRACTAL_NZ"), tensor([4, 32]), 0) == 161002
    assert "at most 16 bits" in message()
