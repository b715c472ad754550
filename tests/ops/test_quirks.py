"""Where the general operators differ between A2 and 950, or from PyTorch, with values that are worked by hand."""

import numpy as np
import pytest
from support.data import A2, A5, BF16, f32, refused

import pyaclnn
from pyaclnn import ops

REFUSED = object()
ONES = np.ones((1, 1, 5, 5), np.float32)


def f16(*values):
    return np.float16(values)


def i32(*values):
    return np.int32(values)


def saved_statistic():
    return ops.batch_norm(f32(0, 4, shape=(2, 1)), None, None, None, None, True, 0.1, 12)[-1]


def frames(length):
    x = np.ones((1, 1, length), np.float32)
    return pyaclnn.convolution(x + 2**-14, x, stride=length, cube_math_type=1)


# The call, and its one result on A2 and on 950.
DIFFERENCES = {
    "Adds rounds its scalar": (lambda: ops.adds(f16(-1), 1 + 2**-12, 1), 0, 2**-12),
    "Muls rounds its scalar": (lambda: ops.muls(f16(3), 683.25), 2048, 2050),
    "Rsub rounds the scaled term": (lambda: ops.rsub(f16(683), f16(2048), 3), 0, -1),
    "Lerps rounds its weight": (lambda: ops.lerps(f16(-1), f16(1), 0.5 + 2**-13), 0, 2**-12),
    "Divs multiplies by the reciprocal": (lambda: ops.divs(f32(41), 41.0), 1, 1 - 2**-24),
    "Divs divides integers": (lambda: ops.divs(i32(41), 41.0), 1, 1),
    "Divs takes its reciprocal in double": (lambda: ops.divs(f32(1), 0.001), 1 / np.float32(0.001), 1000),
    "Sub widens to scale": (lambda: ops.sub(f16(2048), f16(0.25), 2, out=f32(0)), 2047.5, 2048),
    "Addcmul rounds each step": (lambda: ops.addcmul(f16(-2048), f16(683), f16(3), 1), 0, 1),
    "Addcdiv rounds each step": (lambda: ops.addcdiv(f16(-683), f16(2048), f16(3), 1), -0.5, np.float16(-1 / 3)),
    "Linspace of INT64 passes FLOAT": (lambda: ops.linspace(0, 1.9, 4, out=np.zeros(4, int))[2], 1, 1),
    "a norm of DOUBLE passes FLOAT": (lambda: ops.linalg_vector_norm([1 + 2**-30], 2.0, [0], False, float), 1, REFUSED),
    "a norm of integers": (lambda: ops.linalg_vector_norm(i32(3, 4), 2.0, [0], False, "f4"), 5, REFUSED),
    "GeluBackward promotes": (lambda: ops.gelu_backward(i32(4), f32(0)), 2, 2),
    "long frames are not rounded to HF32": (lambda: frames(64), 64 + 2**-8, 64),
    "short frames are": (lambda: frames(63), 63, 63),
    "Div truncates into an integer": (lambda: ops.div(i32(7), i32(2), out=i32(0)), 3, REFUSED),
    "DivMod divides INT64 in FLOAT": (lambda: ops.div_mod(np.int64([2**24 + 1]), np.int64([1]), 1), 2**24, 2**24 + 1),
    "DivMod truncates a rounded quotient": (lambda: ops.div_mod(f16(6140), f16(3), 1), 2047, 2046),
    "an integer remainder by 0": (lambda: ops.remainder_tensor_tensor(i32(7), i32(0)), 7, -1),
    "a negative exponent of integers": (lambda: ops.pow_tensor_scalar(i32(2), -1), 0, REFUSED),
    "rank 0 yields in a comparison": (lambda: ops.eq_tensor(f16(1), np.array(1 + 2**-12)), False, True),
    "GeScalar widens": (lambda: ops.ge_scalar(f16(1), 1 + 2**-12), False, True),
    "Maximum casts freely": (lambda: ops.maximum(f32(2.5), f32(1), out=i32(0)), REFUSED, 2),
    "Clamp works in the dtype of out": (lambda: ops.clamp(f16(0), 1 + 2**-12, None, out=f32(0)), 1 + 2**-12, 1),
    "SiluBackward broadcasts": (lambda: ops.silu_backward(f32(2, 2), f32(0))[:1], REFUSED, 1),
    "Foreach takes a FLOAT scalar": (lambda: ops.foreach_mul_scalar_v2([f16(3)], np.float32(2))[0], REFUSED, 6),
    "ForeachNorm has a maximum": (lambda: ops.foreach_norm([f32(3, -4)], np.inf)[0], 5, 4),
    "a variance rounds its mean": (lambda: ops.var_correction(f16(2048, 2050), [0], 0, False), 2, 1),
    "saveInvstd is the variance": (saved_statistic, 4, 0.25),
    "Argsort of one BF16": (lambda: ops.argsort(np.ones(1, BF16), 0, False), REFUSED, 0),
    "IndexFill passes FLOAT": (lambda: ops.index_fill_tensor(i32(0), 0, [0], 2**24 + 1), 2**24, 2**24 + 1),
    "Bernoulli needs whole blocks": (lambda: ops.bernoulli(f32(0), 1.0, 0, 3), 1, REFUSED),
    "max pooling dilates": (lambda: ops.max_pool2d_with_indices(ONES, [3], [1], [0], [2], False)[0], REFUSED, 1),
    "AvgPool2d in FLOAT16": (lambda: ops.avg_pool2d(ONES + 2**-12, [5], [1], [0], False, True, 0, 2), 1, 1 + 2**-12),
    "AvgPool2d has no HF32": (lambda: ops.avg_pool2d(ONES, [5], [1], [0], False, True, 0, 3), REFUSED, 1),
}


@pytest.mark.parametrize("name", DIFFERENCES)
def test_differences(name):
    call, *results = DIFFERENCES[name]
    for soc, expected in zip((A2, A5), results, strict=True):
        pyaclnn.set_soc(soc)
        if expected is REFUSED:
            with refused(161002, "aclnn"):
                call()
        else:
            assert call().item() == expected, soc


def test_gelu_is_the_tanh_form():
    assert ops.gelu(f32(2)) == ops.gelu_v2(f32(2), 1) != ops.gelu_v2(f32(2), 0) == ops.gelu_v2(f32(2), 7)


def test_batch_norm_reads_back_the_statistic_that_it_saved():
    x, grad, gradients = f32(0, 4, 9, shape=(3, 1)), f32(1, -2, 5, shape=(3, 1)), []
    for soc in A2, A5:
        pyaclnn.set_soc(soc)
        *_, mean, saved = ops.batch_norm(x, None, None, None, None, True, 0.1, 0.5)
        gradients.append(ops.batch_norm_backward(grad, x, None, None, None, mean, saved, True, 0.5, [True] * 3)[0])
    np.testing.assert_array_equal(*gradients)


def test_a_loss_scale_does_not_grow_to_infinity():
    scale, steps = ops.amp_update_scale(f32(2**126, 2**127), np.int32([1, 1]), f32(0, 0), 2, 0.5, 2)
    assert (scale.tolist(), steps.tolist()) == ([2**127, 2**127], [0, 0])


def test_the_default_target_computes_any_foreach_norm():
    assert ops.foreach_norm([f32(3, -4)], 3.0)[0].item() == pytest.approx(91 ** (1 / 3))
    assert ops.foreach_norm([f32(3, -4)], np.inf)[0].item() == 4
