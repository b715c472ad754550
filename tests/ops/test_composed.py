"""What blocks of rows promise for every composed operator, and the rules of Cdist and of the LSTM cell."""

import numpy as np
import pytest
from support.data import assert_same, normal, refused
from support.device import NULL, ffi, lib, ok

import pyaclnn
from pyaclnn import ops

FLOAT, FLOAT16, INT8 = lib.ACL_FLOAT, lib.ACL_FLOAT16, lib.ACL_INT8


def workspace_of(name, *arguments):
    """A list stands for a tensor: its dtype, and then its shape."""
    tensors = {
        place: lib.aclCreateTensor(value[1:], len(value) - 1, value[0], NULL, 0, lib.ACL_FORMAT_ND, NULL, 0, NULL)
        for place, value in enumerate(arguments)
        if isinstance(value, list)
    }
    size, executor = ffi.new("uint64_t *"), ffi.new("aclOpExecutor **")
    passed = (tensors.get(place, value) for place, value in enumerate(arguments))
    ok(getattr(lib, f"aclnn{name}GetWorkspaceSize")(*passed, size, executor))
    ok(lib.aclDestroyAclOpExecutor(executor[0]))
    for tensor in tensors.values():
        ok(lib.aclDestroyTensor(tensor))
    return size[0]


def workspaces(rows):
    x, vector, scales, gates = [FLOAT16, rows, 768], [FLOAT16, 768], [FLOAT, 768], [FLOAT16, rows, 4 * 768]
    integers, groups = [INT8, rows, 768], ([FLOAT16, 8, 768], [lib.ACL_INT32, 8])
    return [
        workspace_of("DynamicQuantV2", x, *groups, INT8, integers, [FLOAT, rows], [FLOAT, rows]),
        workspace_of(
            "AddRmsNormQuantV2", x, x, vector, scales, scales, NULL, NULL, vector, -1, 0, True, integers, integers, x, x
        ),
        workspace_of("ThnnFusedLstmCell", gates, gates, x, NULL, NULL, x, x, gates),
        workspace_of("Cdist", x, x, 3, 0, [FLOAT16, rows, rows]),
    ]


def test_the_workspace_does_not_grow_with_the_batch():
    pyaclnn.set_threads(4)
    assert workspaces(4200) == workspaces(420000) and max(workspaces(4096)) < 2 << 20


@pytest.mark.parametrize("shape", [(61, 500), (5, 7, 4, 900), (3, 1, 11, 2, 3000), (3, 70000), (9001, 3)])
@pytest.mark.parametrize("threads", [1, 3])
def test_a_row_gives_the_same_bits_in_any_block(shape, threads):
    x = normal(shape[::-1], np.float16).T  # its leading axes cannot be merged
    rows, smooth = np.prod(shape[:-1]), normal((3, shape[-1]), np.float16, 1)
    pyaclnn.set_threads(threads)
    y, scale, _ = ops.dynamic_quant_v2(x, smooth, np.int32([1, rows - 1, rows]), INT8)
    for row in {0, 1, rows // 2, rows - 2, rows - 1}:
        place, group = np.unravel_index(row, shape[:-1]), int(row >= 1) + int(row == rows - 1)
        alone = ops.dynamic_quant_v2(x[place][None], smooth[group], None, INT8)
        assert_same(y[place], alone[0][0])
        assert scale[place] == alone[1][0]


@pytest.mark.parametrize(
    ("second", "p", "mode", "words"),
    [
        ((2, 4, 3), 2, 0, "with a p of 2 it must be 2"),
        ((2, 4, 3), -1, 2, "p is -1"),
        ((2, 4, 3), np.nan, 2, "p is nan"),
        ((3, 4, 3), 1, 0, r"the batch of x2 has shape \[3\], which does not broadcast with \[2\]"),
        ((2, 4, 5), 1, 0, r"x2 has shape \[2, 4, 5\]; it must be \[..., R, M\], which here is \[2, 4, 3\]"),
        ((3,), 1, 0, "of rank 2 or more"),
    ],
)
def test_the_limits_of_cdist(second, p, mode, words):
    with refused(161002, words):
        ops.cdist(normal((2, 5, 3)), normal(second), p, mode)


def test_close_points_far_from_zero_keep_their_distance():
    assert ops.cdist(np.float32([[1e6, 1e6]]), np.float32([[1e6 + 3, 1e6 + 4]]), 2, 2).tolist() == [[5]]


def test_the_limits_of_the_lstm_cell():
    with refused(161002, "hiddenBiasOptional is given, so inputBiasOptional must be too"):
        ops.thnn_fused_lstm_cell(normal((2, 8)), normal((2, 8)), normal((2, 2)), None, normal(8))
    with refused(161002, r"inputGates has shape \[2, 9\]; it must be \[B, 4 H\]"):
        ops.thnn_fused_lstm_cell(normal((2, 9)), normal((2, 9)), normal((2, 2)))
