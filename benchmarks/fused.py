"""The fused operators, beside the same results from plain PyTorch."""

from collections.abc import Callable
from functools import partial

import torch
import torch.nn.functional as F
from general import Pair, aten
from timing import print_table, race
from torch import Tensor

from pyaclnn import ops

BF16 = torch.bfloat16
TOKENS, WIDTH, EXPERTS, CHOSEN = 2048, 2048, 64, 8
PATTERN = torch.ones(2048, 2048, dtype=torch.bool).triu(1)


def normal(*shape: int, dtype: torch.dtype = BF16) -> Tensor:
    return torch.randn(shape, dtype=dtype)


def integers(*shape: int) -> Tensor:
    return torch.randint(-127, 128, shape, dtype=torch.int8)


def quantised(x: Tensor) -> tuple[Tensor, Tensor]:
    scale = x.abs().amax(-1, keepdim=True).float() / 127
    return (x / scale).round().to(torch.int8), scale


def swiglu_gradient() -> Pair:
    grad, x = normal(TOKENS, WIDTH), normal(TOKENS, 2 * WIDTH)
    a, b = x.chunk(2, -1)
    return partial(ops.swi_glu_grad, grad, x, -1), lambda: torch.cat(
        [aten.silu_backward(grad * b, a), grad * F.silu(a)], -1
    )


def geglu_gradient() -> Pair:
    grad, x, gelu = normal(TOKENS, WIDTH), normal(TOKENS, 2 * WIDTH), normal(TOKENS, WIDTH)
    b, a = x.chunk(2, -1)
    return (
        partial(ops.ge_glu_v3_backward, grad, x, gelu, -1, 1, False),
        lambda: torch.cat([grad * gelu, aten.gelu_backward(grad * b, a, approximate="tanh")], -1),
    )


def fast_gelu() -> Pair:
    x = normal(TOKENS, WIDTH)
    return partial(ops.fast_gelu, x), lambda: x * (1.702 * x).sigmoid()


def gelu_mul() -> Pair:
    x = normal(4 * TOKENS, 1024)
    return partial(ops.gelu_mul, x, "tanh"), lambda: F.gelu(x[:, :512], approximate="tanh") * x[:, 512:]


def clipped_swiglu() -> Pair:
    x = normal(TOKENS, 2 * WIDTH)

    def plain() -> Tensor:
        gate = x[:, ::2].clamp(max=7)
        return gate * (1.702 * gate).sigmoid() * (x[:, 1::2].clamp(-7, 7) + 1)

    return partial(ops.clipped_swiglu, x, None, -1, 1.702, 7, 1, True), plain


def rotary(backward: bool) -> Pair:
    x, cos, sin = normal(2, 1024, 16, 128), normal(1, 1024, 1, 128), normal(1, 1024, 1, 128)

    def turned(x: Tensor, sign: int) -> Tensor:
        return torch.cat([-x[..., 64:], x[..., :64]] if sign > 0 else [x[..., 64:], -x[..., :64]], -1)

    if backward:
        return partial(ops.rotary_position_embedding_grad, x, cos, sin, None, 0), lambda: x * cos + turned(x * sin, -1)
    return partial(ops.rotary_position_embedding, x, cos, sin, 0), lambda: x * cos + turned(x, 1) * sin


def rms_norm(form: str) -> Pair:
    x1, x2, gamma, scales = normal(TOKENS, WIDTH), normal(TOKENS, WIDTH), normal(WIDTH), normal(WIDTH).abs() + 0.1

    def plain(finish: Callable[[Tensor], object]) -> object:
        x = x1 + x2
        return finish(F.rms_norm(x, [WIDTH], gamma, 1e-6)), x

    pairs: dict[str, Pair] = {
        "gemma": (partial(ops.gemma_rms_norm, x1, gamma, 1e-6), lambda: F.rms_norm(x1, [WIDTH], 1 + gamma, 1e-6)),
        "cast": (partial(ops.add_rms_norm_cast, x1, x2, gamma, 1e-6), partial(plain, Tensor.float)),
        "static": (
            partial(ops.add_rms_norm_quant, x1, x2, gamma, scales, None, None, None, -1, 1e-6, True),
            partial(plain, lambda y: (y / scales).round().clamp(-128, 127).to(torch.int8)),
        ),
        "dynamic": (
            partial(ops.add_rms_norm_dynamic_quant_v2, x1, x2, gamma, None, None, None, 1e-6),
            partial(plain, quantised),
        ),
    }
    return pairs[form]


