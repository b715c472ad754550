"""A dump in any format. Opening one tells what it states; it becomes a source once its dtype and shape are settled."""

import math
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from pyaclnn._arrays import Array, as_float64, is_floating
from pyaclnn.testing._archives import Key, read_npz, read_torch, unpacked_size
from pyaclnn.testing._compare import Source
from pyaclnn.testing._dtypes import as_integers, dtype_named, is_integer, name_of, rounded_to
from pyaclnn.testing._files import FileArray, Shape, read_npy_header
from pyaclnn.testing._formats import format_of
from pyaclnn.testing._text import Omission, Table, read_table

Dtype: TypeAlias = np.dtype[Any]

# These formats are held in memory.
_MOST_ARCHIVE_BYTES, _MOST_TEXT_BYTES = 16 << 30, 1 << 30

# np.save has no names for ml_dtypes' types, and writes these instead.
_SAVED_AS = {"V2": "bfloat16", "f1": "float8_e5m2"}


class Dump(ABC):
    """`dtype` and `shape` are what the file states, or None."""

    def __init__(self, path: Path, dtype: Dtype | None = None, shape: Shape | None = None) -> None:
        self.path, self.dtype, self.shape = path, dtype, shape

    def may_hold_codes_of(self, dtype: Dtype) -> bool:
        """Integers stand in for the narrow floats that NumPy lacks, and unsigned ones for any dtype of their size."""
        own = self.dtype
        if own is None or own.itemsize != dtype.itemsize or not own.isnative:
            return False
        return own.kind == "u" or (own.kind == "i" and own.itemsize <= 2 and is_floating(dtype))

    def dtype_given(self, given: Dtype | None) -> Dtype | None:
        """A floating dtype that the file states always stays."""
        return given if self.dtype is None or (given is not None and self.may_hold_codes_of(given)) else self.dtype

    @abstractmethod
    def own_shape(self, dtype: Dtype, expected: int | None) -> Shape:
        """The shape if nothing else gives one."""

    @abstractmethod
    def source(self, dtype: Dtype, shape: Shape) -> Source: ...

    def omissions(self) -> tuple[Omission, ...]:
        """What reading has left out, though it may have been data."""
        return ()

    def notes(self) -> tuple[str, ...]:
        """All that a report must say about the reading."""
        return ()

    def _check_fit(self, shape: Shape) -> None:
        """A flat array takes any shape of its size."""
        own = self.shape
        if own not in (None, shape) and own != (math.prod(shape),):
            raise ValueError(f"the shape of {self.path}, {list(own or ())}, differs from {list(shape)}")


