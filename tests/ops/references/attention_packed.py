"""Packed attention for training: each sequence alone, as attention.py computes it."""

import numpy as np

from .attention import EMPTY, PATTERN, Settings, backward, forward
from .ref import Ref


def sequences(query_ends, key_ends, s):
    """The positions of each sequence's queries and keys, and its settings."""
    first_bit = first_block = 0
    for rows, keys in zip(*(map(slice, [0, *ends], ends) for ends in (query_ends, key_ends)), strict=True):
        queries, length = rows.stop - rows.start, keys.stop - keys.start
        own = s._replace(layout="BSND", offset=s.offset + 16 * first_block)
        if s.mask is not None and s.mode < 2:
            own = own._replace(mask=s.mask[:queries, :length])
        if s.drop_mask is not None:
            bits = np.unpackbits(s.drop_mask.astype("u1"), bitorder="little")
            own = own._replace(drop_mask=np.packbits(bits[first_bit:], bitorder="little"))
        first_bit += s.heads * queries * length
        first_block += s.heads * queries * -(-length // 16)
        if queries and length:
            yield rows, keys, own


def packed_forward(q, k, v, query_ends, key_ends, s, by_token=False):
    top, total = np.zeros((2, *q.shape[:2], 8))
    out = np.zeros((*q.shape[:2], v.shape[2]))
    for rows, keys, own in sequences(query_ends, key_ends, s):
        *statistics, _, out[None, rows] = forward(q[None, rows], k[None, keys], v[None, keys], own)
        top[rows], total[rows] = (x[0].swapaxes(0, 1) if by_token else x.reshape(-1, s.heads, 8) for x in statistics)
    return top, total, EMPTY, out


def packed_backward(q, k, v, dy, top, total, out, query_ends, key_ends, s, by_token=False):
    dq, dk, dv = map(np.zeros_like, (q, k, v))
    for rows, keys, own in sequences(query_ends, key_ends, s):
        saved = (x[None, rows].swapaxes(1, 2) if by_token else x[rows].reshape(1, s.heads, -1, 8) for x in (top, total))
        inputs = q[None, rows], k[None, keys], v[None, keys], dy[None, rows], *saved, out[None, rows]
        dq[None, rows], dk[None, keys], dv[None, keys] = backward(*inputs, own)
    return dq, dk, dv, EMPTY


def problems(t, hides_rows=False):
    """Some sequences have no queries or no keys. The first case leaves tokens over, and the last hides whole rows."""

    def case(query_ends, key_ends, spare=0, **settings):
        shapes = (query_ends[-1] + spare, 4, 24), (key_ends[-1] + spare, 2, 24), (key_ends[-1] + spare, 2, 16)
        return *(t(*shape) for shape in shapes), query_ends, key_ends, Settings(layout="TND", **settings)

    pattern = t.as_it_is(PATTERN)
    yield case([0, 5, 5, 6, 9, 80], [0, 7, 10, 150, 150, 160], 2)
    yield case([70, 71, 75], [140, 290, 296], mask=pattern, mode=3)
    yield case([9, 40], [30, 75], mask=pattern, mode=4, before=3, after=1)
    yield case([9, 12], [5, 12], mask=pattern, mode=2)
    yield case([5, 12], [9, 12], mask=t.as_it_is(t.mask(7, 9) & (np.arange(9) > 0)), before=9)
    yield case([3, 10], [67, 72], drop_mask=t.index(256, 120).astype("u1"), keep=0.75)
    if hides_rows:
        yield case([5, 12], [9, 12], mask=t.as_it_is(np.arange(7)[:, None] > np.zeros(9) + 2), before=0)


def forward_arguments(q, k, v, query_ends, key_ends, s):
    return q, k, v, None, s.drop_mask, None, s.mask, None, query_ends, key_ends, *s[4:12]


def with_saved(t, q, k, v, *rest, by_token=False):
    top, total, _, out = packed_forward(*(x.astype(float) for x in (q, k, v)), *rest, by_token)
    return q, k, v, t(*out.shape), top.astype("f4"), total.astype("f4"), out.astype(q.dtype), *rest


def backward_arguments(q, k, v, dy, top, total, out, query_ends, key_ends, s):
    return q, k, v, dy, None, s.drop_mask, None, s.mask, top, total, None, out, None, query_ends, key_ends, *s[4:12]


REFERENCES = [
    Ref("aclnnFlashAttentionVarLenScore",
        lambda *a: packed_forward(*a[:3], *a[8:10], Settings(*a[3:5], *a[6:8], *a[10:])),
        cases=lambda t: [forward_arguments(*problem) for problem in problems(t, True)], ulps=32, extremes=False),
    Ref("aclnnFlashAttentionUnpaddingScoreGrad",
        lambda *a: packed_backward(*a[:4], *a[8:10], a[11], *a[13:15], Settings(*a[4:6], a[7], a[12], *a[15:])),
        cases=lambda t: [backward_arguments(*with_saved(t, *problem)) for problem in problems(t)], ulps=32,
        extremes=False, takes_any_data=False),
]  # fmt: skip
