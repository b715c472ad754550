"""The settings, which hold for the whole process."""

from typing import Any

from pyaclnn._arrays import as_int
from pyaclnn._library import check, failure, ffi, lib


def _answer(value: Any) -> Any:
    """The getters answer NULL or 0 if an environment variable is bad."""
    if not value:
        raise failure(lib.ACL_ERROR_INVALID_PARAM)
    return value


def set_soc(name: str | None) -> None:
    """Selects a product by its full name, such as "Ascend910B3". None selects the default target."""
    if not isinstance(name, str | None):
        raise TypeError(f"name must be a product's name or None, not {name!r}")
    check(lib.aclrefSetSoc((name or "").encode()))


def get_soc() -> str:
    """The selected product's name, or "AscendRef" for the default target."""
    return str(ffi.string(_answer(lib.aclrtGetSocName())).decode())


def set_threads(count: int) -> None:
    """Sets how many threads an operator may use. Results never depend on it."""
    check(lib.aclrefSetThreads(as_int("count", count, 32)))


def get_threads() -> int:
    """How many threads an operator may use."""
    return int(_answer(lib.aclrefGetThreads()))


def get_isa() -> str:
    """The kernels in use: "portable", "avx2", "avx512" or "neon"."""
    return str(ffi.string(_answer(lib.aclrefGetIsa())).decode())
