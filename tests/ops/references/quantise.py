"""The references of the quantise family."""

import numpy as np
from support import oracles

from .common import TAME
from .ref import Ref


def saturated(values, bits=8):
    return np.clip(np.rint(values), -(2 ** (bits - 1)), 2 ** (bits - 1) - 1)


def dynamic_quant(x, smooth, ends, dst_type, offset_out):
    if ends is not None:
        smooth = np.repeat(smooth, np.diff(ends, prepend=0), 0).reshape(x.shape)
    x, bits = x * (1 if smooth is None else smooth), 8 if dst_type == INT8 else 4
    top = 2 ** (bits - 1) - 1
    if offset_out is None:
        scale = np.abs(x).max(-1, keepdims=True) / top
        return saturated(np.divide(x, scale, np.zeros_like(x), where=scale > 0), bits), scale[..., 0]
    scale = np.maximum(np.ptp(x, -1, keepdims=True) / (2**bits - 1), 1e-12)
    offset = top - x.max(-1, keepdims=True) / scale
    return saturated(x / scale + offset, bits), scale[..., 0], offset[..., 0]


def dynamic_quants(t):
    def offsets(*shape):
        return np.zeros(shape, np.float32)

    ends = t.as_it_is(np.int32([0, 30, 30, 31, 91]))
    return [
        (t(9, 70), None, None, INT8, None),
        (t(2, 3, 5, 1100), t(1100), None, INT8, offsets(2, 3, 5)),
        (t(7, 13, 600), t(5, 600), ends, INT8, None),
        (t(3, 40000), None, None, INT8, None),
        (t(5000, 7), None, None, INT8, offsets(5000)),
    ]


def add_rms_norm_quant(x1, x2, gamma, scales1, scales2, zero_points1, zero_points2, beta, _, epsilon, divides):
    def quantised(scales, zero_points):
        return saturated((y / scales if divides else y * scales) + (0 if zero_points is None else zero_points))

    norm = oracles.rms_norm(x1 + x2, gamma, epsilon)[0]
    y = norm + (0 if beta is None else beta)
    second = np.zeros(0) if scales2 is None else quantised(scales2, zero_points2)
    return quantised(scales1, zero_points1), second, x1 + x2, norm


def add_rms_norm_quants(t):
    """Their dtypes are those that every chip takes."""

    def scales(*shape):
        return t.positive(*shape).astype(np.float32 if t.dtype is np.float16 else t.dtype)

    def zero_points(*shape):
        return (t.index(40, *shape) - 20).astype(np.int32 if t.dtype is np.float16 else t.dtype)

    return [
        (t(9, 70), t(9, 70), t(70), scales(70) / 16, None, zero_points(70), None, None, -1, 1e-6, True),
        (
            t(4, 9, 1100),
            t(4, 9, 1100),
            t(1100),
            scales(1100),
            scales(1100),
            None,
            zero_points(1100),
            t(1100),
            0,
            0.5,
            False,
        ),
        (t(3, 4, 5), t(3, 4, 5), t(4, 5), scales(4, 5), None, None, None, t(4, 5), -1, 1e-6, True),
    ]


INT8 = 2  # as an aclDataType

REFERENCES = [
    Ref("aclnnDynamicQuantV2", dynamic_quant, ulps=8, cases=dynamic_quants, quantises=True,
        takes_any_data=False, **TAME),
    Ref("aclnnAddRmsNormQuantV2", add_rms_norm_quant, ulps=8, cases=add_rms_norm_quants, quantises=True,
        takes_any_data=False, **TAME),
]  # fmt: skip
