"""Attention with all its scores at once, over arrays of [batch, heads, positions, features]."""

from typing import NamedTuple

import numpy as np

from .random import philox
from .ref import Ref

LARGEST = float(np.finfo(np.float32).max)
PATTERN = np.triu(np.ones((2048, 2048), bool), 1)
EMPTY = np.zeros(0)


class Settings(NamedTuple):
    shift: np.ndarray | None = None
    drop_mask: np.ndarray | None = None
    mask: np.ndarray | None = None
    prefix: list | None = None
    scale: float = 0.0625
    keep: float = 1.0
    before: int = 0
    after: int = 0
    heads: int = 4
    layout: str = "BNSD"
    inner_precise: int = 0
    mode: int = 0
    shift_type: int = 1
    seed: int = 0
    offset: int = 0


def by_heads(x, layout, heads):
    if "H" in layout:
        x, layout = x.reshape(*x.shape[:2], heads, -1), layout.replace("H", "ND")
    return x.transpose([layout.index(axis) for axis in "BNSD"])


def laid_out(x, layout):
    x = x.transpose(["BNSD".index(axis) for axis in layout.replace("H", "ND")])
    return x.reshape(*x.shape[:2], -1) if "H" in layout else x


def unpacked(q, k, v, s):
    """Each head of the key and the value is repeated for the query heads that share it."""
    q = by_heads(q, s.layout, s.heads)
    k, v = (by_heads(x, s.layout, k.shape[-1] // q.shape[-1]) for x in (k, v))
    return q, *(np.repeat(x, s.heads // k.shape[1], 1) for x in (k, v)), k.shape[1]


def hidden(shape, s):
    if s.mask is None or s.mode < 2:
        return np.broadcast_to(False if s.mask is None else s.mask != 0, shape)
    i, j = np.ogrid[: shape[2], : shape[3]]
    beyond = j - i - (shape[3] - shape[2]) * (s.mode > 2)
    if s.mode == 4:
        return (beyond < -s.before) | (beyond > s.after)
    return (beyond > 0) & (j >= np.reshape(s.prefix if s.mode > 4 and s.prefix else 0, (-1, 1, 1, 1)))


def scores(q, k, s):
    products, shift = q @ k.swapaxes(2, 3), 0 if s.shift is None else s.shift
    shifted = (products + shift) * s.scale if s.shift_type else products * s.scale + shift
    return np.where(hidden(shifted.shape, s), -LARGEST, shifted)


def dropout(shape, s):
    if s.keep == 1:
        return 1
    if s.drop_mask is not None:
        return np.unpackbits(s.drop_mask.astype("u1"), bitorder="little")[: np.prod(shape)].reshape(shape) / s.keep
    first, blocks = -(-s.offset // 16), int(np.prod(shape[:3])) * -(-shape[3] // 16)
    words = philox([(*divmod(first + block, 2**32)[::-1], 0, 0) for block in range(blocks)], s.seed, rounds=7)
    return (words.astype("<u4").view("u1").reshape(*shape[:3], -1)[..., : shape[3]] <= 255 * s.keep) / s.keep


def forward(q, k, v, s):
    q, k, v, _ = unpacked(q, k, v, s)
    top = scores(q, k, s).max(-1, keepdims=True)
    weights = np.exp(scores(q, k, s) - top)
    counts_hide_rows = s.mode == 0 and s.mask is not None and (s.after < 0 or s.before < q.shape[2] - k.shape[2])
    is_zeroed = (top == -LARGEST) & (s.inner_precise == 2 or s.mode > 1 or counts_hide_rows)
    total = np.where(is_zeroed, LARGEST, weights.sum(-1, keepdims=True))
    out = np.where(is_zeroed, 0, weights * dropout(weights.shape, s) @ v / total)
    return top.repeat(8, -1), total.repeat(8, -1), EMPTY, laid_out(out, s.layout)


def backward(q, k, v, dy, top, total, out, s):
    (q, k, v, key_heads), dy, out = unpacked(q, k, v, s), *(by_heads(x, s.layout, s.heads) for x in (dy, out))
    chances = np.where(total == LARGEST, 0, 1 / total)[..., :1] * np.exp(scores(q, k, s) - top[..., :1])
    kept = dropout(chances.shape, s)
    ds = s.scale * chances * (dy @ v.swapaxes(2, 3) * kept - (dy * out).sum(-1, keepdims=True))
    dk, dv = ds.swapaxes(2, 3) @ q, (chances * kept).swapaxes(2, 3) @ dy
    dk, dv = (x.reshape(len(x), key_heads, -1, *x.shape[2:]).sum(2) for x in (dk, dv))
    return tuple(laid_out(x, s.layout) for x in (ds @ k, dk, dv))


# These put the settings in the order of each prototype.
def forward_arguments(q, k, v, s):
    return q, k, v, s.shift, s.drop_mask, None, s.mask, *s[3:12]


def forward_v4_arguments(q, k, v, s):
    tensors = q, k, v, s.shift, s.drop_mask, None, s.mask, *[None] * 6
    return *tensors, s.prefix, *[None] * 4, *s[4:12], 0, s.shift_type, "", s.seed, s.offset


def backward_arguments(q, k, v, dy, top, total, out, s):
    return q, k, v, dy, s.shift, s.drop_mask, None, s.mask, top, total, None, out, *s[3:12]


def backward_v4_arguments(q, k, v, dy, top, total, out, s):
    tensors = q, k, v, dy, s.shift, s.drop_mask, None, s.mask, top, total, None, out, *[None] * 8
    return *tensors, s.prefix, *[None] * 4, *s[4:10], "", *s[10:], 0


def of_forward(*a):
    return forward(*a[:3], Settings(*a[3:5], *a[6:]))


def of_forward_v4(*a):
    return forward(*a[:3], Settings(*a[3:5], a[6], a[13], *a[18:26], a[27], *a[29:]))


def of_backward(*a):
    return *backward(*a[:4], *a[8:10], a[11], Settings(*a[4:6], a[7], *a[12:])), EMPTY


def of_backward_v4(*a):
    return *backward(*a[:4], *a[8:10], a[11], Settings(*a[4:6], a[7], a[20], *a[25:31], *a[32:37])), *[EMPTY] * 4


def inputs(t, s, queries, keys, key_heads=2, features=(24, 24), batch=2):
    shapes = (s.heads, queries, features[0]), (key_heads, keys, features[0]), (key_heads, keys, features[1])
    return *(np.ascontiguousarray(laid_out(t(batch, *shape), s.layout)) for shape in shapes), s


def problems(t, is_v4):
    """They cross the tiles of 64 rows and 128 keys, and tiles of rows cross heads."""
    yield inputs(t, Settings(heads=1), 1, 1, 1, (1, 1))
    yield inputs(t, Settings(mask=t.mask(2, 1, 70, 130), shift=t(1, 4, 70, 130), layout="BSND"), 70, 130)
    yield inputs(t, Settings(mask=t.mask(1, 300), shift=t(2, 4, 1, 300), layout="BSH", mode=1), 1, 300, 1, (17, 5))
    yield inputs(t, Settings(mask=t.as_it_is(PATTERN), mode=3, heads=3, layout="SBH"), 65, 200, 3, (8, 8))
    yield inputs(t, Settings(drop_mask=t.index(256, 500).astype("u1"), keep=0.75), 7, 67, 4)
    if is_v4:
        yield inputs(
            t, Settings(shift=t(2, 4, 5, 140), shift_type=0, keep=0.5, seed=2**40 + 1, offset=2**36 - 47), 5, 140
        )


def with_saved(t, q, k, v, s):
    top, total, _, out = forward(*(x.astype(float) for x in (q, k, v)), s)
    return q, k, v, t(*out.shape), top.astype("f4"), total.astype("f4"), out.astype(q.dtype), s


def forward_cases(arrange, is_v4):
    return lambda t: [arrange(*problem) for problem in problems(t, is_v4)]


def backward_cases(arrange, is_v4):
    return lambda t: [arrange(*with_saved(t, *problem)) for problem in problems(t, is_v4)]


def rescaled_heads(qkv, bias, heads):
    q, k, v = (part.reshape(*qkv.shape[:2], heads, -1).swapaxes(1, 2) for part in np.split(qkv + bias, 3, -1))
    return q / np.sqrt(q.shape[-1]), k, v


REFERENCES = [
    Ref(
        f"aclnnFlashAttentionScore{name}",
        oracle,
        ulps=32,
        cases=cases(arrange, "V4" in name),
        extremes=False,
        takes_any_data="Grad" not in name,  # the saved statistics must be those of the inputs
    )
    for name, oracle, cases, arrange in [
        ("", of_forward, forward_cases, forward_arguments),
        ("V4", of_forward_v4, forward_cases, forward_v4_arguments),
        ("Grad", of_backward, backward_cases, backward_arguments),
        ("GradV4", of_backward_v4, backward_cases, backward_v4_arguments),
    ]
] + [Ref("aclnnTransformBiasRescaleQkv", rescaled_heads, ulps=2, cases=lambda t: [(t(2, 5, 63), t(63), 3)])]
