"""ACLNN_REF_FIND_NAN, and what the checker puts in new memory."""

import re
import signal
import textwrap

import pytest
from support.data import A2
from support.processes import run_python

SET_UP = """
import pyaclnn
from pyaclnn import ops
from numpy import inf, nan
f16, f32 = np.float16, np.float32
ok(lib.aclrtSetDevice(0))
"""


def findings(source, **settings):
    done = run_python(SET_UP + textwrap.dedent(source), ACLNN_REF_FIND_NAN="1", **settings)
    return re.findall(r"aclnn_ref: non-finite: (.*)", done.stderr)


MADE = {
    "ops.mul(f16([[1, 2], [300, -400]]), f16([300]))": (
        "aclnnMul: out[1, 0] is Inf, the first of 2 in FLOAT16[2, 2]; self is from -400 to 300; other is 300"
    ),
    "ops.pow_tensor_scalar(f32([4, -1]), 0.5)": (
        "aclnnPowTensorScalar: out[1] is NaN, the first of 1 in FLOAT[2]; self is from -1 to 4; exponent is 0.5"
    ),
    "ops.sub(f32([1, -inf]), f32([inf, -inf]), 1)": (
        "aclnnSub: out[1] is NaN, the first of 1 in FLOAT[2]; self is 1, and has -Inf; other is -Inf and Inf; alpha"
    ),
    "ops.div(np.broadcast_to(np.int32([-3]), (2, 3)), np.int32([[1, 1], [1, 1], [0, 1]]).T)": (
        "aclnnDiv: out[0, 2] is -Inf, the first of 1 in FLOAT[2, 3]; self is -3; other is from 0 to 1"
    ),
    "ops.log(np.abs(np.arange(-2500, 1003, dtype=f32)) / 2)": (
        "aclnnLog: out[2500] is -Inf, the first of 1 in FLOAT[3503]; self is from 0 to 1250"
    ),
    "ops.sqrt(np.float64([1e300, -1e-300]))": (
        "aclnnSqrt: out[1] is NaN, the first of 1 in DOUBLE[2]; self is from -1e-300"
    ),
    "ops.exp(np.complex64([1, 100 + 0j]))": "aclnnExp: out[1] is Inf, the first of ",
    "ops.foreach_log([f32([1]), f32([3, 0])])": (
        "aclnnForeachLog: out[1][1] is -Inf, the first of 1 in FLOAT[2]; x[1] is from 0 to 3"
    ),
    "ok(launch('InplaceReciprocal', tensor([2], upload([2, 7, 0]), [2])))": (
        "aclnnInplaceReciprocal: selfRef[1] is Inf, the first of 1 in FLOAT[2]; selfRef is from 0 to 2"
    ),
    "x = upload([1, 0, 5]); ok(launch('Log', tensor([2], x), tensor([2], x, offset=1)))": (
        "aclnnLog: out[1] is -Inf, the first of 1 in FLOAT[2]; self is from 0 to 1"
    ),
    "ok(launch('Log', tensor([1], upload([0])), tensor([1], upload([-inf]))))": "aclnnLog: out[0] is -Inf",
}


@pytest.mark.parametrize("soc", ["", A2])
@pytest.mark.parametrize("source", MADE)
def test_the_maker_is_named_with_the_place_and_the_ranges(source, soc):
    (found,) = findings(source, ACLNN_REF_SOC=soc)
    assert found.startswith(MADE[source])


@pytest.mark.parametrize("soc", ["", A2])
@pytest.mark.parametrize("isa", ["", "portable"])
def test_no_nan_is_taken_for_the_mark_of_unwritten_memory(soc, isa):
    source = """
        from ml_dtypes import bfloat16
        outside = [(name, -2) for name in "sqrt rsqrt log log2 log10 log1p acos asin acosh atanh erfinv".split()]
        outside += [(name, inf) for name in ("sin", "cos", "tan")]
        for dtype in f32, f16, bfloat16:
            for name, value in outside:
                before = lib.aclrefGetFindingCount()
                assert np.isnan(getattr(ops, name)(np.full(70, value, dtype))).all(), (name, dtype)
                assert lib.aclrefGetFindingCount() == before + 1, (name, dtype)
    """
    assert all("is NaN, the first of 70" in each for each in findings(source, ACLNN_REF_SOC=soc, ACLNN_REF_ISA=isa))


