"""The references of the reduce family."""

import numpy as np

from .common import EXACT, TAME, norm
from .ref import Ref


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


def mean(x, axes, keepdims):
    total, count = np.sum(x, axes, keepdims=keepdims), x.size // np.sum(x, axes).size
    return total / count if x.dtype.kind == "f" else (total - np.fmod(total, count)) // count


def norms(*others):
    return lambda t: [(t(3, 4, 50), order, [0, 2], False, *others) for order in (0, 1, 2, 3.5, -1, np.inf, -np.inf)]


def extremes(x, axes=None, keepdims=False):
    return x.min(axes, keepdims=keepdims), x.max(axes, keepdims=keepdims)


def with_mean(spread):
    return lambda x, dims, ddof, keep: (spread(x, dims, ddof=ddof, keepdims=keep), x.mean(dims, keepdims=keep))


def samples(t):
    return [(t(3, 4, 50), (0, 2), 2, False), (t(70, 33), None, 1, True)]


def running(extreme):
    """The last of equal values wins, and the last NaN."""

    def oracle(x, dim):
        values = extreme.accumulate(x, dim)
        return values, np.maximum.accumulate(np.where((x == values) | (x != x), np.indices(x.shape)[dim], 0), dim)

    return oracle


def scans(t):
    return [(t(9, 70), -1), (t(30, 2, 40), 0), (t(3, 1100), 1), (t(0, 3), 0)]


def histograms(t):
    """Whole numbers in bins whose width is a power of 2 leave no doubt at the edges."""
    x = np.append(t.index(17, 1100), [0, 16]).astype(t.dtype)
    return [(x, 8, 0, 0), (x, 16, 4, 12), (t(0), 3, 0, 1)]


REFERENCES = [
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
        cases=samples),
    Ref("aclnnNorm", norm, ulps=8, gives="real", cases=norms()),
    Ref("aclnnLinalgVectorNorm", norm, ulps=8, cases=norms(np.float32), **TAME),
    Ref("aclnnLogSumExp", over(lambda x, axes, keepdims: np.log(np.exp(x * 1.0).sum(axes, keepdims=keepdims))), ulps=8,
        cases=by_dims(), **TAME),
    Ref("aclnnAminmax", over(extremes), cases=by_dims(), **EXACT),
    Ref("aclnnAminmaxDim", extremes, cases=by_dim(), **EXACT),
    Ref("aclnnAminmaxAll", extremes, cases=lambda t: [(t(70, 40),), (t(),)], **EXACT),
    Ref("aclnnStdMeanCorrection", with_mean(np.std), ulps=8, cases=samples, **TAME),
    Ref("aclnnVarMean", with_mean(np.var), ulps=8, cases=samples, **TAME),
    Ref("aclnnReduceNansum", over(np.nansum), ulps=64, cases=by_dims(own_dtype), takes_any_data=False),
    Ref("aclnnCumprod", lambda x, dim, _: np.cumprod(x, dim), ulps=8,
        cases=lambda t: [(t(70, 3), -1, t.dtype), (t(3, 2, 40), 0, t.dtype), (t.signs(5, 1100), 1, t.dtype)]),
    Ref("aclnnCummax", running(np.maximum), cases=scans, **EXACT),
    Ref("aclnnCummin", running(np.minimum), cases=scans, **EXACT),
    Ref("aclnnHistc", lambda x, bins, *ends: np.histogram(x, bins, ends if ends[0] < ends[1] else None)[0], **EXACT,
        cases=histograms, takes_any_data=False),
    Ref("aclnnBincount", np.bincount, ulps=4,
        cases=lambda t: [(t.index(70, 1100).astype(t.dtype), weights, 75)
                         for weights in (None, np.linspace(-1, 2, 1100))]),
]  # fmt: skip
