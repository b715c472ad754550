"""The references of the linalg family."""

import numpy as np

from .ref import Ref


def solvable(t):
    """Square matrices far from singular, whose rows are in an order that needs pivoting."""
    shapes = [(3, 7, 7), (40, 40), (2, 1, 1, 1)]
    return [((t(*shape) + t.dtype(40) * np.eye(shape[-1])[::-1]).astype(t.dtype),) for shape in shapes]


def positive_definite(t):
    factors = [t(*shape).astype(float) for shape in [(3, 7, 7), (40, 40)]]
    matrices = [(a @ a.swapaxes(-1, -2) / 9 + 40 * np.eye(a.shape[-1])).astype(t.dtype) for a in factors]
    return [(matrix, upper) for matrix in matrices for upper in (False, True)]


def cholesky(x, upper):
    return np.linalg.cholesky(x.swapaxes(-1, -2)).swapaxes(-1, -2) if upper else np.linalg.cholesky(x)


def qr(x, mode):
    return (np.zeros(0), np.linalg.qr(x, "r")) if mode == 2 else tuple(np.linalg.qr(x, ["reduced", "complete"][mode]))


RECTANGLES = [(2, 9, 4), (4, 9), (20, 20), (3, 1, 1)]
FACTORS = {"extremes": False, "takes_any_data": False}


REFERENCES = [
    Ref("aclnnInverse", np.linalg.inv, cases=solvable, **FACTORS),
    Ref("aclnnSlogdet", lambda x: tuple(np.linalg.slogdet(x)), ulps=8, cases=solvable, **FACTORS),
    Ref("aclnnLinalgCholesky", cholesky, cases=positive_definite, **FACTORS),
    Ref("aclnnLinalgQr", qr, ulps=64, **FACTORS,
        cases=lambda t: [(t(*shape), mode) for shape in RECTANGLES for mode in range(3)]),
    # The signs of singular vectors are free, so test_linalg.py judges those by their product.
    Ref("aclnnSvd", lambda x, *_: (np.linalg.svd(x, compute_uv=False), np.zeros(0), np.zeros(0)), ulps=64,
        extremes=False,
        cases=lambda t: [(t(*shape), False, False) for shape in RECTANGLES]),
    Ref("aclnnTrace", np.trace, ulps=8, cases=lambda t: [(t(5, 70),), (t(40, 9),), (t(0, 3),)]),
    Ref("aclnnLinalgCross", lambda a, b, dim: np.cross(a, b, axis=dim), ulps=16,
        cases=lambda t: [(t(5, 3, 70), t(1, 3, 70), 1), (t(40, 3), t(40, 3), -1)]),
]  # fmt: skip
