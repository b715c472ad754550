"""Layers and whole models on the "npu" device, against PyTorch's CPU."""

import copy

import pytest
import torch
import transformers
from torch import nn
from torch.nn import functional as F
from torch.testing import assert_close

DEVICES = "npu", "cpu"
LABELS = torch.tensor([2, 0, 2, 1])
PADDED = torch.arange(150) < torch.tensor([150, 90]).view(2, 1, 1, 1)
GROUPED_HEADS = [(2, 4, 70, 16), (2, 2, 150, 16), (2, 2, 150, 16)]

LAYERS = {
    "convolution": (lambda x, w: F.conv3d(x, w, padding=1, groups=2), [(1, 4, 3, 5, 5), (6, 2, 3, 3, 3)]),
    "glu": (lambda x: F.glu(x.transpose(0, 1), 1), [(6, 5, 3)]),
    "bilinear": (lambda x: F.interpolate(x, (9, 7), mode="bilinear"), [(2, 3, 4, 5)]),
    "max pool": (lambda x: F.max_pool2d(x, 3, 2, 1), [(2, 3, 9, 9)]),
    "layer norm": (lambda x, w: F.layer_norm(x, [12], w), [(5, 12), (12,)]),
    "layer norm of nothing": (lambda x, w: F.layer_norm(x, [12], w), [(0, 12), (12,)]),
    "indexing": (lambda x: x[LABELS.to(x.device), 1:].cumsum(1), [(3, 6)]),
    "cross entropy": (lambda x: F.cross_entropy(x, LABELS.to(x.device), ignore_index=0), [(4, 3)]),
    "attention": (lambda *qkv: F.scaled_dot_product_attention(*qkv, enable_gqa=True), GROUPED_HEADS),
    "causal attention": (lambda *qkv: F.scaled_dot_product_attention(*qkv, is_causal=True), [(1, 2, 140, 8)] * 3),
    "padded attention": (
        lambda *qkv: F.scaled_dot_product_attention(
            *qkv, PADDED.expand(2, 1, 70, 150).to(qkv[0].device), enable_gqa=True
        ),
        GROUPED_HEADS,
    ),
}


@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float32, 2e-5), (torch.float16, 2e-2)])
@pytest.mark.parametrize("layer", LAYERS)
def test_a_layer_and_its_gradients(layer, dtype, tolerance):
    function, shapes = LAYERS[layer]
    values = [torch.randn(shape).to(dtype) for shape in shapes]

    def results(*place):
        inputs = [value.to(*place, copy=True).requires_grad_() for value in values]
        output = function(*inputs)
        seed = torch.arange(output.numel()).sin().view(output.shape).to(dtype).to(*place)
        return [tensor.cpu().double() for tensor in (output, *torch.autograd.grad(output, inputs, seed))]

    assert_close(results("npu"), results(torch.float64), rtol=tolerance, atol=tolerance)


def small_resnet():
    shape = transformers.ResNetConfig(embedding_size=8, hidden_sizes=[8, 16], depths=[1, 1], num_labels=3)
    return transformers.ResNetForImageClassification(shape), torch.randn(4, 3, 32, 32), LABELS


def small_llama(attention="sdpa"):
    sizes = {"hidden_size": 32, "intermediate_size": 48, "num_attention_heads": 4, "num_key_value_heads": 2}
    shape = transformers.LlamaConfig(vocab_size=60, num_hidden_layers=2, pad_token_id=0, **sizes)
    tokens = torch.randint(3, 60, (2, 9))
    return transformers.AutoModelForCausalLM.from_config(shape, attn_implementation=attention), tokens, tokens


@pytest.mark.parametrize(
    ("make", "optimizer"),
    [
        (small_resnet, lambda weights: torch.optim.SGD(weights, 0.05, momentum=0.9)),
        (small_llama, lambda weights: torch.optim.AdamW(weights, 0.01)),
    ],
)
def test_training(make, optimizer):
    original, inputs, labels = make()

    def losses(device):
        model = copy.deepcopy(original).to(device).train()
        stepper = optimizer(model.parameters())
        for _ in range(4):
            stepper.zero_grad()
            loss = model(inputs.to(device), labels=labels.to(device)).loss
            loss.backward()
            nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            stepper.step()
            yield loss.item()

    on_npu, on_cpu = (list(losses(device)) for device in DEVICES)
    assert on_cpu[-1] < 0.95 * on_cpu[0]
    assert_close(on_npu, on_cpu, rtol=1e-3, atol=0)


@pytest.mark.parametrize("attention", ["eager", "sdpa"])
def test_generating_from_a_padded_batch(attention):
    model, tokens, _ = small_llama(attention)
    tokens[0, :3] = 0

    def logits(device):
        prompt = {"input_ids": tokens.to(device), "attention_mask": tokens.ne(0).long().to(device)}
        wanted = {"max_new_tokens": 5, "output_logits": True, "return_dict_in_generate": True}
        return torch.stack(model.to(device).generate(**prompt, **wanted).logits).cpu()

    assert_close(*map(logits, DEVICES))


def test_the_loss_scale_shrinks_after_an_overflow_and_then_grows():
    layer, scales = nn.Linear(4, 1).npu(), []
    stepper, scaler = torch.optim.SGD(layer.parameters(), 0.1), torch.amp.GradScaler("npu", 2**16, growth_interval=2)
    for _ in range(3):
        stepper.zero_grad()
        with torch.autocast("npu", torch.float16):
            loss = layer(torch.ones(1, 4, device="npu")).float().sum()
        scaler.scale(loss).backward()
        scaler.step(stepper)
        scaler.update()
        scales.append(scaler.get_scale())
    assert scales == [2**15, 2**15, 2**16] and layer.weight.isfinite().all()
