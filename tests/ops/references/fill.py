"""The references of the fill family."""

import numpy as np

from .common import EXACT
from .ref import Ref

REFERENCES = [
    Ref("aclnnInplaceZero", np.zeros_like, cases=lambda t: [(t(5, 70),), (t(),)]),
    Ref("aclnnInplaceOne", np.ones_like, cases=lambda t: [(t(5, 70),), (t(0),)]),
    Ref("aclnnInplaceFillScalar", np.full_like, cases=lambda t: [(t(5, 70), t.dtype(1))]),
    Ref("aclnnInplaceFillTensor", lambda x, value: np.full_like(x, value.item()),
        cases=lambda t: [(t(5, 70), t(1)), (t(), t())]),
    Ref("aclnnArange", np.arange, example=lambda: (1.5, -700, -0.25), **EXACT),
    Ref("aclnnLinspace", np.linspace, example=lambda: (-2, 5.5, 1500)),
    Ref("aclnnEye", np.eye, example=lambda: (5, 70), **EXACT),
]  # fmt: skip
