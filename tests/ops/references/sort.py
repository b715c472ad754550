"""The references of the sort family."""

import numpy as np

from .common import EXACT, TAME
from .ref import Ref


def stable_order(x, dim, descending):
    if not descending:
        return np.argsort(x, dim, kind="stable")
    return x.shape[dim] - 1 - np.flip(np.argsort(np.flip(x, dim), dim, kind="stable"), dim)


def top(x, k, dim, largest):
    order = np.take(stable_order(x, dim, largest), range(k), dim)
    return np.take_along_axis(x, order, dim), order


def ranked(x, ranks, dim, keep):
    order = np.take_along_axis(stable_order(x, dim, False), ranks, dim)
    return tuple(each if keep else each.squeeze(dim) for each in (np.take_along_axis(x, order, dim), order))


def kth(x, k, dim, keep):
    return ranked(x, np.full([1] * x.ndim, k - 1), dim, keep)


def median(skips_nan):
    """NaN sorts last, so the first one's rank is the count of the numbers."""

    def oracle(x, dim, keep):
        numbers = (x == x).sum(dim, keepdims=True)
        middle = np.maximum(numbers - 1, 0) // 2
        return ranked(x, middle if skips_nan else np.where(numbers < x.shape[dim], numbers, middle), dim, keep)

    return oracle


def lines(t):
    return [(t(5, 333), -1, True), (t(70, 3, 2), 0, False), (t(4, 1), 1, False)]


def search(sequences, values, _, right, order=None):
    sequences = sequences if order is None else np.take_along_axis(sequences, order, -1)
    values, rows = np.asarray(values)[..., None], sequences[..., None, :] if sequences.ndim > 1 else sequences
    return (~(rows > values) if right else ~(rows >= values)).sum(-1)


def ascending(t, *shape):
    return t.as_it_is(np.sort(t.index(9, *shape)).astype(t.dtype))


def searches(t):
    unsorted = t.as_it_is(t.index(9, 3, 20).astype(t.dtype))
    return [
        *((ascending(t, 40), t(5, 70), right, right, None) for right in (False, True)),
        (ascending(t, 3, 9), t(3, 70), False, True, None),
        (unsorted, t(3, 70), False, False, t.as_it_is(np.argsort(unsorted.astype(float), 1))),
    ]


def few_values(t, *shape):
    return t.index(3, *shape).astype(t.dtype)


def unique(x, _, wants_inverse, wants_counts=None):
    values, inverse, counts = np.unique(x, return_inverse=True, return_counts=True)
    results = values, inverse.reshape(x.shape) if wants_inverse or wants_counts else NOTHING
    return results if wants_counts is None else (*results, counts if wants_counts else NOTHING)


def unique_slices(x, _, __, dim):
    values, inverse, counts = np.unique(x, axis=dim, return_inverse=True, return_counts=True)
    return values, inverse.ravel(), counts


def unique_runs(x, wants_inverse, wants_counts, dim):
    slices = x.ravel() if dim == FLATTENED else np.moveaxis(x, dim, 0)
    starts = np.array([at == 0 or not np.array_equal(slices[at], slices[at - 1]) for at in range(len(slices))])
    inverse = np.cumsum(starts) - 1
    return (
        slices[starts] if dim == FLATTENED else np.moveaxis(slices[starts], 0, dim),
        inverse.reshape(x.shape if dim == FLATTENED else -1) if wants_inverse else NOTHING,
        np.bincount(inverse) if wants_counts else NOTHING,
    )


NOTHING, FLATTENED = np.zeros(0), 1000
FLAGS = [(False, False), (True, False), (False, True), (True, True)]


REFERENCES = [
    Ref("aclnnSort", lambda x, _, dim, descending: top(x, x.shape[dim], dim, descending), **EXACT,
        cases=lambda t: [(t(5, 333), True, -1, False), (t(70, 3, 2), False, 0, True)]),
    Ref("aclnnArgsort", stable_order, cases=lambda t: [(t(5, 333), -1, True), (t(70, 3), 0, False)]),
    Ref("aclnnTopk", lambda x, k, dim, largest, _: top(x, k, dim, largest), **EXACT,
        cases=lambda t: [(t(5, 1333), 20, -1, True, True), (t(70, 3), 1, 0, False, False), (t(4), 0, 0, True, True)]),
    Ref("aclnnKthvalue", kth, **EXACT, cases=lambda t: [(x, x.shape[dim] // 3 + 1, dim, keep)
        for x, dim, keep in lines(t)]),
    Ref("aclnnMedianDim", median(False), cases=lines, **EXACT),
    Ref("aclnnNanMedianDim", median(True), cases=lines, **EXACT),
    Ref("aclnnMedian", lambda x: median(False)(x.ravel(), 0, False)[0],
        cases=lambda t: [(t(40, 70),), (t(),)], **EXACT),
    Ref("aclnnNanMedian", lambda x: median(True)(x.ravel(), 0, False)[0],
        cases=lambda t: [(t(40, 70),), (t(),)], **EXACT),
    Ref("aclnnSearchSorted", search, cases=searches),
    Ref("aclnnSearchSorteds", search, cases=lambda t: [(ascending(t, 40), 4, False, right, None)
        for right in (False, True)]),
    Ref("aclnnBucketize", lambda x, boundaries, *how: search(boundaries, x, *how),
        cases=lambda t: [(t(5, 70), ascending(t, 7), right, right) for right in (False, True)]),
    Ref("aclnnUnique", unique, **EXACT, **TAME, cases=lambda t: [(t(40, 70), True, flag) for flag in (False, True)]),
    Ref("aclnnUnique2", unique, **EXACT, **TAME, cases=lambda t: [(t(9, 70), False, *flags) for flags in FLAGS]),
    Ref("aclnnUniqueDim", unique_slices, **EXACT,
        cases=lambda t: [(few_values(t, 70, 3), True, True, 0), (few_values(t, 2, 40, 2), True, True, 1)]),
    Ref("aclnnUniqueConsecutive", unique_runs, **EXACT,
        cases=lambda t: [(few_values(t, 2, 70), *flags, dim) for flags in FLAGS for dim in (FLATTENED, 1)]),
]  # fmt: skip
