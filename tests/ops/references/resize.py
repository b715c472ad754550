"""The references of the resize family."""

import numpy as np
from support import oracles
from support.data import normal

from .ref import Ref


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


def resize_gradient():
    return normal((2, 3, 7, 9)), [7, 9], [2, 3, 4, 5], False, 0, 0


def sources(original, resized, scale):
    ratio = np.float32(1 / scale) if scale > 0 else np.float32(original) / np.float32(resized)
    return np.minimum((np.arange(resized, dtype=np.float32) * ratio).astype(int), original - 1)


def nearest(x, size, *scales):
    rows, columns = map(sources, x.shape[2:], size, scales or (0, 0))
    return x[:, :, rows[:, None], columns]


def nearest_gradient(grad, size, shape, *scales):
    out, (rows, columns) = np.zeros(shape), map(sources, shape[2:], size, scales)
    np.add.at(out, (slice(None), slice(None), rows[:, None], columns), grad)
    return out


REFERENCES = [
    Ref("aclnnUpsampleBilinear2d", resize, ulps=8, example=lambda: (normal((2, 3, 4, 5)), [7, 9], True, 0, 0)),
    Ref("aclnnUpsampleBilinear2dBackward", resize_backward, ulps=8, example=resize_gradient),
    Ref("aclnnUpsampleBilinear2dBackwardV2", resize_backward, ulps=8, example=resize_gradient),
    Ref("aclnnUpsampleNearest2d", nearest, ulps=0,
        cases=lambda t: [(t(2, 3, 5, 9), [13, 18]), (t(1, 2, 9, 20), [4, 7])]),
    Ref("aclnnUpsampleNearest2dV2", nearest, ulps=0, cases=lambda t: [(t(2, 3, 5, 9), [12, 13], 2.5, 1.5)]),
    Ref("aclnnUpsampleNearest2dBackward", nearest_gradient, ulps=8,
        cases=lambda t: [(t(2, 3, 12, 13), [12, 13], [2, 3, 5, 9], 2.5, -1)]),
]  # fmt: skip