def add_layer_norm(backward: bool) -> Pair:
    x1, x2, grad = (normal(TOKENS, WIDTH) for _ in range(3))
    gamma, beta = normal(WIDTH), normal(WIDTH)
    ours = partial(ops.add_layer_norm, x1, x2, gamma, beta, None, 1e-5, True)

    def plain() -> tuple[Tensor, ...]:
        return torch.native_layer_norm(x1 + x2, [WIDTH], gamma, beta, 1e-5)

    if not backward:
        return ours, plain
    (_, mean, rstd, _), saved = ours(), plain()[1:]
    return (
        partial(ops.add_layer_norm_grad, grad, x1, x2, rstd, mean, gamma),
        lambda: aten.native_layer_norm_backward(grad, x1 + x2, [WIDTH], *saved, gamma, beta, [True] * 3),
    )


def group_norm_silu() -> Pair:
    x, gamma, beta = normal(2, 320, 64, 64), normal(320), normal(320)
    return partial(ops.group_norm_silu, x, gamma, beta, 32, 1e-5), lambda: F.silu(F.group_norm(x, 32, gamma, beta))


def masked_softmax() -> Pair:
    x, mask = normal(2, 8, 512, 512), PATTERN[None, None, :512, :512].contiguous()
    return partial(ops.scaled_masked_softmax, x, mask, 0.5, False), lambda: (x * 0.5).masked_fill(mask, -1e4).softmax(3)


def swiglu_quant() -> Pair:
    x, by_column, by_row = integers(TOKENS, 2 * WIDTH).int(), torch.rand(2 * WIDTH) / 50, torch.rand(TOKENS, 1)

    def plain() -> object:
        a, b = (x * by_column * by_row).chunk(2, -1)
        return quantised(F.silu(a) * b)

    return partial(ops.dequant_swiglu_quant, x, by_column, by_row, None, None, None, None, True, "dynamic"), plain


def cross_entropy() -> Pair:
    x, target = normal(256, 32000), torch.randint(32000, [256])
    return partial(ops.cross_entropy_loss, x, target, None, "mean", -100, 0, 0, False), partial(
        F.cross_entropy, x, target
    )


def gate(in_groups: bool) -> Pair:
    x, bias = torch.randn(TOKENS, 256 if in_groups else EXPERTS), torch.randn(256) / 10
    if not in_groups:
        return partial(ops.moe_gating_top_k_softmax, x, None, CHOSEN), lambda: x.softmax(1).topk(CHOSEN)

    def plain() -> object:
        scores = x.sigmoid()
        groups = (scores + bias).view(-1, 8, 32)
        dropped = torch.ones(TOKENS, 8, dtype=torch.bool).scatter(1, groups.topk(2)[0].sum(2).topk(4)[1], False)
        chosen = groups.masked_fill(dropped[..., None], -torch.inf).flatten(1).topk(CHOSEN)[1]
        return F.normalize(scores.gather(1, chosen), 1), chosen

    return partial(ops.moe_gating_top_k, x, bias, CHOSEN, 4, 8, 1, 0, 1, False, 1, 1e-20), plain


def choices(tokens: int) -> Tensor:
    return torch.rand(tokens, EXPERTS).topk(CHOSEN)[1].int()


