"""A case, once its line has been read."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from pyaclnn._arrays import Array, exact_dtype
from pyaclnn._binding import Operator, Parameter
from pyaclnn._call import DTYPES
from pyaclnn._descriptors import RawTensor
from pyaclnn._library import ffi, lib
from pyaclnn.testing._criteria import Criteria

VERSION = 1

DTYPE_NAMES: dict[int, str] = {c: n.removeprefix("ACL_") for c, n in ffi.typeof("aclDataType").elements.items()}
FORMAT_NAMES: dict[int, str] = {
    code: name.removeprefix("ACL_").removeprefix("FORMAT_") for code, name in ffi.typeof("aclFormat").elements.items()
}

Shape = tuple[int, ...]


class CaseError(ValueError):
    def __init__(self, where: str, key: str, complaint: object) -> None:
        super().__init__(f"{where}, {key}: {complaint}" if key else f"{where}: {complaint}")


def row_major_strides(shape: Shape) -> Shape:
    """They stop growing where no tensor could have them, so that they fit 64 bits."""
    return tuple(min(math.prod(max(n, 1) for n in shape[axis + 1 :]), 1 << 62) for axis in range(len(shape)))


@dataclass(frozen=True)
class Tensor:
    """Its memory is a flat array, from the address that aclCreateTensor gets. Dtype and format are aclnn's codes."""

    shape: Shape
    dtype: int
    format: int
    strides: Shape
    offset: int = 0
    storage: Shape | None = None
    data: Array | None = None  # flat, and repeated to fill the shape
    range: tuple[float, float] | None = None

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def memory_size(self) -> int:
        last = sum((extent - 1) * stride for extent, stride in zip(self.shape, self.strides, strict=True))
        return max(self.offset + last + 1 if self.size else 0, math.prod(self.storage or (0,)))

    @property
    def memory_bytes(self) -> int:
        return self.memory_size * max(int(lib.aclDataTypeSize(self.dtype)), 1)

    @property
    def is_dense(self) -> bool:
        return self.strides == row_major_strides(self.shape) and self.memory_size == self.size

    @property
    def numpy_dtype(self) -> np.dtype[Any]:
        """Plain bytes, for a dtype that NumPy lacks."""
        return DTYPES.get(self.dtype, np.dtype(np.uint8))

    @property
    def exact_dtype(self) -> np.dtype[Any]:
        return exact_dtype(self.numpy_dtype)

    def elements_in(self, memory: Array) -> Array:
        if self.size == 0:
            return memory[:0]
        steps = [stride * memory.itemsize * (n > 1) for stride, n in zip(self.strides, self.shape, strict=True)]
        return np.ndarray(self.shape, memory.dtype, memory.view(np.uint8).data, self.offset * memory.itemsize, steps)

    def raw(self, memory: Array | None = None) -> RawTensor:
        return RawTensor(self.shape, self.dtype, self.strides, self.offset, self.format, memory)

    def to_json(self) -> dict[str, Any]:
        layout = {} if self.is_dense else {"strides": self.strides, "offset": self.offset}
        named = {"shape": self.shape, "dtype": DTYPE_NAMES[self.dtype], "format": FORMAT_NAMES[self.format]}
        return named | layout | ({"storage": self.storage} if self.storage else {})


class Blank(NamedTuple):
    """An output whose shape is to be inferred, and so is whatever else is None."""

    dtype: int | None = None
    format: int | None = None


class Slot(NamedTuple):
    """One tensor of a case. A list's members are labelled tensors.0, tensors.1 and so on."""

    label: str
    parameter: Parameter
    tensor: Tensor

    @property
    def is_input(self) -> bool:
        return self.parameter.role != "result"

    @property
    def is_output(self) -> bool:
        return self.parameter.role != "input"


@dataclass(frozen=True)
class Case:
    """`args` has each parameter by its C name: a Tensor or Blank, a NumPy scalar, a dtype's code, or plain JSON."""

    where: str
    name: str
    operator: Operator
    args: dict[str, Any]
    seed: int = 0
    may_be_refused: bool = False
    criteria: Criteria = field(default_factory=Criteria)

    def map_tensors(self, function: Callable[[str, Parameter, Any], Any]) -> dict[str, Any]:
        """The arguments, with what the function makes of each tensor's label, parameter and value in its place."""
        mapped = dict(self.args)
        for p in self.operator.parameters:
            value = self.args[p.c_name]
            if value is not None and p.kind == "tensor":
                mapped[p.c_name] = function(p.c_name, p, value)
            elif value is not None and p.kind == "tensor_list":
                mapped[p.c_name] = [member and function(f"{p.c_name}.{i}", p, member) for i, member in enumerate(value)]
        return mapped

    def slots(self) -> Iterator[Slot]:
        found: list[Slot] = []
        self.map_tensors(lambda *slot: found.append(Slot(*slot)))
        return (slot for slot in found if isinstance(slot.tensor, Tensor))
