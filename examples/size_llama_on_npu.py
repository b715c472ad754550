"""Does a training step of a Llama with 7 billion parameters fit the card? A dry run tells, in a few seconds.

Run it with: pyaclnn run --dry-run -- python examples/size_llama_on_npu.py
It needs transformers, and downloads nothing.
"""

import os
import sys
from typing import Any

import torch
from transformers import AutoModelForCausalLM, LlamaConfig

NPU: Any = torch.get_device_module("npu")


def peak_of_training(model: Any, optimizer: torch.optim.Optimizer) -> str:
    tokens = torch.randint(model.config.vocab_size, (1, 2048)).to("npu")
    try:
        for _ in range(2):  # the optimizer makes its state in the first step
            optimizer.zero_grad()
            model(tokens, labels=tokens).loss.backward()
            optimizer.step()
    except torch.OutOfMemoryError:
        return "does not fit"
    return f"{NPU.max_memory_allocated() / 2**30:.1f} GiB"


def main() -> None:
    if os.environ.get("ACLNN_REF_DRY_RUN") != "1":
        sys.exit("Computing this would take hours; run it with `pyaclnn run --dry-run`.")
    factory: Any = AutoModelForCausalLM
    with torch.device("npu"):
        model = factory.from_config(LlamaConfig(), dtype=torch.bfloat16)  # the defaults are those of Llama 2 7B
    print("SGD:", peak_of_training(model, torch.optim.SGD(model.parameters())))
    print("AdamW:", peak_of_training(model, torch.optim.AdamW(model.parameters())))


if __name__ == "__main__":
    main()
