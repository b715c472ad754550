"""Filling, lists, reductions, sorting, movement and indexing."""

import numpy as np

from .elementwise import lerp
from .ref import Ref


def each(oracle):
    """For the Foreach operators, whose lists come first."""

    def over_lists(*arguments):
        lists, others = [a for a in arguments if isinstance(a, list)], [a for a in arguments if not isinstance(a, list)]
        return [oracle(*members, *others) for members in zip(*lists, strict=True)]

    return over_lists


def lists(count, *others):
    return lambda t: [(*([t(5, 70), t(), t(0, 3)] for _ in range(count)), *(other(t) for other in others))]


def over(reduce):
    return lambda x, dims, keep, *_: reduce(x, tuple(dims) or None, keepdims=keep)


def by_dims(*others):
    shapes = [
        ((3, 4, 50), [0, -1], True),
        ((1100, 3), [0], False),
        ((6, 2100), [1], False),
        ((2, 3, 40), [], False),
        ((), [], True),
    ]
    return lambda t: [(t(*shape), dims, keep, *(other(t) for other in others)) for shape, dims, keep in shapes]


def by_dim(*others):
    shapes = [((3, 40, 5), 1, True), ((7, 1100), -1, False), ((70, 33), 0, False), ((5, 1), 1, False)]
    return lambda t: [(t(*shape), dim, keep, *(other(t) for other in others)) for shape, dim, keep in shapes]


def own_dtype(t):
    return t.dtype


def number(t):
    return t.number


def mean(x, axes, keepdims):
    total, count = np.sum(x, axes, keepdims=keepdims), x.size // np.sum(x, axes).size
    return total / count if x.dtype.kind == "f" else (total - np.fmod(total, count)) // count


def norm(x, order, dims, keep, *_):
    size, axes = np.abs(x.astype(float)), tuple(dims) or None
    if order == 0 or np.isinf(order):
        return {0: lambda x, *a, **k: np.sum(x != 0, *a, **k), np.inf: np.max, -np.inf: np.min}[order](
            size, axes, keepdims=keep
        )
    return np.sum(size**order, axes, keepdims=keep) ** (1 / order)


def norms(*others):
    return lambda t: [(t(3, 4, 50), order, [0, 2], False, *others) for order in (0, 1, 2, 3.5, -1, np.inf, -np.inf)]


def stable_order(x, dim, descending):
    if not descending:
        return np.argsort(x, dim, kind="stable")
    return x.shape[dim] - 1 - np.flip(np.argsort(np.flip(x, dim), dim, kind="stable"), dim)


def top(x, k, dim, largest):
    order = np.take(stable_order(x, dim, largest), range(k), dim)
    return np.take_along_axis(x, order, dim), order


