"""The references of the distance family."""

import numpy as np

from .common import TAME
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


REFERENCES = [Ref("aclnnCdist", cdist, ulps=16, cases=point_sets, **TAME)]
