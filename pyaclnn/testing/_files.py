"""The files that are read a box at a time, so that their size does not matter: .npy, and raw dumps."""

import ast
import math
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
