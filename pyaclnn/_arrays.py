"""What callers pass, as arrays that C can describe."""

import operator
from collections.abc import Iterable
from contextvars import ContextVar
from typing import Any, SupportsIndex, TypeAlias

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

from pyaclnn._dlpack import from_dlpack
from pyaclnn._hifloat8 import HIFLOAT8, HiFloat8Array

Array: TypeAlias = NDArray[Any]
TensorLike: TypeAlias = Any  # an array, a DLPack CPU tensor, a HiFloat8Array, or whatever np.asarray takes
Ints: TypeAlias = SupportsIndex | Iterable[SupportsIndex]

_EXTRA_FLOATS = (ml_dtypes.bfloat16, ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2, HIFLOAT8)

IS_EXACT: ContextVar[bool] = ContextVar("is_exact", default=False)  # exact calls take their floats as float64


def is_floating(dtype: np.dtype[Any]) -> bool:
    return dtype.type in (np.float16, np.float32, np.float64) or dtype in _EXTRA_FLOATS


def as_float64(values: Array) -> NDArray[np.float64]:
    """A copy, which loses nothing of a floating array."""
    return (HiFloat8Array(values.view(np.uint8)).decode() if values.dtype == HIFLOAT8 else values).astype(np.float64)


def exact_dtype(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """What stands for the dtype in an exact call."""
    return np.dtype(np.float64 if is_floating(dtype) else np.complex128 if dtype.kind == "c" else dtype)


def as_exact(values: Array) -> Array:
    """A copy in the dtype of exact calls."""
    return as_float64(values) if is_floating(values.dtype) else values.astype(exact_dtype(values.dtype))


def shared_array(name: str, value: TensorLike, *, for_writing: bool = False) -> Array | None:
    """The value's own memory as an array, or None if it has none."""
    if isinstance(value, np.ndarray):
        if isinstance(value, np.ma.MaskedArray):
            raise TypeError(f"{name} is a masked array, whose mask would be ignored; fill it first")
        return np.asarray(value)
    if isinstance(value, HiFloat8Array):
        return value.codes.view(HIFLOAT8)
    return from_dlpack(name, value, for_writing) if hasattr(value, "__dlpack__") else None


def as_array(name: str, value: TensorLike) -> Array:
    array = shared_array(name, value)
    try:
        return np.asarray(value) if array is None else array
    except ValueError as error:
        raise ValueError(f"{name} is not an array: {error}") from error


def _flaw(array: Array) -> str | None:
    """Why C cannot describe the array."""
    flags = array.flags
    if not array.dtype.isnative:
        return "has swapped bytes"
    if not flags.aligned:
        return "is misaligned"
    if not flags.c_contiguous:
        strides = [stride for stride, extent in zip(array.strides, array.shape, strict=True) if extent > 1]
        if any(stride < 0 for stride in strides):
            return "has negative strides"
        if any(stride % array.itemsize for stride in strides):
            return "has strides that are not whole elements"
    return None


def as_input(name: str, value: TensorLike) -> Array:
    array = value if type(value) is np.ndarray else as_array(name, value)
    if IS_EXACT.get() and array.dtype != exact_dtype(array.dtype):
        return as_exact(array)
    return array.astype(array.dtype.newbyteorder("="), order="C") if _flaw(array) else array


def _may_repeat_elements(array: Array) -> bool:
    if array.flags.forc:
        return False
    span = array.itemsize
    for stride, extent in sorted(zip(array.strides, array.shape, strict=True)):
        if extent > 1 and stride < span:
            return True
        span += stride * (extent - 1)
    return False


def as_output(name: str, value: TensorLike) -> Array:
    """The caller's memory, if the library can write it."""
    array = value if type(value) is np.ndarray else shared_array(name, value, for_writing=True)
    if array is None:
        raise TypeError(f"{name} is written in place, so it must be an array or tensor, not {type(value).__name__}")
    flaw = _flaw(array) if array.flags.writeable else "is read-only"
    if flaw or _may_repeat_elements(array):
        raise ValueError(f"{name} {flaw or 'has elements that overlap each other'}, so it cannot be written")
    return array


class Result:
    """An output whose shape and dtype the library infers. Once the operator has run, `array` holds it."""

    __slots__ = ("array", "handle", "unwritten")

    def __init__(self, unwritten: float = 0) -> None:
        self.unwritten = unwritten  # what it is filled with if the operator leaves it alone
        self.handle: Any = None
        self.array: Array | None = None


def output_for(out: TensorLike) -> Array | Result:
    return Result() if out is None else as_output("out", out)


def result_of(out: TensorLike, output: Array | Result) -> TensorLike:
    """What an operator returns: the caller's `out`, or the new array, or None if a mask has switched that off."""
    array = output.array if isinstance(output, Result) else output
    if out is not None or array is None:
        return out
    return HiFloat8Array(array.view(np.uint8)) if array.dtype == HIFLOAT8 else array


def _is_bool(value: Any) -> bool:
    return isinstance(value, (bool, np.bool_))


def as_bool(name: str, value: Any) -> bool:
    """A number in a flag's place is most often an argument that has slipped, so only a bool will do."""
    if not _is_bool(value):
        raise TypeError(f"{name} must be a bool, not {value!r}")
    return bool(value)


def as_int(name: str, value: Any, bits: int = 64) -> int:
    if type(value) is not int and _is_bool(value):
        raise TypeError(f"{name} must be an integer, not {value!r}")
    try:
        number = operator.index(value)
    except TypeError:
        raise TypeError(f"{name} must be an integer, not {value!r}") from None
    if not -(1 << bits - 1) <= number < 1 << bits - 1:
        raise OverflowError(f"{name} is {number}, which does not fit {bits} bits")
    return number


def as_ints(name: str, values: Ints, length: int) -> list[int]:
    """A single integer stands for `length` equal ones."""
    if isinstance(values, (list, tuple, Iterable)) and not isinstance(values, str) and getattr(values, "ndim", 1) != 0:
        return [v if type(v) is int and 0 <= v < 2**31 else as_int(f"each value of {name}", v) for v in values]
    return [as_int(name, values)] * length


def as_float(name: str, value: Any) -> float:
    if isinstance(value, str) or _is_bool(value) or not hasattr(value, "__float__"):
        raise TypeError(f"{name} must be a number, not {value!r}")
    return float(value)
