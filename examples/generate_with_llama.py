"""llama.cpp answers with SmolLM2-135M-Instruct, with every layer on its CANN back end.

Run it with: pyaclnn run -- python examples/generate_with_llama.py [--type F16] [--flash] [QUESTION]
docs/llama-cpp.md says how to install llama-cpp-python for it. The first run converts the model to GGUF.
"""

import argparse
import sys
from typing import Any

import llama_cpp
from convert_to_gguf import add_options, convert


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_options(parser)
    parser.add_argument("--flash", action="store_true", help="use flash attention")
    parser.add_argument("--verbose", action="store_true", help="show llama.cpp's log, and any message of the library")
    parser.add_argument("question", nargs="*", default=["Why is the sky blue?"])
    options = parser.parse_args()
    if not llama_cpp.llama_supports_gpu_offload():
        sys.exit("This llama-cpp-python has no CANN device; docs/llama-cpp.md says how to build it.")
    path = str(convert(options.type, options.folder))
    model: Any = llama_cpp.Llama(path, n_gpu_layers=-1, flash_attn=options.flash, verbose=options.verbose)
    chat = [{"role": "user", "content": " ".join(options.question)}]
    reply = model.create_chat_completion(chat, max_tokens=48, temperature=0)
    model.close()
    print(reply["choices"][0]["message"]["content"])


if __name__ == "__main__":
    main()
