"""A language model answers on the "npu" device, and must give the CPU's greedy text.

Run it with: pyaclnn run -- python examples/generate_on_npu.py [QUESTION]
It needs transformers, and downloads the model's 270 MB once.
"""

import sys
from typing import Any

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def answer(model: Any, tokenizer: Any, question: str, device: str) -> str:
    chat = [{"role": "user", "content": question}]
    prompt = tokenizer.apply_chat_template(chat, add_generation_prompt=True, return_tensors="pt").to(device)
    tokens = model.to(device).generate(**prompt, max_new_tokens=48, do_sample=False)
    return str(tokenizer.decode(tokens[0, prompt["input_ids"].shape[1] :], skip_special_tokens=True))


def main() -> None:
    question = " ".join(sys.argv[1:]) or "Why is the sky blue?"
    model = AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.float32)
    tokenizer = AutoTokenizer.from_pretrained(MODEL)
    on_npu, on_cpu = (answer(model, tokenizer, question, device) for device in ("npu", "cpu"))
    print(on_npu)
    if on_npu != on_cpu:
        sys.exit(f"The CPU's text differs:\n{on_cpu}")
    print("The CPU gives the same text.")


if __name__ == "__main__":
    main()
