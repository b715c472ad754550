"""llama.cpp's CANN back end beside its CPU back end. Run it with `pyaclnn run` and an optimised llama-cpp-python."""

import argparse
import os
from pathlib import Path
from typing import Any

import llama_cpp
from timing import Run, print_table, race

PROMPT_TOKENS, NEW_TOKENS = 32, 32
BACK_ENDS = "CANN", "CPU"


def load(path: Path, back_end: str, flash: bool, threads: int) -> Any:
    offloads = back_end == "CANN"
    return llama_cpp.Llama(
        str(path), n_gpu_layers=-offloads, offload_kqv=offloads, op_offload=offloads, flash_attn=flash,
        n_threads=threads, n_threads_batch=threads, verbose=False,
    )  # fmt: skip


def feeding(model: Any, kept_tokens: int, batches: list[list[int]]) -> Run:
    def run() -> None:
        model.n_tokens = kept_tokens  # the cache forgets the rest
        for batch in batches:
            model.eval(batch)
            llama_cpp.llama_synchronize(model.ctx)

    return run


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", type=Path, help="GGUF files")
    threads = int(os.environ.setdefault("ACLNN_REF_THREADS", str(len(os.sched_getaffinity(0)))))
    tokens, rows = list(range(100, 100 + PROMPT_TOKENS + NEW_TOKENS)), []
    stages = [(0, [tokens[:PROMPT_TOKENS]]), (PROMPT_TOKENS, [[token] for token in tokens[PROMPT_TOKENS:]])]
    for path in parser.parse_args().models:
        for flash in (False, True):
            models = {back_end: load(path, back_end, flash, threads) for back_end in BACK_ENDS}
            row = [path.stem + ", flash attention" * flash]
            for kept, batches in stages:
                best = race(row[0], {name: feeding(model, kept, batches) for name, model in models.items()})
                row += [f"{sum(map(len, batches)) / best[name]:.1f}" for name in BACK_ENDS]
                row.append(f"{best['CPU'] / best['CANN']:.2f}x")
            rows.append(row)
            for model in models.values():
                model.close()
    columns = [f"{stage}, {name}" for stage in ("prompt", "decode") for name in (*BACK_ENDS, "speed-up")]
    print_table("llama.cpp, in tokens per second", [os.environ["ACLNN_REF_SOC"], *columns], rows)


if __name__ == "__main__":
    main()
