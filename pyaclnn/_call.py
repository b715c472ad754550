"""Both phases of an operator."""

from collections.abc import Callable
from typing import Any

import numpy as np

from pyaclnn._arrays import Result
from pyaclnn._descriptors import DTYPE_CODES, Owned, RawTensor, address_of, describe
from pyaclnn._library import check, ffi, lib

DTYPES = {code: dtype for dtype, code in DTYPE_CODES.items()}
_NULL = ffi.NULL
_SIZE = ffi.typeof("uint64_t *")
_EXECUTOR = ffi.typeof("aclOpExecutor **")
_INFERRED = ffi.typeof("aclrefInferredTensor *")


def _allocate(result: Result) -> None:
    inferred = ffi.new(_INFERRED)
    lib.aclrefGetInferredTensor(result.handle, inferred)
    dtype = DTYPES.get(inferred.dtype)
    if dtype is None:
        return  # a mask has switched it off
    array = result.array = np.empty(ffi.unpack(inferred.shape, inferred.rank), dtype)
    if not inferred.written:
        array[...] = result.unwritten
    lib.aclSetRawTensorAddr(result.handle, address_of(array))


def _run_both_phases(name: str, described: list[Any], blanks: list[Result]) -> None:
    size, planned = ffi.new(_SIZE), ffi.new(_EXECUTOR)
    check(getattr(lib, name + "GetWorkspaceSize")(*described, size, planned))
    executor = planned[0]
    try:
        workspace = ffi.from_buffer(np.empty(size[0], np.uint8)) if size[0] else _NULL
        lib.aclrefMarkHostExecutor(executor)
        for result in blanks:
            _allocate(result)
    except BaseException:
        lib.aclDestroyAclOpExecutor(executor)
        raise
    check(getattr(lib, name)(workspace, size[0], executor, _NULL))


def _view_shape(handle: Any) -> tuple[int, ...]:
    inferred = ffi.new(_INFERRED)
    check(lib.aclrefGetInferredTensor(handle, inferred))
    return tuple(ffi.unpack(inferred.shape, inferred.rank))


def run_resized(name: str, arguments: list[Any], places: list[int]) -> list[tuple[int, ...]]:
    """As `run`, and returns the shapes that the launch gave the arguments at these places."""
    shapes: list[tuple[int, ...]] = []
    run(name, *arguments, afterwards=lambda described: shapes.extend(_view_shape(described[i]) for i in places))
    return shapes


def run(
    name: str, *arguments: Any, format: int | None = None, afterwards: Callable[[list[Any]], None] | None = None
) -> None:
    """Calls an operator with phase one's arguments, as `describe` takes them. Each Result gets its array."""
    owned: Owned = []
    blanks: list[Result] = []
    was_exempt = False
    # Ctrl-C, or the end of the process, can come between any two steps, and what it strands is not the user's leak.
    try:
        was_exempt = lib.aclrefExemptFromLeaks(True)
        described = [describe(value, format, owned, blanks) for value in arguments]
        _run_both_phases(name, described, blanks)
        if afterwards:
            afterwards(described)
    finally:
        lib.aclrefExemptFromLeaks(was_exempt)
        for destroy, handle in owned:
            destroy(handle)


def _inferred(result: Result) -> RawTensor:
    inferred, format = ffi.new(_INFERRED), ffi.new("aclFormat *")
    check(lib.aclrefGetInferredTensor(result.handle, inferred) or lib.aclGetFormat(result.handle, format))
    return RawTensor(tuple(ffi.unpack(inferred.shape, inferred.rank)), inferred.dtype, (), 0, format[0], None)


def plan(name: str, *arguments: Any) -> list[RawTensor]:
    """Phase one alone. Returns the shape, dtype and format of each Result, in their order."""
    owned: Owned = []
    blanks: list[Result] = []
    size, planned = ffi.new(_SIZE), ffi.new(_EXECUTOR)
    try:
        described = [describe(value, None, owned, blanks) for value in arguments]
        check(getattr(lib, name + "GetWorkspaceSize")(*described, size, planned))
        owned.append((lib.aclDestroyAclOpExecutor, planned[0]))
        return [_inferred(result) for result in blanks]
    finally:
        for destroy, handle in owned:
            destroy(handle)
