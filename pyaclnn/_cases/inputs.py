"""The values of a case's inputs. Users keep case files in place of data, so these bytes must never change.

They rest on SHA-256, on the stream of NumPy's PCG64, which NumPy promises to keep, and on single IEEE operations.
"""

import hashlib
import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from pyaclnn._arrays import Array, as_float64, is_floating
from pyaclnn._cases.model import DTYPE_NAMES, Case, CaseError, Slot, Tensor
from pyaclnn.testing._dtypes import is_integer, rounded_to

_CHUNK = 1 << 20  # only bounds the memory
_USUAL_REALS, _USUAL_INTEGERS = (-1.0, 1.0), (-100, 100)

Draw = Callable[[np.random.PCG64, Case, Tensor], Array]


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


def _any_values(stream: np.random.PCG64, case: Case, tensor: Tensor) -> Array:
    kind = tensor.numpy_dtype.kind
    low, high = {"i": _USUAL_INTEGERS, "u": (0, _USUAL_INTEGERS[1]), "b": (0, 1)}.get(kind, _USUAL_REALS)
    return _uniform(stream, tensor, low, high)


def _inverse_rms(stream: np.random.PCG64, case: Case, tensor: Tensor) -> Array:
    return _uniform(stream, tensor, 1.0, 2.0)


def _unpooling_indices(stream: np.random.PCG64, case: Case, tensor: Tensor) -> Array:
    """No two in a volume are equal, since a device may then keep either value. Each has a stretch to itself."""
    count = math.prod(tensor.shape[-3:])
    bound = min(math.prod(case.args["outputSize"]), int(np.iinfo(tensor.numpy_dtype).max))
    stretch = np.uint64(bound // count)
    order = np.argsort(_words(stream, tensor.size).reshape(-1, count), kind="stable").astype(np.uint64)
    places = order * stretch + _words(stream, tensor.size).reshape(-1, count) % stretch
    turns = _words(stream, len(order))[:, None] % np.uint64(bound)
    return np.asarray((places + turns) % np.uint64(bound), tensor.numpy_dtype).ravel()


# The inputs that cannot take just any value. The operator has accepted the call before any of these runs.
_DRAWS: dict[tuple[str, str], Draw] = {
    ("aclnnMaxUnpool3d", "indices"): _unpooling_indices,
    ("aclnnMaxUnpool3dBackward", "indices"): _unpooling_indices,
    ("aclnnRmsNormGrad", "rstd"): _inverse_rms,
}


def _values(case: Case, slot: Slot) -> Array:
    tensor = slot.tensor
    if tensor.data is not None:
        return np.tile(tensor.data, tensor.size // tensor.data.size)
    seed = hashlib.sha256(f"{case.seed} {case.operator.name} {slot.label}".encode()).digest()
    stream = np.random.PCG64(int.from_bytes(seed, "little"))
    if tensor.range:
        return _uniform(stream, tensor, *tensor.range)
    return _DRAWS.get((case.operator.name, slot.parameter.c_name), _any_values)(stream, case, tensor)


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
