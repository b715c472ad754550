"""The files that are read a box at a time, so that their size does not matter: .npy, and raw dumps."""

import ast
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

NPY_MAGIC = b"\x93NUMPY"
_LONGEST_HEADER = 10_000

Shape = tuple[int, ...]


@dataclass(frozen=True)
class FileArray:
    path: Path
    shape: Shape
    dtype: np.dtype[Any]
    fortran_order: bool = False
    start: int = 0

    def __getitem__(self, box: tuple[slice, ...]) -> NDArray[Any]:
        """The file is mapped for each box alone, so that what has been read does not stay in memory."""
        whole = np.memmap(self.path, self.dtype, "r", self.start, self.shape, "F" if self.fortran_order else "C")
        return np.array(whole[box])


def read_npy_header(path: Path, file: BinaryIO) -> tuple[Any, bool, Shape]:
    """NumPy's own reader refuses some of the headers that np.save writes for ml_dtypes."""
    version = file.read(len(NPY_MAGIC) + 2)[len(NPY_MAGIC) :]
    length = int.from_bytes(file.read(2 if version[:1] == b"\x01" else 4), "little")
    try:
        header = ast.literal_eval(file.read(min(length, _LONGEST_HEADER)).decode().strip())
        if all(type(extent) is int and extent >= 0 for extent in header["shape"]):
            return header["descr"], bool(header["fortran_order"]), tuple(header["shape"])
    except (SyntaxError, ValueError, KeyError, TypeError, RecursionError, MemoryError):
        pass
    raise ValueError(f"{path} has a damaged .npy header")
