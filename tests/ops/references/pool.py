"""The references of the pool family."""

from functools import partial

import numpy as np
from support.data import f32

from .common import TAME, adjoint, along
from .pool_windows import (
    adaptive_avg_pool,
    adaptive_avg_pool_gradient,
    adaptive_max_pool,
    avg_pool,
    avg_pool_gradient,
    max_pool_with_indices,
)
from .ref import Ref


def unpooling():
    return f32(1, 2, shape=(1, 1, 1, 2)), np.array([[[[3, 0]]]]), [1, 2, 2], [1, 1, 1], [0, 0, 0]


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


max_pool2d, max_pool3d = max_pool_with_indices(2), max_pool_with_indices(3)


ADAPTIVE = pooling([([4, 7],), ([1, 1],), ([13, 2],)], 9, 20)


AVERAGED = pooling([(*setting, 0) for setting in MEANS], 9, 20)


def unpooled(x, indices, size):
    out = np.zeros((*x.shape[:-2], size[0] * size[1]), x.dtype)
    np.put_along_axis(out, indices.reshape(*x.shape[:-2], -1), x.reshape(*x.shape[:-2], -1), -1)
    return out.reshape(*x.shape[:-2], *size)


def col2im(grad, size, kernel, *rest):
    channels = grad.shape[-2] // (kernel[0] * kernel[1])
    return adjoint(lambda unit: im2col(unit, kernel, *rest), grad, (*grad.shape[:-2], channels, *size))


def unfold_gradient(grad, shape, dim, size, step):
    def unfold(x):
        return np.lib.stride_tricks.sliding_window_view(x, size, dim)[along(dim, x, slice(None, None, step))]

    return adjoint(unfold, grad, shape)


avg_pool3d = partial(avg_pool, axes=3)
AVERAGED_VOLUMES = pooling(
    [([2, 3, 3], [2, 2, 1], [1, 1, 0], True, False, 0), ([2], [], [0], False, True, 5), ([3], [2], [1], True, True, 0)],
    4, 6, 20,
)  # fmt: skip
ADAPTIVE_VOLUMES = pooling([([3, 4, 7],), ([1, 1, 1],), ([6, 2, 3],)], 4, 6, 9)


REFERENCES = [
    Ref("aclnnMaxUnpool3d", lambda *_: np.reshape([2.0, 0, 0, 1], (1, 1, 2, 2)), example=unpooling,
        takes_any_data=False),
    Ref("aclnnMaxUnpool3dBackward", lambda *_: np.reshape([8.0, 5], (1, 1, 1, 2)),
        example=lambda: (f32(5, 6, 7, 8, shape=(1, 1, 2, 2)), *unpooling()), takes_any_data=False),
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
    Ref("aclnnAvgPool3d", avg_pool3d, ulps=8, cases=AVERAGED_VOLUMES),
    Ref("aclnnAvgPool3dBackward", **with_gradient(avg_pool3d, AVERAGED_VOLUMES, partial(avg_pool_gradient, axes=3))),
    Ref("aclnnAdaptiveAvgPool3d", adaptive_avg_pool, ulps=8, cases=ADAPTIVE_VOLUMES),
    Ref("aclnnAdaptiveAvgPool3dBackward", partial(adaptive_avg_pool_gradient, axes=3), ulps=8, skips=("DOUBLE",),
        cases=lambda t: [(t(*x.shape[:-3], *size), x) for x, size in ADAPTIVE_VOLUMES(t)]),
    Ref("aclnnAdaptiveMaxPool3d", adaptive_max_pool, ulps=0, cases=ADAPTIVE_VOLUMES),
    Ref("aclnnAdaptiveMaxPool3dBackward", lambda grad, x, indices: max_gradient(grad, x, indices, x.shape[-3:]), ulps=8,
        cases=lambda t: [(t(2, 3, 3, 4, 7), t(2, 3, 4, 6, 9), t.index(216, 2, 3, 3, 4, 7).astype(np.int32))]),
    Ref("aclnnMaxUnpool2d", unpooled, ulps=0,
        cases=lambda t: [(t(*batch, 3, 4, 5), t.index(70, *batch, 3, 4, 5), [7, 10]) for batch in ((), (2,))]),
    Ref("aclnnIm2colBackward", col2im, ulps=8, **TAME,
        cases=lambda t: [(t(2, 12, 20), [7, 6], [3, 2], [1, 1], [1, 0], [2, 1]),
                         (t(4, 10), [5, 4], [2, 2], [2, 1], [0, 1], [2, 1])]),
    Ref("aclnnUnfoldGrad", unfold_gradient, ulps=8, **TAME,
        cases=lambda t: [(t(2, 5, 4, 3), [2, 11, 4], 1, 3, 2), (t(3, 2, 2), [3, 9], -1, 2, 5),
                         (t(2, 3, 8), [9, 3], 0, 8, 1)]),
]  # fmt: skip
