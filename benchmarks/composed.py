"""The operators that are composed of steps, beside a kernel that is written by hand: RmsNorm of their first input."""

from collections.abc import Callable
from functools import partial

import torch
from timing import Run, print_table, race

from pyaclnn import ops

HALF, BF16 = torch.float16, torch.bfloat16
INT8 = 2  # as an aclDataType

Workload = tuple[Run, torch.Tensor]


def dynamic_quant(rows: int, width: int, dtype: torch.dtype, smooths: bool = False) -> Workload:
    x = torch.randn(rows, width, dtype=dtype)
    return partial(ops.dynamic_quant_v2, x, x[0].clone() if smooths else None, None, INT8), x


def add_rms_norm_quant() -> Workload:
    x1, x2, gamma = (
        torch.randn(2048, 4096, dtype=HALF),
        torch.randn(2048, 4096, dtype=HALF),
        torch.ones(4096, dtype=HALF),
    )
    scales = torch.full([4096], 0.05)
    return partial(ops.add_rms_norm_quant_v2, x1, x2, gamma, scales, None, None, None, None, -1, 1e-6, True), x1


def lstm_cell() -> Workload:
    gates = torch.randn(2048, 4096)
    return partial(ops.thnn_fused_lstm_cell, gates, torch.randn(2048, 4096), torch.randn(2048, 1024)), gates


ROWS: dict[str, Callable[[], Workload]] = {
    "DynamicQuantV2, 2048x4096 FLOAT16": partial(dynamic_quant, 2048, 4096, HALF),
    "DynamicQuantV2, 2048x4096 BF16, smoothed": partial(dynamic_quant, 2048, 4096, BF16, True),
    "DynamicQuantV2, 65536x128 FLOAT16": partial(dynamic_quant, 65536, 128, HALF),
    "AddRmsNormQuantV2, 2048x4096 FLOAT16": add_rms_norm_quant,
    "ThnnFusedLstmCell, gates of 2048x4096": lstm_cell,
}


def run() -> None:
    rows = []
    for name, build in ROWS.items():
        ours, x = build()
        best = race(name, {"ours": ours, "RmsNorm": partial(ops.rms_norm, x, torch.ones_like(x[0]), 1e-6)})
        rows.append([name, f"{best['ours'] * 1e3:.2f}", f"{best['ours'] / best['RmsNorm']:.2f}"])
    print_table("composed", ["composed", "ms", "as a multiple of RmsNorm's time"], rows)
