"""The references of the matmul family."""

import numpy as np

from .common import TAME
from .ref import Ref


def matrices(*shapes):
    return lambda t: [(t(*a), t(*b), 0) for a, b in shapes] + [(t(*a), t(*b[::-1]).T, 0) for a, b in shapes]


def addition(x, a, b, beta, alpha, _):
    return (beta * x if beta else 0) + alpha * (a @ b)


def additions(*batch):
    ways = [((70,), 1, 1), ((*batch, 9, 70), 0.5, 2), ((9, 1), 0, -1.5), ((), 1, 1)]
    square = (*batch, 200, 200)
    return lambda t: [
        *((t(*shape), t(*batch, 9, 33), t(*batch, 33, 70), beta, alpha, 0) for shape, beta, alpha in ways),
        (t(*square), t(*square), t(*square), 0.5, 2, 0),
    ]


def quantised_product(x, weight, scale, offset, _, __, bias, group):
    if weight.shape[1] != scale.shape[-1]:
        weight = ((weight[..., None] >> 4 * np.arange(8) & 15 ^ 8) - 8).reshape(len(weight), -1)
    rows = np.arange(len(weight)) // (group or len(weight))
    expanded = (weight + (0 if offset is None else np.atleast_2d(offset)[rows])) * np.atleast_2d(scale)[rows]
    return x @ expanded + (0 if bias is None else bias)


def quantised_products(t):
    bytes_, words = t.index(256, 100, 70).astype(np.int8), t.index(2**32, 96, 3).astype(np.int32)
    return [
        (t(9, 100), bytes_, t(70) / 64, t(70), None, None, None, 0),
        (t(1, 100), np.asfortranarray(bytes_), t(4, 70) / 64, None, None, None, t(70), 32),
        (t(30, 100), np.asfortranarray(bytes_), t(2, 70) / 64, t(2, 70), None, None, t(1, 70), 64),
        (t(2, 96), t.as_it_is(words), t(3, 24), None, None, None, None, 32),
    ]


def solve(b, a, upper, transpose, unit):
    triangle = np.triu(a) if upper else np.tril(a)
    if unit:
        triangle = np.where(np.eye(a.shape[-1]), 1, triangle)
    x = np.linalg.solve(triangle.mT if transpose else triangle, b)
    return x, np.broadcast_to(a, (*x.shape[:-2], *a.shape[-2:]))


def systems(t):
    a = t(3, 1, 9, 9) / 8 + 4 * np.eye(9, dtype=t.dtype)
    return [
        (t(2, 9, 21), a, True, False, False),
        (t(9, 1), a, True, True, False),
        (t(9, 4), a, False, False, t.dtype is np.float32),
    ]


def factors(t):
    return [(t.number, t.number), (t.dtype(0).item(), t.number)]


REFERENCES = [
    Ref("aclnnMm", lambda a, b, _: a @ b, ulps=32,
        cases=matrices(((31, 300), (300, 70)), ((1, 70), (70, 45)), ((50, 33), (33, 3)), ((4, 0), (0, 5)),
                         ((3, 1), (1, 3)))),
    Ref("aclnnBatchMatMul", lambda a, b, _: a @ b, ulps=32,
        cases=matrices(((3, 9, 33), (3, 33, 70)), ((3, 9, 33), (1, 33, 7)))),
    Ref("aclnnMatmul", lambda a, b, _: a @ b, ulps=32,
        cases=matrices(((2, 1, 9, 33), (3, 33, 20)), ((2, 3, 9, 33), (33,)), ((33,), (2, 33, 5)), ((70,), (70,)))),
    Ref("aclnnMv", lambda a, b, _: a @ b, ulps=32, cases=matrices(((45, 70), (70,)))),
    Ref("aclnnDot", np.dot, ulps=32, cases=lambda t: [(t(1100), t(1100)), (t(0), t(0))]),
    Ref("aclnnAddmm", addition, ulps=32, roundings=2, cases=additions()),
    Ref("aclnnBaddbmm", addition, ulps=32, roundings=2, cases=additions(2)),
    Ref("aclnnWeightQuantBatchMatmulV2", quantised_product, ulps=32, roundings=1, cases=quantised_products, **TAME),
    Ref("aclnnTriangularSolve", solve, ulps=16, cases=systems, **TAME),
    Ref("aclnnAddmv", lambda x, a, b, alpha, beta, _: addition(x, a, b, beta, alpha, 0), ulps=16, **TAME,
        cases=lambda t: [(t(*own), t(9, 70), t(70), *each[::-1], 0) for each in factors(t) for own in [(9,), ()]]),
    Ref("aclnnAddbmm", lambda x, a, b, *rest: addition(x, np.hstack(a), np.vstack(b), *rest), ulps=16, **TAME,
        cases=lambda t: [(t(7), t(3, 9, 20), t(3, 20, 7), *each, 0) for each in factors(t)]),
    Ref("aclnnAddr", lambda x, a, b, beta, alpha: addition(x, a[:, None], b[None], 1 if beta is None else beta,
        alpha or 1, 0),
        ulps=4, cases=lambda t: [(t(9, 70), t(9), t(70), *each) for each in [*factors(t), (None, None)]]),
]  # fmt: skip
