"""Softmax, losses, matrix products, pooling and resizing."""

import numpy as np

from .ref import Ref
from .windows import (
    adaptive_avg_pool,
    adaptive_avg_pool_gradient,
    adaptive_max_pool,
    avg_pool,
    avg_pool_gradient,
    max_pool_with_indices,
)


def log_softmax(x, dim):
    shifted = x - x.max(dim, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(dim, keepdims=True))


def lines(count):
    shapes = [((9, 70), -1), ((3, 21, 40), 1), ((2, 2100), 1), ((1100, 35), 0), ((5, 1), 1)]
    return lambda t: [(*(t(*shape) for _ in range(count)), dim) for shape, dim in shapes]


def reduced(losses, reduction):
    return [np.asarray, np.mean, np.sum][reduction](losses)


def cross_entropy(x, labels):
    return -(labels * log_softmax(x, 1)).sum(1), np.exp(log_softmax(x, 1)) - labels


def matrices(*shapes):
    return lambda t: [(t(*a), t(*b), 0) for a, b in shapes] + [(t(*a), t(*b[::-1]).T, 0) for a, b in shapes]


def addition(x, a, b, beta, alpha, _):
    return (beta * x if beta else 0) + alpha * (a @ b)


def additions(*batch):
    ways = [((70,), 1, 1), ((*batch, 9, 70), 0.5, 2), ((9, 1), 0, -1.5), ((), 1, 1)]
    square = (*batch, 200, 200)
    return lambda t: [
        *((t(*shape), t(*batch, 9, 33), t(*batch, 33, 70), beta, alpha, 0) for shape, beta, alpha in ways),
        (t(*square), t(*square), t(*square), 0.5, 2, 0),
    ]


def quantised_product(x, weight, scale, offset, _, __, bias, group):
    if weight.shape[1] != scale.shape[-1]:
        weight = ((weight[..., None] >> 4 * np.arange(8) & 15 ^ 8) - 8).reshape(len(weight), -1)
    rows = np.arange(len(weight)) // (group or len(weight))
    expanded = (weight + (0 if offset is None else np.atleast_2d(offset)[rows])) * np.atleast_2d(scale)[rows]
    return x @ expanded + (0 if bias is None else bias)


def quantised_products(t):
    bytes_, words = t.index(256, 100, 70).astype(np.int8), t.index(2**32, 96, 3).astype(np.int32)
    return [
        (t(9, 100), bytes_, t(70) / 64, t(70), None, None, None, 0),
        (t(1, 100), np.asfortranarray(bytes_), t(4, 70) / 64, None, None, None, t(70), 32),
        (t(30, 100), np.asfortranarray(bytes_), t(2, 70) / 64, t(2, 70), None, None, t(1, 70), 64),
        (t(2, 96), t.as_it_is(words), t(3, 24), None, None, None, None, 32),
    ]


def solve(b, a, upper, transpose, unit):
    triangle = np.triu(a) if upper else np.tril(a)
    if unit:
        triangle = np.where(np.eye(a.shape[-1]), 1, triangle)
    x = np.linalg.solve(triangle.mT if transpose else triangle, b)
    return x, np.broadcast_to(a, (*x.shape[:-2], *a.shape[-2:]))


def systems(t):
    a = t(3, 1, 9, 9) / 8 + 4 * np.eye(9, dtype=t.dtype)
    return [
        (t(2, 9, 21), a, True, False, False),
        (t(9, 1), a, True, True, False),
        (t(9, 4), a, False, False, t.dtype is np.float32),
    ]


WINDOWS = [([3, 3], [2, 2], [1, 1], [1, 1], False), ([2], [], [0], [1], True), ([3, 2], [1, 3], [1, 0], [2, 1], True)]
VOLUMES = [([2, 3, 3], [2, 2, 1], [1, 1, 0], [1, 2, 1], True)]
MEANS = [
    ([3, 3], [2, 2], [1, 1], True, True, 0),
    ([2, 4], [], [1, 2], False, False, 0),
    ([3], [1], [0], False, True, 5),
]


def pooling(settings, *extents):
    return lambda t: [(t(*batch, 3, *extents), *setting) for setting in settings for batch in ((), (2,))]


def with_gradient(forward, cases, oracle):
    """Each case of the forward operator, with a gradient before it, and its indices if it has some."""

    def made(t):
        results = [(forward(*case), case) for case in cases(t)]
        return [
            (t(*y[0].shape), x, y[1], *rest) if isinstance(y, tuple) else (t(*y.shape), x, *rest)
            for y, (x, *rest) in results
        ]

    return {"cases": made, "oracle": oracle, "ulps": 8}