def padded(x, pad, value):
    widths = [(0, 0)] * (x.ndim - len(pad) // 2) + [tuple(pad[i : i + 2]) for i in range(0, len(pad), 2)][::-1]
    grown = np.pad(x, np.maximum(widths, 0), **({"mode": "reflect"} if value is None else {"constant_values": value}))
    return grown[tuple(slice(max(-a, 0), n + min(b, 0)) for (a, b), n in zip(widths, grown.shape, strict=True))]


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


def along(dim, x, index):
    return (*[slice(None)] * (dim % x.ndim), index)


def entries(indices):
    return tuple(index if index.size else slice(None) for index in indices)


def embedding_gradient(grad, indices, rows, padding, by_frequency):
    table = put(np.zeros((rows, grad.shape[-1])), indices, np.where(indices[..., None] == padding, 0, grad), 1)
    return table / np.maximum(np.bincount(indices.ravel(), minlength=rows), 1)[:, None] if by_frequency else table


WHOLE_AXIS = np.zeros(0, np.float32)
EXACT = {"ulps": 0}
TAME = {"extremes": False}


def unscaled(gradients, found, factor):
    is_finite = all(np.isfinite(gradient).all() for gradient in gradients)
    return [*(gradient * factor for gradient in gradients), np.where(is_finite, found, 1)]


def renormed(table, indices, largest, order):
    lengths = np.linalg.norm(table, order, 1, keepdims=True)
    is_named = np.isin(np.arange(len(table)), indices % len(table))[:, None]
    return np.where(is_named & (lengths > largest), table * largest / (lengths + 1e-7), table)


REFERENCES = [
    Ref("aclnnInplaceZero", np.zeros_like, cases=lambda t: [(t(5, 70),), (t(),)]),
    Ref("aclnnInplaceOne", np.ones_like, cases=lambda t: [(t(5, 70),), (t(0),)]),
    Ref("aclnnInplaceFillScalar", np.full_like, cases=lambda t: [(t(5, 70), t.dtype(1))]),
    Ref("aclnnInplaceFillTensor", lambda x, value: np.full_like(x, value.item()),
        cases=lambda t: [(t(5, 70), t(1)), (t(), t())]),
    Ref("aclnnArange", np.arange, example=lambda: (1.5, -700, -0.25), **EXACT),
    Ref("aclnnLinspace", np.linspace, example=lambda: (-2, 5.5, 1500)),
    Ref("aclnnEye", np.eye, example=lambda: (5, 70), **EXACT),

    Ref("aclnnForeachAddListV2", each(lambda a, b, alpha: a + alpha * b), ulps=4, cases=lists(2, number)),
    Ref("aclnnForeachAddScalarV2", each(np.add), cases=lists(1, number)),
    Ref("aclnnForeachMulScalarV2", each(np.multiply), cases=lists(1, number)),
    Ref("aclnnForeachDivScalarList", each(np.divide), cases=lists(1, lambda _: [3, 0.5, 2])),
    Ref("aclnnForeachAddcmulScalarV2", each(lambda x, a, b, value: x + value * a * b), ulps=4, cases=lists(3, number)),
    Ref("aclnnForeachLerpScalar", each(lerp), ulps=8, cases=lists(2, number)),
    Ref("aclnnForeachSqrt", each(np.sqrt), cases=lists(1)),
    Ref("aclnnForeachNonFiniteCheckAndUnscale", unscaled,
        cases=lambda t: [([t(3, 70), t(0), t(40)], np.float32([found]), np.array(0.3, "f4")) for found in (0, 2)]),
    Ref("aclnnForeachNorm", each(lambda x, order: norm(x, order, [], False)), ulps=4, cases=lists(1, lambda _: 2)),

    Ref("aclnnReduceSum", over(np.sum), ulps=64, cases=by_dims(own_dtype), takes_any_data=False),
    Ref("aclnnMean", over(mean), ulps=4, cases=by_dims(own_dtype), **TAME, takes_any_data=False),
    Ref("aclnnProd", lambda x, _: np.prod(x), ulps=8,
        cases=lambda t: [(t(2, 4), t.dtype), (t(0), t.dtype), (t.signs(70, 40), t.dtype)]),
    Ref("aclnnProdDim", lambda x, dim, keep, _: np.prod(x, dim, keepdims=keep), ulps=8,
        cases=lambda t: [(t(70, 4), 1, True, t.dtype), (t(3, 70), 0, False, t.dtype)]),
    Ref("aclnnCumsum", lambda x, dim, _: np.cumsum(x, dim), ulps=4,
        cases=lambda t: [(t(9, 70), -1, t.dtype), (t(30, 2, 40), 0, t.dtype)]),
    Ref("aclnnMax", np.max, cases=lambda t: [(t(70, 40),), (t(3),)], **EXACT),
    Ref("aclnnMin", np.min, cases=lambda t: [(t(70, 40),), (t(3),)], **EXACT),
    Ref("aclnnAmax", over(np.max), cases=by_dims(), **EXACT),
    Ref("aclnnAmin", over(np.min), cases=by_dims(), **EXACT),
    Ref("aclnnMaxDim", lambda x, dim, keep: (x.max(dim, keepdims=keep), x.argmax(dim, keepdims=keep)), cases=by_dim(),
        **EXACT),
    Ref("aclnnMinDim", lambda x, dim, keep: (x.min(dim, keepdims=keep), x.argmin(dim, keepdims=keep)), cases=by_dim(),
        **EXACT),
    Ref("aclnnArgMax", lambda x, dim, keep: x.argmax(dim, keepdims=keep), cases=by_dim()),
    Ref("aclnnArgMin", lambda x, dim, keep: x.argmin(dim, keepdims=keep), cases=by_dim()),
    Ref("aclnnAll", over(np.all), cases=lambda t: [(t.sparse(70, 2), [1], False), (t(0, 3), [0], True)]),
    Ref("aclnnAny", over(np.any), cases=lambda t: [(t.sparse(2, 70), [0], False), (t(0, 3), [], True)]),
    Ref("aclnnEqual", lambda a, b: [np.array_equal(a, b)],
        cases=lambda t: [(x := t(70, 40), x.copy()), (x, t(70, 40)), (x, x[:1]), (t(0), t(0))]),
    Ref("aclnnStd", lambda x, dims, ddof, keep: x.std(tuple(dims), ddof=ddof, keepdims=keep), ulps=8,
        cases=lambda t: [(t(3, 4, 50), [0, 2], 1, False), (t(70, 33), [0], 0, True)]),
    Ref("aclnnVarCorrection", lambda x, dims, ddof, keep: x.var(dims, ddof=ddof, keepdims=keep), ulps=8,
        cases=lambda t: [(t(3, 4, 50), (0, 2), 2, False), (t(70, 33), None, 1, True)]),
    Ref("aclnnNorm", norm, ulps=8, gives="real", cases=norms()),
    Ref("aclnnLinalgVectorNorm", norm, ulps=8, cases=norms(np.float32), **TAME),
    Ref("aclnnLogSumExp", over(lambda x, axes, keepdims: np.log(np.exp(x * 1.0).sum(axes, keepdims=keepdims))), ulps=8,
        cases=by_dims(), **TAME),

    Ref("aclnnSort", lambda x, _, dim, descending: top(x, x.shape[dim], dim, descending), **EXACT,
        cases=lambda t: [(t(5, 333), True, -1, False), (t(70, 3, 2), False, 0, True)]),
    Ref("aclnnArgsort", stable_order, cases=lambda t: [(t(5, 333), -1, True), (t(70, 3), 0, False)]),
    Ref("aclnnTopk", lambda x, k, dim, largest, _: top(x, k, dim, largest), **EXACT,
        cases=lambda t: [(t(5, 1333), 20, -1, True, True), (t(70, 3), 1, 0, False, False), (t(4), 0, 0, True, True)]),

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
