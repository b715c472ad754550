"""The values of a case's inputs. Users keep case files in place of data, so these bytes must never change.

They rest on SHA-256, on the stream of NumPy's PCG64, which NumPy promises to keep, and on single IEEE operations.
"""

import hashlib
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyaclnn._arrays import Array, Result, as_float64, is_floating
from pyaclnn._call import run
from pyaclnn._cases.domains import Indices, indices_of, mask_pattern_of, pooling_of, range_of
from pyaclnn._cases.model import DTYPE_NAMES, Case, CaseError, Slot, Tensor
from pyaclnn.testing._dtypes import is_integer, rounded_to

_CHUNK = 1 << 20  # only bounds the memory
_USUAL_REALS, _USUAL_INTEGERS = (-1.0, 1.0), (-100, 100)


def _words(stream: np.random.PCG64, count: int) -> NDArray[np.uint64]:
    return np.asarray(stream.random_raw(count), np.uint64)


def _reals(words: NDArray[np.uint64], low: float, high: float, tensor: Tensor) -> Array:
    """A value that rounding takes out of the range becomes its middle."""
    values = rounded_to(low + (words >> np.uint64(11)) * 2.0**-53 * (high - low), tensor.numpy_dtype)
    wide = as_float64(values)
    values[(wide < low) | (wide > high)] = rounded_to(np.array([low / 2 + high / 2]), values.dtype)
    return values


def _integers(words: NDArray[np.uint64], low: float, high: float, tensor: Tensor) -> Array:
    count = int(high) - int(low) + 1
    return ((words % np.uint64(count) if count < 2**64 else words) + np.uint64(int(low) % 2**64)).astype(
        tensor.numpy_dtype
    )


def _uniform(stream: np.random.PCG64, tensor: Tensor, low: float, high: float) -> Array:
    values = np.empty(tensor.size, tensor.numpy_dtype)
    for first in range(0, tensor.size, _CHUNK):
        part = values[first : first + _CHUNK]
        part[:] = (_integers if is_integer(values.dtype) else _reals)(_words(stream, part.size), low, high, tensor)
    return values


def _any_values(stream: np.random.PCG64, tensor: Tensor) -> Array:
    kind = tensor.numpy_dtype.kind
    low, high = {"i": _USUAL_INTEGERS, "u": (0, _USUAL_INTEGERS[1]), "b": (0, 1)}.get(kind, _USUAL_REALS)
    return _uniform(stream, tensor, low, high)


def _distinct(stream: np.random.PCG64, lines: int, count: int, bound: int) -> NDArray[np.uint64]:
    """No two in a line are equal. Each has a stretch to itself."""
    stretch = np.uint64(bound // count)
    order = np.argsort(_words(stream, lines * count).reshape(-1, count), kind="stable").astype(np.uint64)
    places = order * stretch + _words(stream, lines * count).reshape(-1, count) % stretch
    turns = _words(stream, len(order))[:, None] % np.uint64(bound)
    return np.asarray((places + turns) % np.uint64(bound), np.uint64)


def _unpooling_indices(stream: np.random.PCG64, case: Case, tensor: Tensor) -> Array:
    """They are distinct in each volume, since a device may otherwise keep either value."""
    count = math.prod(tensor.shape[-3:])
    bound = min(math.prod(case.args["outputSize"]), int(np.iinfo(tensor.numpy_dtype).max))
    return np.asarray(_distinct(stream, tensor.size // count, count, bound), tensor.numpy_dtype).ravel()


def _indices(stream: np.random.PCG64, tensor: Tensor, indices: Indices) -> Array:
    dtype, shape, axis = tensor.numpy_dtype, tensor.shape or (1,), indices.distinct_along
    bound = max(
        min(indices.bound, int(np.iinfo(dtype).max) if dtype.kind in "iu" else 2 if dtype.kind == "b" else 256), 1
    )
    if axis is None or shape[axis] > bound:
        return (_words(stream, tensor.size) % np.uint64(bound)).astype(dtype)
    lines = _distinct(stream, tensor.size // shape[axis], shape[axis], bound)
    return np.moveaxis(lines.reshape(*np.delete(shape, axis), -1), -1, axis).astype(dtype).ravel()


def _pooling_indices(stream: np.random.PCG64, case: Case, tensor: Tensor, forward: str, attributes: list[Any]) -> Array:
    """A device relies on each being within its window, so they are those of pooling a random input."""
    x, indices = case.args["self"], np.empty(tensor.shape, tensor.numpy_dtype)
    values = (_words(stream, x.size) >> np.uint64(40)).astype(np.float32).reshape(x.shape)
    run(forward, values, *attributes, Result(), indices, format=x.format)
    return indices.ravel()


def _values(case: Case, slot: Slot) -> Array:
    tensor = slot.tensor
    if tensor.data is not None:
        return np.tile(tensor.data, tensor.size // tensor.data.size)
    seed = hashlib.sha256(f"{case.seed} {case.operator.name} {slot.label}".encode()).digest()
    stream = np.random.PCG64(int.from_bytes(seed, "little"))
    if bounds := tensor.range or range_of(case, slot):
        return _uniform(stream, tensor, *bounds)
    if case.operator.name.startswith("aclnnMaxUnpool3d") and slot.label == "indices":
        return _unpooling_indices(stream, case, tensor)
    if pooling := pooling_of(case, slot):
        return _pooling_indices(stream, case, tensor, *pooling)
    if (pattern := mask_pattern_of(case, slot)) is not None:
        return pattern
    indices = indices_of(case, slot)
    return _indices(stream, tensor, indices) if indices else _any_values(stream, tensor)


def check_has_values(case: Case, slot: Slot) -> None:
    dtype, name = slot.tensor.numpy_dtype, DTYPE_NAMES[slot.tensor.dtype]
    if slot.tensor.size and not (is_floating(dtype) or (is_integer(dtype) and dtype.name.upper() == name)):
        raise CaseError(case.where, f"args.{slot.label}.dtype", f"a case cannot have values of {name}")


def input_memory(case: Case, slot: Slot) -> Array:
    """Gaps are zeros. Where elements share a place, the first one's value is there."""
    tensor = slot.tensor
    if tensor.is_dense and tensor.size:
        return _values(case, slot)
    memory = np.zeros(tensor.memory_size, tensor.numpy_dtype)
    if tensor.size:
        places, first = np.unique(tensor.elements_in(np.arange(tensor.memory_size)), return_index=True)
        memory[places] = _values(case, slot)[first]
    return memory
