"""The references of the shape family."""

import numpy as np

from .common import EXACT, along
from .ref import Ref


def padded(x, pad, value):
    widths = [(0, 0)] * (x.ndim - len(pad) // 2) + [tuple(pad[i : i + 2]) for i in range(0, len(pad), 2)][::-1]
    grown = np.pad(x, np.maximum(widths, 0), **({"mode": "reflect"} if value is None else {"constant_values": value}))
    return grown[tuple(slice(max(-a, 0), n + min(b, 0)) for (a, b), n in zip(widths, grown.shape, strict=True))]


REFERENCES = [
    Ref("aclnnCat", np.concatenate, cases=lambda t: [([t(2, 3), t(2, 50)], 1)], **EXACT),
    Ref("aclnnStack", np.stack, cases=lambda t: [([t(2, 30), t(2, 30), t(2, 30)], -2), ([t(), t()], 0)], **EXACT),
    Ref("aclnnSlice", lambda x, dim, *bounds: x[along(dim, x, slice(*bounds))], **EXACT,
        cases=lambda t: [(t(5, 70), -1, -60, 2**62, 3), (t(5, 70), 0, -(2**63), -1, 1), (t(5), 0, 4, 2, 2**62)]),
    Ref("aclnnPermute", np.transpose, cases=lambda t: [(t(5, 70, 33), [2, 0, -2]), (t(), [])], **EXACT),
    Ref("aclnnFlip", lambda x, dims: np.flip(x, tuple(dims)),
        cases=lambda t: [(t(5, 7, 33), [0, -1]), (t(40, 50), [0]), (t(4), [])], **EXACT),
    Ref("aclnnRoll", lambda x, shifts, dims: np.roll(x, shifts, dims or None), **EXACT,
        cases=lambda t: [(t(5, 7, 33), [2, -40, 4], [0, 2, 0]), (t(5, 70), [-3], []), (t(), [1], [])]),
    Ref("aclnnRepeat", np.tile, **EXACT,
        cases=lambda t: [(t(5, 1, 7), [2, 3, 4, 2]), (t(2, 2, 2, 2, 2, 3), [3, 2, 1, 5, 2, 2]), (t(3), [0])]),
    Ref("aclnnRepeatInterleaveIntWithDim", lambda x, repeats, dim, _: np.repeat(x, repeats, dim), **EXACT,
        cases=lambda t: [(t(5, 7), 3, -1, 21), (t(2, 1, 2, 3, 1, 2, 2, 2), 2, 3, 6), (t(1, 4), 5, 0, 5)]),
    Ref("aclnnConstantPadNd", padded, **EXACT,
        cases=lambda t: [(t(5, 7, 9), [2, -3, -1, 4], 1), (t(4, 3), [-3, 2], 1), (t(0, 2), [0, 0, 1, 1], 1)]),
    Ref("aclnnReflectionPad1d", lambda x, pad: padded(x, pad, None),
        cases=lambda t: [(t(2, 3, 40), [39, 2]), (t(3, 9), [-2, 4])], **EXACT),
    Ref("aclnnTril", np.tril, cases=lambda t: [(t(2, 5, 70), 3), (t(70, 5), -2), (t(3, 3), 2**31)], **EXACT),
    Ref("aclnnTriu", np.triu, cases=lambda t: [(t(2, 5, 70), 3), (t(70, 5), -2), (t(3, 3), 5)], **EXACT),
]  # fmt: skip
