"""Before Atlas A2, a FLOAT16 result is never Inf or NaN."""

import numpy as np
import pytest
from support.data import A2, assert_same, f32

import pyaclnn
from pyaclnn import ops
from pyaclnn.testing import golden

LARGE, MOST = np.float16([60000, -60000]), [65504, -65504]
ZEROS, FIRST = np.zeros(2, np.float16), np.zeros(2, np.int64)

CALLS = {
    "Add": (lambda: ops.add(LARGE, LARGE, 1), MOST),
    "Add into FLOAT": (lambda: ops.add(LARGE, LARGE, 1, out=f32(0, 0)), MOST),
    "InplaceMuls": (lambda: ops.inplace_muls(LARGE.copy(), 2.0), MOST),
    "Div": (lambda: ops.div(np.float16([1, 0]), ZEROS), [65504, 0]),
    "Exp": (lambda: ops.exp(LARGE), [65504, 0]),
    "Sqrt": (lambda: ops.sqrt(np.float16([4, -4])), [2, 0]),
    "Cast": (lambda: ops.cast(f32(1e9, np.nan), np.float16), [65504, 0]),
    "ReduceSum": (lambda: ops.reduce_sum(np.stack([LARGE] * 2), [0], False, np.float16), MOST),
    "ScatterAdd": (lambda: ops.scatter_add(ZEROS, 0, FIRST, abs(LARGE)), [65504, 0]),
}


@pytest.mark.parametrize("soc", ["Ascend310P3", "Ascend910A", "Ascend310B1"])
@pytest.mark.parametrize("name", CALLS)
def test_an_overflow_gives_the_largest_value_and_a_nan_zero(name, soc):
    call, expected = CALLS[name]
    pyaclnn.set_soc(soc)
    assert call().tolist() == expected
    pyaclnn.set_soc(A2)
    assert not np.isfinite(call()).all()


def test_what_does_not_saturate():
    pyaclnn.set_soc("Ascend310P3")
    special = np.float16([np.inf, np.nan])
    for moved in ops.cat([special], 0), ops.inplace_copy(ZEROS.copy(), special), ops.flip(special[::-1], [0]):
        assert_same(moved, special)
    assert ops.mul(f32(3e38), f32(2)).item() == np.inf
    assert golden(ops.add, LARGE, LARGE, 1).tolist() == [120000, -120000]
