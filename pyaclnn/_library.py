"""The shared library, its files, and its statuses as exceptions."""

from importlib import resources
from pathlib import Path
from typing import Any

try:
    from pyaclnn._abi import ffi as ffi
except ModuleNotFoundError as error:
    if error.name != "pyaclnn._abi":
        raise
    raise ImportError(
        "pyaclnn is not installed for this Python, and its source folder holds no built library; "
        "run `pip install .`, or use the .venv that `make demo` sets up"
    ) from None


def package_file(*parts: str) -> Path:
    """An installed file. An editable install has real paths for its files, but not for its folders."""
    return Path(str(resources.files("pyaclnn").joinpath("/".join(parts))))


def get_library() -> str:
    """The path of libaclnn_ref.so."""
    return str(package_file("lib", "libaclnn_ref.so"))


def get_include() -> str:
    """The folder that holds acl/, aclnn/, aclnnop/ and aclnn_ref.h."""
    return str(package_file("include", "aclnn_ref.h").parent)


lib: Any = ffi.dlopen(get_library())
__version__: str = ffi.string(lib.aclrefGetVersion()).decode()


class AclnnError(RuntimeError):
    """The library refused a call. `status` is its code, and `message` its explanation."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(status, message)
        self.status = status
        self.message = message

    def __str__(self) -> str:
        names = (name for name in dir(lib) if name.startswith(("ACLNN_ERR_", "ACL_ERROR_")))
        name = next((name for name in names if getattr(lib, name) == self.status), "status")
        return f"{name} ({self.status}): {self.message}"


def failure(status: int) -> AclnnError:
    """The exception for the call that has just failed on this thread."""
    text = lib.aclGetRecentErrMsg()
    message = ffi.string(text).decode(errors="replace") if text else "no message"
    return AclnnError(status, message.removesuffix(" [AclNN_Parameter_Error(EZ1001)]"))


def check(status: int) -> None:
    if status:
        raise failure(status)
