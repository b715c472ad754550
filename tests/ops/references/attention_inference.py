"""Attention for inference, a batch at a time."""

from typing import NamedTuple

import numpy as np

from .attention import PATTERN, by_heads, laid_out
from .ref import Ref


class Inference(NamedTuple):
    shift: np.ndarray | None = None
    mask: np.ndarray | None = None
    query_lengths: list | None = None
    key_lengths: list | None = None
    heads: int = 4
    scale: float = 0.0625
    before: int = 2**31
    after: int = 2**31
    layout: str = "BNSD"
    key_heads: int = 2
    mode: int = 0
    inner_precise: int = 0


def arguments(q, keys, values, s, gives_log_sums=True):
    return q, keys, values, *s[:4], *[None] * 17, *s[4:], 0, 0, gives_log_sums, 0, 0


def seen_by_each_query(batch, queries, keys, s):
    def length(lengths, whole):
        return lengths[batch if len(lengths) > 1 else 0] if lengths else whole

    valid_queries, valid_keys = length(queries > 1 and s.query_lengths, queries), length(s.key_lengths, keys)
    i, j = np.ogrid[:queries, :keys]
    seen, mode = (i < valid_queries) & (j < valid_keys), s.mode if queries > 1 else 1
    if s.mask is None:
        return seen
    beyond = j - i - (valid_keys - valid_queries) * (mode > 2)
    if mode != 1:
        seen &= (beyond >= -s.before) & (beyond <= s.after) if mode in (0, 4) else beyond <= 0
    if mode > 1:
        return seen
    masks = s.mask.reshape(-1, *s.mask.shape[-2:]) if queries > 1 or s.mask.ndim > 2 else s.mask[:, None]
    return seen & (masks[batch % len(masks), :queries, :keys] == 0)


def attend(q, keys, values, s):
    layout, outs, log_sums = s.layout.split("_")[0], [], []
    keys, values = ([b for x in xs for b in by_heads(x, layout, s.key_heads or s.heads)] for xs in (keys, values))
    for batch, (query, k, v) in enumerate(zip(by_heads(q, layout, s.heads), keys, values, strict=True)):
        k, v = (x.repeat(s.heads // len(x), 0) for x in (k, v))
        scores = query @ k.mT * s.scale
        if s.shift is not None:
            scores += s.shift[batch % len(s.shift), :, : scores.shape[1], : scores.shape[2]]
        weights = np.where(seen_by_each_query(batch, *scores.shape[1:], s), np.exp(scores), 0)
        total = weights.sum(-1, keepdims=True)
        outs.append(weights @ v / np.where(total, total, 1))
        no_data = np.inf if query.shape[1] > 1 else float(np.float32(-3.4e38))
        log_sums.append(np.where(total, np.log(np.where(total, total, 1)), no_data))
    return laid_out(np.array(outs), s.layout.split("_")[-1]), np.array(log_sums)


def inputs(t, s, queries, keys, size=16, batch=2):
    """`keys` is a length for one tensor of all the batches, or a list of them for one tensor each."""

    def make(*shape):
        return np.ascontiguousarray(laid_out(t(*shape, size), s.layout.split("_")[0]))

    members = [(1, length) for length in keys] if isinstance(keys, list) else [(batch, keys)]
    caches = ([make(count, s.key_heads or s.heads, length) for count, length in members] for _ in range(2))
    return make(batch, s.heads, queries), *caches, s


def problems(t):
    yield inputs(t, Inference(heads=1, key_heads=0), 1, 1, 1)
    yield inputs(t, Inference(shift=t(1, 4, 72, 140), mask=t.mask(2, 70, 131), layout="BSND"), 70, 130)
    yield inputs(t, Inference(mask=t.mask(2, 300), key_lengths=[300, 7], layout="BSH", mode=9), 1, 300, 17)
    yield inputs(t, Inference(mask=t.as_it_is(PATTERN), mode=3, layout="BNSD_BSND"), 5, [140, 3])
    yield inputs(t, Inference(shift=t(2, 4, 3, 9)), 3, [0, 9])


REFERENCES = [
    Ref(
        "aclnnFusedInferAttentionScoreV2",
        lambda *a: attend(*a[:3], Inference(*a[3:7], *a[24:32])),
        ulps=32,
        roundings=0.5,
        cases=lambda t: [arguments(*problem) for problem in problems(t)],
        extremes=False,
    ),
]
