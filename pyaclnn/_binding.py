"""What stands behind each function of pyaclnn.ops: it converts arguments by their kinds, and returns the outputs."""

import math
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from pyaclnn._arrays import (
    Array,
    Result,
    TensorLike,
    as_array,
    as_bool,
    as_float,
    as_input,
    as_int,
    as_ints,
    as_output,
    result_of,
)
from pyaclnn._blocks import NzWeight, as_factor
from pyaclnn._call import run, run_resized
from pyaclnn._descriptors import DTYPE_CODES, FloatArray, ScalarList, TensorList
from pyaclnn._hifloat8 import HIFLOAT8, HiFloat8Array

_NUMBER_TYPES: dict[type, Any] = {bool: np.bool_, float: np.float64, complex: np.complex128}
_WHOLE_AXIS = np.empty(0, np.float32)


def _as_scalar(name: str, value: Any) -> Any:
    """Python's numbers become BOOL, INT64, DOUBLE and COMPLEX128, as in PyTorch. Any other keeps its dtype."""
    if type(value) is int:
        return np.int64(as_int(name, value))
    if type(value) in _NUMBER_TYPES:
        return _NUMBER_TYPES[type(value)](value)
    array = as_array(name, value)
    if array.ndim or array.dtype not in DTYPE_CODES:
        raise TypeError(f"{name} must be a number, not {value!r}")
    return array[()]


def _as_dtype(name: str, value: Any) -> int:
    try:
        if value is not None:
            return DTYPE_CODES[HIFLOAT8 if value is HiFloat8Array else np.dtype(value)]
    except (TypeError, ValueError, KeyError):
        pass
    raise TypeError(f"{name} must be a NumPy dtype that aclnn has, not {value!r}")


def _as_string(name: str, value: Any) -> bytes:
    if not isinstance(value, str) or "\0" in value:
        raise TypeError(f"{name} must be a string without NUL characters, not {value!r}")
    return value.encode()


def _as_unsigned(name: str, value: Any) -> int:
    """A negative number wraps as in C, where programs pass -1 for no paddingIdx."""
    return as_int(name, value, 64 + (as_int(name, value, 65) > 0)) % 2**64


def _members(name: str, values: Any, convert: Callable[[str, Any], Any]) -> list[Any]:
    if isinstance(values, str) or not isinstance(values, Iterable) or getattr(values, "ndim", None) == 0:
        raise TypeError(f"{name} must be a sequence, not {values!r}")
    return [convert(f"{name}[{index}]", value) for index, value in enumerate(values)]


def _tensors(name: str, values: Any, convert: Callable[[str, Any], Any] = as_input) -> TensorList:
    """One array would pass for a list of its rows, which is seldom meant."""
    if not isinstance(values, (list, tuple)):
        raise TypeError(
            f"{name} must be a list or tuple of tensors, not {type(values).__name__}; write [{name}] for one"
        )
    return TensorList(_members(name, values, convert))


def _as_index_list(name: str, values: Any) -> TensorList:
    """The library takes any empty entry for a whole axis, but one of integers may be an index that picks nothing."""
    entries = _tensors(name, values, lambda name, value: _WHOLE_AXIS if value is None else as_input(name, value))
    picks_nothing = [entry.size == 0 and entry.dtype.kind in "iu" for entry in entries]
    if any(picks_nothing) and not all(picks_nothing):
        raise ValueError(
            f"{name}[{picks_nothing.index(True)}] is empty, which may mean no element or, as in aclnn, the whole axis; "
            "pass None for the whole axis"
        )
    return entries


_BY_VALUE: dict[str, Callable[[str, Any], Any]] = {
    "bool": as_bool,
    "int8": lambda name, value: as_int(name, value, 8),
    "int32": lambda name, value: as_int(name, value, 32),
    "int64": as_int,
    "uint64": _as_unsigned,
    "float": as_float,
    "double": as_float,
    "dtype": _as_dtype,
}

# For these, None is NULL, and the library says whether that will do.
_BY_POINTER: dict[str, Callable[[str, Any], Any]] = {
    "tensor": as_input,
    "tensor_list": _tensors,
    "scalar": _as_scalar,
    "scalar_list": lambda name, values: ScalarList(_members(name, values, _as_scalar)),
    "int_array": lambda name, values: as_ints(name, values, 1),
    "float_array": lambda name, values: FloatArray(_members(name, values, as_float)),
    "bool_array": lambda name, values: tuple(_members(name, values, as_bool)),
    "string": _as_string,
}


class Parameter(NamedTuple):
    name: str
    c_name: str
    kind: str
    role: str = "input"  # or "result", which can be inferred, or "in_place", which the caller brings among the inputs
    optional: bool = False  # at least in some calls
    is_index_list: bool = False
    takes_blocks: bool = False
    length_of: str = ""  # these three are those of codegen/parameters.py
    one_for_every: int = 1
    twice_as_many_with: str = ""
    values: tuple[str, dict[str, Any]] | None = None  # a class of codegen/parameters.py, and its fields

    def length(self, arguments: Mapping[str, Any]) -> int:
        """Of a list of results, from the arguments by their C names."""
        share = self.one_for_every * (2 if arguments.get(self.twice_as_many_with) else 1)
        return len(arguments.get(self.length_of) or ()) // share


def _as_writable_list(name: str, values: Any) -> TensorList:
    return _tensors(name, values, as_output)


