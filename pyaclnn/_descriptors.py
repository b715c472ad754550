"""Python values as the descriptors that phase one takes."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import ml_dtypes
import numpy as np

from pyaclnn._arrays import Array, Result
from pyaclnn._hifloat8 import HIFLOAT8
from pyaclnn._library import failure, ffi, lib

DTYPE_CODES: dict[np.dtype[Any], int] = {
    np.dtype(dtype): getattr(lib, f"ACL_{name}")
    for name, dtype in {
        **{name.upper(): name for name in ("int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64")},
        **{name.upper(): name for name in ("bool", "float16", "complex64", "complex128")},
        "FLOAT": np.float32,
        "DOUBLE": np.float64,
        "BF16": ml_dtypes.bfloat16,
        "FLOAT8_E4M3FN": ml_dtypes.float8_e4m3fn,
        "FLOAT8_E5M2": ml_dtypes.float8_e5m2,
        "FLOAT8_E8M0": ml_dtypes.float8_e8m0fnu,
        "HIFLOAT8": HIFLOAT8,
    }.items()
}
_NULL = ffi.NULL
_POINTER = ffi.typeof("void *")
_ND: int = lib.ACL_FORMAT_ND
FORMAT_OF_RANK: dict[int, int] = {3: lib.ACL_FORMAT_NCL, 4: lib.ACL_FORMAT_NCHW, 5: lib.ACL_FORMAT_NCDHW}
_PASSED_AS_THEY_ARE = {int, float, bool, bytes, type(None)}

Owned: TypeAlias = list[tuple[Callable[[Any], int], Any]]  # descriptors, each after the function that destroys it


class FloatArray(list[float]):
    pass


class TensorList(list[Any]):
    pass


class ScalarList(list[Any]):
    pass


class RawTensor(NamedTuple):
    """A tensor in aclCreateTensor's own terms, which need not be ones that NumPy or the operator can take."""

    shape: tuple[int, ...]
    dtype: int
    strides: tuple[int, ...]
    offset: int
    format: int
    memory: Array | None


def address_of(array: Array) -> Any:
    """The buffer protocol is several times quicker than ctypes, but cffi takes only row-major buffers."""
    return ffi.from_buffer(array) if array.flags.c_contiguous else ffi.cast(_POINTER, array.ctypes.data)


def _create_tensor(array: Array, format: int | None) -> Any:
    dtype = DTYPE_CODES.get(array.dtype)
    if dtype is None:
        raise TypeError(f"an array of shape {array.shape} has dtype {array.dtype}, which aclnn does not have")
    # A stride that is never taken may be anything in NumPy, but not negative here.
    strides = _NULL if array.flags.c_contiguous else [max(stride // array.itemsize, 0) for stride in array.strides]
    rank = array.ndim
    if format is None:
        format = FORMAT_OF_RANK.get(rank, _ND)
    return lib.aclCreateTensor(array.shape, rank, dtype, strides, 0, format, _NULL, 0, address_of(array))


def _create_raw_tensor(tensor: RawTensor) -> Any:
    shape, dtype, strides, offset, format, memory = tensor
    address = _NULL if memory is None else address_of(memory)
    return lib.aclCreateTensor(shape, len(shape), dtype, strides, offset, format, _NULL, 0, address)


def _create_list(create: Any, members: list[Any], format: int | None, owned: Owned, blanks: list[Result]) -> Any:
    """Destroying a list destroys its members, so they are no longer owned one by one."""
    before = len(owned)
    handle = create([describe(member, format, owned, blanks) for member in members], len(members))
    if handle:
        del owned[before:]
    return handle


def describe(value: Any, format: int | None, owned: Owned, blanks: list[Result]) -> Any:
    """The argument as C takes it, by its exact type. A new descriptor is added to `owned`, and a Result to `blanks`.

    A list is an int array, a tuple a bool array, and a NumPy scalar an aclScalar. Without a `format`, an array gets the
    one that PyTorch's tensors of its rank have.
    """
    kind = type(value)
    if kind is np.ndarray:
        handle, destroy = _create_tensor(value, format), lib.aclDestroyTensor
    elif kind is Result:
        handle = value.handle = lib.aclrefCreateBlankTensor()
        destroy = lib.aclDestroyTensor
        blanks.append(value)
    elif kind is list:
        handle, destroy = lib.aclCreateIntArray(value, len(value)), lib.aclDestroyIntArray
    elif kind is tuple:
        handle, destroy = lib.aclCreateBoolArray(value, len(value)), lib.aclDestroyBoolArray
    elif kind in _PASSED_AS_THEY_ARE:
        return _NULL if value is None else value
    elif kind is RawTensor:
        handle, destroy = _create_raw_tensor(value), lib.aclDestroyTensor
    elif kind is FloatArray:
        handle, destroy = lib.aclCreateFloatArray(value, len(value)), lib.aclDestroyFloatArray
    elif kind is TensorList:
        handle, destroy = _create_list(lib.aclCreateTensorList, value, format, owned, blanks), lib.aclDestroyTensorList
    elif kind is ScalarList:
        handle, destroy = _create_list(lib.aclCreateScalarList, value, format, owned, blanks), lib.aclDestroyScalarList
    else:
        handle, destroy = lib.aclCreateScalar(value.tobytes(), DTYPE_CODES[value.dtype]), lib.aclDestroyScalar
    if not handle:
        raise failure(lib.ACLNN_ERR_PARAM_INVALID)
    owned.append((destroy, handle))
    return handle
