"""An array type for HIFLOAT8, which NumPy lacks."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from pyaclnn._library import check, ffi, lib

# Inside the package the codes travel under this dtype, which tells them from integers.
HIFLOAT8: np.dtype[Any] = np.dtype([("hifloat8", np.uint8)])


class HiFloat8Array:
    """HIFLOAT8 values, held as the uint8 array `codes`. `np.asarray` decodes them to float32."""

    __slots__ = ("codes",)

    def __init__(self, codes: ArrayLike) -> None:
        """Wraps uint8 codes without copying them."""
        self.codes: NDArray[np.uint8] = np.asarray(codes)
        if self.codes.dtype != np.uint8:
            raise TypeError(f"codes must be uint8, not {self.codes.dtype}; HiFloat8Array.encode rounds values")

    @classmethod
    def encode(cls, values: ArrayLike) -> "HiFloat8Array":
        """Rounds to float32, and then to the nearest code, ties away from zero."""
        with np.errstate(over="ignore"):
            floats = np.require(values, np.float32, ["C", "A"])
        codes = np.empty(floats.shape, np.uint8)
        source, target = ffi.cast("float *", floats.ctypes.data), ffi.cast("uint8_t *", codes.ctypes.data)
        check(lib.aclrefEncodeHiFloat8(source, target, floats.size))
        return cls(codes)

    def decode(self) -> NDArray[np.float32]:
        """The exact values."""
        codes = np.require(self.codes, requirements=["C"])
        floats = np.empty(codes.shape, np.float32)
        source, target = ffi.cast("uint8_t *", codes.ctypes.data), ffi.cast("float *", floats.ctypes.data)
        check(lib.aclrefDecodeHiFloat8(source, target, codes.size))
        return floats

    @property
    def shape(self) -> tuple[int, ...]:
        return self.codes.shape

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, index: Any) -> "HiFloat8Array":
        return HiFloat8Array(self.codes[index])

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("decoding a HiFloat8Array needs a copy")
        return np.asarray(self.decode(), dtype)

    def __repr__(self) -> str:
        return f"HiFloat8Array.encode({np.array2string(self.decode(), separator=', ')})"
