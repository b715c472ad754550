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


def magnitude(x):
    """Unlike np.abs, it carries along the tiny imaginary part with which resize_grids.py takes derivatives."""
    return np.where(x.real < 0, -x, x)


def triangle(distance):
    return np.where(np.abs(distance.real) < 1, 1 - magnitude(distance), 0)


def cubic(distance, a=-0.75):
    d = magnitude(distance)
    return np.where(
        d.real < 1, ((a + 2) * d - (a + 3)) * d * d + 1, np.where(d.real < 2, a * (((d - 5) * d + 8) * d - 4), 0)
    )


def step_of(original, resized, scale, align):
    if align:
        return (original - 1) / (resized - 1) if resized > 1 else 0
    return 1 / scale if scale > 0 else original / resized


def nearest_matrix(shift):
    def matrix(original, resized, scale):
        places = (np.arange(resized, dtype=np.float32) + np.float32(shift)) * np.float32(
            step_of(original, resized, scale, False)
        )
        return np.eye(original)[np.minimum(places.astype(int), original - 1)]

    return matrix


def filter_matrix(weight):
    """Taps beyond an edge take the edge's value."""

    def matrix(original, resized, scale, align):
        shift, taps = 0 if align else 0.5, np.arange(-3, original + 3)
        places = (np.arange(resized) + shift) * step_of(original, resized, scale, align) - shift
        return weight(places[:, None] - taps) @ np.eye(original)[np.clip(taps, 0, original - 1)]

    return matrix


def antialias_matrix(weight):
    """The filter widens with the step, and taps beyond an edge do not count."""

    def matrix(original, resized, scale, align):
        step = step_of(original, resized, scale, align)
        weights = weight(((np.arange(resized)[:, None] + 0.5) * step - np.arange(original) - 0.5) / max(step, 1))
        return weights / weights.sum(1, keepdims=True)

    return matrix


def along_each_axis(x, matrices):
    for matrix in matrices:
        x = np.moveaxis(x, 2, -1) @ matrix.T
    return x


def resizing(name, backward_name, axes, matrix, flags=((),)):
    """The references of a resize and its gradient. `flags` has the values of alignCorners, if there is one."""

    def matrices(shape, size, *rest):
        return [matrix(*extents, *rest[:-axes]) for extents in zip(shape[2:], size, rest[-axes:], strict=True)]

    def forward(x, size, *rest):
        return along_each_axis(x, matrices(x.shape, size, *rest))

    def backward(grad, size, shape, *rest):
        return along_each_axis(grad, [each.T for each in matrices(shape, size, *rest)])

    sizes = [
        ((3, 5, 9), (7, 13, 18), -1),
        ((4, 9, 20), (3, 4, 7), -1),
        ((3, 5, 9), (4, 8, 14), 1.6),
        ((2, 1, 3), (1, 4, 1), -1),
    ]
    settings = [
        ((2, 3, *old[-axes:]), list(new[-axes:]), (*flag, *[scale] * axes))
        for old, new, scale in sizes
        for flag in flags
    ]
    facts = {"ulps": 32, "extremes": False}
    return [
        Ref(f"aclnnUpsample{name}", forward, cases=lambda t: [(t(*old), new, *rest) for old, new, rest in settings],
            **facts),
        Ref(f"aclnnUpsample{backward_name}", backward, **facts,
            cases=lambda t: [(t(2, 3, *new), new, list(old), *rest) for old, new, rest in settings]),
    ]  # fmt: skip


ALIGNED_OR_NOT = [(False,), (True,)]


REFERENCES = [
    Ref("aclnnUpsampleBilinear2d", resize, ulps=8, example=lambda: (normal((2, 3, 4, 5)), [7, 9], True, 0, 0)),
    Ref("aclnnUpsampleBilinear2dBackward", resize_backward, ulps=8, example=resize_gradient),
    Ref("aclnnUpsampleBilinear2dBackwardV2", resize_backward, ulps=8, example=resize_gradient),
    Ref("aclnnUpsampleNearest2d", nearest, ulps=0,
        cases=lambda t: [(t(2, 3, 5, 9), [13, 18]), (t(1, 2, 9, 20), [4, 7])]),
    Ref("aclnnUpsampleNearest2dV2", nearest, ulps=0, cases=lambda t: [(t(2, 3, 5, 9), [12, 13], 2.5, 1.5)]),
    Ref("aclnnUpsampleNearest2dBackward", nearest_gradient, ulps=8,
        cases=lambda t: [(t(2, 3, 12, 13), [12, 13], [2, 3, 5, 9], 2.5, -1)]),
    *resizing("Nearest1dV2", "Nearest1dBackward", 1, nearest_matrix(0)),
    *resizing("Nearest3d", "Nearest3dBackward", 3, nearest_matrix(0)),
    *(ref for axes in (1, 2, 3)
      for ref in resizing(f"NearestExact{axes}d", f"NearestExact{axes}dBackward", axes, nearest_matrix(0.5))),
    *resizing("Linear1d", "Linear1dBackward", 1, filter_matrix(triangle), ALIGNED_OR_NOT),
    *resizing("Trilinear3d", "Trilinear3dBackward", 3, filter_matrix(triangle), ALIGNED_OR_NOT),
    *resizing("Bicubic2d", "Bicubic2dBackward", 2, filter_matrix(cubic), ALIGNED_OR_NOT),
    *resizing("Bilinear2dAA", "Bilinear2dAABackward", 2, antialias_matrix(triangle), ALIGNED_OR_NOT),
    *resizing("Bicubic2dAA", "Bicubic2dAAGrad", 2, antialias_matrix(lambda d: cubic(d, -0.5)), ALIGNED_OR_NOT),
]  # fmt: skip
