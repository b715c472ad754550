"""The references of the fill family."""

import numpy as np

from .common import EXACT
from .ref import Ref


def filled_diagonal(x, value, wraps):
    x = x.copy()
    np.fill_diagonal(x, value, wraps)
    return x


REFERENCES = [
    Ref("aclnnInplaceZero", np.zeros_like, cases=lambda t: [(t(5, 70),), (t(),)]),
    Ref("aclnnInplaceOne", np.ones_like, cases=lambda t: [(t(5, 70),), (t(0),)]),
    Ref("aclnnInplaceFillScalar", np.full_like, cases=lambda t: [(t(5, 70), t.dtype(1))]),
    Ref("aclnnInplaceFillTensor", lambda x, value: np.full_like(x, value.item()),
        cases=lambda t: [(t(5, 70), t(1)), (t(), t())]),
    Ref("aclnnArange", np.arange, example=lambda: (1.5, -700, -0.25), **EXACT),
    Ref("aclnnLinspace", np.linspace, example=lambda: (-2, 5.5, 1500)),
    Ref("aclnnEye", np.eye, example=lambda: (5, 70), **EXACT),
    Ref("aclnnRange", lambda start, end, step: np.arange(start, end + step / 2, step), **EXACT,
        example=lambda: (1.5, -700, -0.25)),
    Ref("aclnnLogSpace", lambda *bounds: np.logspace(*bounds[:3], base=bounds[3]), ulps=8,
        example=lambda: (-2, 5.5, 1500, 1.5)),
    Ref("aclnnInplaceFillDiagonal", filled_diagonal, **EXACT,
        cases=lambda t: [(t(*shape), 1, wraps) for shape in [(5, 70), (23, 4), (3, 3, 3), (0, 2)]
                         for wraps in (False, True)]),
]  # fmt: skip
