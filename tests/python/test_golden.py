"""Exact goldens, beyond each operator's comparison with its oracle in ops/test_references.py."""

from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import oracles
from support.data import A2, A5, BF16, E4M3, assert_same, generators, normal, refused, scattered
from support.device import ffi, launch, lib, message, on_thread, plan, tensor
from support.processes import run_python

import pyaclnn
from pyaclnn import HiFloat8Array, ops
from pyaclnn.testing import golden


def assert_exact(results, expected):
    for result, values in zip(results, expected, strict=True):
        assert result.dtype == np.float64
        np.testing.assert_allclose(result, values, rtol=1e-13, atol=1e-13 * np.abs(values).max(initial=0))


@pytest.mark.parametrize("soc", [None, A2, A5, "Ascend910A", "Ascend310P3", "Ascend310B1"])
@pytest.mark.parametrize("mode", range(4))
def test_no_product_rounds_or_saturates(soc, mode):
    pyaclnn.set_soc(soc)
    x, w, bias = 1e6 * normal((1, 3, 4, 4)), normal((2, 3, 3, 3), BF16), normal(2, E4M3)
    expected = oracles.convolution(x, w, bias, [1, 1], [(0, 0)] * 2, [1, 1], False, 0, 1)
    assert_exact([golden(pyaclnn.convolution, x, w, bias, cube_math_type=mode)], [expected])


@given(generators, st.sampled_from([1, 7, 300, 1025, 2500]), st.sampled_from([None, A2]))
def test_norms_of_any_width_and_layout(rng, width, soc):
    pyaclnn.set_soc(soc)
    x, other = (scattered(rng, rng.normal(size=(2, 9, width)).astype(BF16)) for _ in range(2))
    gamma, total = normal(width, BF16), sum(oracles.wide(x, other))
    y, rstd = oracles.rms_norm(total, gamma, 0.1)
    assert_exact(golden(pyaclnn.add_rms_norm, x, other, gamma, 0.1), (y, rstd, total))
    assert_exact(golden(pyaclnn.rms_norm_grad, other, x, rstd, gamma), oracles.rms_norm_grad(other, x, rstd, gamma))


def test_sums_without_terms_are_zero():
    nothing, weight = np.ones((0, 2, 3), np.float32), normal((4, 2, 1))
    assert_same(golden(pyaclnn.rms_norm_grad, nothing, nothing, nothing[..., :1], normal(3))[1], np.zeros(3))
    _, dw, db = golden(pyaclnn.convolution_backward, np.ones((0, 4, 3), np.float32), nothing, weight)
    assert_same(dw, np.zeros((4, 2, 1)))
    assert_same(db, np.zeros(4))


@given(generators, st.booleans(), st.booleans(), st.sampled_from(["NCHW", "NHWC"]))
def test_resizing_has_exact_coordinates(rng, align, scaled, format):
    original, resized, channels = rng.integers(1, 40, 2), rng.integers(41, 60, 2), rng.choice([1, 5, 70])
    original, resized = rng.permutation([original, resized])
    scales = (resized + 0.4) / original if scaled else (None, None)
    h, w = (oracles.bilinear_matrix(*a, align, s, np.float64) for *a, s in zip(original, resized, scales, strict=True))
    x, g = (rng.normal(size=(2, channels, *size)) for size in (original, resized))
    arrays = x, g, h @ x @ w.T, h.T @ g @ w
    x, g, y, dx = (np.ascontiguousarray(np.moveaxis(a, 1, format.index("C"))) for a in arrays)
    assert_exact([golden(pyaclnn.upsample_bilinear2d, x, resized, align, *scales, format=format)], [y])
    assert_exact([golden(pyaclnn.upsample_bilinear2d_backward, g, x.shape, align, *scales, format=format)], [dx])


