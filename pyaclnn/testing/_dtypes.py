"""Dtypes by name, and the thresholds that the standards give each precision."""

from typing import Any, NamedTuple

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

from pyaclnn._hifloat8 import HIFLOAT8, HiFloat8Array


class Thresholds(NamedTuple):
    relative: float  # T of the relative-error standard
    rtol: float
    atol: float
    limit: float  # of the absolute error
    fraction_bits: int
    of_spread: float  # the scaled standard's absolute tolerance, for a golden whose spread is 1


PRECISIONS = {
    "float32": Thresholds(2**-13, 2**-10, 2**-16, 0.01, 23, 2**-13),
    "hf32": Thresholds(2**-11, 2**-9, 2**-10, 0.1, 10, 2**-8),
    "float16": Thresholds(2**-10, 2**-9, 2**-9, 0.1, 10, 2**-8),
    "bfloat16": Thresholds(2**-7, 2**-6, 2**-6, 1, 7, 2**-5),
    "float8_e4m3fn": Thresholds(2**-3, 2**-2, 2**-4, 1, 3, 2**-4),
    "float8_e5m2": Thresholds(2**-2, 2**-1, 2**-3, 0.1, 2, 2**-3),
}
# The standards have no column for these two, so they borrow the nearest.
PRECISIONS |= {"float64": PRECISIONS["float32"], "hifloat8": PRECISIONS["float8_e4m3fn"]}

_INTEGERS = ("bool", *(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)))
_DTYPES: dict[str, np.dtype[Any]] = {
    **{name: np.dtype(name) for name in ("float16", "float32", "float64", "complex64", "complex128", *_INTEGERS)},
    **{name: np.dtype(getattr(ml_dtypes, name)) for name in ("bfloat16", "float8_e4m3fn", "float8_e5m2")},
    "hifloat8": HIFLOAT8,
}
_SYNONYMS = {
    "float": "float32",
    "fp32": "float32",
    "double": "float64",
    "fp16": "float16",
    "half": "float16",
    "bf16": "bfloat16",
    "float8_e4m3": "float8_e4m3fn",
    "e4m3": "float8_e4m3fn",
    "e5m2": "float8_e5m2",
}


def known_name(what: str, name: str, known: dict[str, Any]) -> str:
    """NumPy's spelling of a name that may be aclnn's, such as ACL_FLOAT or BF16."""
    spelled = str(name).strip().lower().removeprefix("acl_")
    spelled = _SYNONYMS.get(spelled, spelled)
    if spelled not in known:
        raise ValueError(f"{what} is {name!r}; it must be one of {', '.join(known)}")
    return spelled


def dtype_named(name: str) -> np.dtype[Any]:
    return _DTYPES[known_name("the dtype", name, _DTYPES)]


def name_of(what: str, dtype: np.dtype[Any]) -> str:
    name = "hifloat8" if dtype == HIFLOAT8 else dtype.name
    if name not in _DTYPES:
        raise TypeError(f"{what} has dtype {dtype}; only {', '.join(_DTYPES)} can be compared")
    return name


def is_integer(dtype: np.dtype[Any]) -> bool:
    return dtype.kind in "biu"


def part_dtype(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """Of the real and the imaginary part. Any other dtype is its own."""
    return np.empty(0, dtype).real.dtype


def rounded_to(values: NDArray[np.float64], dtype: np.dtype[Any]) -> NDArray[Any]:
    """A dtype narrower than float32 is reached through float32, whichever way NumPy would take."""
    if dtype == HIFLOAT8:
        return HiFloat8Array.encode(values).codes.view(HIFLOAT8)
    with np.errstate(over="ignore", invalid="ignore"):
        return (values if dtype == np.float64 or is_integer(dtype) else values.astype(np.float32)).astype(dtype)


def normal_range(dtype: np.dtype[Any]) -> tuple[float, float]:
    if dtype == HIFLOAT8:
        return 2.0**-15, 2.0**15
    info = ml_dtypes.finfo(dtype)  # type: ignore[no-untyped-call,unused-ignore]
    return float(info.smallest_normal), float(info.max)


def as_integers(what: str, values: NDArray[Any], dtype: np.dtype[Any]) -> NDArray[Any]:
    """Refuses any value that the dtype lacks."""
    low, high = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    with np.errstate(invalid="ignore"):
        strangers = values[~((values >= low) & (values <= high) & (values % 1 == 0))]
    if len(strangers):
        raise ValueError(f"{what} holds {strangers[0]}, which is no value of {dtype}")
    return values.astype(dtype)


def dtype_of_precision(precision: str) -> np.dtype[Any]:
    return dtype_named("float32" if precision == "hf32" else precision)


def smallest_subnormal(dtype: np.dtype[Any]) -> float:
    if dtype == HIFLOAT8:
        return 2**-22
    return float(ml_dtypes.finfo(dtype).smallest_subnormal)  # type: ignore[no-untyped-call,unused-ignore]
