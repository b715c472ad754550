"""DLPack tensors as NumPy arrays, without a copy. NumPy itself refuses bfloat16 and the 8-bit floats."""

import ctypes
from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

_CPU = 1
_UNSIGNED = 1
_NARROW_FLOATS = {4: ml_dtypes.bfloat16, 10: ml_dtypes.float8_e4m3fn, 12: ml_dtypes.float8_e5m2}

_READ_ONLY, _IS_A_COPY = 1, 2


class _Tensor(ctypes.Structure):
    """The start of a DLTensor."""

    _fields_ = (
        ("data", ctypes.c_void_p),
        ("device", ctypes.c_int32 * 2),
        ("rank", ctypes.c_int32),
        ("type_code", ctypes.c_uint8),
    )


class _VersionedTensor(ctypes.Structure):
    _fields_ = (
        ("version", ctypes.c_uint32 * 2),
        ("context", ctypes.c_void_p),
        ("deleter", ctypes.c_void_p),
        ("flags", ctypes.c_uint64),
        ("tensor", _Tensor),
    )


_capsule_name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(("PyCapsule_GetName", ctypes.pythonapi))
_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class _Exporter:
    """Exports narrow floats as unsigned integers of their width, and remembers what the capsule said."""

    def __init__(self, tensor: Any) -> None:
        self._tensor = tensor
        self.narrow_type: Any = None
        self.is_writable = True  # a capsule from before DLPack 1.0 has no flags

    def __dlpack__(self, **options: Any) -> Any:
        capsule = self._tensor.__dlpack__(**options)
        name = _capsule_name(capsule)
        address = _capsule_pointer(capsule, name)
        if name == b"dltensor":
            tensor = _Tensor.from_address(address)
        else:
            versioned = _VersionedTensor.from_address(address)
            tensor, self.is_writable = versioned.tensor, not versioned.flags & (_READ_ONLY | _IS_A_COPY)
        self.narrow_type = _NARROW_FLOATS.get(tensor.type_code)
        if self.narrow_type:
            tensor.type_code = _UNSIGNED
        return capsule


class _Writable:
    """NumPy marks each older capsule read-only, and before 2.2.5 every one."""

    def __init__(self, array: NDArray[Any]) -> None:
        self.owner = array
        self.__array_interface__ = array.__array_interface__ | {"data": (array.ctypes.data, False)}


def _through_exporter(tensor: Any) -> NDArray[Any]:
    if tensor.__dlpack_device__()[0] != _CPU:
        raise BufferError("it is not in CPU memory")
    exporter = _Exporter(tensor)
    array = np.from_dlpack(exporter)
    if exporter.is_writable and not array.flags.writeable:
        array = np.asarray(_Writable(array))
    return array.view(exporter.narrow_type) if exporter.narrow_type else array


def from_dlpack(name: str, tensor: Any, for_writing: bool) -> NDArray[Any]:
    try:
        if hasattr(tensor, "is_neg") and tensor.is_neg():  # DLPack would drop PyTorch's pending negation
            raise BufferError("it is a negated view; call resolve_neg()")
        try:
            array = np.from_dlpack(tensor)  # a third of the time, for the dtypes that NumPy knows
        except (BufferError, RuntimeError):
            return _through_exporter(tensor)
        return _through_exporter(tensor) if for_writing and not array.flags.writeable else array
    except (BufferError, RuntimeError, ValueError) as error:
        raise TypeError(f"{name} cannot be shared through DLPack: {error}") from error