class BinaryDump(Dump):
    """Raw bytes, perhaps after a .npy header."""

    fortran_order, start = False, 0

    def _bytes(self) -> int:
        return self.path.stat().st_size - self.start

    def own_shape(self, dtype: Dtype, expected: int | None) -> Shape:
        return (self._bytes() // max(dtype.itemsize, 1),) if self.shape is None else self.shape

    def source(self, dtype: Dtype, shape: Shape) -> Source:
        self._check_fit(shape)
        found, needed = self._bytes(), math.prod(shape) * dtype.itemsize
        if found != needed:
            described = f"shape {list(shape)} of {name_of(str(self.path), dtype)}"
            other_size = (
                self.dtype is None and found and needed and max(found, needed) / min(found, needed) in (2, 4, 8)
            )
            hint = "; if its dtype is another, give --dtype or --golden-dtype" if other_size else ""
            raise ValueError(f"{self.path} has {found} bytes of data, but {described} needs {needed}{hint}")
        return FileArray(self.path, shape, dtype, self.fortran_order and shape == self.shape, self.start)


class LoadedDump(Dump):
    def __init__(self, path: Path, array: Array) -> None:
        super().__init__(path, array.dtype if is_floating(array.dtype) else _stated(path, array.dtype.str), array.shape)
        self._array = array

    def own_shape(self, dtype: Dtype, expected: int | None) -> Shape:
        return self._array.shape

    def source(self, dtype: Dtype, shape: Shape) -> Source:
        self._check_fit(shape)
        if dtype.itemsize != self._array.itemsize:
            raise ValueError(f"{self.path} holds 8-bit values of an unnamed dtype; give --dtype")
        return self._array.view(dtype).reshape(shape)


class TextDump(Dump):
    """Its rows may have any length, since only their order counts."""

    _table: Table | None = None

    def _read(self, dtype: Dtype, expected: int | None) -> Table:
        if dtype.kind == "c":
            raise ValueError(f"{self.path} is text, from which {dtype} cannot be read; save it as .npy or raw bytes")
        self._table = self._table or read_table(self.path, dtype, expected)
        return self._table

    def own_shape(self, dtype: Dtype, expected: int | None) -> Shape:
        values, columns, *_ = self._read(dtype, expected)
        is_matrix = 1 < columns < values.size and values.size % columns == 0
        return (values.size // columns, columns) if is_matrix else values.shape

    def source(self, dtype: Dtype, shape: Shape) -> Source:
        count = math.prod(shape)
        values, _, first_line, omissions, _ = self._read(dtype, count)
        own = self.own_shape(dtype, count)
        if values.size != count:
            hint = "; a row or column of numbers as labels counts too" if values.size > count else ""
            if values.size < count and first_line > 1:
                hint = f"; what is above line {first_line} was taken for a title"
            elif values.size < count and omissions:
                hint = f"; {omissions[0].text}"
            raise ValueError(f"{self.path} has {values.size} numbers, but shape {list(shape)} needs {count}{hint}")
        if own != shape and own == shape[::-1]:
            raise ValueError(f"{self.path} has {own[0]} rows of {own[1]}, which is the transpose of {list(shape)}")
        if is_integer(dtype):
            return as_integers(str(self.path), values, dtype).reshape(shape)
        return rounded_to(values, dtype).reshape(shape)

    def omissions(self) -> tuple[Omission, ...]:
        return self._table.omissions if self._table else ()

    def notes(self) -> tuple[str, ...]:
        return tuple(each.text for each in self.omissions()) + (self._table.comment_notes if self._table else ())

    def decimals(self) -> int | None:
        """How many the numbers have, if they are so few that printing may have cost a verdict."""
        values = self._values_read()
        values = values[np.abs(values) < 2**40]
        return next((count for count in range(5) if np.array_equal(values.round(count), values)), None)

    def _values_read(self) -> Array:
        return self._table.values if self._table else np.ones(0)

    def may_have_been(self, dtype: Dtype) -> bool:
        """Whether the numbers are those of the dtype, as far as printing them with a few digits would show."""
        values = self._values_read()
        return np.allclose(as_float64(rounded_to(values, dtype)), values, rtol=2e-5, atol=1e-5, equal_nan=True)


def _stated(path: Path, descr: Any) -> Dtype | None:
    """The dtype behind a .npy header's name for it, or None for bytes of an unnamed type."""
    if "'|O'" in repr(descr):
        raise ValueError(f"{path} holds pickled Python objects, which are never loaded; save a numeric array")
    if not isinstance(descr, str):
        raise ValueError(f"{path} holds records, not numbers")
    code = descr.lstrip("<|=")
    if code in _SAVED_AS:
        return dtype_named(_SAVED_AS[code])
    try:
        return None if code == "V1" else np.dtype(descr)
    except (TypeError, SyntaxError):
        raise ValueError(f"{path} has a damaged header, with the dtype {descr[:40]!r}") from None


def _open_npy(path: Path) -> BinaryDump:
    with path.open("rb") as file:
        descr, fortran_order, shape = read_npy_header(path, file)
        dump = BinaryDump(path, _stated(path, descr), shape)
        dump.fortran_order, dump.start = fortran_order, file.tell()
    return dump


def open_dump(path: Path, key: Key) -> Dump:
    format = format_of(path)
    if format in ("raw", "npy"):
        return BinaryDump(path) if format == "raw" else _open_npy(path)
    size, limit = unpacked_size(path), _MOST_TEXT_BYTES if format == "text" else _MOST_ARCHIVE_BYTES
    if size > limit:
        raise ValueError(f"{path} holds {size} bytes; the limit for its format is {limit >> 30} GiB, so use .npy")
    return (
        TextDump(path)
        if format == "text"
        else LoadedDump(path, (read_npz if format == "npz" else read_torch)(path, key))
    )
