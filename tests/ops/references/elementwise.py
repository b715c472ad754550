"""The operators that work element by element."""

import math

import numpy as np

from .ref import Ref

erf, erfc = (np.vectorize(function, otypes=[float]) for function in (math.erf, math.erfc))


def is_integer(x):
    return np.asarray(x).dtype.kind in "iu"


def real(x):
    return np.asarray(x, float)


def by_zero_is_minus_one(divide):
    def oracle(a, b):
        return (
            np.where(b == 0, -1, divide(a, np.where(b == 0, 1, b))) if is_integer(a) and is_integer(b) else divide(a, b)
        )

    return oracle


@by_zero_is_minus_one
def truncated(a, b):
    return (a - np.fmod(a, b)) // b if is_integer(a) else np.trunc(a / b)


@by_zero_is_minus_one
def floored(a, b):
    return a // b if is_integer(a) else np.floor(a / b)


@by_zero_is_minus_one
def remainder(a, b):
    rest = np.fmod(a, b)
    return np.where((rest != 0) & ((rest < 0) != (b < 0)), rest + b, rest)


def power(base, exponent):
    if not is_integer(base):
        return np.power(base, exponent)
    return np.where((exponent >= 0) | (np.abs(base) == 1), np.power(base, np.int64(exponent) & 2**63 - 1), 0)


def lerp(start, end, weight):
    return np.where(np.abs(weight) < 0.5, start + weight * (end - start), end - (end - start) * (1 - weight))


def whole(rounding):
    return lambda x: x if is_integer(x) else rounding(x)


def sigmoid(x):
    return 1 / (1 + np.exp(-real(x)))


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


def both_forms(name, oracle, suffixes=("Tensor", "Scalar"), **facts):
    return [Ref(f"aclnn{name}{suffix}", oracle, **facts) for suffix in suffixes]


def reals(**oracles):
    return [
        Ref(f"aclnn{name}", lambda x, f=oracle: f(real(x)), ulps=3, gives="real") for name, oracle in oracles.items()
    ]


PLURAL = "", "s"
COMPARISONS = {
    "Eq": np.equal,
    "Ne": np.not_equal,
    "Lt": np.less,
    "Le": np.less_equal,
    "Gt": np.greater,
    "Ge": np.greater_equal,
}
NO_BOOL = {"skips": ("BOOL",)}
NARROW = {"skips": ("BOOL", "INT8", "UINT8", "INT16")}