def permute(form: str) -> Pair:
    x, chosen = normal(512, WIDTH), choices(512)

    def plain() -> tuple[Tensor, Tensor]:
        order = chosen.flatten().argsort(stable=True)
        return x.index_select(0, order // CHOSEN), order.argsort()

    if form == "permute":
        return partial(ops.moe_token_permute, x, chosen, 0, False), plain
    mode = 1 if form == "quantised" else -1
    ours = partial(ops.moe_init_routing_v3, x, chosen, None, None, -1, -1, EXPERTS, 0, 1, True, mode, None, 0)

    def with_counts() -> object:
        rows, places = plain()
        return quantised(rows) if mode == 1 else rows, places, chosen.flatten().bincount(minlength=EXPERTS)

    return partial(ours, out=ours()), with_counts


def unpermute(form: str) -> Pair:
    rows, probs, grad = normal(512 * CHOSEN, WIDTH), normal(512, CHOSEN), normal(512, WIDTH)
    places = torch.randperm(len(rows), dtype=torch.int32)

    def gathered() -> Tensor:
        return rows.index_select(0, places).view(512, CHOSEN, WIDTH)

    def plain_gradients() -> object:
        spread = (grad[:, None] * probs[..., None]).flatten(0, 1)
        return torch.empty_like(rows).index_copy_(0, places.long(), spread), (gathered() * grad[:, None]).sum(2)

    if form == "gradient":
        return partial(ops.moe_token_unpermute_grad, rows, grad, places, probs, False), plain_gradients
    if form == "finalise":
        ours = partial(ops.moe_finalize_routing_v2, rows, places, grad, None, None, probs, None, 2)
        return ours, lambda: grad + (gathered() * probs[..., None]).sum(1)
    return partial(ops.moe_token_unpermute, rows, places, probs, False), lambda: (gathered() * probs[..., None]).sum(1)


def sampling() -> Pair:
    logits, p, k = torch.randn(8, 150000), torch.full([8], 0.9), torch.full([8], 50, dtype=torch.int32)

    def plain() -> Tensor:
        values, order = logits.sort(stable=True)
        values = values.masked_fill(values < values.gather(1, logits.shape[1] - k[:, None].long()), -torch.inf)
        return logits.scatter(1, order, values.masked_fill(values.softmax(1).cumsum(1) <= 1 - p[:, None], -torch.inf))

    return partial(ops.apply_top_k_top_p, logits, p, k), plain


def grouped(tokens: int, dtype: torch.dtype, for_weights: bool = False) -> Pair:
    counts = torch.randint(32, [tokens]).bincount(minlength=32)
    sizes, x = counts.tolist(), normal(tokens, 1024, dtype=dtype)
    other = normal(tokens, 512, dtype=dtype) if for_weights else normal(32, 1024, 512, dtype=dtype)
    left = x.T if for_weights else x
    ours = partial(
        ops.grouped_matmul_v4, [left], [other], *[None] * 6, counts, None, None, None, 3, 2 * for_weights, 1, 0
    )
    if for_weights:
        return ours, lambda: torch.stack(
            [a.T @ b for a, b in zip(torch.split(x, sizes), torch.split(other, sizes), strict=True)]
        )
    return ours, lambda: torch.cat([a @ b for a, b in zip(torch.split(x, sizes), other, strict=True) if len(a)])


def packed_attention(backward: bool) -> Pair:
    lengths = [700, 30, 1024, 250, 44]
    ends = torch.tensor(lengths).cumsum(0).tolist()
    q, k, v, grad = (normal(ends[-1], 8, 64, dtype=torch.float32) for _ in range(4))
    masks, settings = (None, None, None, PATTERN), (None, ends, ends, 0.125, 1.0, 0, 0, 8, "TND", 0, 3)
    ours = partial(ops.flash_attention_var_len_score, q, k, v, *masks, *settings)
    parts = list(zip(*(torch.split(t.transpose(0, 1)[None], lengths, 2) for t in (grad, q, k, v)), strict=True))
    flash = aten._scaled_dot_product_flash_attention_for_cpu
    if not backward:
        return ours, lambda: torch.cat([flash(*own[1:], 0.0, True)[0] for own in parts], 2)
    (maxima, sums, _, out), saved = ours(), [(*own, *flash(*own[1:], 0.0, True)) for own in parts]
    their_backward = aten._scaled_dot_product_flash_attention_for_cpu_backward
    return (
        partial(ops.flash_attention_unpadding_score_grad, q, k, v, grad, *masks, maxima, sums, None, out, *settings),
        lambda: [torch.cat(each, 2) for each in zip(*(their_backward(*own, 0.0, True) for own in saved), strict=True)],
    )


def paged_decoding(heads: int, key_heads: int, is_latent: bool = False) -> Pair:
    lengths, size, block = [2000, 300, 1100, 700] * 2, 512 if is_latent else 128, 128
    table = torch.randperm(256, dtype=torch.int32).view(8, 32)
    q, q_rope = normal(8, heads, size), normal(8, heads, 64)
    keys, values, ropes = (normal(256, block, key_heads * features) for features in (size, size, 64))
    values = keys if is_latent else values
    inputs = q, [keys], [values], None, None, list(range(1, 9)), lengths, *[None] * 7, table, *[None] * 9
    settings = heads, 0.04, 0, 0, "TND", key_heads, 0, 0, block, 0, False, 0, 0

    def sequence(cache: Tensor, i: int) -> Tensor:
        blocks = cache.index_select(0, table[i, : -(-lengths[i] // block)])
        return blocks.view(1, blocks.shape[0] * block, key_heads, -1)[:, : lengths[i]].transpose(1, 2)

    def plain(i: int) -> Tensor:
        """The query heads that share a key head are its rows, which is quicker than enable_gqa."""
        query, key = q[i].view(1, key_heads, -1, size), sequence(keys, i)
        if not is_latent:
            return F.scaled_dot_product_attention(query, key, sequence(values, i), scale=0.04)
        scores = query @ key.mT + q_rope[i] @ sequence(ropes, i).mT
        return (0.04 * scores).softmax(-1) @ key

    ours = partial(
        ops.fused_infer_attention_score_v3, *inputs, *([q_rope, ropes] if is_latent else [None] * 2), None, *settings
    )
    return ours, lambda: torch.cat([plain(i) for i in range(8)])


ROWS: dict[str, Callable[[], Pair]] = {
    "SwiGluGrad": swiglu_gradient,
    "GeGluV3Backward": geglu_gradient,
    "FastGelu": fast_gelu,
    "GeluMul": gelu_mul,
    "ClippedSwiglu": clipped_swiglu,
    "RotaryPositionEmbedding": partial(rotary, False),
    "RotaryPositionEmbeddingGrad": partial(rotary, True),
    "GemmaRmsNorm": partial(rms_norm, "gemma"),
    "AddRmsNormCast": partial(rms_norm, "cast"),
    "AddRmsNormQuant": partial(rms_norm, "static"),
    "AddRmsNormDynamicQuantV2": partial(rms_norm, "dynamic"),
    "AddLayerNorm": partial(add_layer_norm, False),
    "AddLayerNormGrad": partial(add_layer_norm, True),
    "GroupNormSilu": group_norm_silu,
    "ScaledMaskedSoftmax": masked_softmax,
    "DequantSwigluQuant": swiglu_quant,
    "CrossEntropyLoss": cross_entropy,
    "ApplyTopKTopP, FLOAT": sampling,
    "MoeGatingTopKSoftmax, FLOAT": partial(gate, False),
    "MoeGatingTopK, FLOAT": partial(gate, True),
    "MoeTokenPermute": partial(permute, "permute"),
    "MoeInitRoutingV3": partial(permute, "routing"),
    "MoeInitRoutingV3, quantising": partial(permute, "quantised"),
    "MoeTokenUnpermute": partial(unpermute, "plain"),
    "MoeTokenUnpermuteGrad": partial(unpermute, "gradient"),
    "MoeFinalizeRoutingV2": partial(unpermute, "finalise"),
    "GroupedMatmulV4, 2048 tokens, FLOAT": partial(grouped, 2048, torch.float32),
    "GroupedMatmulV4, 16 tokens, FLOAT": partial(grouped, 16, torch.float32),
    "GroupedMatmulV4, 16 tokens": partial(grouped, 16, BF16),
    "GroupedMatmulV4, the weights' gradient, FLOAT": partial(grouped, 2048, torch.float32, True),
    "packed causal attention, FLOAT": partial(packed_attention, False),
    "its gradient, FLOAT": partial(packed_attention, True),
    "paged decoding, 8 heads": partial(paged_decoding, 8, 8),
    "paged decoding, 32 heads on 8": partial(paged_decoding, 32, 8),
    "paged decoding, 32 heads on 4": partial(paged_decoding, 32, 4),
    "paged decoding, 16 latent heads": partial(paged_decoding, 16, 1, True),
}

# Rows, terms and columns, and whether the weight is stored transposed.
INTEGER_PRODUCTS = [
    (1024, 1024, 1024, False),
    (512, 2048, 2048, True),
    (16, 4096, 4096, False),
    (1, 4096, 4096, False),
    (1, 4096, 4096, True),
]


def run_integer_products() -> None:
    rows = []
    for m, k, n, is_transposed in INTEGER_PRODUCTS:
        x, weight = integers(m, k), integers(n, k).T if is_transposed else integers(k, n)
        name = f"{m}x{k}x{n}{', transposed' * is_transposed}"
        ours = partial(ops.quant_matmul_v5, x, weight, torch.rand(m), torch.rand(n), *[None] * 5, False, False, 0)
        best = race(name, {"INT8": ours, "FLOAT": partial(ops.mm, x.float(), weight.float(), 0)})
        rows.append([name, f"{best['INT8'] * 1e3:.2f}", f"{best['FLOAT'] / best['INT8']:.2f}x"])
    print_table("integers", ["QuantMatmulV5", "ms", "speed-up over our FLOAT Mm"], rows)
