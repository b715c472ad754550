"""One argument of a case, from JSON and back to it. A Field knows its place, so that each refusal can name that."""

import json
import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pyaclnn._arrays import Array, as_exact, as_float64, exact_dtype, is_floating
from pyaclnn._binding import Parameter
from pyaclnn._call import DTYPES
from pyaclnn._descriptors import DTYPE_CODES, FORMAT_OF_RANK
from pyaclnn._library import lib
from pyaclnn.testing._cases.model import DTYPE_NAMES, FORMAT_NAMES, Blank, CaseError, Tensor, row_major_strides
from pyaclnn.testing._dtypes import as_integers, dtype_named, is_integer, part_dtype, rounded_to

_MOST_RANK = 25  # that a descriptor holds
_INTEGER_RANGES = {f"int{bits}": (-(1 << bits - 1), (1 << bits - 1) - 1) for bits in (8, 32, 64)}
_INTEGER_RANGES["uint64"] = 0, 2**64 - 1
_MEMBER_KINDS = {"tensor_list": "tensor", "scalar_list": "scalar"}
_MEMBER_KINDS |= {"int_array": "int64", "float_array": "float", "bool_array": "bool"}
_TENSOR_KEYS = ("shape", "dtype", "format", "strides", "offset", "storage", "data", "range")


def folded(name: str) -> str:
    """What is left of a name when letter case and underscores do not count."""
    return name.strip().lower().replace("_", "")


@dataclass(frozen=True)
class Field:
    where: str
    key: str
    value: Any

    def error(self, complaint: object) -> CaseError:
        return CaseError(self.where, self.key, complaint)

    def must_be(self, rule: str) -> CaseError:
        shown = json.dumps(self.value)
        return self.error(f"{shown[:60]}{'...' * (len(shown) > 60)} must be {rule}")

    @contextmanager
    def blamed(self) -> Iterator[None]:
        try:
            yield
        except (ValueError, OverflowError) as error:
            raise error if isinstance(error, CaseError) else self.error(error) from None

    def at(self, key: str, value: Any = None) -> "Field":
        return Field(self.where, f"{self.key}.{key}".lstrip("."), value)

    def entries(self, known: Iterable[str], *, ignores_others: bool = False) -> dict[str, "Field"]:
        """An object's members, under the spellings in `known`."""
        if not isinstance(self.value, dict):
            raise self.must_be("an object")
        spellings, found = {folded(key): key for key in known}, dict[str, Field]()
        for written, value in self.value.items():
            key = spellings.get(folded(written))
            if key in found:
                raise self.at(written).error("it is given twice")
            if key:
                found[key] = self.at(written, value)
            elif not ignores_others:
                raise self.at(written[:60]).error(f"there is no such key; the keys are {', '.join(spellings.values())}")
        return found

    def members(self) -> Iterator["Field"]:
        if not isinstance(self.value, list):
            raise self.must_be("a list")
        return (Field(self.where, f"{self.key}[{i}]", value) for i, value in enumerate(self.value))

    def integer(self, low: int = 0, high: int = 2**63 - 1) -> int:
        value = int(self.value) if isinstance(self.value, float) and self.value.is_integer() else self.value
        if type(value) is not int or not low <= value <= high:
            raise self.must_be(f"an integer from {low} to {high}")
        return value

    def integers(self) -> tuple[int, ...]:
        """Extents or strides."""
        if isinstance(self.value, list) and len(self.value) > _MOST_RANK:
            raise self.error(f"it has {len(self.value)} axes; the limit is {_MOST_RANK}")
        return tuple(member.integer() for member in self.members())

    def number(self) -> int | float:
        """Strict JSON has no NaN and Inf, so they may be strings."""
        if isinstance(self.value, str) and self.value.lower().lstrip("+-") in ("nan", "inf", "infinity"):
            with self.blamed():
                return float(self.value)
        if not isinstance(self.value, int | float) or (isinstance(self.value, int) and abs(self.value) >= 2**1023):
            raise self.must_be("a number")
        return self.value

    def text(self) -> str:
        if not isinstance(self.value, str) or not self.value.isprintable():
            raise self.must_be("a string of printable characters")
        return self.value

    def dtype(self) -> int:
        """By aclnn's name or NumPy's."""
        codes = {name: code for code, name in DTYPE_NAMES.items()}
        spelled = self.text().strip().upper().removeprefix("ACL_")
        try:
            return codes[spelled] if spelled in codes else DTYPE_CODES[dtype_named(spelled)]
        except ValueError:
            raise self.must_be("a dtype, such as FLOAT, FLOAT16, BF16 or INT64") from None

    def format(self) -> int:
        codes = {name: code for code, name in FORMAT_NAMES.items()}
        spelled = self.text().strip().upper().removeprefix("ACL_").removeprefix("FORMAT_")
        if spelled not in codes:
            raise self.must_be(f"one of {', '.join(codes)}")
        return codes[spelled]

    def values(self, code: int) -> Array:
        """A number or nested lists of them, as a flat array. A complex element is a pair, with its real part first."""
        dtype = DTYPES.get(code)
        if dtype is not None and dtype.kind == "c":
            parts = self.values(DTYPE_CODES[part_dtype(dtype)])
            if isinstance(self.value, list) and np.shape(self.value)[-1] != 2:
                raise self.must_be("pairs of a real and an imaginary part, such as [[1, 0], [0.5, -2]]")
            return parts.view(dtype) if isinstance(self.value, list) else parts.astype(dtype)
        if dtype is None or not (is_floating(dtype) or is_integer(dtype)):
            raise self.error(f"values of {DTYPE_NAMES[code]} cannot be given")
        with self.blamed():
            given = np.array(self.value, object).ravel()
            numbers = [v if type(v) is float else replace(self, value=v).number() for v in given]
            if is_integer(dtype):
                return as_integers("it", np.array(numbers, object), dtype)
        wide = np.array(numbers, np.float64)
        values = rounded_to(wide, dtype)
        if len(lost := wide[np.isfinite(wide) & ~np.isfinite(as_float64(values))]):
            raise self.error(f"it holds {lost[0]:g}, which is beyond the range of {DTYPE_NAMES[code]}")
        return values