def test_a_saturated_gate_keeps_the_digits_of_its_gradient():
    assert golden(pyaclnn.glu_backward, [1.0], [1.0, 50.0])[1] == pytest.approx(np.exp(-50), rel=1e-14, abs=0)


def test_arguments_are_never_changed():
    x1, x2, gamma = normal((3, 8), np.float16), normal((3, 8), np.float64, seed=1), normal(8, np.float16)
    counts, before = np.arange(3), [x1.copy(), x2.copy()]
    y, total, rstd = golden(pyaclnn.inplace_add_rms_norm, x1, gamma=gamma, x2=x2)
    assert_exact((y, rstd, total), (*oracles.rms_norm(x1 + x2, gamma), x1 + x2))
    assert_exact([golden(ops.mul, x1, x1, out=x1)], [oracles.wide(x1)[0] ** 2])
    assert_same(golden(ops.inplace_add, counts, counts, 2), 3 * np.arange(3))
    assert np.array_equal([x1, x2], before) and counts.tolist() == [0, 1, 2]


def test_a_function_of_several_operators():
    x, codes = normal(5, np.float16), HiFloat8Array.encode(normal(5))

    def chain(x):
        return ops.reduce_sum(ops.cat([ops.cast(ops.mul(x, codes), BF16), ops.add(x, x, 0.1)], 0), [0], False, BF16)

    assert_exact([golden(partial(chain, x))], [(oracles.wide(x)[0] * (codes.decode().astype(float) + 1.1)).sum()])
    assert golden(ops.cast, [2**24 + 1], np.float32) == [2**24 + 1]
    assert golden(ops.cast, codes, HiFloat8Array).tolist() == codes.decode().tolist()


def test_tensors_of_pytorch():
    x = pytest.importorskip("torch").arange(4).bfloat16()
    assert_same(golden(ops.inplace_add, x, x, 0.1), np.arange(4) + 0.1 * np.arange(4))
    assert x.tolist() == [0, 1, 2, 3]


def test_only_this_call_on_this_thread_is_exact():
    x = normal(4)
    assert golden(on_thread, lambda: pyaclnn.glu(x)).dtype == np.float32
    with refused(161002, "odd extent"):
        golden(pyaclnn.glu, x[:3])
    with refused(161002, "x has dtype INT64; it must be DOUBLE"):
        golden(pyaclnn.rms_norm, [1], [1])
    assert pyaclnn.glu(x).dtype == np.float32


def test_ctrl_c_never_leaves_exact_mode_on():
    run_python("""
        import pyaclnn, signal
        from pyaclnn.testing import golden
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        x = np.ones(2, "f4")
        golden(pyaclnn.glu, x)
        for delay in range(3000):
            try:
                signal.setitimer(signal.ITIMER_REAL, (100 + delay % 297) * 1e-6)
                while True:
                    golden(pyaclnn.glu, x)
            except KeyboardInterrupt:
                pass
            assert pyaclnn.ops.neg(x).dtype == x.dtype
    """)


def test_from_c():
    x, y, rstd, gamma = np.array([3.0, 4]), np.zeros(2), np.zeros(1), np.ones(2)
    x_, y_, rstd_, gamma_ = (tensor(a.shape, ffi.from_buffer(a), dtype="DOUBLE") for a in (x, y, rstd, gamma))
    assert lib.aclrefSetExact(True) is False
    try:
        assert launch("RmsNorm", x_, tensor([2]), 0, y_, rstd_) == 161002
        assert "gamma has dtype FLOAT; in an exact call" in message()
        status, size, executor = plan("RmsNorm", x_, gamma_, 0, y_, rstd_)
    finally:
        assert lib.aclrefSetExact(False) is True
    assert (status, lib.aclnnRmsNorm(ffi.NULL, size, executor, ffi.NULL)) == (0, 0)
    assert_exact([y], [x / np.sqrt(12.5)])
    assert launch("RmsNorm", x_, gamma_, 0, y_, rstd_) == 161002