def max_gradient(grad, x, indices, kernel=(), *_):
    out = np.zeros(x.shape).reshape(-1, np.prod(x.shape[-max(len(kernel), 2) :]))
    np.add.at(out, (np.arange(len(out))[:, None], indices.reshape(len(out), -1)), grad.reshape(len(out), -1))
    return out.reshape(x.shape)


def as_mask(indices, kernel):
    """ATen's indices as dense INT32, at the start of the room that a mask has."""
    rows, columns = np.broadcast_to(kernel, 2)
    mask = np.zeros(
        (*indices.shape[:-2], rows * columns, 32 * (-(-indices.shape[-2] * indices.shape[-1] // 16) + 1)), np.int8
    )
    mask.reshape(-1)[: 4 * indices.size] = indices.astype(np.int32).reshape(-1).view(np.int8)
    return mask


def max_pool_with_mask(x, kernel, *rest):
    y, indices = max_pool2d(x, kernel, *rest)
    return y, as_mask(indices, kernel)


def mask_gradient(grad, x, mask, *_):
    return max_gradient(grad, x, mask.astype(np.int8).reshape(-1)[: 4 * grad.size].view(np.int32))


def max_pool(x, kernel, stride, _, pads, __, ___):
    top, left, bottom, right = pads
    padded = np.pad(x, [(0, 0), (0, 0), (top, bottom), (left, right)], "edge")
    return np.lib.stride_tricks.sliding_window_view(padded, kernel, (2, 3))[:, :, :: stride[0], :: stride[1]].max(
        (4, 5)
    )


def im2col(x, kernel, dilation, padding, stride):
    padded = np.pad(x, [(0, 0)] * (x.ndim - 2) + [(p, p) for p in padding])
    reach = [(k - 1) * d + 1 for k, d in zip(kernel, dilation, strict=True)]
    windows = np.lib.stride_tricks.sliding_window_view(padded, reach, (-2, -1))
    taps = np.moveaxis(windows[..., :: stride[0], :: stride[1], :: dilation[0], :: dilation[1]], (-2, -1), (-4, -3))
    return taps.reshape(*x.shape[:-3], -1, taps.shape[-2] * taps.shape[-1])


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


max_pool2d, max_pool3d = max_pool_with_indices(2), max_pool_with_indices(3)
ADAPTIVE = pooling([([4, 7],), ([1, 1],), ([13, 2],)], 9, 20)
AVERAGED = pooling([(*setting, 0) for setting in MEANS], 9, 20)
TAME = {"extremes": False}


def updated_scale(scale, steps, found, growth, backoff, interval):
    is_due = steps + 1 == interval
    return scale * np.where(found, backoff, np.where(is_due, growth, 1)), np.where(is_due | (found != 0), 0, steps + 1)


REFERENCES = [
    Ref("aclnnSoftmax", lambda x, dim: np.exp(log_softmax(x, dim)), cases=lines(1)),
    Ref("aclnnLogSoftmax", log_softmax, ulps=4, cases=lines(1)),
    Ref("aclnnSoftmaxBackward", lambda grad, y, dim: y * (grad - (grad * y).sum(dim, keepdims=True)), ulps=16,
        cases=lines(2)),
    Ref("aclnnLogSoftmaxBackward", lambda grad, y, dim: grad - np.exp(y) * grad.sum(dim, keepdims=True), ulps=64,
        cases=lines(2), **TAME),
    Ref("aclnnAmpUpdateScale", updated_scale,
        cases=lambda t: [(t.positive(40), t.index(4, 40).astype("i4"), t.mask(40).astype(t.dtype), 2.5, 0.3, 3)]),
    Ref("aclnnMseLoss", lambda x, target, reduction: reduced((x - target) ** 2, reduction), ulps=4,
        cases=lambda t: [(t(9, 1), t(70), reduction) for reduction in range(3)]),
    Ref("aclnnMseLossBackward", lambda grad, x, target,
        reduction: (x - target) * grad * (2 / x.size if reduction == 1 else 2), ulps=4,
        cases=lambda t: [(t(9, 70), t(9, 70), t(70), 0), (t(), t(9, 70), t(9, 70), 1)]),
    Ref("aclnnSoftmaxCrossEntropyWithLogits", cross_entropy, ulps=16, cases=lambda t: [(t(9, 70), t.positive(9, 70))],
        **TAME),

    Ref("aclnnMm", lambda a, b, _: a @ b, ulps=32,
        cases=matrices(((31, 300), (300, 70)), ((1, 70), (70, 45)), ((50, 33), (33, 3)), ((4, 0), (0, 5)),
                         ((3, 1), (1, 3)))),
    Ref("aclnnBatchMatMul", lambda a, b, _: a @ b, ulps=32,
        cases=matrices(((3, 9, 33), (3, 33, 70)), ((3, 9, 33), (1, 33, 7)))),
    Ref("aclnnMatmul", lambda a, b, _: a @ b, ulps=32,
        cases=matrices(((2, 1, 9, 33), (3, 33, 20)), ((2, 3, 9, 33), (33,)), ((33,), (2, 33, 5)), ((70,), (70,)))),
    Ref("aclnnMv", lambda a, b, _: a @ b, ulps=32, cases=matrices(((45, 70), (70,)))),
    Ref("aclnnDot", np.dot, ulps=32, cases=lambda t: [(t(1100), t(1100)), (t(0), t(0))]),
    Ref("aclnnAddmm", addition, ulps=32, roundings=2, cases=additions()),
    Ref("aclnnBaddbmm", addition, ulps=32, roundings=2, cases=additions(2)),
    Ref("aclnnWeightQuantBatchMatmulV2", quantised_product, ulps=32, roundings=1, cases=quantised_products, **TAME),
    Ref("aclnnTriangularSolve", solve, ulps=16, cases=systems, **TAME),

    Ref("aclnnMaxPool", max_pool, ulps=0, cases=lambda t: [(t(2, 3, 9, 20), [3, 2], [2, 1], 0, [1, 0, 2, 1], [1, 1],
            0)]),
    Ref("aclnnMaxPool2dWithIndices", max_pool2d, ulps=0, cases=pooling(WINDOWS, 9, 20)),
    Ref("aclnnMaxPool2dWithMask", max_pool_with_mask, ulps=0, cases=pooling(WINDOWS[:2], 9, 20)),
    Ref("aclnnMaxPool3dWithArgmax", max_pool3d, ulps=0, cases=pooling(VOLUMES, 5, 6, 7)),
    Ref("aclnnAdaptiveMaxPool2d", adaptive_max_pool, ulps=0, cases=ADAPTIVE),
    Ref("aclnnMaxPool2dWithIndicesBackward", **with_gradient(max_pool2d, pooling(WINDOWS, 9, 20), max_gradient)),
    Ref("aclnnMaxPool2dWithMaskBackward", **with_gradient(max_pool_with_mask, pooling(WINDOWS[:2], 9, 20),
            mask_gradient), takes_any_data=False),
    Ref("aclnnMaxPool3dWithArgmaxBackward", **with_gradient(max_pool3d, pooling(VOLUMES, 5, 6, 7), max_gradient)),
    Ref("aclnnAdaptiveMaxPool2dBackward", max_gradient, ulps=8,
        cases=lambda t: [(t(3, 4, 7), t(3, 9, 20), t.index(180, 3, 4, 7))]),
    Ref("aclnnAvgPool2d", avg_pool, ulps=4, cases=AVERAGED),
    Ref("aclnnAvgPool2dBackward", **with_gradient(avg_pool, AVERAGED, avg_pool_gradient)),
    Ref("aclnnAdaptiveAvgPool2d", adaptive_avg_pool, ulps=4, cases=ADAPTIVE),
    Ref("aclnnAdaptiveAvgPool2dBackward", adaptive_avg_pool_gradient, ulps=8,
        cases=lambda t: [(t(2, 3, 4, 7), t(2, 3, 9, 20)), (t(3, 13, 1), t(3, 9, 20))]),
    Ref("aclnnIm2col", im2col, ulps=0, cases=pooling([([3, 2], [1, 2], [1, 2], [2, 1]),
            ([1, 3], [1, 1], [1, 1], [1, 3])], 9, 20)),
    Ref("aclnnUpsampleNearest2d", nearest, ulps=0,
        cases=lambda t: [(t(2, 3, 5, 9), [13, 18]), (t(1, 2, 9, 20), [4, 7])]),
    Ref("aclnnUpsampleNearest2dV2", nearest, ulps=0, cases=lambda t: [(t(2, 3, 5, 9), [12, 13], 2.5, 1.5)]),
    Ref("aclnnUpsampleNearest2dBackward", nearest_gradient, ulps=8,
        cases=lambda t: [(t(2, 3, 12, 13), [12, 13], [2, 3, 5, 9], 2.5, -1)]),
]  # fmt: skip
