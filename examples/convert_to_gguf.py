"""Writes SmolLM2-135M-Instruct as a GGUF file for llama.cpp, and prints the file's name.

Run it with: python examples/convert_to_gguf.py [--type Q8_0] [--folder FOLDER]
It needs gguf, huggingface_hub, ml_dtypes and safetensors, and downloads the model's 270 MB once.
"""

import argparse
import json
from pathlib import Path
from typing import Any

import gguf
import ml_dtypes  # noqa: F401  (it teaches NumPy the BF16 of the weights)
import numpy as np
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from safetensors.numpy import load_file

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def add_shape(writer: Any, config: dict[str, Any]) -> None:
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])


def add_tokenizer(writer: Any, source: Path) -> None:
    tokenizer = json.loads((source / "tokenizer.json").read_bytes())
    numbers, special = tokenizer["model"]["vocab"], {token["content"] for token in tokenizer["added_tokens"]}
    tokens = sorted(numbers, key=numbers.get)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens])
    gguf.SpecialVocab(source, load_merges=True).add_to_gguf(writer)


def in_neighbouring_pairs(weight: NDArray[np.float32], head_size: int) -> NDArray[np.float32]:
    """The checkpoint rotates a head's two halves against each other, but llama.cpp rotates neighbours."""
    rows = np.arange(len(weight)).reshape(-1, 2, head_size // 2)
    return weight[rows.transpose(0, 2, 1).ravel()]


def add_weights(writer: Any, source: Path, config: dict[str, Any], kind: Any) -> None:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for original, stored in load_file(source / "model.safetensors").items():
        name, weight = names.get_name(original, try_suffixes=[".weight"]), stored.astype(np.float32)
        if original.endswith(("q_proj.weight", "k_proj.weight")):
            weight = in_neighbouring_pairs(weight, config["hidden_size"] // config["num_attention_heads"])
        if weight.ndim == 1:
            writer.add_tensor(name, weight)
        else:
            writer.add_tensor(name, gguf.quants.quantize(weight, kind), raw_dtype=kind)


def convert(kind: str, folder: Path) -> Path:
    """A file that is there already is kept. It gets its name last, so that an interrupted run leaves none."""
    target = folder / f"{Path(MODEL).name}-{kind}.gguf"
    if target.exists():
        return target
    files = "config.json", "tokenizer_config.json", "tokenizer.json", "model.safetensors"
    (source,) = {Path(hf_hub_download(MODEL, name)).parent for name in files}
    config, unfinished = json.loads((source / "config.json").read_bytes()), target.with_suffix(".part")
    folder.mkdir(parents=True, exist_ok=True)
    writer = gguf.GGUFWriter(unfinished, "llama")
    add_shape(writer, config)
    add_tokenizer(writer, source)
    add_weights(writer, source, config, gguf.GGMLQuantizationType[kind])
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return unfinished.rename(target)


def add_options(parser: argparse.ArgumentParser) -> None:
    kinds = ["F16", "BF16", "Q8_0", "Q4_0"]
    parser.add_argument("--type", type=str.upper, choices=kinds, default="Q8_0", help="of the weights; default: Q8_0")
    parser.add_argument("--folder", type=Path, default=Path("build"), help="for the GGUF file; default: build")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_options(parser)
    options = parser.parse_args()
    print(convert(options.type, options.folder))


if __name__ == "__main__":
    main()
