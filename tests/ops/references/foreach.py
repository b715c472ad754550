"""The references of the foreach family."""

import numpy as np

from .common import EXACT, TAME, erf, erfc, norm, real, sigmoid
from .elementwise import lerp, power, whole
from .ref import Ref


def each(oracle):
    """For the Foreach operators, whose lists come first."""

    def over_lists(*arguments):
        lists, others = [a for a in arguments if isinstance(a, list)], [a for a in arguments if not isinstance(a, list)]
        return [oracle(*members, *others) for members in zip(*lists, strict=True)]

    return over_lists


def lists(count, *others):
    return lambda t: [(*([t(5, 70), t(), t(0, 3)] for _ in range(count)), *(other(t) for other in others))]


def number(t):
    return t.number


def unscaled(gradients, found, factor):
    is_finite = all(np.isfinite(gradient).all() for gradient in gradients)
    return [*(gradient * factor for gradient in gradients), np.where(is_finite, found, 1)]


def multiply_add(x, a, b, value):
    return x + value * a * b


def divide_add(x, a, b, value):
    return x + value * a / b


def with_tensor_of_scalars(oracle):
    return lambda x, a, b, values: each(oracle)(x, a, b, list(values))


def to_odd(x):
    return np.where(x == np.floor(x), x, 2 * np.floor(x / 2) + 1)


def rounded(x, mode):
    roundings = [np.rint, np.floor, np.ceil, lambda x: np.trunc(x + np.copysign(0.5, x)), np.trunc, to_odd]
    return x - whole(np.trunc)(x) if mode == 7 else whole(roundings[mode - 1])(x)


def roundings(t):
    return [([t(5, 70), (t.index(40, 70) / 2 - 10).astype(t.dtype)], np.int8(mode)) for mode in range(1, 8)]


FUNCTIONS = {
    "Reciprocal": np.reciprocal, "Exp": np.exp, "Expm1": np.expm1, "Log": np.log, "Log2": np.log2, "Log10": np.log10,
    "Log1p": np.log1p, "Sin": np.sin, "Cos": np.cos, "Tan": np.tan, "Asin": np.arcsin, "Acos": np.arccos,
    "Atan": np.arctan, "Sinh": np.sinh, "Cosh": np.cosh, "Tanh": np.tanh, "Erf": erf, "Erfc": erfc, "Sigmoid": sigmoid,
}  # fmt: skip
OF_PAIRS = {"Mul": np.multiply, "Div": np.divide, "Pow": power, "Maximum": np.maximum, "Minimum": np.minimum}
WITH_SCALARS = OF_PAIRS | {"Add": np.add, "Sub": np.subtract}


def forms(suffix, oracles, names, cases):
    return [Ref(f"aclnnForeach{name}{suffix}", each(oracles[name]), ulps=2, cases=cases) for name in names]


REFERENCES = [
    Ref("aclnnForeachAddListV2", each(lambda a, b, alpha: a + alpha * b), ulps=4, cases=lists(2, number)),
    Ref("aclnnForeachAddScalarV2", each(np.add), cases=lists(1, number)),
    Ref("aclnnForeachMulScalarV2", each(np.multiply), cases=lists(1, number)),
    Ref("aclnnForeachDivScalarList", each(np.divide), cases=lists(1, lambda _: [3, 0.5, 2])),
    Ref("aclnnForeachAddcmulScalarV2", each(multiply_add), ulps=4, cases=lists(3, number)),
    Ref("aclnnForeachLerpScalar", each(lerp), ulps=8, cases=lists(2, number)),
    Ref("aclnnForeachSqrt", each(np.sqrt), cases=lists(1)),
    Ref("aclnnForeachNonFiniteCheckAndUnscale", unscaled,
        cases=lambda t: [([t(3, 70), t(0), t(40)], np.float32([found]), np.array(0.3, "f4")) for found in (0, 2)]),
    Ref("aclnnForeachNorm", each(lambda x, order: norm(x, order, [], False)), ulps=4, cases=lists(1, lambda _: 2)),
    *(Ref(f"aclnnForeach{name}", each(lambda x, f=function: f(real(x))), ulps=3, cases=lists(1), gives="real")
      for name, function in FUNCTIONS.items()),
    Ref("aclnnForeachAbs", each(np.abs), cases=lists(1), **EXACT),
    Ref("aclnnForeachNeg", each(np.negative), cases=lists(1), **EXACT),
    Ref("aclnnForeachSign", each(lambda x: (x > 0) * 1 - (x < 0)), cases=lists(1), **EXACT),
    *forms("List", OF_PAIRS, OF_PAIRS, lists(2)),
    *forms("ScalarV2", WITH_SCALARS, ["Sub", "Div", "Pow", "Maximum", "Minimum"], lists(1, number)),
    *forms("ScalarList", WITH_SCALARS, ["Add", "Sub", "Mul", "Pow", "Maximum", "Minimum"],
        lists(1, lambda t: [t.number, 2, 5])),
    Ref("aclnnForeachSubListV2", each(lambda a, b, alpha: a - alpha * b), ulps=4, cases=lists(2, number)),
    Ref("aclnnForeachLerpList", each(lerp), ulps=32, cases=lists(3)),
    Ref("aclnnForeachAddcdivScalarV2", each(divide_add), ulps=4, cases=lists(3, number)),
    Ref("aclnnForeachAddcmulScalarList", with_tensor_of_scalars(multiply_add), ulps=4, cases=lists(3, lambda t: t(3))),
    Ref("aclnnForeachAddcdivScalarList", with_tensor_of_scalars(divide_add), ulps=4, cases=lists(3, lambda t: t(3))),
    Ref("aclnnForeachPowScalarAndTensor", lambda base, xs: [power(np.asarray(base), x) for x in xs], ulps=2,
        cases=lambda t: [(t.number, [t(5, 70), t()])]),
    Ref("aclnnForeachRoundOffNumberV2", each(rounded), cases=roundings, **TAME),
    Ref("aclnnForeachCopy", each(np.copy), cases=lists(1), **EXACT),
    Ref("aclnnForeachZeroInplace", each(np.zeros_like), cases=lists(1), **EXACT),
]  # fmt: skip
