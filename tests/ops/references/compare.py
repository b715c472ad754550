"""The references of the compare family."""

import numpy as np

from .common import NO_BOOL, TAME, both_forms, real
from .ref import Ref

COMPARISONS = {
    "Eq": np.equal,
    "Ne": np.not_equal,
    "Lt": np.less,
    "Le": np.less_equal,
    "Gt": np.greater,
    "Ge": np.greater_equal,
}


def shifts(t):
    counts = t.index(8 * np.dtype(t.dtype).itemsize, 70).astype(t.dtype)
    return [(t(5, 70), counts), (t(9), np.array(3, t.dtype))]


def shifted_left(x, counts):
    return x * 2 ** np.asarray(counts, x.dtype)


REFERENCES = [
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
    Ref("aclnnIsPosInf", np.isposinf, gives="bool"),
    Ref("aclnnSignbit", np.signbit, gives="bool"),
    Ref("aclnnIsInTensorScalar", lambda x, test, _, invert: np.isin(x, test, invert=invert), gives="bool",
        values=(2, False, True)),
    Ref("aclnnIsInScalarTensor", lambda x, tests, _, invert: np.isin(x, tests, invert=invert), **TAME,
        cases=lambda t: [(x, tests, False, invert) for x in (2, 77) for invert in (False, True)
                         for tests in (t.index(5, 9, 70).astype(t.dtype), t(0))]),
    Ref("aclnnLeftShift", shifted_left, cases=shifts),
    Ref("aclnnLeftShifts", shifted_left),
    Ref("aclnnRightShift", np.right_shift, cases=shifts),
]  # fmt: skip
