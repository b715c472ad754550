"""The references of the quantise family."""

import numpy as np
from support import oracles

from .common import TAME, UNUSED, or_else, saturated, silu, with_own_scales
from .matmul_fused import integers, words
from .ref import Ref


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


def first_form(case):
    return *case[:7], *case[8:]


def add_rms_norm_dynamic(x1, x2, gamma, smooth1, smooth2, beta, epsilon, mask):
    y = oracles.rms_norm(x1 + x2, gamma, epsilon)[0] + or_else(beta, 0)
    wanted = zip(mask or (True, smooth2 is not None), (smooth1, smooth2), strict=True)
    first, second = (
        with_own_scales(y * or_else(smooth, 1)) if is_wanted else (UNUSED, UNUSED) for is_wanted, smooth in wanted
    )
    return first[0], second[0], x1 + x2, first[1], second[1]


def add_rms_norm_dynamics(t):
    return [
        (t(9, 70), t(9, 70), t(70), t(70), t(70), t(70), 1e-6, None),
        (t(4, 9, 1100), t(4, 9, 1100), t(1100), None, None, None, 0.5, None),
        (t(9, 70), t(9, 70), t(70), None, t(70), None, 1e-6, [False, True]),
    ]


def on_axis(vector, x, axis):
    return 0 if vector is None else vector.reshape(-1, *[1] * (x.ndim - 1 - axis % x.ndim))


def ascend_quant(x, scale, offset, twice, mode, _, axis):
    value = x * on_axis(scale, x, axis) ** (1 + twice) + on_axis(offset, x, axis)
    return saturated(getattr(np, mode)(value))


def ascend_quants(t):
    return [
        (t(9, 70), 8 * t(70), t(70), False, "round", INT8, -1),
        (t(3, 9, 1100), 4 * t(1, 9, 1), None, True, "floor", INT8, 1),
        (t(70), 8 * t(1), t(1), False, "ceil", INT8, 0),
        (t(9, 70), 8 * t(9), t(9), False, "trunc", INT8, -2),
    ]


def quantize(x, scales, zero_points, dtype, axis):
    limits = np.iinfo(dtype)
    return np.clip(np.rint(x / on_axis(scales, x, axis) + on_axis(zero_points, x, axis)), limits.min, limits.max)


def quantizings(t):
    return [
        (t(9, 70), t.positive(70) / 16, np.int32(t.index(40, 70)), np.int8, 1),
        (t(5, 9, 1100), t.positive(5) / 32, np.uint8(t.index(200, 5)), np.uint8, 0),
        (t(9, 70), t.positive(1) / 256, None, np.int32, -1),
    ]


def anti_quant(x, scale, offset, _, twice):
    if x.shape[-1] < len(scale):
        x = (((x[..., None] >> np.arange(0, 32, 4)) & 15 ^ 8) - 8).reshape(*x.shape[:-1], -1)
    return (x + or_else(offset, 0)) * scale ** (1 + twice)


def anti_quants(t):
    def reals(count):
        return (t.index(64, count) / 8 - 4).astype("f4")  # so that FLOAT is exact

    if t.dtype is np.int8:
        return [(integers(t, 9, 70), reals(70), reals(70), 1, False), (integers(t, 40, 1100), reals(1), None, 27, True)]
    packed = integers(t, 3, 40, 96).view(np.int32)
    return [(packed[0, :9, :5].copy(), reals(40), reals(40), 1, False), (packed, reals(192), None, 27, True)]


def quant_words(scale, offset):
    return words(scale, 0 if offset is None else saturated(offset, 9))


def swiglu_quant(x, weight_scale, row_scale, bias, scale, offset, counts, left, mode):
    rows, x = x.shape[:-1], x.reshape(-1, x.shape[-1])
    live = len(x) if counts is None else counts.sum()

    def by_row(values, default):
        return default if values is None else values if counts is None else values.repeat(counts, 0)

    is_whole = bias is not None and bias.dtype.kind == "i"
    v = (
        (x[:live] + is_whole * by_row(bias, 0))
        * by_row(weight_scale, 1)
        * (1 if row_scale is None else row_scale.reshape(-1, 1)[:live])
    )
    gate, value = np.split(v + (not is_whole) * by_row(bias, 0), 2, 1)[:: 1 if left else -1]
    if mode != "dynamic":
        return saturated(silu(gate) * value / by_row(scale, 1) + by_row(offset, 0)).reshape(*rows, -1), UNUSED
    y, scales = np.zeros((len(x), gate.shape[1])), np.zeros(len(x))
    y[:live], scales[:live] = with_own_scales(silu(gate) * value * by_row(scale, 1))
    return y.reshape(*rows, -1), scales.reshape(rows)


def swiglu_quants(t):
    def reals(*shape):
        return t.rng.uniform(0.25, 1, shape).astype("f4")

    counts = t.as_it_is(np.array([100, 0, 1, 170]))
    if t.dtype is not np.int32:
        return [
            (t(2, 9, 70), None, None, None, reals(35), None, None, True, "dynamic"),
            (t(9, 70), None, None, None, reals(1), reals(1), None, False, None),
            (t(3, 100, 128), None, None, None, reals(4, 64), None, counts, False, "dynamic"),
        ]
    return [
        (t(9, 70), reals(70), reals(9, 1), t(70), reals(1, 35), None, None, True, "dynamic"),
        (t(9, 70), reals(1, 70), reals(9), reals(70), reals(35), reals(35), None, False, "static"),
        (t(300, 128), reals(4, 128), reals(300), None, reals(4, 64), None, counts, True, "dynamic"),
    ]


INT8 = 2  # as an aclDataType
QUANTISES = {"ulps": 8, "quantises": True, "takes_any_data": False, **TAME}

REFERENCES = [
    Ref("aclnnDynamicQuantV2", dynamic_quant, cases=dynamic_quants, **QUANTISES),
    Ref("aclnnAddRmsNormQuantV2", add_rms_norm_quant, cases=add_rms_norm_quants, **QUANTISES),
    Ref("aclnnAddRmsNormQuant", lambda *a: add_rms_norm_quant(*a[:7], None, *a[7:])[:3],
        cases=lambda t: list(map(first_form, add_rms_norm_quants(t))), **QUANTISES),
    Ref("aclnnAddRmsNormDynamicQuantV2", add_rms_norm_dynamic, cases=add_rms_norm_dynamics, **QUANTISES),
    Ref("aclnnAscendQuantV3", ascend_quant, cases=ascend_quants, **QUANTISES),
    Ref("aclnnQuantize", quantize, cases=quantizings, **QUANTISES),
    Ref("aclnnAscendAntiQuant", anti_quant, ulps=0, cases=anti_quants, skips=("INT4",), **TAME),
    Ref("aclnnTransQuantParamV2", quant_words, **TAME,
        cases=lambda t: [(t(70), 90 * t(70)), (t(1), 90 * t(1, 5)), (t(3, 20000), None), (t(1, 5), t(1))]),
    Ref("aclnnDequantSwigluQuant", swiglu_quant, cases=swiglu_quants, leaves_rows=True, **QUANTISES),
]  # fmt: skip
