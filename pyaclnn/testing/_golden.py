"""Exact golden values: the library computes in double, and this layer only widens the arguments."""

import inspect
from collections.abc import Callable
from contextvars import copy_context
from typing import Any

from pyaclnn._arrays import IS_EXACT, as_exact, shared_array
from pyaclnn._library import lib
from pyaclnn._operators import inplace_add_rms_norm


def _call_in_exact_mode(function: Callable[[], Any]) -> Any:
    was_exact = IS_EXACT.get()
    IS_EXACT.set(True)
    try:
        try:
            lib.aclrefSetExact(True)
            return function()
        finally:
            lib.aclrefSetExact(was_exact)
    finally:
        lib.aclrefSetExact(was_exact)  # again, since Ctrl-C may have come just before the first


def call_exactly(function: Callable[[], Any]) -> Any:
    """Ctrl-C must never leave exact mode on. So IS_EXACT is set in a context of its own, which needs no undoing."""
    return copy_context().run(_call_in_exact_mode, function)


def _private_copy(value: Any) -> Any:
    """Any argument may be one that the operator writes, so each tensor is copied, and widened if it is floating."""
    if type(value) in (list, tuple):
        return type(value)(map(_private_copy, value))
    array = None if isinstance(value, type) else shared_array("an argument", value)
    if array is None:
        return value
    return as_exact(array)


def golden(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """What `function(*args, **kwargs)` returns if every operator that it calls computes in float64, without rounding.

    `function` is one of `pyaclnn` or `pyaclnn.ops`, or your own that calls several. Floating results are float64,
    complex ones complex128, and the others keep their dtypes. No argument is changed, so `pyaclnn.inplace_add_rms_norm`
    gives (x1, x2, rstd).
    """
    args, kwargs = _private_copy(args), {name: _private_copy(value) for name, value in kwargs.items()}
    results = call_exactly(lambda: function(*args, **kwargs))
    if function is not inplace_add_rms_norm:
        return results
    named = inspect.signature(function).bind(*args, **kwargs).arguments
    return named["x1"], named["x2"], results
