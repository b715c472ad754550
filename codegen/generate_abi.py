"""Turns the public headers into cffi's declarations. Usage: generate_abi.py OUTPUT HEADER..."""

import re
import sys
from pathlib import Path

import cffi

_NOT_FOR_CFFI = [
    r"/\*.*?\*/",
    r"^#ifdef .*?^#endif",  # C++ linkage and the export attribute
    r"^#(?!define \w+ \d+U? *$)[^\n]*",  # every directive but the integer constants
    r"\b(ACL_FUNC_VISIBILITY|ACLNN_API)\b",
]


def declarations(header: Path) -> str:
    text = header.read_text()
    for pattern in _NOT_FOR_CFFI:
        text = re.sub(pattern, "", text, flags=re.DOTALL | re.MULTILINE)
    return text


def main(output: str, *headers: str) -> None:
    ffi = cffi.FFI()
    ffi.cdef("".join(declarations(Path(header)) for header in headers))
    ffi.set_source("pyaclnn._abi", None)
    ffi.emit_python_code(output)


if __name__ == "__main__":
    main(*sys.argv[1:])