REFERENCES = [
    *both_forms("Add", lambda a, b, alpha: a + alpha * b, PLURAL, ulps=4),
    *both_forms("Sub", lambda a, b, alpha: a - alpha * (b * 1), PLURAL, ulps=4),
    *both_forms("Rsub", lambda a, b, alpha: b - alpha * a, PLURAL, ulps=4),
    *both_forms("Mul", lambda a, b: a * b, PLURAL, ulps=0),
    *both_forms("Div", lambda a, b: real(a) / b, PLURAL, ulps=2, gives="real"),
    *both_forms("FloorDivide", floored, PLURAL, ulps=0, **NO_BOOL),
    Ref("aclnnDivMod", lambda a, b, _: truncated(a, b), ulps=0, values=(1,), **NO_BOOL),
    Ref("aclnnDivMods", lambda a, b, _: floored(a, b), ulps=0, values=(4, 2), **NO_BOOL),
    *both_forms("Fmod", by_zero_is_minus_one(np.fmod), ulps=0),
    *both_forms("Remainder", remainder, ("TensorTensor", "TensorScalar", "ScalarTensor"), **NARROW),
    Ref("aclnnAddcmul", lambda x, a, b, value: x + value * a * b, ulps=16),
    Ref("aclnnAddcdiv", lambda x, a, b, value: x + value * (truncated(a, b) if is_integer(a) else a / b), ulps=4),
    *both_forms("Lerp", lerp, PLURAL, ulps=32),
    *both_forms("Pow", power, ("TensorTensor", "ScalarTensor"), ulps=2, **NO_BOOL),
    Ref("aclnnPowTensorScalar", power, ulps=2, values=(5,), **NO_BOOL),
    Ref("aclnnAtan2", lambda y, x: np.arctan2(real(y), x), ulps=3, gives="real"),
    Ref("aclnnNeg", np.negative, ulps=0),
    Ref("aclnnAbs", np.abs, ulps=0),
    Ref("aclnnSign", lambda x: (x > 0) * 1 - (x < 0), ulps=0),
    Ref("aclnnFloor", whole(np.floor), ulps=0),
    Ref("aclnnCeil", whole(np.ceil), ulps=0),
    Ref("aclnnRound", whole(np.rint), ulps=0),
    Ref("aclnnTrunc", whole(np.trunc), ulps=0),
    *reals(Reciprocal=lambda x: 1 / x, Sqrt=np.sqrt, Rsqrt=lambda x: 1 / np.sqrt(x), Exp=np.exp, Expm1=np.expm1,
        Log=np.log),
    *reals(Log2=np.log2, Log10=np.log10, Log1p=np.log1p, Sin=np.sin, Cos=np.cos, Tan=np.tan, Atan=np.arctan,
        Tanh=np.tanh),
    *reals(Erf=erf, Sigmoid=sigmoid),
    Ref("aclnnNanToNum", lambda x, *by: np.nan_to_num(x, True, *by), ulps=0, values=(2, 100, -64)),
    Ref("aclnnInplaceCopy", lambda target, source: np.broadcast_to(source, target.shape), ulps=0),
    Ref("aclnnCast", lambda x, _: x, ulps=0, example=lambda: (np.linspace(-9, 9, 150, dtype="f4"), np.float16)),

    *(ref for name, oracle in COMPARISONS.items() for ref in both_forms(name, oracle, gives="bool")),
    Ref("aclnnIsClose", lambda a, b, *how: np.isclose(real(a), real(b), *how), gives="bool", values=(0.25, 0.5, True)),
    Ref("aclnnIsFinite", np.isfinite, gives="bool"),
    Ref("aclnnIsInf", np.isinf, gives="bool"),
    Ref("aclnnIsNegInf", np.isneginf, gives="bool"),
    Ref("aclnnLogicalNot", np.logical_not, gives="bool"),
    Ref("aclnnLogicalAnd", np.logical_and, gives="bool"),
    Ref("aclnnLogicalOr", np.logical_or, gives="bool"),
    Ref("aclnnLogicalXor", np.logical_xor, gives="bool"),
    Ref("aclnnBitwiseNot", np.invert, **NO_BOOL),
    *both_forms("BitwiseAnd", np.bitwise_and),
    *both_forms("BitwiseOr", np.bitwise_or),
    *both_forms("BitwiseXor", np.bitwise_xor),
    Ref("aclnnMaximum", np.maximum),
    Ref("aclnnMinimum", np.minimum),
    Ref("aclnnClamp", np.clip, values=(1, 5), **NO_BOOL),
    Ref("aclnnClampTensor", lambda x, low, high: np.minimum(np.maximum(x, low), high)),
    *both_forms("ClampMin", np.maximum, ("", "Tensor")),
    *both_forms("ClampMax", np.minimum, ("", "Tensor")),
    Ref("aclnnSWhere", np.where, ulps=0, cases=lambda t: [(t.mask(5, 1), t(5, 70), t(70)), (t.mask(), t(), t(3))]),
    Ref("aclnnInplaceMaskedFillScalar", lambda x, mask, value: np.where(mask, value, x), ulps=0,
        cases=lambda t: [(t(5, 70), t.mask(70), 1)]),
    Ref("aclnnInplaceMaskedFillTensor", lambda x, mask, value: np.where(mask, value, x), ulps=0,
        cases=lambda t: [(t(5, 70), t.mask(5, 70), t())]),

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
]  # fmt: skip
