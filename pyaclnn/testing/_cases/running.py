"""A case on this library: its status, its inferred outputs, and its two goldens."""

import os
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from pyaclnn._arrays import Array, Result, as_exact
from pyaclnn._binding import Parameter
from pyaclnn._call import plan, run
from pyaclnn._descriptors import DTYPE_CODES, FloatArray, RawTensor, ScalarList, TensorList
from pyaclnn._library import AclnnError, lib
from pyaclnn.testing._cases.inputs import check_has_values, input_memory
from pyaclnn.testing._cases.model import Blank, Case, CaseError, Slot, Tensor, row_major_strides
from pyaclnn.testing._golden import call_exactly

_MOST_ELEMENTS = 1 << 30
UNWRITTEN = 0xFF  # each byte of an output before the launch: a NaN in every usual floating dtype

_AS_C_TAKES_IT: dict[str, Callable[[Any], Any]] = {
    "tensor_list": TensorList,
    "scalar_list": ScalarList,
    "float_array": FloatArray,
    "bool_array": tuple,
    "string": str.encode,
}

Memories = dict[str, Array]  # by label


class Planned(NamedTuple):
    """A case that has no Blank left, unless phase one refuses it."""

    case: Case
    refusal: AclnnError | None


class Run(NamedTuple):
    """A refused call has no goldens, and no memories at all if phase one refuses it."""

    refusal: AclnnError | None
    start: Memories  # of every tensor, before the launch
    rounded: Memories  # of the outputs that the product writes
    exact: Memories


def _arguments(case: Case, describe: Callable[[str, Parameter, Any], Any]) -> list[Any]:
    values = case.map_tensors(describe)
    return [
        _AS_C_TAKES_IT[p.kind](value) if p.kind in _AS_C_TAKES_IT and value is not None else value
        for p, value in zip(case.operator.parameters, values.values(), strict=True)
    ]


def _plan(case: Case) -> list[RawTensor]:
    arguments = _arguments(case, lambda _, __, tensor: Result() if isinstance(tensor, Blank) else tensor.raw())
    return plan(case.operator.name, *arguments)


def _with_outputs(case: Case) -> Case:
    inferred = iter(_plan(case))

    def fill_in(_: str, __: Parameter, given: Tensor | Blank) -> Tensor | None:
        if isinstance(given, Tensor):
            return given
        found = next(inferred)
        if found.dtype == lib.ACL_DT_UNDEFINED:
            return None  # a mask has switched it off
        dtype = found.dtype if given.dtype is None else given.dtype
        format = found.format if given.format is None else given.format
        return Tensor(found.shape, dtype, format, row_major_strides(found.shape))

    return replace(case, args=case.map_tensors(fill_in))


def _check_sizes(case: Case) -> None:
    for label, _, tensor in case.slots():
        if (elements := max(tensor.size, tensor.memory_size)) > _MOST_ELEMENTS:
            raise CaseError(
                case.where, f"args.{label}", f"it spans {elements} elements; the limit for a tensor is 2^30"
            )


def _check_memory(case: Case) -> None:
    """Each tensor is held up to three times in its own dtype, and once in float64."""
    needed = sum(
        3 * slot.tensor.memory_bytes + max(slot.tensor.exact_dtype.itemsize, 8) * slot.tensor.memory_size
        for slot in case.slots()
    )
    present = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    if needed > present:
        raise CaseError(case.where, "args", f"it needs {needed >> 30} GiB of memory; this machine has {present >> 30}")


def plan_case(case: Case) -> Planned:
    """A call that is meant to be refused may have any size, provided that it is refused."""
    if not case.may_be_refused:
        _check_sizes(case)
    try:
        case = _with_outputs(case)
        _plan(case)
    except AclnnError as refusal:
        return Planned(case, refusal)
    _check_sizes(case)
    for slot in case.slots():
        check_has_values(case, slot)
    _check_memory(case)
    return Planned(case, None)


def _starting_memories(case: Case) -> Memories:
    def unwritten(tensor: Tensor) -> Array:
        return np.full(tensor.memory_size * tensor.numpy_dtype.itemsize, UNWRITTEN, np.uint8).view(tensor.numpy_dtype)

    return {slot.label: input_memory(case, slot) if slot.is_input else unwritten(slot.tensor) for slot in case.slots()}


def _launch(case: Case, memories: Memories) -> None:
    def describe(label: str, _: Parameter, tensor: Tensor) -> RawTensor:
        raw = tensor.raw(memories[label])
        dtype = memories[label].dtype
        return raw if dtype == tensor.numpy_dtype else raw._replace(dtype=DTYPE_CODES[dtype])

    run(case.operator.name, *_arguments(case, describe))


def _for_exact_call(slot: Slot, memory: Array) -> Array:
    if not slot.is_input:
        return np.zeros(memory.size, slot.tensor.exact_dtype)
    return as_exact(memory)


def is_written(rounded: Array, exact: Array) -> Array:
    """For each element of two flat goldens. Their runs start from different bytes, so no result looks like both."""
    written = np.asarray(exact != 0)
    written[~written] = (rounded[~written].view(np.uint8).reshape(-1, rounded.itemsize) != UNWRITTEN).any(axis=1)
    return written


def _goldens(case: Case, start: Memories) -> tuple[Memories, Memories]:
    slots = list(case.slots())
    rounded = {slot.label: start[slot.label].copy() if slot.is_output else start[slot.label] for slot in slots}
    _launch(case, rounded)
    exact = {slot.label: _for_exact_call(slot, start[slot.label]) for slot in slots}
    call_exactly(lambda: _launch(case, exact))
    outputs = [slot.label for slot in slots if slot.is_output and slot.tensor.size]
    labels = [label for label in outputs if is_written(rounded[label], exact[label]).any()]
    return {label: rounded[label] for label in labels}, {label: exact[label] for label in labels}


def run_case(planned: Planned) -> Run:
    if planned.refusal:
        return Run(planned.refusal, {}, {}, {})
    start = _starting_memories(planned.case)
    try:
        return Run(None, start, *_goldens(planned.case, start))
    except AclnnError as refusal:  # such as for an index out of range
        return Run(refusal, start, {}, {})
