"""DLPack tensors as NumPy arrays, without a copy. NumPy itself refuses bfloat16 and the 8-bit floats."""

import ctypes
from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

_CPU = 1
_UNSIGNED = 1
_NARROW_FLOATS = {4: ml_dtypes.bfloat16, 10: ml_dtypes.float8_e4m3fn, 12: ml_dtypes.float8_e5m2}

# Where a capsule's structure keeps the code of its DLDataType.
_TYPE_CODE_OFFSETS = {b"dltensor": 20, b"dltensor_versioned": 52}

_capsule_name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(("PyCapsule_GetName", ctypes.pythonapi))
_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class _AsUnsigned:
    """Exports a tensor of narrow floats as unsigned integers of their width, and remembers what they were."""

    def __init__(self, tensor: Any) -> None:
        self._tensor = tensor
        self.narrow_type: Any = None

    def __dlpack__(self, **options: Any) -> Any:
        capsule = self._tensor.__dlpack__(**options)
        name = _capsule_name(capsule)
        code = ctypes.c_uint8.from_address(_capsule_pointer(capsule, name) + _TYPE_CODE_OFFSETS[name])
        self.narrow_type = _NARROW_FLOATS.get(code.value)
        if self.narrow_type:
            code.value = _UNSIGNED
        return capsule


def _through_unsigned(tensor: Any) -> NDArray[Any]:
    if tensor.__dlpack_device__()[0] != _CPU:
        raise BufferError("it is not in CPU memory")
    exporter = _AsUnsigned(tensor)
    array = np.from_dlpack(exporter)
    return array.view(exporter.narrow_type) if exporter.narrow_type else array


def from_dlpack(name: str, tensor: Any) -> NDArray[Any]:
    try:
        if hasattr(tensor, "is_neg") and tensor.is_neg():  # DLPack would drop PyTorch's pending negation
            raise BufferError("it is a negated view; call resolve_neg()")
        try:
            return np.from_dlpack(tensor)  # a third of the time, for the dtypes that NumPy knows
        except (BufferError, RuntimeError):
            return _through_unsigned(tensor)
    except (BufferError, RuntimeError, ValueError) as error:
        raise TypeError(f"{name} cannot be shared through DLPack: {error}") from error
