"""Uniform values from a seeded stream. Like those of inputs.py, these bytes must never change."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyaclnn._arrays import Array, as_float64
from pyaclnn.testing._cases.model import Tensor
from pyaclnn.testing._dtypes import is_integer, part_dtype, rounded_to

_CHUNK = 1 << 20  # only bounds the memory
_USUAL_REALS, _USUAL_INTEGERS = (-1.0, 1.0), (-100, 100)


def words(stream: np.random.PCG64, count: int) -> NDArray[np.uint64]:
    return np.asarray(stream.random_raw(count), np.uint64)


def _reals(drawn: NDArray[np.uint64], low: float, high: float, dtype: np.dtype[Any]) -> Array:
    """A value that rounding takes out of the range becomes its middle."""
    values = rounded_to(low + (drawn >> np.uint64(11)) * 2.0**-53 * (high - low), dtype)
    wide = as_float64(values)
    values[(wide < low) | (wide > high)] = rounded_to(np.array([low / 2 + high / 2]), values.dtype)
    return values


def _integers(drawn: NDArray[np.uint64], low: float, high: float, dtype: np.dtype[Any]) -> Array:
    count = int(high) - int(low) + 1
    return ((drawn % np.uint64(count) if count < 2**64 else drawn) + np.uint64(int(low) % 2**64)).astype(dtype)


def uniform(stream: np.random.PCG64, tensor: Tensor, low: float, high: float) -> Array:
    """A complex element takes two draws, its real part first."""
    values = np.empty(tensor.size, tensor.numpy_dtype)
    numbers = values.view(part_dtype(values.dtype))
    for first in range(0, numbers.size, _CHUNK):
        chunk = numbers[first : first + _CHUNK]
        chunk[:] = (_integers if is_integer(chunk.dtype) else _reals)(words(stream, chunk.size), low, high, chunk.dtype)
    return values


def any_values(stream: np.random.PCG64, tensor: Tensor) -> Array:
    kind = tensor.numpy_dtype.kind
    low, high = {"i": _USUAL_INTEGERS, "u": (0, _USUAL_INTEGERS[1]), "b": (0, 1)}.get(kind, _USUAL_REALS)
    return uniform(stream, tensor, low, high)