def test_what_is_passed_on_or_meant_as_a_mask_is_no_finding():
    source = """
        ops.exp(f32([nan, 1000])), ops.add(f32([inf, 1]), f32([1, 2]), 1), ops.adds(f32([1]), nan, 1)
        ops.inplace_masked_fill_scalar(scores := f32([[1, 2, 3]]), np.array([[False, True, False]]), -inf)
        assert ops.softmax(scores, 1)[0, 1] == 0
        assert np.isinf(ops.apply_top_k_top_p(f32([[1, 2, 3]]), None, np.int32([1]))).any()
    """
    assert findings(source) == []


def test_unwritten_parts_of_an_output_are_neither_blamed_nor_changed():
    source = """
        out, mask = upload([inf, inf, -inf, nan, 4]), upload(np.uint8([1, 0, 0, 0, 0, 0, 0, 0]).view(f32))
        ok(launch("MaskedSelect", tensor([5], upload([7] * 5)), tensor([5], mask, dtype="BOOL"), tensor([5], out)))
        assert f32(download(out, 5)).tobytes() == f32([7, inf, -inf, nan, 4]).tobytes()
    """
    assert findings(source) == []


def test_an_input_of_other_type_under_the_output_keeps_its_bits():
    source = """
        x = upload([inf])
        ok(launch("Cast", tensor([1], x, dtype="INT32"), lib.ACL_FLOAT, tensor([1], x)))
        assert download(x, 1) == [0x7F800000]
    """
    assert findings(source) == []


def test_queued_launches_of_one_executor_are_judged_by_their_own_addresses():
    source = """
        stream, zero, one, y = made(lib.aclrtCreateStream), upload([0]), upload([1]), upload([0])
        _, _, executor = plan("Reciprocal", x := tensor([1], zero), tensor([1], y))
        release = close_gate(stream)
        ok(lib.aclSetAclOpExecutorRepeatable(executor), lib.aclnnReciprocal(NULL, 0, executor, stream))
        ok(lib.aclSetTensorAddr(executor, 0, x, one), lib.aclnnReciprocal(NULL, 0, executor, stream))
        release()
        ok(sync(stream))
        assert lib.aclrefGetFindingCount() == 1
    """
    (found,) = findings(source, RANK="3")
    assert "is Inf on rank 3" in found and found.endswith("self is 0")


def test_repeats_fold_whatever_their_numbers():
    source = "for x in (-1e-30, -2.5, -3e20): ops.sqrt(f32([x]))\nassert lib.aclrefGetFindingCount() == 3"
    assert len(findings(source)) == 1 and findings("ops.sqrt(f32([-1]))", ACLNN_REF_IGNORE="non-finite") == []


@pytest.mark.parametrize("settings", [{"ACLNN_REF_FIND_NAN": "abort"}, {"ACLNN_REF_CHECK": "abort"}])
def test_abort_stops_there(settings):
    done = run_python(SET_UP + "ops.sqrt(f32([-1])); print('on')", False, **{"ACLNN_REF_FIND_NAN": "1"} | settings)
    assert (done.returncode, done.stdout) == (-signal.SIGABRT, "") and "non-finite: aclnnSqrt" in done.stderr


def test_the_checker_alone_does_not_search_but_fills_new_memory():
    source = """
        from support.virtual import *
        mapped(pool := reserve(1))
        assert np.isnan(download(malloc(20), 5) + download(pool + PAGE - 8, 2) + ops.sqrt(f32([-1])).tolist()).all()
    """
    run_python(SET_UP + textwrap.dedent(source), ACLNN_REF_CHECK="abort", ACLNN_REF_IGNORE="leak")
