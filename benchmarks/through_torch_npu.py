"""Whole models on the "npu" device beside the same on the CPU. Run it with `pyaclnn run`, where torch_npu is."""

import copy
import os
from typing import Any

import torch
import transformers
from timing import Run, keep_freed_pages, print_table, race

LANGUAGE_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
PROMPT_TOKENS, NEW_TOKENS = 32, 32
DEVICES = "npu", "cpu"


def training_step(model: Any, device: str, batch: int, size: int) -> Run:
    model = copy.deepcopy(model).to(device).train()
    optimizer = torch.optim.SGD(model.parameters(), lr=1e-3, momentum=0.9, weight_decay=1e-4)
    images, labels = torch.randn(batch, 3, size, size).to(device), torch.arange(batch).to(device)

    def step() -> float:
        optimizer.zero_grad()
        loss = model(images, labels=labels).loss
        loss.backward()
        optimizer.step()
        return float(loss.detach())

    return step


def generation(model: Any, device: str) -> Run:
    model, prompt = copy.deepcopy(model).to(device), torch.arange(100, 100 + PROMPT_TOKENS)[None].to(device)
    lengths = {"min_new_tokens": NEW_TOKENS, "max_new_tokens": NEW_TOKENS}
    return lambda: model.generate(prompt, attention_mask=torch.ones_like(prompt), do_sample=False, **lengths).cpu()


def main() -> None:
    keep_freed_pages()
    auto: Any = transformers
    shape = auto.ResNetConfig(layer_type="basic", depths=[2] * 4, hidden_sizes=[64, 128, 256, 512], num_labels=1000)
    resnet, rows = auto.ResNetForImageClassification(shape), []
    for batch, size in [(8, 224), (4, 64)]:
        name = f"ResNet-18, a training step on {batch} images of {size}x{size}, ms"
        best = race(name, {device: training_step(resnet, device, batch, size) for device in DEVICES})
        rows.append([name, *(f"{best[device] * 1e3:.0f}" for device in DEVICES), f"{best['cpu'] / best['npu']:.2f}x"])
    model = auto.AutoModelForCausalLM.from_pretrained(LANGUAGE_MODEL, dtype=torch.float32)
    name = "SmolLM2-135M, tokens per second"
    best = race(name, {device: generation(model, device) for device in DEVICES})
    rows.append(
        [name, *(f"{NEW_TOKENS / best[device]:.1f}" for device in DEVICES), f"{best['cpu'] / best['npu']:.2f}x"]
    )
    print_table("torch_npu", [os.environ["ACLNN_REF_SOC"], *DEVICES, "speed-up"], rows)


if __name__ == "__main__":
    main()
