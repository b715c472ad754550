"""The references of the distance family."""

import numpy as np

from .common import TAME, real
from .ref import Ref


def cdist(x1, x2, p, _):
    differences = x1[..., :, None, :] - x2[..., None, :, :]
    return np.linalg.norm(differences, p, -1) if x1.shape[-1] else differences.sum(-1)


def point_sets(t):
    return [
        *((t(9, 33), t(21, 33), p, 2) for p in (0, 0.5, 1, 2, 3, np.inf)),
        (t(2, 1, 5, 700), t(3, 47, 700), 2, 2),
        (t(2, 1, 1, 2, 1, 2, 3, 4), t(3, 2, 2, 4), 1, 0),
        (t(3, 0), t(2, 0), np.inf, 0),
    ]


def cdist_gradient(grad, x1, x2, distances, p):
    differences, distances = x1[..., :, None, :] - x2[..., None, :, :], distances[..., None]
    sizes = np.abs(differences)
    slopes = sizes == distances if p == -1 else (sizes / distances) ** (p - 1) if p else 0
    return (grad[..., None] * np.sign(differences) * slopes).sum(-2)


def measured_points(t):
    """Whole coordinates make the largest difference exact. The halves keep any two points apart."""
    x1, x2 = (t.index(9, 2, 5, 33) + 0.5).astype(t.dtype), t.index(9, 2, 7, 33).astype(t.dtype)
    orders = {0: 0, 0.5: 1, 1: 1, 2: 2, 3: 3, -1: np.inf}
    return [(t(2, 5, 7), x1, x2, cdist(real(x1), real(x2), q, 2).astype(t.dtype), p) for p, q in orders.items()]


REFERENCES = [
    Ref("aclnnCdist", cdist, ulps=16, cases=point_sets, **TAME),
    Ref("aclnnCdistBackward", cdist_gradient, ulps=16, cases=measured_points, **TAME),
    Ref("aclnnPdist", lambda x, p: cdist(x, x, p, 2)[np.triu_indices(len(x), 1)], ulps=16, **TAME,
        cases=lambda t: [*((t(9, 33), p) for p in (0, 1, 2, 3, np.inf)), (t(70, 3), 2), (t(1, 3), 2)]),
]  # fmt: skip
