"""The references of the activation family."""

import math

import numpy as np
from support import oracles
from support.data import normal

from .common import TAME, erfc, same_shapes, sigmoid, softplus, summed_to
from .ref import Ref


def gelu(x):
    return x * erfc(-x / math.sqrt(2)) / 2


def gelu_gradient(grad, x):
    return grad * (erfc(-x / math.sqrt(2)) / 2 + x * np.exp(-x * x / 2) / math.sqrt(2 * math.pi))


def gelu_tanh(x):
    return x / 2 * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3)))


def gelu_tanh_gradient(grad, x):
    """Half of 1 + tanh(u) is sigmoid(2 u), which keeps its digits far below 0."""
    u, slope = math.sqrt(2 / math.pi) * (x + 0.044715 * x**3), math.sqrt(2 / math.pi) * (1 + 0.134145 * x * x)
    return grad * (sigmoid(2 * u) + 2 * x * sigmoid(2 * u) * sigmoid(-2 * u) * slope)


def elu_gradient(grad, alpha, scale, inner, is_result, x):
    return grad * np.where(
        x <= 0, inner * (x + alpha * scale if is_result else alpha * scale * np.exp(inner * x)), scale
    )


def mish_gradient(grad, x):
    squashed = np.tanh(softplus(x))
    return grad * (squashed + x * sigmoid(x) * (1 - squashed**2))


def by_channel(x, weight):
    return weight.reshape(-1, *[1] * (x.ndim - 2)) if x.ndim > 1 else weight.reshape(())


def prelu_gradient(grad, x, weight):
    slopes = by_channel(x, weight)
    return np.where(x > 0, grad, grad * slopes), summed_to(np.where(x > 0, 0, grad * x), slopes.shape).reshape(-1)


PRELU_SHAPES = [((4, 3, 5, 7), 3), ((70, 5), 5), ((3, 4, 9), 1), ((9,), 1)]


