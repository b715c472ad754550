"""Single lines of PyTorch on the "npu" device beside the same on the CPU. Run it with `pyaclnn run`."""

import os
import statistics
from collections.abc import Callable
from typing import NamedTuple

import torch
from timing import Run, keep_freed_pages, print_table, race
from torch import Tensor
from torch.nn import functional

SQUARE, IMAGES, HEADS = (2048, 2048), (8, 64, 56, 56), (2, 8, 512, 64)


class Line(NamedTuple):
    function: Callable[..., Tensor]
    arguments: list[Tensor]


def lines() -> dict[str, Line]:
    x, y, images, keys = (torch.randn(shape) for shape in (SQUARE, SQUARE, IMAGES, HEADS))
    integers, order = torch.randint(100, SQUARE), torch.rand(SQUARE).argsort(1)
    weight, small = torch.randn(768, 768), torch.randn(8192, 8, 8)
    return {
        "UINT8 sum of two": Line(torch.add, [integers.byte(), integers.byte()]),
        "INT32 product of two": Line(torch.mul, [integers.int(), integers.int()]),
        "FLOAT to INT32": Line(Tensor.int, [x]),
        "sin": Line(torch.sin, [x]),
        "tanh": Line(torch.tanh, [x]),
        "erf": Line(torch.erf, [x]),
        "sum of two transposes": Line(lambda a, b: a.t() + b.t(), [x, y]),
        "copy of a transpose": Line(lambda a: a.t().contiguous(), [x]),
        "sums of a transpose's rows": Line(lambda a: a.t().sum(1), [x]),
        "sum of a whole transpose": Line(lambda a: a.t().sum(), [x]),
        "sums of rows of 4": Line(lambda a: a.view(-1, 4).sum(1), [x]),
        "softmax over channels": Line(lambda a: a.softmax(1), [images]),
        "8,192 products of 8x8": Line(torch.matmul, [small, small]),
        "1 row by 768x768": Line(functional.linear, [torch.randn(1, 768), weight]),
        "8 rows by 768x768": Line(functional.linear, [torch.randn(8, 768), weight]),
        "attention of one query": Line(functional.scaled_dot_product_attention, [torch.randn(2, 8, 1, 64), keys, keys]),
        "gather": Line(lambda a, index: a.gather(1, index), [x, order]),
        "scatter_add": Line(lambda a, index, b: a.scatter_add(1, index, b), [x, order, y]),
        "index_add": Line(lambda a, index, b: a.index_add(0, index, b), [x, order[0], y]),
    }


def on_device(line: Line, device: str) -> Run:
    arguments, synchronize = (
        [tensor.to(device) for tensor in line.arguments],
        torch.get_device_module(device).synchronize,
    )
    return lambda: (line.function(*arguments), synchronize())


def main() -> None:
    keep_freed_pages()
    rows, speedups = [], []
    for name, line in lines().items():
        best = race(name, {device: on_device(line, device) for device in ("npu", "cpu")})
        speedups.append(best["cpu"] / best["npu"])
        rows.append([name, f"{best['npu'] * 1e3:.2f}", f"{speedups[-1]:.2f}x"])
    closing = f"Geometric mean: {statistics.geometric_mean(speedups):.2f}x the CPU."
    print_table("single lines", [os.environ["ACLNN_REF_SOC"], "ms", "speed-up"], rows, closing)


if __name__ == "__main__":
    main()
