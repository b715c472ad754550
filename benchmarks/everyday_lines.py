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


def rarer_lines() -> dict[str, Line]:
    x, y, images, grid = (torch.randn(shape) for shape in (SQUARE, SQUARE, IMAGES, (8, 56, 56, 2)))
    integers, matrices, sound = torch.randint(1000, SQUARE), torch.randn(8, 128, 128), torch.randn(8, 160_000)
    return {
        "mish": Line(functional.mish, [x]),
        "smooth L1 loss": Line(functional.smooth_l1_loss, [x, y]),
        "medians of rows": Line(lambda a: a.median(1).values, [x]),
        "cumprod": Line(lambda a: a.cumprod(1), [x]),
        "unique of INT64": Line(torch.unique, [integers]),
        "bincount": Line(torch.bincount, [integers.flatten()]),
        "grid_sample": Line(lambda a, at: functional.grid_sample(a, at, align_corners=False), [images, grid / 2]),
        "bicubic doubling": Line(lambda a: functional.interpolate(a, scale_factor=2, mode="bicubic"), [images]),
        "reflection padding": Line(lambda a: functional.pad(a, [2] * 4, "reflect"), [images]),
        "COMPLEX64 product": Line(torch.mul, [torch.complex(x, y), torch.complex(y, x)]),
        "stft of 8,000 frames of 400": Line(
            lambda a, window: torch.stft(a, 400, 160, window=window, return_complex=True),
            [sound, torch.hann_window(400)],
        ),
        "8 inverses of 128x128": Line(torch.inverse, [matrices]),
        "8 SVDs of 128x128": Line(lambda a: torch.linalg.svd(a).S, [matrices]),
    }


def on_device(line: Line, device: str) -> Run:
    arguments, synchronize = (
        [tensor.to(device) for tensor in line.arguments],
        torch.get_device_module(device).synchronize,
    )
    return lambda: (line.function(*arguments), synchronize())


def compare(title: str, named_lines: dict[str, Line]) -> None:
    rows, speedups = [], []
    for name, line in named_lines.items():
        best = race(name, {device: on_device(line, device) for device in ("npu", "cpu")})
        speedups.append(best["cpu"] / best["npu"])
        rows.append([name, f"{best['npu'] * 1e3:.2f}", f"{speedups[-1]:.2f}x"])
    closing = f"Geometric mean: {statistics.geometric_mean(speedups):.2f}x the CPU."
    print_table(title, [os.environ["ACLNN_REF_SOC"], "ms", "speed-up"], rows, closing)


def main() -> None:
    keep_freed_pages()
    compare("single lines", lines())
    compare("less common lines", rarer_lines())


if __name__ == "__main__":
    main()
