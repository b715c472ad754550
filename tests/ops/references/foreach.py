"""The references of the foreach family."""

import numpy as np

from .common import norm
from .elementwise import lerp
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


REFERENCES = [
    Ref("aclnnForeachAddListV2", each(lambda a, b, alpha: a + alpha * b), ulps=4, cases=lists(2, number)),
    Ref("aclnnForeachAddScalarV2", each(np.add), cases=lists(1, number)),
    Ref("aclnnForeachMulScalarV2", each(np.multiply), cases=lists(1, number)),
    Ref("aclnnForeachDivScalarList", each(np.divide), cases=lists(1, lambda _: [3, 0.5, 2])),
    Ref("aclnnForeachAddcmulScalarV2", each(lambda x, a, b, value: x + value * a * b), ulps=4, cases=lists(3, number)),
    Ref("aclnnForeachLerpScalar", each(lerp), ulps=8, cases=lists(2, number)),
    Ref("aclnnForeachSqrt", each(np.sqrt), cases=lists(1)),
    Ref("aclnnForeachNonFiniteCheckAndUnscale", unscaled,
        cases=lambda t: [([t(3, 70), t(0), t(40)], np.float32([found]), np.array(0.3, "f4")) for found in (0, 2)]),
    Ref("aclnnForeachNorm", each(lambda x, order: norm(x, order, [], False)), ulps=4, cases=lists(1, lambda _: 2)),
]  # fmt: skip
