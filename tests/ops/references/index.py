"""The references of the index family."""

import numpy as np

from .common import EXACT, along
from .ref import Ref


def places(index, dim):
    own = list(np.indices(index.shape))
    own[dim] = index
    return tuple(own)


def put(x, where, values, reduce=0):
    x = x.copy()
    if reduce:
        [np.add, np.multiply, np.maximum, np.minimum][reduce - 1].at(x, where, values)
    else:
        x[where] = values  # NumPy lets the last of duplicates win
    return x


def scatter(x, dim, index, source, reduce=1):
    return put(x, places(index, dim), source[tuple(map(slice, index.shape))] if np.ndim(source) else source, reduce)


def entries(indices):
    return tuple(index if index.size else slice(None) for index in indices)


def embedding_gradient(grad, indices, rows, padding, by_frequency):
    table = put(np.zeros((rows, grad.shape[-1])), indices, np.where(indices[..., None] == padding, 0, grad), 1)
    return table / np.maximum(np.bincount(indices.ravel(), minlength=rows), 1)[:, None] if by_frequency else table


WHOLE_AXIS = np.zeros(0, np.float32)


def renormed(table, indices, largest, order):
    lengths = np.linalg.norm(table, order, 1, keepdims=True)
    is_named = np.isin(np.arange(len(table)), indices % len(table))[:, None]
    return np.where(is_named & (lengths > largest), table * largest / (lengths + 1e-7), table)


REFERENCES = [
    Ref("aclnnEmbedding", lambda table, indices: table[indices],
        cases=lambda t: [(t(9, 70), t.index(9, 4, 5)), (t(9, 1), t.index(9))], **EXACT),
    Ref("aclnnEmbeddingRenorm", renormed, ulps=4, extremes=False,
        cases=lambda t: [(t(9, 20), t.index(7, 2, 5), 13.0, 2.0), (t(4, 3), t.index(4, 6) - 2, 5.0, 1.0)]),
    Ref("aclnnEmbeddingDenseBackward", embedding_gradient, ulps=8, roundings=1,
        cases=lambda t: [(t(4, 30, 70), t.index(9, 4, 30), 11, 2, True),
                         (t(40, 1), t.index(9, 40), 9, 2**64 - 1, False)]),
    Ref("aclnnIndexSelect", lambda x, dim, index: x.take(index, dim), **EXACT,
        cases=lambda t: [(t(3, 9, 40), 1, t.index(9, 20)), (t(40, 9), -1, t.index(9, 700))]),
    Ref("aclnnGatherV2", lambda x, dim, index: x.take(index, dim),
        cases=lambda t: [(t(3, 9, 40), 1, t.index(18, 2, 5) - 9)], **EXACT),
    Ref("aclnnGather", lambda x, dim, index: x[places(index, dim)], **EXACT,
        cases=lambda t: [(t(4, 9, 40), 1, t.index(18, 3, 12, 33) - 9), (t(4, 9), -1, t.index(9, 4, 700))]),
    Ref("aclnnIndex", lambda x, indices: x[entries(indices)], **EXACT,
        cases=lambda t: [(t(4, 5, 6, 7), [WHOLE_AXIS, t.index(5, 3, 1), t.index(12, 8) - 6]),
                         (t(4, 5, 6, 7), [t.index(4, 3), WHOLE_AXIS, t.index(6)])]),
    Ref("aclnnIndexPutImpl", lambda x, indices, values, adds, _: put(x, entries(indices), values, adds), ulps=8,
        cases=lambda t: [(t(4, 5, 6, 70), [WHOLE_AXIS, t.index(5, 3, 1), t.index(6, 8)], t(8, 70), True, False),
                         (t(4, 5, 6), [t.index(4, 30), WHOLE_AXIS, t.index(6, 30)], t(30, 5), False, False),
                         (t(4, 5, 6), [WHOLE_AXIS, t.mask(5, 6)], t(), False, False),
                         (t(9, 6), [np.arange(9) % 3 == 0], t(3, 6), True, False)]),
    Ref("aclnnScatter", scatter, ulps=16,
        cases=lambda t: [(t(4, 9, 40), 1, t.index(18, 3, 6, 33) - 9, t(4, 7, 33), reduce) for reduce in range(5)]),
    Ref("aclnnScatterValue", scatter, ulps=8, cases=lambda t: [(t(9, 40), 0, t.index(9, 12, 33), 1, reduce)
            for reduce in (0, 1)]),
    Ref("aclnnScatterAdd", scatter, ulps=16, cases=lambda t: [(t(4, 9), -1, t.index(9, 4, 70), t(4, 70)),
            (t(3), 0, t.index(3, 0), t(0)), (t(40, 1100), 1, t.index(1100, 40, 1100), t(40, 1100))]),
    Ref("aclnnIndexAdd", lambda x, dim, index, source, alpha: put(x, along(dim, x, index), alpha * source, 1), ulps=16,
        cases=lambda t: [(t(3, 9, 40), 1, t.index(9, 20), t(3, 20, 40), 2),
                         (t(40, 9), -1, t.index(9, 20), t(40, 20), 1),
                         (t(1100, 40), 0, t.index(1100, 1100), t(1100, 40), 1)]),
    Ref("aclnnIndexCopy", lambda x, dim, index, source: put(x, along(dim, x, index), source), **EXACT,
        cases=lambda t: [(t(3, 9, 40), 1, t.index(9, 20), t(3, 20, 40)), (t(900, 1), 0, t.index(900, 20), t(20, 1)),
                         (t(1100, 40), 0, t.index(1100, 1100), t(1100, 40))]),
    Ref("aclnnIndexFillTensor", lambda x, dim, index, value: put(x, along(dim, x, index), value), **EXACT,
        cases=lambda t: [(t(3, 9, 40), 1, [-1, 4, 4], 1), (t(5), 0, [], 1)]),
    Ref("aclnnNonzero", np.argwhere, cases=lambda t: [(t.sparse(3, 9, 70),), (t.sparse(),), (t(0, 2),)]),
    Ref("aclnnNonzeroV2", lambda x: np.argwhere(x).T, cases=lambda t: [(t.sparse(3, 9, 70),), (t.sparse(300, 301),)]),
    Ref("aclnnMaskedSelect", lambda x, mask: np.extract(*np.broadcast_arrays(mask, x)), **EXACT,
        cases=lambda t: [(t(3, 1, 700), t.mask(9, 700)), (t(), t.mask())]),
]  # fmt: skip
