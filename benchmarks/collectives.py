"""All-reduce over "hccl" beside Gloo. Run it with `pyaclnn run -- torchrun --nproc-per-node N`, where torch_npu is."""

import os
import statistics
import time
from typing import Any

import torch
import torch.distributed as dist
from timing import ROUNDS, Run, print_table

# Each size's name, its floats, and the calls in one contender's turn.
SIZES = [("4 KiB", 1 << 10, 100), ("16 MiB", 1 << 22, 8)]

npu: Any = torch.get_device_module("npu")


def times_of(run: Run, calls: int) -> list[float]:
    """All ranks must make the same calls, so a turn is counted and not timed."""
    run()
    times = []
    for _ in range(calls):
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    return times


def compare(count: int, calls: int, gloo: Any) -> list[list[float]]:
    on_cpu, on_npu = torch.zeros(count), torch.zeros(count, device="npu")
    contenders: list[Run] = [
        lambda: (dist.all_reduce(on_npu), npu.synchronize()),
        lambda: dist.all_reduce(on_cpu, group=gloo),
    ]
    times: list[list[float]] = [[] for _ in contenders]
    for _ in range(ROUNDS):
        for run, its_times in zip(contenders, times, strict=True):
            its_times += times_of(run, calls)
    return times


def main() -> None:
    npu.set_device(int(os.environ["LOCAL_RANK"]))
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    dist.init_process_group("hccl")
    gloo, rows = dist.new_group(backend="gloo"), []
    for name, count, calls in SIZES:
        times = compare(count, calls, gloo)
        summaries = {"median": [statistics.median(each) for each in times], "best": [min(each) for each in times]}
        for label, (ours, theirs) in summaries.items():
            rows.append([f"{name}, {label}", f"{ours * 1e3:.3f}", f"{theirs * 1e3:.3f}", f"{ours / theirs:.2f}x"])
    if dist.get_rank() == 0:
        print_table(f"All-reduce on {dist.get_world_size()} ranks", ["FP32, ms", "hccl", "Gloo", "time"], rows)
    dist.destroy_process_group()


if __name__ == "__main__":
    main()
