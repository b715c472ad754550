"""The references of the shape family."""

import numpy as np

from .common import EXACT, TAME, adjoint, along
from .ref import Ref


def padded(x, pad, value=None, mode="constant"):
    widths = [(0, 0)] * (x.ndim - len(pad) // 2) + [tuple(pad[i : i + 2]) for i in range(0, len(pad), 2)][::-1]
    grown = np.pad(x, np.maximum(widths, 0), mode, **({} if value is None else {"constant_values": value}))
    return grown[tuple(slice(max(-a, 0), n + min(b, 0)) for (a, b), n in zip(widths, grown.shape, strict=True))]


BORDERS = {
    1: [((2, 3, 9), [8, 2]), ((3, 9), [0, 4])],
    2: [((2, 2, 5, 9), [3, 7, 4, 1]), ((2, 4, 3), [0, 2, 1, 0])],
    3: [((2, 1, 3, 4, 5), [4, 1, 0, 3, 2, 1]), ((2, 2, 2, 3), [1] * 6)],
}


def bordered(kind, mode, axes):
    def forward(x, pad):
        return padded(x, pad, mode=mode)

    def with_gradients(t):
        return [(t(*forward(np.zeros(shape), pad).shape), t(*shape), pad) for shape, pad in BORDERS[axes]]

    return [
        Ref(f"aclnn{kind}Pad{axes}d", forward,
            cases=lambda t: [(t(*shape), pad) for shape, pad in BORDERS[axes]], **EXACT),
        Ref(f"aclnn{kind}Pad{axes}dBackward", lambda grad, x, pad: adjoint(lambda unit: forward(unit, pad), grad,
            x.shape),
            ulps=8, cases=with_gradients, **TAME),
    ]  # fmt: skip


def chunk_cat(tensors, _, chunks):
    whole = [np.pad(x, [(0, -len(x) % chunks)] + [(0, 0)] * (x.ndim - 1)) for x in tensors]
    return np.hstack([x.reshape(chunks, -1) for x in whole])


def counts(t, *values):
    return t.as_it_is(np.array(values))


def summed_runs(grad, repeats, axis):
    repeats = repeats if repeats.size > 1 else np.full(grad.shape[axis] // repeats.item(), repeats.item())
    return np.stack([run.sum(axis) for run in np.split(grad, np.cumsum(repeats)[:-1], axis)], axis)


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
    Ref("aclnnReflectionPad1d", lambda x, pad: padded(x, pad, mode="reflect"),
        cases=lambda t: [(t(2, 3, 40), [39, 2]), (t(3, 9), [-2, 4])], **EXACT),
    Ref("aclnnTril", np.tril, cases=lambda t: [(t(2, 5, 70), 3), (t(70, 5), -2), (t(3, 3), 2**31)], **EXACT),
    Ref("aclnnTriu", np.triu, cases=lambda t: [(t(2, 5, 70), 3), (t(70, 5), -2), (t(3, 3), 5)], **EXACT),
    bordered("Reflection", "reflect", 1)[1],
    *(ref for axes in (2, 3) for ref in bordered("Reflection", "reflect", axes)),
    *(ref for axes in (1, 2, 3) for ref in bordered("Replication", "edge", axes)),
    Ref("aclnnChannelShuffle", lambda x, groups: x[:, np.arange(x.shape[1]).reshape(groups, -1).T.ravel()], **EXACT,
        cases=lambda t: [(t(2, 6, 5, 7), 2), (t(3, 12, 9), 4)]),
    Ref("aclnnSplitWithSize", lambda x, sizes, dim: np.split(x, np.cumsum(sizes)[:-1], dim), **EXACT,
        cases=lambda t: [(t(5, 70), [3, 0, 67], -1), (t(5, 7), [5], 0)]),
    Ref("aclnnChunkCat", chunk_cat, cases=lambda t: [([t(7, 5), t(3), t(8, 2, 3)], 0, 4)], **EXACT),
    Ref("aclnnRepeatInterleave", lambda x, repeats, _: np.repeat(x, repeats), **EXACT,
        cases=lambda t: [(t(2, 2), counts(t, 3, 0, 70, 1), 74), (t(5, 7), counts(t, 3), 105)]),
    Ref("aclnnRepeatInterleaveInt", lambda x, repeats, _: np.repeat(x, repeats), **EXACT,
        cases=lambda t: [(t(5, 7), 3, 105), (t(), 2, 2)]),
    Ref("aclnnRepeatInterleaveWithDim", lambda x, repeats, dim, _: np.repeat(x, repeats, dim), **EXACT,
        cases=lambda t: [(t(2, 3, 40), counts(t, 3, 0, 2), 1, 5), (t(5, 7), counts(t, 3), -1, 21)]),
    Ref("aclnnRepeatInterleaveTensor", lambda repeats, _: np.repeat(np.arange(len(repeats)), repeats), **EXACT,
        cases=lambda t: [(t.as_it_is(np.array([3, 0, 70, 1], t.dtype)), 74)]),
    Ref("aclnnRepeatInterleaveGrad", summed_runs, ulps=8,
        cases=lambda t: [(t(2, 9, 40), counts(t, 3, 0, 6), 1), (t(5, 21), counts(t, 3, 18), -1)]),
]  # fmt: skip