def _required(field: Field, entries: dict[str, Field], key: str) -> Field:
    if key not in entries:
        raise field.at(key).error("it is missing")
    return entries[key]


def _with_content(tensor: Tensor, entries: dict[str, Field]) -> Tensor:
    if "data" in entries:
        if "range" in entries:
            raise entries["range"].error("it cannot go with data")
        data = entries["data"].values(tensor.dtype)
        if data.size != tensor.size and (data.size == 0 or tensor.size % data.size):
            raise entries["data"].error(f"its {data.size} values cannot be repeated to fill {tensor.size} elements")
        return replace(tensor, data=data)
    if "range" not in entries:
        return tensor
    bounds = [member.number() for member in entries["range"].members()]
    if len(bounds) != 2 or not 0 <= bounds[1] - bounds[0] < math.inf:
        raise entries["range"].must_be("[lowest, highest], both finite")
    entries["range"].values(tensor.dtype)
    return replace(tensor, range=(bounds[0], bounds[1]))


def _tensor(field: Field, is_result: bool) -> Tensor | Blank:
    entries = {key: entry for key, entry in field.entries(_TENSOR_KEYS).items() if entry.value is not None}
    format = entries["format"].format() if "format" in entries else None
    if is_result and entries.keys() <= {"dtype", "format"}:
        return Blank(entries["dtype"].dtype() if "dtype" in entries else None, format)
    shape = _required(field, entries, "shape").integers()
    strides = entries["strides"].integers() if "strides" in entries else row_major_strides(shape)
    if len(strides) != len(shape):
        raise entries["strides"].must_be(f"{len(shape)} long, as the shape is")
    tensor = Tensor(
        shape,
        _required(field, entries, "dtype").dtype(),
        FORMAT_OF_RANK.get(len(shape), lib.ACL_FORMAT_ND) if format is None else format,
        strides,
        entries["offset"].integer() if "offset" in entries else 0,
        entries["storage"].integers() if "storage" in entries else None,
    )
    return _with_content(tensor, entries)


def _scalar(field: Field) -> Any:
    """A bare number has the dtype that pyaclnn.ops would give it."""
    if not isinstance(field.value, dict):
        codes = {bool: lib.ACL_BOOL, int: lib.ACL_INT64, float: lib.ACL_DOUBLE}
        return field.values(codes[type(field.number())])[0]
    entries = field.entries(("scalar", "dtype"))
    value, code = _required(field, entries, "scalar"), _required(field, entries, "dtype").dtype()
    if not (
        code in (lib.ACL_COMPLEX64, lib.ACL_COMPLEX128) and isinstance(value.value, list) and len(value.value) == 2
    ):
        value.number()
    return value.values(code)[0]


def _of_kind(field: Field, kind: str, is_result: bool) -> Any:
    if kind in _INTEGER_RANGES:
        return field.integer(*_INTEGER_RANGES[kind])
    if kind in ("float", "double"):
        return float(field.number())
    if kind == "bool":
        if field.value not in (False, True):
            raise field.must_be("true or false")
        return bool(field.value)
    if kind == "dtype":
        return field.dtype()
    if field.value is None:
        return None
    if kind in _MEMBER_KINDS:
        return [_of_kind(member, _MEMBER_KINDS[kind], is_result) for member in field.members()]
    return _tensor(field, is_result) if kind == "tensor" else _scalar(field) if kind == "scalar" else field.text()


def read_argument(field: Field, parameter: Parameter) -> Any:
    return _of_kind(field, parameter.kind, parameter.role == "result")


def argument_as_json(value: Any, kind: str) -> Any:
    """What `read_argument` reads back, less a tensor's values."""
    if value is not None and kind in _MEMBER_KINDS:
        return [argument_as_json(member, _MEMBER_KINDS[kind]) for member in value]
    if isinstance(value, Tensor):
        return value.to_json()
    if isinstance(value, Blank):
        return {}
    if isinstance(value, np.generic):
        parts = as_exact(np.array([value])).view(part_dtype(exact_dtype(value.dtype))).tolist()
        return {"scalar": parts if len(parts) == 2 else parts[0], "dtype": DTYPE_NAMES[DTYPE_CODES[value.dtype]]}
    return DTYPE_NAMES[value] if kind == "dtype" else value
