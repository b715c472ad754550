"""Result files, read a box at a time: .npy, and raw little-endian dumps."""

import ast
import math
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from pyaclnn.testing._dtypes import dtype_named, name_of

_NPY_MAGIC = b"\x93NUMPY"
_LONGEST_HEADER = 10_000
_CONTAINERS = (".npz", ".pt", ".pth", ".pkl", ".pickle", ".safetensors", ".txt", ".csv")

# np.save has no names for ml_dtypes' types, and writes these instead.
_SAVED_AS = {"V2": "bfloat16", "f1": "float8_e5m2"}

Shape = tuple[int, ...]


@dataclass(frozen=True)
class FileArray:
    path: Path
    shape: Shape
    dtype: np.dtype[Any]
    fortran_order: bool = False
    start: int = 0

    def __getitem__(self, box: tuple[slice, ...]) -> NDArray[Any]:
        shape, parts = (self.shape[::-1], box[::-1]) if self.fortran_order else (self.shape, box)
        block = np.empty([part.stop - part.start for part in parts], self.dtype)
        # The axes from `split` on make one run in the file.
        split = max((axis for axis, extent in enumerate(shape) if block.shape[axis] < extent), default=0)
        runs = block.reshape(math.prod(block.shape[:split]), -1).view(np.uint8)
        steps = [math.prod(shape[axis + 1 :]) * self.dtype.itemsize for axis in range(len(shape))]
        first = self.start + sum(part.start * step for part, step in zip(parts, steps, strict=True))
        with self.path.open("rb") as file:
            for run, index in zip(runs, np.ndindex(block.shape[:split]), strict=True):
                file.seek(first + sum(i * step for i, step in zip(index, steps, strict=False)))
                if file.readinto(run.data) != run.size:
                    raise OSError(f"{self.path} became shorter while it was read")
        return block.T if self.fortran_order else block


def _read_header(path: Path, file: BinaryIO) -> tuple[Any, bool, Shape]:
    """NumPy's own reader refuses some of the headers that np.save writes for ml_dtypes."""
    version = file.read(2)
    length = int.from_bytes(file.read(2 if version[:1] == b"\x01" else 4), "little")
    try:
        header = ast.literal_eval(file.read(min(length, _LONGEST_HEADER)).decode().strip())
        if all(type(extent) is int and extent >= 0 for extent in header["shape"]):
            return header["descr"], bool(header["fortran_order"]), tuple(header["shape"])
    except (SyntaxError, ValueError, KeyError, TypeError, RecursionError, MemoryError):
        pass
    raise ValueError(f"{path} has a damaged .npy header")


def _stored_dtype(path: Path, descr: Any, given: np.dtype[Any] | None) -> np.dtype[Any] | None:
    """None for bytes of an unnamed type. Those, and unsigned integers, are codes of a given dtype of their size."""
    if "'|O'" in repr(descr):
        raise ValueError(f"{path} holds pickled Python objects, which are never loaded; save a numeric array")
    if not isinstance(descr, str):
        raise ValueError(f"{path} holds records, not numbers")
    code = descr.lstrip("<|=")
    if given is not None and code in (f"V{given.itemsize}", f"u{given.itemsize}"):
        return given
    if code in _SAVED_AS:
        return dtype_named(_SAVED_AS[code])
    return None if code == "V1" else np.dtype(descr)


def _npy_header(path: Path, given: np.dtype[Any] | None) -> tuple[np.dtype[Any] | None, bool, Shape | None, int]:
    """The dtype, order, shape and first byte; for a raw file, only what was given."""
    if not path.is_file():
        raise FileNotFoundError(f"{path} {'is not a regular file' if path.exists() else 'does not exist'}")
    if path.suffix.lower() in _CONTAINERS:
        raise ValueError(f"{path} is neither .npy nor a raw dump; save the array with np.save or tofile")
    with path.open("rb") as file:
        if file.read(len(_NPY_MAGIC)) == _NPY_MAGIC:
            descr, fortran_order, shape = _read_header(path, file)
            return _stored_dtype(path, descr, given), fortran_order, shape, file.tell()
    if path.suffix.lower() == ".npy":
        raise ValueError(f"{path} is not a .npy file; if it is pickled, it is never loaded")
    return given, False, None, 0


def _checked(array: FileArray) -> FileArray:
    found, needed = os.path.getsize(array.path) - array.start, math.prod(array.shape) * array.dtype.itemsize
    if found != needed:
        described = f"shape {list(array.shape)} of {name_of(str(array.path), array.dtype)}"
        raise ValueError(f"{array.path} has {found} bytes of data, but {described} needs {needed}")
    return array


def open_pair(
    paths: tuple[Path, Path], dtypes: tuple[np.dtype[Any] | None, np.dtype[Any] | None], shape: Shape | None
) -> list[FileArray]:
    """What one file does not say comes from the given dtype and shape, or else from the other file."""
    headers = [_npy_header(path, dtype) for path, dtype in zip(paths, dtypes, strict=True)]
    arrays = []
    for path, (dtype, fortran_order, own_shape, start), other in zip(paths, headers, headers[::-1], strict=True):
        if dtype is None and other[0] is not None:
            dtype = other[0].newbyteorder("=")
        if dtype is None:
            raise ValueError(f"neither {paths[0]} nor {paths[1]} names its dtype; give --dtype")
        if None not in (shape, own_shape) and shape != own_shape:
            raise ValueError(f"--shape differs from the shape of {path}, {list(own_shape or ())}")
        flat = (os.path.getsize(path) // max(dtype.itemsize, 1),)
        chosen = next(known for known in (own_shape, shape, other[2], flat) if known is not None)
        arrays.append(_checked(FileArray(path, chosen, dtype, fortran_order, start)))
    return arrays
