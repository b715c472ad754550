"""Both phases of an operator, with the descriptors that they need."""

from collections.abc import Sequence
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


def _create_tensor(array: Array, format: int) -> Any:
    dtype = _DTYPES.get(array.dtype)
    if dtype is None:
        raise TypeError(f"an array of shape {array.shape} has dtype {array.dtype}, which aclnn does not have")
    # A stride that is never taken may be anything in NumPy, but not negative here.
    strides = _NULL if array.flags.c_contiguous else [max(stride // array.itemsize, 0) for stride in array.strides]
    data = ffi.cast(_POINTER, array.ctypes.data)
    rank = array.ndim
    return lib.aclCreateTensor(array.shape, rank, dtype, strides, 0, format if rank > 1 else _ND, _NULL, 0, data)


def _describe(value: Any, format: int, owned: list[tuple[Any, Any]]) -> Any:
    """The argument as C takes it. A descriptor is added to `owned`, with the function that destroys it."""
    kind = type(value)
    if kind is np.ndarray:
        handle, destroy = _create_tensor(value, format), lib.aclDestroyTensor
    elif kind is list:
        handle, destroy = lib.aclCreateIntArray(value, len(value)), lib.aclDestroyIntArray
    elif kind is tuple:
        handle, destroy = lib.aclCreateBoolArray(value, len(value)), lib.aclDestroyBoolArray
    else:
        return _NULL if value is None else value
    if not handle:
        raise failure(lib.ACLNN_ERR_PARAM_INVALID)
    owned.append((destroy, handle))
    return handle


def _run_both_phases(name: str, described: list[Any], to_clear: Sequence[Array]) -> None:
    size, planned = ffi.new(_SIZE), ffi.new(_EXECUTOR)
    check(getattr(lib, name + "GetWorkspaceSize")(*described, size, planned))
    executor = planned[0]
    try:
        workspace = ffi.from_buffer(np.empty(size[0], np.uint8)) if size[0] else _NULL
        lib.aclrefMarkHostExecutor(executor)
        for array in to_clear:
            array[...] = 0
    except BaseException:
        lib.aclDestroyAclOpExecutor(executor)
        raise
    check(getattr(lib, name)(workspace, size[0], executor, _NULL))


def run(name: str, *arguments: Any, results: Sequence[Array], format: int = _ND) -> None:
    """Calls an operator with phase one's arguments: arrays, lists of integers, tuples of bools, numbers and None.

    `format` is that of every array with more than one axis. Given an empty tensor, an operator may succeed and write
    nothing, so `results` are then zeroed first.
    """
    owned: list[tuple[Any, Any]] = []
    was_exempt = False
    # Ctrl-C, or the end of the process, can come between any two steps, and what it strands is not the user's leak.
    try:
        was_exempt = lib.aclrefExemptFromLeaks(True)
        described = [_describe(value, format, owned) for value in arguments]
        has_empty = 0 in [value.size for value in arguments if type(value) is np.ndarray]
        _run_both_phases(name, described, results if has_empty else ())
    finally:
        lib.aclrefExemptFromLeaks(was_exempt)
        for destroy, handle in owned:
            destroy(handle)
