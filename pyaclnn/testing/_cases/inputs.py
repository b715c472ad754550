"""The values of a case's inputs. Users keep case files in place of data, so these bytes must never change.

They rest on SHA-256, on the stream of NumPy's PCG64, which NumPy promises to keep, and on single IEEE operations.
"""

import hashlib

import numpy as np

from pyaclnn._arrays import Array, is_floating
from pyaclnn.testing._cases.domains import valid_values
from pyaclnn.testing._cases.draws import uniform
from pyaclnn.testing._cases.model import DTYPE_NAMES, Case, CaseError, Slot
from pyaclnn.testing._dtypes import is_integer, part_dtype


def _values(case: Case, slot: Slot) -> Array:
    tensor = slot.tensor
    if tensor.data is not None:
        return np.tile(tensor.data, tensor.size // tensor.data.size)
    seed = hashlib.sha256(f"{case.seed} {case.operator.name} {slot.label}".encode()).digest()
    stream = np.random.PCG64(int.from_bytes(seed, "little"))
    return uniform(stream, tensor, *tensor.range) if tensor.range else valid_values(stream, case, slot)


def check_has_values(case: Case, slot: Slot) -> None:
    dtype, name = slot.tensor.numpy_dtype, DTYPE_NAMES[slot.tensor.dtype]
    if slot.tensor.size and not (is_floating(part_dtype(dtype)) or (is_integer(dtype) and dtype.name.upper() == name)):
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