REFERENCES = [
    Ref("aclnnGlu", oracles.glu, ulps=8, example=lambda: (normal((3, 8, 5)), 1)),
    Ref("aclnnGluBackward", oracles.glu_backward, ulps=8, example=lambda: (normal((3, 4)), normal((3, 8)), -1)),
    Ref("aclnnRelu", lambda x: np.where(x < 0, 0, x), ulps=0),
    Ref("aclnnLeakyRelu", lambda x, slope: np.where(x > 0, x, x * slope), ulps=0, values=(0.25,)),
    Ref("aclnnThreshold", lambda x, bound, value: np.where(x <= bound, value, x), ulps=0, values=(2, 7)),
    Ref("aclnnHardtanh", np.clip, values=(1, 5)),
    Ref("aclnnElu", lambda x, alpha, scale, inner: scale * np.where(x > 0, x, alpha * np.expm1(x * inner)), ulps=4,
        values=(1.5, 0.75, 2)),
    Ref("aclnnGelu", gelu_tanh, ulps=4),
    Ref("aclnnGeluV2", lambda x, _: gelu(x), ulps=4, values=(0,)),
    Ref("aclnnSilu", lambda x: x * sigmoid(x), ulps=4),
    Ref("aclnnSoftplus", lambda x, beta, top: np.where(x * beta > top, x, np.log1p(np.exp(x * beta)) / beta), ulps=4,
        values=(2, 5)),
    Ref("aclnnHardsigmoid", lambda x: np.clip(x + 3.0, 0, 6) / 6, ulps=2),
    Ref("aclnnHardswish", lambda x: x * np.clip(x + 3, 0, 6) / 6, ulps=2),
    Ref("aclnnSwiGlu", lambda x, dim: (lambda a, b: a * sigmoid(a) * b)(*np.split(x, 2, dim)), ulps=8,
        cases=lambda t: [(t(3, 80), -1), (t(4, 5, 3), 0)]),
    Ref("aclnnGeGluV3", lambda x, dim, tanh, left: (lambda a, b, f=(gelu, gelu_tanh)[tanh]: (f(a) * b, f(a)))(
        *np.split(x, 2, dim)[:: 1 if left else -1]), ulps=8, roundings=1, extremes=False,
        cases=lambda t: [(t(3, 80), -1, 0, True), (t(4, 5, 3), 0, 1, False)]),
    Ref("aclnnThresholdBackward", lambda grad, x, bound: np.where(x <= bound, 0, grad), ulps=0),
    Ref("aclnnLeakyReluBackward", lambda grad, x, slope, _: np.where(x > 0, grad, grad * slope), ulps=0,
        values=(0.25, False)),
    Ref("aclnnGeluBackward", gelu_tanh_gradient, ulps=64),
    Ref("aclnnGeluBackwardV2", lambda grad, x, _: gelu_gradient(grad, x), ulps=8, values=("none",)),
    Ref("aclnnSigmoidBackward", lambda grad, y: grad * (1 - y) * y, ulps=4),
    Ref("aclnnTanhBackward", lambda grad, y: grad * (1 - y * y), ulps=8),
    Ref("aclnnSiluBackward", lambda grad, x: grad * sigmoid(x) * (1 + x * (1 - sigmoid(x))), ulps=16),
    Ref("aclnnHardtanhBackward", lambda grad, x, low, high: np.where((x <= low) | (x >= high), 0, grad), ulps=0,
        cases=lambda t: [(t(5, 70), t(5, 70), -1, 2)]),
    Ref("aclnnEluBackward", elu_gradient, ulps=8,
        cases=lambda t: [(t(5, 70), 1.5, 0.75, 2, is_result, t(5, 70)) for is_result in (False, True)]),
    Ref("aclnnSoftplusBackward", lambda grad, x, beta, top: np.where(x * beta > top, grad, grad * sigmoid(x * beta)),
        ulps=8,
        cases=lambda t: [(t(5, 70), t(5, 70), 2, 5)]),
    Ref("aclnnHardsigmoidBackward", lambda grad, x: np.where(np.abs(x) < 3, grad / 6, 0),
        cases=lambda t: [(t(5, 70), t(5, 70))]),
    Ref("aclnnHardswishBackward", lambda grad, x: np.where(x < -3, 0, np.where(x <= 3, grad * (x / 3 + 0.5), grad)),
        ulps=4,
        cases=lambda t: [(t(5, 70), t(5, 70))]),
    Ref("aclnnAddRelu", lambda a, b, alpha: np.maximum(a + alpha * b, 0), ulps=4, **TAME),
    Ref("aclnnCelu", lambda x, alpha: np.where(x > 0, x, alpha * np.expm1(x / alpha)), ulps=4),
    Ref("aclnnHardshrink", lambda x, bound: np.where(np.abs(x) <= bound, 0, x), ulps=0),
    Ref("aclnnSoftshrink", lambda x, bound: np.where(np.abs(x) <= bound, 0, x - np.sign(x) * bound)),
    Ref("aclnnMish", lambda x: x * np.tanh(softplus(x)), ulps=4),
    Ref("aclnnLogSigmoid", lambda x: -softplus(-x), ulps=4),
    Ref("aclnnLogSigmoidForward", lambda x: (-softplus(-x), np.zeros(0)), ulps=4, cases=same_shapes(1)),
    Ref("aclnnPrelu", lambda x, weight: np.where(x > 0, x, x * by_channel(x, weight)),
        cases=lambda t: [(t(*shape), t(count)) for shape, count in PRELU_SHAPES] + [(t(2, 3, 4), t(1, 3, 1))]),
    Ref("aclnnHardshrinkBackward", lambda grad, x, bound: np.where(np.abs(x) <= bound, 0, grad), ulps=0),
    Ref("aclnnSoftshrinkBackward", lambda grad, x, bound: np.where(np.abs(x) <= bound, 0, grad), ulps=0),
    Ref("aclnnHardswishBackwardV2", lambda grad, x: np.where(x <= -3, 0, np.where(x < 3, grad * (x / 3 + 0.5), grad)),
        ulps=4, cases=lambda t: [(t(5, 70), t(5, 70)), (t(2), np.array([-3, 3], t.dtype))]),
    Ref("aclnnMishBackward", mish_gradient, ulps=16, **TAME),
    Ref("aclnnLogSigmoidBackward", lambda grad, x, _: grad * sigmoid(-x), ulps=4,
        cases=lambda t: [(t(5, 70), t(5, 70), t(0))]),
    Ref("aclnnPreluBackward", prelu_gradient, ulps=16, **TAME,
        cases=lambda t: [(t(*shape), t(*shape), t(count)) for shape, count in PRELU_SHAPES]),
]  # fmt: skip
