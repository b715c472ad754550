"""The references of the rotary family."""

import numpy as np

from .common import TAME, UNUSED, summed_to
from .ref import Ref

MODES = ["half", "interleave", "quarter"]


def rotary(x, cos, sin, mode):
    """The first of a pair has the second, negated, as its partner, and the second has the first."""
    places = np.arange(x.shape[-1])
    if mode == 3:
        x = np.concatenate([x[..., ::2], x[..., 1::2]], -1)
    first, second = places.reshape({1: (-1, 2, 1), 2: (2, 2, -1)}.get(mode, (1, 2, -1))).swapaxes(0, 1).reshape(2, -1)
    partner = np.empty_like(x)
    partner[..., first], partner[..., second] = -x[..., second], x[..., first]
    return x * cos + partner * sin


def rotations(t):
    shapes = [
        ((1, 1, 1, 4), (1, 1, 1)),
        ((2, 5, 3, 44), (1, 5, 1)),
        ((2, 3, 9, 1024), (2, 1, 9)),
        ((7, 30, 64), (7, 1)),
    ]
    return [(t(*x), t(*angles, x[-1]), t(*angles, x[-1]), mode) for x, angles in shapes for mode in range(4)]


def rotary_gradient(dy, cos, sin, x, mode):
    """The result is linear in each input. Column j of the two matrices says where its x and its partner come from."""
    own, partner = (rotary(np.eye(dy.shape[-1]), *factors, mode) for factors in ((1, 0), (0, 1)))
    dx = (dy * cos) @ own.T + (dy * sin) @ partner.T
    if x is None:
        return dx, UNUSED, UNUSED
    return dx, *(summed_to(dy * (x @ matrix), cos.shape) for matrix in (own, partner))


def rotation_gradients(t):
    narrow = [case for case in rotations(t) if case[0].shape[-1] < 100]
    return [(dy, cos, sin, x, mode) for dy, cos, sin, mode in narrow for x in (t(*dy.shape), None)]


def in_place(query, key, cos, sin, _, mode):
    return tuple(rotary(x, cos, sin, MODES.index(mode)) for x in (query, key))


def rotations_in_place(t):
    """Every product takes the first two."""
    return [
        (t(2, 5, 4, 128), t(2, 5, 2, 128), t(2, 5, 1, 128), t(2, 5, 1, 128), 1, "half"),
        (t(70, 19, 64), t(70, 1, 64), t(70, 1, 64), t(70, 1, 64), 4, "half"),
        (t(5, 2, 3, 20), t(5, 2, 1, 20), t(5, 1, 1, 20), t(5, 1, 1, 20), 2, "quarter"),
        (t(2, 3, 5, 6), t(2, 2, 5, 6), t(1, 1, 5, 6), t(1, 1, 5, 6), 3, "interleave"),
    ]


def by_position(positions, query, key, cache, sections, size, is_neox, mode):
    pairs = np.arange(cache.shape[1] // 2)
    if positions.ndim == 1:
        each = positions[:, None]
    elif mode == 0:
        each = positions[np.repeat(range(len(sections)), sections)].T
    else:
        each = positions[np.where(pairs < 3 * np.take(sections, pairs % 3), pairs % 3, 0)].T
    halves = cache[each, pairs], cache[each, pairs + len(pairs)]
    cos, sin = ((np.tile(half, 2) if is_neox else half.repeat(2, 1))[:, None] for half in halves)

    def turned(x):
        heads = x.reshape(len(x), -1, size).copy()
        heads[..., : 2 * len(pairs)] = rotary(heads[..., : 2 * len(pairs)], cos, sin, int(not is_neox))
        return heads.reshape(x.shape)

    return turned(query), turned(key)


def lookups(t):
    return [
        (t.index(20, 5), t(5, 192), t(5, 96), t(20, 32), None, 96, True, 0),
        (t.index(20, 300), t(300, 256), t(300, 64), t(20, 64), [0, 0, 0], 64, False, 0),
        (t.index(20, 3, 5), t(5, 256), t(5, 128), t(20, 128), [16, 24, 24], 128, True, 0),
        (t.index(20, 3, 5), t(5, 256), t(5, 128), t(20, 64), [11, 11, 10], 128, True, 1),
        (t.index(20, 3, 5), t(5, 256), t(5, 128), t(20, 128), [24, 20, 20], 128, False, 1),
        (t.index(20, 4, 5), t(5, 256), t(5, 128), t(20, 128), [16] * 4, 128, False, 0),
    ]


def interleavings(t):
    return [(t(2, 3, 5, 64), t(2, 1, length, 64), t(2, 1, length, 64)) for length in (5, 1)]


REFERENCES = [
    Ref("aclnnRotaryPositionEmbedding", rotary, ulps=16, cases=rotations),
    Ref("aclnnRotaryPositionEmbeddingGrad", rotary_gradient, ulps=16, cases=rotation_gradients, **TAME),
    Ref("aclnnApplyRotaryPosEmbV2", in_place, ulps=16, cases=rotations_in_place),
    Ref("aclnnInterleaveRope", lambda *inputs: rotary(*inputs, 3), ulps=16, cases=interleavings),
    Ref("aclnnRopeWithSinCosCacheV2", by_position, ulps=16, cases=lookups),
]
