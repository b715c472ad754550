"""The references of the sort family."""

import numpy as np

from .common import EXACT
from .ref import Ref


def stable_order(x, dim, descending):
    if not descending:
        return np.argsort(x, dim, kind="stable")
    return x.shape[dim] - 1 - np.flip(np.argsort(np.flip(x, dim), dim, kind="stable"), dim)


def top(x, k, dim, largest):
    order = np.take(stable_order(x, dim, largest), range(k), dim)
    return np.take_along_axis(x, order, dim), order


REFERENCES = [
    Ref("aclnnSort", lambda x, _, dim, descending: top(x, x.shape[dim], dim, descending), **EXACT,
        cases=lambda t: [(t(5, 333), True, -1, False), (t(70, 3, 2), False, 0, True)]),
    Ref("aclnnArgsort", stable_order, cases=lambda t: [(t(5, 333), -1, True), (t(70, 3), 0, False)]),
    Ref("aclnnTopk", lambda x, k, dim, largest, _: top(x, k, dim, largest), **EXACT,
        cases=lambda t: [(t(5, 1333), 20, -1, True, True), (t(70, 3), 1, 0, False, False), (t(4), 0, 0, True, True)]),
]  # fmt: skip
