"""Which format a dump has. Its content counts before its name, since people call any of them out.bin."""

import codecs
import re
from pathlib import Path
from typing import Literal

from pyaclnn.testing._archives import ZIP_MAGIC, zip_members
from pyaclnn.testing._files import NPY_MAGIC

Format = Literal["raw", "npy", "npz", "torch", "text"]

_SUFFIXES: dict[str, Format] = {".npz": "npz", ".pt": "torch", ".pth": "torch"}
_SUFFIXES |= dict.fromkeys([".txt", ".csv", ".tsv"], "text")
_UNREAD_SUFFIXES = (".pkl", ".pickle", ".safetensors")
_UNREAD_MAGICS = (b"\x89HDF\r\n", b"MATLAB ", b"\xd0\xcf\x11\xe0\xa1\xb1")  # the last is an old workbook's
_OLD_TORCH_MAGIC = b"\x80\x02\x8a\x0a\x6c\xfc\x9c\x46"
_HEAD_BYTES, _FEW_BYTES = 4096, 64

_CONTROL = re.compile(rb"[\x00-\x08\x0b\x0c\x0e-\x19\x1b-\x1f]")
_LINE_START = rb"(^|[\r\n]|\xef\xbb\xbf)"  # the last is a byte-order mark
_PLAIN_LAST_LINE = re.compile(rb".*" + _LINE_START + rb"([\t -~]|\xe2\x88\x92)+\s*", re.DOTALL)  # or a minus sign
_NUMBER_AND_SEPARATOR = re.compile(_LINE_START + rb'[ \t"\[,;]*[-+]?(\.?\d[\d.e+-]*|nan|inf)[\s,;|"]', re.IGNORECASE)
_LINE_WITH_DIGIT = re.compile(rb"\d[^\r\n]*[\r\n]+")
_LONE_DECIMAL = re.compile(rb"[-+]?\d+\.\d+(e[-+]\d+)?")


def _is_text(head: bytes, suffix: str) -> bool:
    """Raw numbers almost never go without control characters, let alone with digits before separators."""
    if _CONTROL.search(head):
        return False
    if len(head) < _FEW_BYTES and not _PLAIN_LAST_LINE.fullmatch(head):
        return False  # so few bytes may lack control characters by chance
    if suffix in (".bin", ".raw") and (len(head) < 8 or len(set(head)) <= 2):
        return False  # one 16-bit constant can look like a digit and a line end
    is_log = head.isascii() and len(_LINE_WITH_DIGIT.findall(head)) > 1 and len(set(head)) > 4
    return bool(is_log or _NUMBER_AND_SEPARATOR.search(head) or _LONE_DECIMAL.fullmatch(head))


def _is_utf16_text(head: bytes) -> bool:
    has_mark = head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return has_mark and head.count(0) > len(head) / 3 and _is_text(head[2:].replace(b"\0", b""), "")


def _zip_format(path: Path) -> Format:
    names = [member.filename for member in zip_members(path)]
    if any(name.endswith("data.pkl") for name in names):
        return "torch"
    if all(name.endswith(".npy") for name in names):
        return "npz"
    raise ValueError(f"{path} is a workbook or another archive; save the numbers as .csv or .npy")


def format_of(path: Path) -> Format:
    if not path.is_file():
        raise FileNotFoundError(f"{path} {'is not a regular file' if path.exists() else 'does not exist'}")
    with path.open("rb") as file:
        head, suffix = file.read(_HEAD_BYTES), path.suffix.lower()
    if head.startswith(NPY_MAGIC):
        return "npy"
    if head.startswith(ZIP_MAGIC):
        return _zip_format(path)
    if head.startswith(_OLD_TORCH_MAGIC):
        return "torch"
    if _is_utf16_text(head):
        raise ValueError(f"{path} is text in UTF-16; save it as UTF-8")
    if suffix in (".npy", ".npz"):
        raise ValueError(f"{path} is not a {suffix} file; if it is pickled, it is never loaded")
    if suffix in _UNREAD_SUFFIXES or head.startswith(_UNREAD_MAGICS) or (suffix, head[:2]) == (".gz", b"\x1f\x8b"):
        raise ValueError(f"{path} has a format that is not read; save the array as .npy, .npz, .pt, text or raw bytes")
    return _SUFFIXES.get(suffix) or ("text" if _is_text(head, suffix) else "raw")
