"""Attention beside PyTorch's fused kernels for the CPU."""

from collections.abc import Callable
from functools import partial

import torch
from general import Pair, aten, random

from pyaclnn import ops


def causal_attention(backward: bool) -> Pair:
    query, key, value, gradient = (random(2, 8, 1024, 64) for _ in range(4))
    masks = None, None, None, torch.ones(2048, 2048, dtype=torch.bool).triu(1)
    settings = None, 0.125, 1.0, 0, 0, 8, "BNSD", 0, 2
    ours = partial(ops.flash_attention_score, query, key, value, *masks, *settings)
    theirs = partial(aten._scaled_dot_product_flash_attention_for_cpu.default, query, key, value, 0.0, True)
    if not backward:
        return ours, theirs
    maxima, sums, _, out = ours()
    saved = maxima, sums, None, out
    their_backward = aten._scaled_dot_product_flash_attention_for_cpu_backward.default
    return (
        partial(ops.flash_attention_score_grad, query, key, value, gradient, *masks, *saved, *settings),
        partial(their_backward, gradient, query, key, value, *theirs(), 0.0, True),
    )


ROWS: dict[str, Callable[[], Pair]] = {
    "causal, 2x8x1024x64": partial(causal_attention, backward=False),
    "its gradient": partial(causal_attention, backward=True),
}
