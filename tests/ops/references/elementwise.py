"""The references of the elementwise family."""

import numpy as np

from .common import NO_BOOL, both_forms, erf, real, sigmoid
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
]  # fmt: skip
