"""The core operators and their companions, whose own files go deeper."""

import numpy as np
import oracles
from support import f32, normal

from .ref import Ref


def rows(count):
    return [*(normal((3, 5, 40), seed=seed) for seed in range(count)), normal(40)]


def add_rms_norm(x1, x2, gamma, epsilon):
    return *oracles.rms_norm(x1 + x2, gamma, epsilon), x1 + x2


def inplace_add_rms_norm(*arguments):
    y, rstd, total = add_rms_norm(*arguments)
    return y, total, rstd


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


def resize_matrices(original, resized, align):
    return (
        oracles.bilinear_matrix(*sizes, align, real=np.float64) for sizes in zip(original[2:], resized, strict=True)
    )


def resize(x, size, align, *_):
    vertical, horizontal = resize_matrices(x.shape, size, align)
    return vertical @ x @ horizontal.T


def resize_backward(g, size, input_size, align, *_):
    vertical, horizontal = resize_matrices(input_size, size, align)
    return vertical.T @ g @ horizontal


def unpooling():
    return f32(1, 2, shape=(1, 1, 1, 2)), np.array([[[[3, 0]]]]), [1, 2, 2], [1, 1, 1], [0, 0, 0]


def resize_gradient():
    return normal((2, 3, 7, 9)), [7, 9], [2, 3, 4, 5], False, 0, 0


CONV_ATTRIBUTES = [2, 1], [1, 0], [1, 2], False, [0, 0], 2

REFERENCES = [
    Ref("aclnnGlu", oracles.glu, ulps=8, example=lambda: (normal((3, 8, 5)), 1)),
    Ref("aclnnGluBackward", oracles.glu_backward, ulps=8, example=lambda: (normal((3, 4)), normal((3, 8)), -1)),
    Ref("aclnnRmsNorm", oracles.rms_norm, ulps=8, example=lambda: (*rows(1), 1e-5)),
    Ref("aclnnAddRmsNorm", add_rms_norm, ulps=8, example=lambda: (*rows(2), 1e-5)),
    Ref("aclnnInplaceAddRmsNorm", inplace_add_rms_norm, ulps=8, example=lambda: (*rows(2), 1e-5)),
    Ref("aclnnRmsNormGrad", oracles.rms_norm_grad, ulps=8,
        example=lambda: (*rows(2)[:2], normal((3, 5, 1)), normal(40))),
    Ref("aclnnMaxUnpool3d", lambda *_: np.reshape([2.0, 0, 0, 1], (1, 1, 2, 2)), example=unpooling,
        takes_any_data=False),
    Ref("aclnnMaxUnpool3dBackward", lambda *_: np.reshape([8.0, 5], (1, 1, 1, 2)),
        example=lambda: (f32(5, 6, 7, 8, shape=(1, 1, 2, 2)), *unpooling()), takes_any_data=False),
    Ref("aclnnConvolution", convolution, ulps=8, example=lambda: (*layer(), normal(6), *CONV_ATTRIBUTES, 0)),
    Ref("aclnnConvolutionBackward", convolution_backward, ulps=8,
        example=lambda: (normal((2, 6, 4, 4)), *layer(), None, *CONV_ATTRIBUTES, [True] * 3, 0)),
    Ref("aclnnUpsampleBilinear2d", resize, ulps=8, example=lambda: (normal((2, 3, 4, 5)), [7, 9], True, 0, 0)),
    Ref("aclnnUpsampleBilinear2dBackward", resize_backward, ulps=8, example=resize_gradient),
    Ref("aclnnUpsampleBilinear2dBackwardV2", resize_backward, ulps=8, example=resize_gradient),
]  # fmt: skip
