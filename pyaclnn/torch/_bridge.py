"""Tensors as the library's arguments, and its results as tensors."""

import ml_dtypes
import numpy as np
import torch

from pyaclnn._arrays import Array


def shared(tensor: torch.Tensor) -> torch.Tensor:
    """The tensor in a form that DLPack exports."""
    return tensor.detach().resolve_neg()


def to_tensor(array: Array, order: list[int] | None = None) -> torch.Tensor:
    """A copy in PyTorch's own memory, which alone can be resized. `order` lists the axes from the outermost in."""
    is_bfloat16 = array.dtype == ml_dtypes.bfloat16
    borrowed = torch.from_numpy(array.view(np.int16)).view(torch.bfloat16) if is_bfloat16 else torch.from_numpy(array)
    owned = torch.empty_permuted(array.shape, order or [*range(array.ndim)], dtype=borrowed.dtype, device="cpu")
    return owned.copy_(borrowed)
