"""Both phases of an operator, with the descriptors that they need."""

from typing import Any

import ml_dtypes
import numpy as np

from pyaclnn._arrays import Array
from pyaclnn._hifloat8 import HIFLOAT8
from pyaclnn._library import check, failure, ffi, lib

_DTYPES: dict[np.dtype[Any], int] = {
    np.dtype(dtype): getattr(lib, f"ACL_{name}")
    for name, dtype in {
        **{name.upper(): name for name in ("int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64")},
        **{name.upper(): name for name in ("bool", "float16", "complex64", "complex128")},
        "FLOAT": np.float32,
        "DOUBLE": np.float64,
        "BF16": ml_dtypes.bfloat16,
        "FLOAT8_E4M3FN": ml_dtypes.float8_e4m3fn,
        "FLOAT8_E5M2": ml_dtypes.float8_e5m2,
        "HIFLOAT8": HIFLOAT8,
    }.items()
}
_NULL = ffi.NULL
_POINTER = ffi.typeof("void *")
_SIZE = ffi.typeof("uint64_t *")
_EXECUTOR = ffi.typeof("aclOpExecutor **")
_ND: int = lib.ACL_FORMAT_ND


class Call:
    """Makes one call's descriptors, and destroys them when the `with` block ends. The arrays must outlive it."""

    __slots__ = ("_owned",)

    def __init__(self) -> None:
        self._owned: list[tuple[Any, Any]] = []

    def __enter__(self) -> "Call":
        return self

    def __exit__(self, *_: object) -> None:
        for destroy, handle in self._owned:
            destroy(handle)

    def _own(self, handle: Any, destroy: Any) -> Any:
        if not handle:
            raise failure(lib.ACLNN_ERR_PARAM_INVALID)
        self._owned.append((destroy, handle))
        return handle

    def tensor(self, array: Array | None, format: int = _ND) -> Any:
        if array is None:
            return _NULL
        dtype = _DTYPES.get(array.dtype)
        if dtype is None:
            raise TypeError(f"an array of shape {array.shape} has dtype {array.dtype}, which aclnn does not have")
        # A stride that is never taken may be anything in NumPy, but not negative here.
        strides = _NULL if array.flags.c_contiguous else [max(stride // array.itemsize, 0) for stride in array.strides]
        data = ffi.cast(_POINTER, array.ctypes.data)
        handle = lib.aclCreateTensor(array.shape, array.ndim, dtype, strides, 0, format, _NULL, 0, data)
        return self._own(handle, lib.aclDestroyTensor)

    def ints(self, values: list[int]) -> Any:
        return self._own(lib.aclCreateIntArray(values, len(values)), lib.aclDestroyIntArray)

    def bools(self, values: list[bool]) -> Any:
        return self._own(lib.aclCreateBoolArray(values, len(values)), lib.aclDestroyBoolArray)

    def run(self, name: str, *arguments: Any) -> None:
        size, planned = ffi.new(_SIZE), ffi.new(_EXECUTOR)
        check(getattr(lib, name + "GetWorkspaceSize")(*arguments, size, planned))
        executor = planned[0]
        try:
            workspace = ffi.from_buffer(np.empty(size[0], np.uint8)) if size[0] else _NULL
            lib.aclrefMarkHostExecutor(executor)
        except BaseException:
            lib.aclDestroyAclOpExecutor(executor)
            raise
        check(getattr(lib, name)(workspace, size[0], executor, _NULL))