def _converter(parameter: Parameter) -> Callable[[str, Any], Any]:
    if parameter.is_index_list:
        return _as_index_list
    if parameter.takes_blocks:
        return as_factor if parameter.kind == "tensor" else partial(_tensors, convert=as_factor)
    if parameter.role != "input":
        return as_output if parameter.kind == "tensor" else _as_writable_list
    return _BY_VALUE.get(parameter.kind) or _BY_POINTER[parameter.kind]


class Operator:
    """The traits are those of codegen/declaration.py."""

    def __init__(
        self,
        name: str,
        *parameters: Parameter,
        resized: bool = False,
        scalars_must_fit: bool = False,
        needs_elements: bool = False,
        gives_blocks: bool = False,
    ) -> None:
        self.name = name
        self.resized, self.gives_blocks = resized, gives_blocks
        self.scalars_must_fit, self.needs_elements = scalars_must_fit, needs_elements

        self.parameters = parameters
        self.results = [(place, p) for place, p in enumerate(parameters) if p.role == "result"]
        self.outputs = [place for place, p in enumerate(parameters) if p.role != "input"]
        self.conversions = [
            (p.name, _converter(p), (p.role == "input" or p.optional) and p.kind in _BY_POINTER)
            for p in parameters
            if p.role != "result"
        ]
        has_one_new_tensor = len(self.outputs) == 1 and [p.kind for _, p in self.results] == ["tensor"]
        self.is_plain = has_one_new_tensor and not needs_elements

    def call(self, inputs: tuple[Any, ...], out: Any) -> Any:
        if self.gives_blocks:
            return self._call_for_blocks(inputs[0])
        arguments: list[Any] = [
            None if value is None and may_be_null else convert(name, value)
            for (name, convert, may_be_null), value in zip(self.conversions, inputs)  # noqa: B905 (strict is slow)
        ]
        if self.scalars_must_fit:
            self._refuse_wrapping(inputs, arguments[0])
        if self.resized:
            return self._call_resized(list(inputs), arguments, out)
        if out is None and self.is_plain:  # the common case, which needs no bookkeeping
            result = Result()
            arguments.insert(self.outputs[0], result)
            run(self.name, *arguments)
            return result_of(None, result)
        passed = list(inputs)
        self._add_results(out, passed, arguments)
        run(self.name, *arguments)
        if self.needs_elements:
            self._refuse_extreme_of_nothing(arguments)
        outputs = [_returned(passed[place], arguments[place]) for place in self.outputs]
        return outputs[0] if len(outputs) == 1 else tuple(outputs)

    def _call_resized(self, passed: list[Any], arguments: list[Any], out: Any) -> Any:
        self._add_results(out, passed, arguments)
        shapes = run_resized(self.name, arguments, self.outputs)
        found = [_found_part(arguments[place], shape) for place, shape in zip(self.outputs, shapes, strict=True)]
        return found[0] if len(found) == 1 else tuple(found)

    def _add_results(self, out: Any, passed: list[Any], arguments: list[Any]) -> None:
        """Inserts the results among what the caller passed, and among C's arguments."""
        count = len(self.results)
        brought = (out,) * count if count == 1 or out is None else out
        if not isinstance(brought, (tuple, list)) or len(brought) != count:
            names = ", ".join(p.name for _, p in self.results)
            raise TypeError(f"out must be a tuple of {count}, for {names}; None stands for a new result")
        for place, _ in self.results:
            passed.insert(place, None)
            arguments.insert(place, None)
        for (place, p), value in zip(self.results, brought, strict=True):
            if value is not None:
                argument = _converter(p)(p.name, value)
            elif p.kind == "tensor":
                argument = Result()
            else:
                by_name = {other.c_name: each for other, each in zip(self.parameters, arguments, strict=True)}
                argument = TensorList(Result() for _ in range(p.length(by_name)))
            passed[place], arguments[place] = value, argument

    def _call_for_blocks(self, weight: TensorLike) -> NzWeight:
        """The caller's array stays as it is, since nothing would show that it had become FRACTAL_NZ."""
        plain = np.array(as_input(self.parameters[0].name, weight), order="C")
        blocks = plain.copy()
        run(self.name, blocks)
        return NzWeight(plain, blocks)

    def _refuse_wrapping(self, inputs: tuple[Any, ...], first: Array | None) -> None:
        """Only Python's own integers are held to this. One of NumPy's wraps, as it does on a device."""
        if first is None or first.dtype.kind not in "iu":
            return
        limits = np.iinfo(first.dtype)
        for p, value in zip((p for p in self.parameters if p.role != "result"), inputs, strict=True):
            if p.kind == "scalar" and type(value) is int and not limits.min <= value <= limits.max:
                raise OverflowError(f"{p.name} is {value}, which does not fit {first.dtype}")

    def _refuse_extreme_of_nothing(self, arguments: list[Any]) -> None:
        output = arguments[self.outputs[0]]
        if arguments[0].size == 0 and result_of(None, output).size:
            raise ValueError(f"{self.name} has no answer: self has shape {list(arguments[0].shape)}, so it is empty")


def _found_part(room: Any, shape: tuple[int, ...]) -> Any:
    """A resized result is the start of an array that has room for the most. A new one gives the rest back."""
    array = room.array if isinstance(room, Result) else room
    assert array is not None
    found = array.reshape(-1)[: math.prod(shape)].reshape(shape)
    return found.copy() if isinstance(room, Result) and found.size < array.size else found


def _returned(passed: Any, argument: Any) -> TensorLike:
    if passed is None and type(argument) is TensorList:
        return [result_of(None, member) for member in argument]
    return result_of(passed, argument)
