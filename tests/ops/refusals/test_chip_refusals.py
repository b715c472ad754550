"""Calls that some products refuse and others take."""

import numpy as np
import pytest
from support.data import A2, A5, BF16, E4M3, assert_same, f32, refused

import pyaclnn
from pyaclnn import ops

P310, B310, FIRST_910 = "Ascend310P3", "Ascend310B1", "Ascend910A"
INDEX = np.zeros((2, 3), np.int64)


def ones(dtype, shape=(2, 3)):
    return np.ones(shape, dtype)


def image(dtype):
    return ones(dtype, (1, 1, 4, 4))


def max_pool(dtype):
    return ops.max_pool(image(dtype), [2], [2], 0, [0], [1], 0)


def likelihood_gradient(grad, total):
    return ops.nll_loss_backward(ones(grad, ()), ones("f4"), np.zeros(2, int), ones("f4", 3), 1, -100, ones(total, ()))


def update_scale(dtype):
    return ops.amp_update_scale(ones(dtype, 1), np.int32([0]), ones(dtype, 1), 2, 0.5, 9)


# The call, the status of its refusal, the products that refuse it, and those that take it. None is the default target.
CALLS = {
    "LayerNorm, a narrower weight": (
        lambda: ops.layer_norm(ones("f4"), [3], ones("f2", 3), None, 1e-5), 161002, [A2, A5], [None],
    ),
    "LayerNorm, a FLOAT weight": (lambda: ops.layer_norm(ones(BF16), [3], ones("f4", 3), None, 1e-5), 0, [], [A2, A5]),
    "SoftmaxBackward, two dtypes": (lambda: ops.softmax_backward(ones("f4"), ones("f2"), 1), 161002, [A2, A5], [None]),
    "NLLLossBackward, another gradient": (lambda: likelihood_gradient("f2", "f4"), 161002, [A2, A5], [None]),
    "NLLLossBackward, another total": (lambda: likelihood_gradient("f4", "f2"), 161002, [A2, A5], [None]),
    "MinDim INT32": (lambda: ops.min_dim(ones("i4"), 1, False), 161002, [A2], [A5, None]),
    "MaxPool BF16": (lambda: max_pool(BF16), 161002, [A2], [A5, None]),
    "MaxPool FLOAT": (lambda: max_pool("f4"), 161002, [P310], [A2]),
    "Im2col INT32": (lambda: ops.im2col(image("i4"), [2, 2], [1, 1], [0, 0], [1, 1]), 161002, [A2], [A5, None]),
    "Cat UINT64": (lambda: ops.cat([ones("u8")], 0), 161002, [A2], [A5, None]),
    "Sort UINT32": (lambda: ops.sort(ones("u4"), False, 1, False), 161002, [A2], [A5, None]),
    "Topk UINT16": (lambda: ops.topk(ones("u2"), 1, 1, True, True), 161002, [A2], [A5, None]),
    "IndexFillTensor INT8": (lambda: ops.index_fill_tensor(ones("i1"), 0, [0], 2), 161002, [A2], [A5, None]),
    "Trunc INT32": (lambda: ops.trunc(ones("i4")), 161002, [A2], [A5, None]),
    "Flip UINT16": (lambda: ops.flip(ones("u2"), [0]), 161002, [A2], [A5, None]),
    "Gather FLOAT8": (lambda: ops.gather(ones(E4M3), 0, INDEX), 161002, [A2], [A5, None]),
    "AmpUpdateScale FLOAT16": (lambda: update_scale("f2"), 161002, [A2], [A5, None]),
    "Elu DOUBLE": (lambda: ops.elu(ones("f8"), 1.0, 1.0, 1.0), 0, [], [A2, None]),
    "Clamp BOOL": (lambda: ops.clamp(ones("?"), False, True), 161002, [A2], []),
    "NanToNum": (lambda: ops.nan_to_num(ones("f4"), 0, 1, -1), 161002, [P310, FIRST_910], [A2]),
    "Dot": (lambda: ops.dot(f32(1), f32(1)), 161002, [B310], [P310, A2]),
    "BatchNorm": (lambda: ops.batch_norm(ones("f4"), *[None] * 4, True, 0.1, 1e-5), 161002, [B310], [P310, A2]),
    "DropoutV3Tensor": (lambda: ops.dropout_v3_tensor(ones("f4"), None, 0.5, [1], [4], 0), 161002, [A2], [A5, None]),
    "DropoutV3": (lambda: ops.dropout_v3(ones("f4"), None, 0.5, 0, 0), 161002, [A2], [A5, None]),
    "InplaceCopy FLOAT8 widens": (lambda: ops.inplace_copy(ones("f2"), ones(E4M3)), 0, [], [A5, None]),
    "InplaceCopy narrows to FLOAT8": (lambda: ops.inplace_copy(ones(E4M3), ones("f2")), 161002, [A5, None], []),
    "ConstantPadNd crops FLOAT8": (lambda: ops.constant_pad_nd(ones(E4M3), [-1, 0], 0), 161002, [A5], [None]),
    "SWhere widens BOOL": (lambda: ops.s_where(*[ones("?")] * 3, out=ones("f4")), 561103, [A2, A5], [None]),
    "Foreach, 257 tensors": (lambda: ops.foreach_sqrt([f32(1)] * 257), 561002, [A2, A5], [None]),
    "Foreach, 256 tensors": (lambda: ops.foreach_sqrt([f32(1)] * 256), 0, [], [A2, A5]),
    "Foreach, 51 scalars": (lambda: ops.foreach_div_scalar_list([f32(1)] * 51, [2.0] * 51), 561002, [A2], [None]),
    "Bernoulli, an integer chance": (lambda: ops.bernoulli(ones("f4"), 1, 0, 0), 161002, [A2, A5], [None]),
    "Gather, an empty FLOAT index": (lambda: ops.gather(ones("f4"), 0, ones("f4", (0, 3))), 0, [], [A2, A5, None]),
    "Scatter, an empty UINT8 index": (
        lambda: ops.scatter(ones("f4"), 0, ones("u1", (0, 3)), ones("f4"), 0), 0, [], [A2, A5, None],
    ),
}  # fmt: skip


@pytest.mark.parametrize("name", CALLS)
def test_who_refuses(name):
    call, status, refusing, taking = CALLS[name]
    for soc in taking:
        pyaclnn.set_soc(soc)
        assert call() is not None
    for soc in refusing:
        pyaclnn.set_soc(soc)
        with refused(status, "aclnn" + name.replace(",", " ").split()[0]):
            call()


def test_8_bit_floats_are_copied_bit_for_bit():
    codes = np.arange(256, dtype=np.uint8).reshape(16, 16)
    assert_same(ops.inplace_copy(np.zeros((16, 16), E4M3), codes.view(E4M3).T).view(np.uint8), codes.T)
    assert_same(ops.inplace_copy(np.zeros((16, 16), np.float32), codes.view(E4M3)), codes.view(E4M3).astype("f4"))
