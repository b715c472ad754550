"""The references of the conv family."""

import numpy as np
from support import oracles
from support.data import normal

from .common import TAME, adjoint
from .ref import Ref


def layer():
    return normal((2, 4, 7, 6)), normal((6, 2, 3, 2), seed=1)


def convolution(x, w, bias, stride, padding, *rest):
    return oracles.convolution(x, w, bias, stride, [(p, p) for p in padding], *rest[:-1])


def convolution_backward(g, x, w, _, *rest):
    attributes = *rest[:-2], rest[-1]
    dx = adjoint(lambda unit: convolution(unit, w, None, *attributes), g, x.shape)
    return dx, adjoint(lambda unit: convolution(x, unit, None, *attributes), g, w.shape), g.sum((0, 2, 3))


CONV_ATTRIBUTES = [2, 1], [1, 0], [1, 2], False, [0, 0], 2


def depthwise(x, w, _, bias, stride, padding, dilation, math_type):
    return convolution(x, w, bias, stride, padding, dilation, False, [0, 0], x.shape[1], math_type)


def time_major(x, w, bias, pad, *_):
    padded = np.pad(x, [(pad, pad), (0, 0), (0, 0)])
    return sum(padded[tap : len(padded) - len(w) + 1 + tap] @ w[tap] for tap in range(len(w))) + bias


def time_major_gradients(g, x, w, _, pad, __):
    dx = adjoint(lambda unit: time_major(unit, w, 0, pad), g, x.shape)
    return dx, adjoint(lambda unit: time_major(x, unit, 0, pad), g, w.shape), g.sum((0, 1))


REFERENCES = [
    Ref("aclnnConvolution", convolution, ulps=8, example=lambda: (*layer(), normal(6), *CONV_ATTRIBUTES, 0)),
    Ref("aclnnConvolutionBackward", convolution_backward, ulps=8,
        example=lambda: (normal((2, 6, 4, 4)), *layer(), None, *CONV_ATTRIBUTES, [True] * 3, 0)),
    Ref("aclnnConvDepthwise2d", depthwise, ulps=8, **TAME,
        cases=lambda t: [(t(2, 3, 7, 9), t(6, 1, 3, 2), [3, 2], bias, *CONV_ATTRIBUTES[:3], 0)
                         for bias in (t(6), None)]),
    Ref("aclnnConvTbc", time_major, ulps=8, **TAME,
        cases=lambda t: [(t(9, 2, 5), t(3, 5, 4), t(4), pad, 0) for pad in (0, 2)]),
    Ref("aclnnConvTbcBackward", time_major_gradients, ulps=8, **TAME,
        cases=lambda t: [(t(7 + 2 * pad, 2, 4), t(9, 2, 5), t(3, 5, 4), t(4), pad, 0) for pad in (0, 2)]),
]  # fmt: skip
