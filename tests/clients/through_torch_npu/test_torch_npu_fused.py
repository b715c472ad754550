"""Pieces of training and serving code that chain torch_npu's fused calls, beside plain PyTorch on the CPU."""

import itertools

import pytest
import torch
import torch_npu
from torch.nn import functional as F
from torch.testing import assert_close

FRACTAL_NZ = 29


def attend(query, key, value, is_causal):
    """One sequence, with its tokens on the first axis."""
    heads_first = (each.transpose(0, 1).float() for each in (query, key, value))
    return F.scaled_dot_product_attention(*heads_first, is_causal=is_causal, enable_gqa=True).transpose(0, 1)


def assert_alike_with_gradients(fused, plain, *values):
    def results(function, device):
        inputs = [value.to(device, copy=True).requires_grad_() for value in values]
        result = function(*inputs)
        seed = torch.arange(result.numel()).cos().view(result.shape).to(device)
        return [each.cpu() for each in (result.detach(), *torch.autograd.grad(result, inputs, seed))]

    assert_close(results(fused, "npu"), results(plain, "cpu"), rtol=1e-4, atol=1e-4)


def test_packed_attention_after_a_rotation():
    lengths = [3, 70, 1, 20]
    ends = list(itertools.accumulate(lengths))
    cos, sin = torch.randn(2, ends[-1], 1, 64)
    triangle = torch.ones(2048, 2048, dtype=torch.bool).triu(1).npu()

    def fused(query, key, value):
        query = torch_npu.npu_rotary_mul(query, cos.npu(), sin.npu())
        sequences = {"actual_seq_qlen": ends, "actual_seq_kvlen": ends, "sparse_mode": 3, "atten_mask": triangle}
        return torch_npu.npu_fusion_attention(query, key, value, 4, "TND", scale=0.125, **sequences)[0]

    def plain(query, key, value):
        query = query * cos + torch.cat([-query[..., 32:], query[..., :32]], -1) * sin
        sequences = zip(query.split(lengths), key.split(lengths), value.split(lengths), strict=True)
        return torch.cat([attend(*sequence, is_causal=True) for sequence in sequences])

    assert_alike_with_gradients(fused, plain, torch.randn(ends[-1], 4, 64), *torch.randn(2, ends[-1], 2, 64))


def test_tokens_go_to_their_experts_and_back():
    experts = torch.rand(9, 5).topk(2).indices

    def fused(tokens, gains, shares):
        rows, places = torch_npu.npu_moe_token_permute(tokens, experts.int().npu())
        hidden = torch_npu.npu_swiglu(rows * gains[experts.flatten().sort().values.npu()])
        return torch_npu.npu_moe_token_unpermute(hidden, places, shares)

    def plain(tokens, gains, shares):
        gate, value = (tokens[:, None] * gains[experts]).chunk(2, -1)
        return (F.silu(gate) * value * shares[..., None]).sum(1)

    assert_alike_with_gradients(fused, plain, torch.randn(9, 32), torch.randn(5, 32), torch.rand(9, 2))


def test_decoding_from_a_paged_cache():
    table, size, steps = torch.tensor([[4, 0], [1, 3]], dtype=torch.int32), 16, 19
    queries, (keys, values) = torch.randn(steps, 2, 4, 64).half(), torch.randn(2, steps, 2, 2, 64).half()
    caches = [torch.full((5, size, 2, 64), torch.nan).half().npu() for _ in range(2)]
    settings = {"num_heads": 4, "num_key_value_heads": 2, "scale": 0.125, "input_layout": "TND", "block_size": size}
    for step in range(steps):
        slots = (table[:, step // size] * size + step % size).npu()
        torch_npu.npu_scatter_pa_kv_cache(keys[step].npu(), values[step].npu(), *caches, slots, cache_mode="Norm")
    result = torch_npu.npu_fused_infer_attention_score(
        queries[-1].npu(),
        *(cache.flatten(2) for cache in caches),
        block_table=table.npu(),
        actual_seq_lengths=[1, 2],
        actual_seq_lengths_kv=[steps, 7],
        **settings,
    )[0]
    expected = [attend(queries[-1:, b], keys[:n, b], values[:n, b], False) for b, n in enumerate([steps, 7])]
    assert_close(result.cpu().float(), torch.cat(expected), rtol=0, atol=3e-3)


@pytest.fixture(params=[False, True], ids=["plain", "blocked"])
def allows_internal_format(request):
    torch.npu.config.allow_internal_format = request.param
    yield
    torch.npu.config.allow_internal_format = False


@pytest.mark.usefixtures("allows_internal_format")
def test_a_linear_layer_on_weights_that_were_cast():
    x, weight = torch.randn(5, 48).half(), torch.randn(40, 48).half()
    cast = torch_npu.npu_format_cast(weight.npu(), FRACTAL_NZ)
    assert_close(F.linear(x.npu(), cast).cpu().float(), x.float() @ weight.float().T, rtol=2e-3, atol=2e-3)
    assert torch.equal(torch_npu.npu_format_cast(cast, 2).cpu(), weight)


@pytest.mark.usefixtures("allows_internal_format")
def test_a_quantised_linear_layer():
    x, weight, scales = torch.randn(5, 64).bfloat16(), torch.randint(-128, 128, (64, 32)).char(), torch.rand(32)
    steps, step_sizes = torch_npu.npu_dynamic_quant(x.npu())
    cast = torch_npu.npu_format_cast(weight.npu(), FRACTAL_NZ)
    result = torch_npu.npu_quant_matmul(steps, cast, scales.npu(), pertoken_scale=step_sizes, output_dtype=x.dtype)
    expected = (steps.cpu().double() @ weight.double()) * scales * step_sizes.cpu()[:, None]
    assert_close(result.cpu(), expected.bfloat16())
