"""Decodes a tiny seeded model through llama.cpp's CANN and CPU back ends, and prints how far their logits are apart.

Its arguments are a folder, an architecture and a type of weights. There is a line for each kind of attention.
"""

import sys
from pathlib import Path

import gguf
import llama_cpp
import numpy as np

WIDTH, INNER, HEADS, KEY_HEADS, LAYERS, EXPERTS, VOCABULARY = 192, 320, 6, 2, 2, 3, 272
KEY_WIDTH = WIDTH // HEADS * KEY_HEADS
BATCHES = [range(1, 41), [7], [250], range(3, 5)]


def layer_shapes(architecture):
    """`qwen2` has biases and rotates halves. `experts` is a Llama with a mixture of those."""
    outputs = {"attn_q": WIDTH, "attn_k": KEY_WIDTH, "attn_v": KEY_WIDTH}
    shapes = {f"{name}.weight": (rows, WIDTH) for name, rows in (outputs | {"attn_output": WIDTH}).items()}
    shapes |= {"attn_norm.weight": (WIDTH,), "ffn_norm.weight": (WIDTH,)}
    feed_forward = {"ffn_gate": (INNER, WIDTH), "ffn_up": (INNER, WIDTH), "ffn_down": (WIDTH, INNER)}
    if architecture == "experts":
        shapes |= {f"{name}_exps.weight": (EXPERTS, *shape) for name, shape in feed_forward.items()}
        return shapes | {"ffn_gate_inp.weight": (EXPERTS, WIDTH)}
    shapes |= {f"{name}.weight": shape for name, shape in feed_forward.items()}
    return shapes | {f"{name}.bias": (rows,) for name, rows in outputs.items() if architecture == "qwen2"}


def write_model(path, architecture, kind):
    rng, writer = np.random.default_rng(7), gguf.GGUFWriter(path, architecture.replace("experts", "llama"))
    sizes = {"context_length": 64, "embedding_length": WIDTH, "feed_forward_length": INNER, "block_count": LAYERS}
    sizes |= {"attention.head_count": HEADS, "attention.head_count_kv": KEY_HEADS, "vocab_size": VOCABULARY}
    if architecture == "experts":  # all are used, so that no near tie of the router parts the two runs
        sizes |= {"expert_count": EXPERTS, "expert_used_count": EXPERTS}
    for key, size in sizes.items():
        writer.add_uint32(f"{writer.arch}.{key}", size)
    writer.add_layer_norm_rms_eps(1e-6)
    writer.add_tokenizer_model("none")
    shapes = {f"blk.{i}.{name}": shape for i in range(LAYERS) for name, shape in layer_shapes(architecture).items()}
    for name, shape in (shapes | {"token_embd.weight": (VOCABULARY, WIDTH), "output_norm.weight": (WIDTH,)}).items():
        values = rng.uniform(-2, 2, shape).astype(np.float32) / shape[-1] ** 0.5 + ("norm" in name)
        if len(shape) == 1 or "gate_inp" in name:
            writer.add_tensor(name, values)
        else:
            writer.add_tensor(name, gguf.quants.quantize(values, kind), raw_dtype=kind)
    for write in writer.write_header_to_file, writer.write_kv_data_to_file, writer.write_tensors_to_file, writer.close:
        write()


def logits(path, offloads, flash):
    places = {"n_gpu_layers": -offloads, "offload_kqv": offloads, "op_offload": offloads}
    model = llama_cpp.Llama(str(path), **places, flash_attn=flash, n_threads=1, n_threads_batch=1, logits_all=True)
    for batch in BATCHES:
        model.eval(list(batch))
    model.close()
    return model.scores[: model.n_tokens].astype(float)


if __name__ == "__main__":
    folder, architecture, kind = sys.argv[1:]
    path = Path(folder, "model.gguf")
    write_model(path, architecture, gguf.GGMLQuantizationType[kind])
    for flash in False, True:
        on_device, on_cpu = logits(path, True, flash), logits(path, False, flash)
        print(np.linalg.norm(on_device - on_cpu) / np.linalg.norm(on_cpu))
