"""The references of the conv family."""

import numpy as np
from support import oracles
from support.data import normal

from .ref import Ref


def layer():
    return normal((2, 4, 7, 6)), normal((6, 2, 3, 2), seed=1)


def convolution(x, w, bias, stride, padding, *rest):
    return oracles.convolution(x, w, bias, stride, [(p, p) for p in padding], *rest[:-1])


def convolution_backward(g, x, w, _, *rest):
    """A convolution is linear, so each element's gradient is its effect on its own."""
    attributes = *rest[:-2], rest[-1]
    units = [np.eye(a.size).reshape(-1, *a.shape) for a in (x, w)]
    dx = [np.vdot(g, convolution(unit, w, None, *attributes)) for unit in units[0]]
    dw = [np.vdot(g, convolution(x, unit, None, *attributes)) for unit in units[1]]
    return np.reshape(dx, x.shape), np.reshape(dw, w.shape), g.sum((0, 2, 3))


CONV_ATTRIBUTES = [2, 1], [1, 0], [1, 2], False, [0, 0], 2


REFERENCES = [
    Ref("aclnnConvolution", convolution, ulps=8, example=lambda: (*layer(), normal(6), *CONV_ATTRIBUTES, 0)),
    Ref("aclnnConvolutionBackward", convolution_backward, ulps=8,
        example=lambda: (normal((2, 6, 4, 4)), *layer(), None, *CONV_ATTRIBUTES, [True] * 3, 0)),
]  # fmt: skip
