"""Cat, and through it the lists of tensors."""

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.data import BF16, NUMBERS, any_values, assert_same, f32, generators, refused, scattered, shapes
from support.device import NULL, lib, message, status_of, tensor
from support.processes import run_python

from pyaclnn import ops


@given(generators, shapes, st.sampled_from([*NUMBERS, np.uint32]), st.integers(1, 9))
def test_cat(rng, shape, dtype, count):
    dim = int(rng.integers(-len(shape), len(shape)))
    parts = []
    for _ in range(count):
        shape[dim] = rng.integers(0, 40 // len(shape))
        parts.append(scattered(rng, any_values(rng, shape, dtype)))
    expected = np.concatenate(parts, dim)
    assert_same(ops.cat(parts, dim), expected)
    assert_same(ops.cat(parts, dim, out=scattered(rng, np.zeros_like(expected))), expected)


def test_any_number_of_tensors():
    values = np.arange(20_000.0)
    assert_same(ops.cat(list(values.reshape(-1, 1)), 0), values)


def test_tensors_pass_through_their_promoted_dtype():
    parts = np.int32([2049]), np.float16([0.5])
    assert_same(ops.cat(parts, 0), np.float16([2048, 0.5]))
    assert ops.cat(parts, 0, out=np.empty(2)).tolist() == [2048, 0.5]


def test_bits_are_copied_as_they_are():
    for dtype in (BF16, ml_dtypes.float8_e8m0fnu):
        codes = np.arange(256 ** np.dtype(dtype).itemsize).astype(f"u{np.dtype(dtype).itemsize}")
        assert ops.cat(np.split(codes.view(dtype), 2), 0).tobytes() == codes.tobytes()


def test_a_tensor_of_shape_0_is_dropped():
    nothing = np.ones(0, np.complex64)
    assert_same(ops.cat([nothing, np.ones((2, 3), np.int8), nothing], 1), np.ones((2, 3), np.int8))
    assert_same(ops.cat([f32()], 5), f32())


HUGE = np.empty((0, 2**62), np.int8)


@pytest.mark.parametrize(
    ("parts", "dim", "out", "words"),
    [
        ([np.ones((2, 3)), np.ones((2, 4))], 0, None, r"tensors\[1\] has shape \[2, 4\]; it must be \[2, 3\]"),
        ([np.ones((2, 3)), np.ones(3)], 0, None, r"tensors\[1\] has rank 1"),
        ([np.ones(())], 0, None, r"tensors\[0\] has rank 0"),
        ([np.ones(2)], 1, None, "dim is 1"),
        ([np.ones(2), np.ones(2, np.uint32)], 0, None, "UINT32, which cannot be promoted together with the DOUBLE"),
        ([np.ones(2)], 0, np.ones(3), r"out has shape \[3\]; it must be \[2\]"),
        ([np.ones(2)], 0, np.ones(2, int), "result type DOUBLE can't be cast"),
        ([np.ones(2, ml_dtypes.float8_e8m0fnu)], 0, np.ones(2), "cannot convert FLOAT8_E8M0"),
        ([HUGE, HUGE], 1, None, "the sum of the extents overflows"),
        ([], 0, None, "do not settle its dtype and shape"),
    ],
    ids=range(10),
)
def test_refusals(parts, dim, out, words):
    with refused(161002, words):
        ops.cat(parts, dim, out=out)


@pytest.mark.parametrize(
    ("formats", "status", "words"),
    [
        (["ND", None], 161001, "tensors[1] is NULL"),
        (["ND", "NCHW"], 161002, "tensors[1] has format NCHW"),
        (["FRACTAL_NZ", "FRACTAL_NZ"], 161002, "tensors[0] has format FRACTAL_NZ"),
        (["NHWC", "NHWC"], 161002, "out has format ND"),
    ],
)
def test_members_and_formats(formats, status, words):
    members = lib.aclCreateTensorList([tensor([2], format=format) if format else NULL for format in formats], 2)
    assert status_of("Cat", members, 0, tensor([4])) == status and words in message()
    assert lib.aclDestroyTensorList(members) == 0


def test_a_member_is_rebound_checked_and_traced():
    done = run_python(
        """
        ok(lib.aclrtSetDevice(0))
        a, b, c, out = upload([1]), upload([2, 3]), upload([4, 5]), malloc(12)
        members = lib.aclCreateTensorList([tensor([1], a), tensor([2], b)], 2)
        status, size, executor = plan("Cat", members, 0, tensor([3], out))
        ok(status, size, lib.aclSetAclOpExecutorRepeatable(executor), lib.aclnnCat(NULL, 0, executor, NULL))
        ok(lib.aclSetDynamicInputTensorAddr(executor, 0, 1, members, c), lib.aclnnCat(NULL, 0, executor, NULL))
        ok(lib.aclDestroyAclOpExecutor(executor), lib.aclrtMemset(c, 8, 0, 8), lib.aclrtSynchronizeDevice())
        print(download(out, 3))
        """,
        ACLNN_REF_CHECK="1",
        ACLNN_REF_TRACE="1",
    )
    assert done.stdout == "[1.0, 4.0, 5.0]\n"
    assert "aclnnCat(tensors=[FLOAT[1] ND strides [1], FLOAT[2] ND strides [1]], dim=0, out=FLOAT[3]" in done.stderr
    assert "missing-sync" in done.stderr and "may still be reading it as tensors[1]" in done.stderr
