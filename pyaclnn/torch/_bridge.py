"""Tensors and arrays over the same memory."""

import ml_dtypes
import numpy as np
import torch

from pyaclnn._arrays import Array


def shared(tensor: torch.Tensor) -> torch.Tensor:
    """The tensor in a form that DLPack exports."""
    return tensor.detach().resolve_neg()


def to_tensor(array: Array) -> torch.Tensor:
    if array.dtype == ml_dtypes.bfloat16:
        return torch.from_numpy(array.view(np.int16)).view(torch.bfloat16)
    return torch.from_numpy(array)
