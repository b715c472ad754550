"""The references of the elementwise family."""

import statistics

import numpy as np

from .common import NO_BOOL, TAME, both_forms, erf, erfc, real, sigmoid
from .maker import is_real
from .ref import Ref


def is_integer(x):
    return np.asarray(x).dtype.kind in "iu"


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


def reals(**oracles):
    return [
        Ref(f"aclnn{name}", lambda x, f=oracle: f(real(x)), ulps=3, gives="real") for name, oracle in oracles.items()
    ]


PLURAL = "", "s"
NARROW = {"skips": ("BOOL", "INT8", "UINT8", "INT16")}


def erfinv(y):
    """The normal quantile is close, and a step of Newton's method gives the last digits."""
    inside = np.where(np.abs(y) < 1, y, 0)
    x = np.vectorize(statistics.NormalDist().inv_cdf, otypes=[float])((1 - np.abs(inside)) / 2) / -np.sqrt(2)
    error = np.where(x < 0.5, erf(x) - np.abs(inside), 1 - np.abs(inside) - erfc(x))
    x = np.copysign(x - error * np.sqrt(np.pi) / 2 * np.exp(x * x), y)
    return np.where(np.abs(y) < 1, x, np.where(np.abs(y) == 1, y * np.inf, np.nan))


def logit(x, eps):
    x = np.clip(x, eps, 1 - eps) if eps >= 0 else x
    return np.log(x / (1 - x))


def logit_gradient(x, grad, eps):
    return np.where((x < max(eps, 0)) | (x > 1 - max(eps, 0)), np.nan if eps < 0 else 0, grad / (x * (1 - x)))


def xlogy(x, y):
    return np.where((x == 0) & ~np.isnan(real(y)), 0, x * np.log(real(y)))


def chances(t):
    return (t(5, 70) / t.dtype(9) + t.dtype(0.5)).astype(t.dtype)


def decimals(t):
    """Eighths are exact, and so are the ties among them."""
    return [((t.index(400, 5, 70) / (8 if is_real(t.dtype) else 0.1)).astype(t.dtype), places)
            for places in ((0, 1, 2, -1) if is_real(t.dtype) else (0,))]  # fmt: skip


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
    *reals(Acos=np.arccos, Asin=np.arcsin, Sinh=np.sinh, Cosh=np.cosh, Asinh=np.arcsinh, Acosh=np.arccosh,
        Atanh=np.arctanh, Erfc=erfc, Erfinv=erfinv, Exp2=np.exp2),
    Ref("aclnnSinc", lambda x: np.sinc(real(x)), ulps=4, gives="real"),
    Ref("aclnnFrac", lambda x: x - whole(np.trunc)(x)),
    Ref("aclnnRoundDecimals", np.round, cases=decimals, **TAME),
    Ref("aclnnGcd", np.gcd, **TAME),
    Ref("aclnnLogAddExp", lambda a, b: np.logaddexp(real(a), b), ulps=4, gives="real", skips=("DOUBLE",)),
    Ref("aclnnLogAddExp2", lambda a, b: np.logaddexp2(real(a), b), ulps=4, gives="real", skips=("DOUBLE",)),
    Ref("aclnnLogit", logit, ulps=4, cases=lambda t: [(chances(t), eps) for eps in (-1, 0.125)]),
    Ref("aclnnLogitGrad", logit_gradient, ulps=4, cases=lambda t: [(chances(t), t(5, 70), eps) for eps in (-1, 0.125)]),
    Ref("aclnnMaskedScale", lambda x, mask, scale: x * mask * scale, ulps=2,
        cases=lambda t: [(t(5, 70), t.mask(5, 70).astype(np.uint8), 1.5)]),
    *both_forms("XLogY", xlogy, ("Tensor", "ScalarOther"), ulps=8, gives="real"),
    Ref("aclnnXLogYScalarSelf", xlogy, ulps=8, cases=lambda t: [(x, t(5, 70)) for x in (0, 3)], gives="real"),
]  # fmt: skip
