"""The references of the index family."""

import numpy as np

from .common import EXACT, TAME, along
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


def masked_scatter(x, mask, source):
    mask = np.broadcast_to(mask, x.shape)
    return put(x, mask, source.ravel()[: mask.sum()])


def scatter_reduce(x, dim, index, source, reduce, includes_self):
    """Without self, the first value that reaches a place stands in for it."""
    out, counts = x.copy(), np.full(x.shape, int(includes_self))
    combine = [lambda _, new: new, np.add, np.multiply, np.maximum, np.minimum, np.add][reduce]
    for own in np.ndindex(index.shape):
        place = (*own[:dim], index[own], *own[dim + 1 :])
        out[place] = combine(out[place], source[own]) if counts[place] else source[own]
        counts[place] += 1
    divide = np.divide if x.dtype.kind in "fc" else np.floor_divide
    return divide(out, np.maximum(counts, 1)) if reduce == 5 else out


def scatterings(t):
    reductions = range(5 if t.dtype is np.bool_ else 6)
    return [(t(3, 9), 1, t.index(9, 3, 7), t(4, 8), reduce, own) for reduce in reductions for own in (False, True)]


def one_hot(indices, classes, on, off, axis):
    return np.moveaxis(np.where(indices[..., None] == np.arange(classes), on.flat[0], off.flat[0]), -1, axis)


def bags(table, indices, offsets, _, mode, __, weights, includes_end, padding):
    ends = offsets[1:] if includes_end else [*offsets[1:], len(indices)]
    rows = table[indices] * (1 if weights is None else weights[:, None])
    out, winners = np.zeros((2, len(ends), table.shape[1]))
    sizes = np.zeros(len(ends))
    for bag, (start, end) in enumerate(zip(offsets, ends, strict=False)):
        members = start + np.flatnonzero(indices[start:end] != padding)
        sizes[bag] = len(members)
        if len(members):
            out[bag] = [np.sum, np.mean, np.max][mode](rows[members], 0)
            winners[bag] = indices[members[rows[members].argmax(0)]]
    owners = np.searchsorted(offsets[1 : len(ends)], np.arange(len(indices)), "right")
    return out, owners, sizes, winners if mode == 2 else np.zeros(len(ends))


def bagged(t):
    def case(offsets, mode, weights, padding):
        indices = t.index(9, 20)
        return t(9, 70), indices, t.as_it_is(np.array(offsets)), False, mode, False, weights, offsets[-1] == 20, padding

    plain = [case([0, 3, 3, 11], mode, None, padding) for mode in range(3) for padding in (-1, 2)]
    return [*plain, case([0, 7, 20], 0, t(20), -1), case([0, 7, 20], 2, None, -1)]


def coalesced(distinct, rows, indices, values):
    return put(np.zeros((len(distinct), indices.shape[1])), rows, indices), put(
        np.zeros((len(distinct), *values.shape[1:])), rows, values, 1
    )


def sparse_tensors(t):
    rows = np.arange(30) % 7
    return [(np.arange(7), t.as_it_is(rows), t.index(99, 7, 2)[rows], t(30, *rest)) for rest in [(), (3, 5)]]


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
    Ref("aclnnIndexFill", lambda x, dim, index, value: put(x, along(dim, x, index[index < 9]), value), **EXACT,
        cases=lambda t: [(t(3, 9, 40), 1, np.array([-1, 4, 4, 9]), 1), (t(5), 0, t.index(5, 0), 1)]),
    Ref("aclnnInplaceMaskedScatter", masked_scatter, **EXACT,
        cases=lambda t: [(t(5, 70), t.mask(70), t(9, 40)), (t(300, 301), t.mask(300, 301), t(300, 301)),
                         (t(), t.mask(), t(1))]),
    Ref("aclnnTake", np.take, cases=lambda t: [(t(5, 7), t.index(70, 3, 40) - 35), (t(3), t.index(3))], **EXACT),
    Ref("aclnnInplacePut", lambda x, index, source, adds: put(x.ravel(), index, source, adds).reshape(x.shape), ulps=8,
        cases=lambda t: [(t(5, 7), t.index(70, 3, 9) - 35, t(3, 9), adds) for adds in (False, True)]),
    Ref("aclnnScatterReduce", scatter_reduce, ulps=8, roundings=1, cases=scatterings, **TAME),
    Ref("aclnnOneHot", one_hot, **EXACT,
        cases=lambda t: [(t.index(11, 3, 5), 9, t(1), t(1), axis) for axis in (-1, 0, 1)]),
    Ref("aclnnEmbeddingBag", bags, ulps=8, cases=bagged, **TAME),
    Ref("aclnnCoalesceSparse", coalesced, ulps=8, cases=sparse_tensors, **TAME),
]  # fmt: skip
