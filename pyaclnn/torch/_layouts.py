"""The order in which PyTorch's own kernels lay out their results' axes, from the outermost in."""

from typing import Any

import torch
from torch import Tensor
from torch._prims_common import suggest_memory_format


def _order_of(memory_format: torch.memory_format, rank: int) -> list[int]:
    return list(range(rank)) if memory_format == torch.contiguous_format else [0, *range(2, rank), 1]


def of_elementwise(input: Tensor) -> list[int]:
    return list(torch.empty_like(input, device="meta").dim_order())


def of_image(input: Tensor) -> list[int]:
    return _order_of(suggest_memory_format(input), input.dim())


def of_convolution(input: Tensor, weight: Tensor, *attributes: Any) -> list[int]:
    """This holds for the gradients too. It depends on the back end that PyTorch would have chosen."""
    rank, backend = input.dim(), torch._C._select_conv_backend(input, weight, None, *attributes)
    if rank == 3:  # PyTorch makes the signal contiguous and convolves in 2-D, so only the weight has a say.
        input = weight = weight.unsqueeze(2)
    return _order_of(torch._C._conv_determine_backend_memory_format(input, weight, backend), rank)
