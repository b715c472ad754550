"""The general operators beside PyTorch, family by family. Both sides allocate their row-major results."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from pyaclnn import ops

# Each use of `aten` names its overload, since PyTorch can take longer to find that than to run it.
aten, random = torch.ops.aten, torch.randn
BF16, ALL = torch.bfloat16, [True] * 3

Pair = tuple[Callable[[], object], Callable[[], object]]


def same(
    ours: Callable[..., object], theirs: Callable[..., Any], *arguments: object, extra: tuple[object, ...] = ()
) -> Pair:
    """`extra` are the arguments that only we take."""
    return partial(ours, *arguments, *extra), partial(theirs, *arguments)


def product(ours: Callable[..., object], a: torch.Tensor, b: torch.Tensor) -> Pair:
    return same(ours, torch.matmul, a, b, extra=(0,))


def linear_layer() -> Pair:
    bias, x, weight = random(3072), random(256, 768), random(3072, 768).t()
    return same(ops.addmm, torch.addmm, bias, x, weight, extra=(1, 1, 0))


def layer_norm_backward() -> Pair:
    x, weight = random(8192, 768), random(768)
    _, mean, rstd = torch.native_layer_norm(x, [768], weight, weight, 1e-5)
    arguments = random(8192, 768), x, [768], mean, rstd, weight, weight, ALL
    return same(ops.layer_norm_backward, aten.native_layer_norm_backward.default, *arguments)


def batch_norm() -> Pair:
    vectors = [torch.ones(64) for _ in range(4)]
    return same(ops.batch_norm, torch.native_batch_norm, random(32, 64, 56, 56), *vectors, True, 0.1, 1e-5)


def foreach_addition() -> Pair:
    """In place, as optimizers call it."""
    a, b = ([random(512, 512) for _ in range(40)] for _ in range(2))
    return partial(ops.foreach_add_list_v2, a, b, 1.0, out=a), partial(torch._foreach_add_, a, b)


def normal_values() -> Pair:
    x = torch.empty(4096, 1024)
    return partial(ops.inplace_normal, x, 0, 1, 7, 0), x.normal_


def _indices(bound: int, *shape: int) -> torch.Tensor:
    return torch.randint(bound, shape)


def _matrix(dtype: torch.dtype = torch.float32) -> torch.Tensor:
    return random(4096, 2048, dtype=dtype)


def _images() -> torch.Tensor:
    return random(8, 64, 112, 112)


ROWS: dict[str, Callable[[], Pair]] = {
    "elementwise: Add, broadcast": lambda: same(ops.add, torch.add, _matrix(), random(2048), extra=(1,)),
    "elementwise: Mul BF16": lambda: same(ops.mul, torch.mul, _matrix(BF16), _matrix(BF16)),
    "elementwise: Exp": lambda: same(ops.exp, torch.exp, _matrix()),
    "elementwise: Sin": lambda: same(ops.sin, torch.sin, _matrix()),
    "compare: GtTensor": lambda: same(ops.gt_tensor, torch.gt, _matrix(), _matrix()),
    "activation: GeluV2": lambda: same(ops.gelu_v2, functional.gelu, _matrix(), extra=(0,)),
    "activation: Silu BF16": lambda: same(ops.silu, functional.silu, _matrix(BF16)),
    "fill: InplaceFillScalar": lambda: same(ops.inplace_fill_scalar, torch.fill_, _matrix(), 1.5),
    "foreach: AddListV2, 40 tensors": foreach_addition,
    "reduce: ReduceSum of columns": lambda: same(ops.reduce_sum, torch.sum, _matrix(), [0], False, extra=(np.float32,)),
    "reduce: ArgMax of rows": lambda: same(ops.arg_max, torch.argmax, _matrix(), 1, False),
    "sort: Topk, 50 of 32,000": lambda: same(ops.topk, torch.topk, random(64, 32000), 50, -1, True, True),
    "norm: Softmax": lambda: same(ops.softmax, torch.softmax, random(8192, 1024), -1),
    "norm: LayerNormBackward": layer_norm_backward,
    "norm: BatchNorm, training": batch_norm,
    "loss: MseLoss": lambda: same(ops.mse_loss, aten.mse_loss.default, _matrix(), _matrix(), 1),
    "matmul: Addmm 256x768x3072": linear_layer,
    "matmul: Mm BF16 512x1024x2048": lambda: product(
        ops.mm, random(512, 1024, dtype=BF16), random(2048, 1024, dtype=BF16).t()
    ),
    "matmul: Mm, one token": lambda: product(ops.mm, random(1, 4096), random(4096, 4096).t()),
    "shape: Permute": lambda: same(ops.permute, lambda x, dims: x.permute(dims).contiguous(), _images(), [0, 2, 3, 1]),
    "index: Embedding": lambda: same(ops.embedding, torch.embedding, random(32000, 768), _indices(32000, 16, 512)),
    "index: ScatterAdd": lambda: same(
        ops.scatter_add, torch.scatter_add, _matrix(), 1, _indices(2048, 4096, 512), _matrix()
    ),
    "pool: MaxPool2dWithIndices": lambda: same(
        ops.max_pool2d_with_indices,
        aten.max_pool2d_with_indices.default,
        _images(),
        [3, 3],
        [2, 2],
        [1, 1],
        [1, 1],
        False,
    ),
    "resize: UpsampleNearest2d": lambda: same(
        ops.upsample_nearest2d, aten.upsample_nearest2d.default, random(8, 64, 56, 56), [112, 112]
    ),
    "random: InplaceNormal": normal_values,
    "distance: Cdist, 1024x768 of order 1": lambda: same(
        ops.cdist, torch.cdist, random(1024, 768), random(1024, 768), 1, extra=(0,)
    ),
}
