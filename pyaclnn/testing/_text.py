"""Numbers that were saved as text, by np.savetxt, a spreadsheet or printf.

The text is brought to one form, in which a semicolon parts the cells and each line keeps its number. NumPy reads that.
"""

import hashlib
import io
import re
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

_PLAIN = str.maketrans({"[": " ", "]": " ", "\x1a": " ", "\N{MINUS SIGN}": "-", "\N{NO-BREAK SPACE}": " "})
_COMMENT = re.compile(r"^ *(#|//)(?![A-Z/0]+[!?]|N/A).*", re.MULTILINE)  # but not a spreadsheet's #NUM!
_STARTS_NUMBER = re.compile(r"[-+]?(\.?\d|(nan|inf|infinity)$)", re.IGNORECASE)
_NO_NUMBER = re.compile(
    r"(?<![^;\n])(?![-+]?((\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?|nan|inf|infinity)[;\n])[^;\n]+", re.IGNORECASE | re.ASCII
)

_NUMBER_IN_WORDS = re.compile(r"[-+]?(?<![\w.])(\.?\d[\w.+-]*|nan\b|inf\b)", re.IGNORECASE)
_NAN_WITH_PAYLOAD = re.compile(r"nan\(\w*\)", re.IGNORECASE)  # as some C libraries print it
_EMPTY_CELL_AT_AN_END = re.compile(r'^ *([,;|\t]|"")|(?<!\])([,;|\t]|"") *$', re.MULTILINE)
_NO_CELL = ' ,;|\t"'

# Each finds what speaks against one meaning of the commas.
_NOT_THOUSANDS = re.compile(r"(?<![^;\n])(?![-+]?[1-9]\d{0,2},\d{3}[;\n])[^;\n,]*,")
_NOT_ONE_DECIMAL = re.compile(r"^(?![-+]?(\d+(,\d+)?(e[-+]?\d+)?|nan|inf)$).", re.IGNORECASE | re.MULTILINE)
_NOT_TWO_INTEGERS = re.compile(r"^(?![-+]?\d+,(0|[1-9]\d*)$).", re.MULTILINE)


class Omission(NamedTuple):
    """Something that was left out, though it may have been data."""

    text: str
    content: object  # equal in two files if nothing that differs was left out


class Table(NamedTuple):
    values: NDArray[Any]  # in reading order
    columns: int  # of the first row
    first_line: int  # where that row is, counting from 1
    omissions: tuple[Omission, ...]
    comment_notes: tuple[str, ...]


def _line_at(path: Path, text: str, position: int) -> str:
    return f"{path}, line {text.count(chr(10), 0, position) + 1}"


def _is_title(line: str) -> bool:
    are_numbers = [bool(_STARTS_NUMBER.match(word)) for word in re.findall(r'[^\s,;|"]+', line[:1000])]
    return not are_numbers or not are_numbers[0] or 2 * sum(are_numbers) <= len(are_numbers)


def _without_titles(path: Path, text: str) -> tuple[str, list[Omission]]:
    first = next((line for line in re.finditer(r".+", text) if not _is_title(line[0])), None)
    if not first:
        raise ValueError(f"{path} is text, but no line of it holds only numbers")
    numbers = list(_NUMBER_IN_WORDS.finditer(text, 0, first.start()))
    where = f"{_line_at(path, text, numbers[0].start())} has a number, but was taken for a title" if numbers else ""
    omissions = [Omission(where, [number[0] for number in numbers])] if numbers else []
    return "\n" * text.count("\n", 0, first.start()) + text[first.start() :] + "\n", omissions


def _comment_notes(path: Path, text: str) -> tuple[str, ...]:
    comment = next((each for each in _COMMENT.finditer(text) if _NUMBER_IN_WORDS.search(each[0])), None)
    return (f"{_line_at(path, text, comment.start())} has a number, but was taken for a comment",) if comment else ()


def _empty_cells(path: Path, text: str, first_line: int) -> list[Omission]:
    """Those at the ends of rows may be a spreadsheet's margins, or the NaNs of pandas."""
    *_, rows = text.split("\n", first_line - 1)
    above = text[: len(text) - len(rows)]
    rows = "\n".join(line if not line.strip(_NO_CELL) else "" for line in above.split("\n")) + rows
    found = _EMPTY_CELL_AT_AN_END.search(rows)
    if not found:
        return []
    places = hashlib.sha256()
    for row in filter(None, (line.strip(" \n") for line in io.StringIO(rows.replace("],", "]")))):
        before, after = row[: len(row) - len(row.lstrip(_NO_CELL))], row[len(row.rstrip(_NO_CELL)) :]
        places.update(f"{_separators(before)} {_separators(after)} {row == before}\n".encode())
    return [Omission(f"{_line_at(path, rows, found.start())} has an empty cell, which was left out", places.digest())]


def _separators(text: str) -> int:
    return sum(map(text.count, ",;|\t"))


def _with_semicolons(text: str) -> str:
    """Only commas that could be decimal points are left."""
    if '"' in text and not re.search(r"[;|\t]", text):
        parts = text.split('"')  # every other one is inside quotes
        text = "".join(part if place % 2 else part.replace(",", ";") for place, part in enumerate(parts))
    text = re.sub("  +", " ", text.replace('"', ""))
    for separator in (" , ", ", ", " ,", ",\t", "|", "\t", " ;", "; ", " "):
        text = text.replace(separator, ";")
    return re.sub(r"^[;,]+|(?<![;,])[;,]+$", "", text, flags=re.MULTILINE) if ";" in text or "," in text else text


def _meaning_of_commas(path: Path, text: str, expected: int | None) -> str:
    """A decimal point, a separator, or just a comma, which makes its cell no number."""
    ambiguity = f"{_line_at(path, text, text.index(','))}: the comma may be a decimal point, or"
    if "." in text:
        return "," if ";" in text else ";"
    if ";" in text:
        if not _NOT_THOUSANDS.search(text):
            raise ValueError(f"{ambiguity} mark thousands; save the numbers with decimal points")
        return "."
    rows = sum(1 for _ in re.finditer(r".+", text))
    if expected == 2 * rows or _NOT_ONE_DECIMAL.search(text):
        return ";"
    if expected != rows and not _NOT_TWO_INTEGERS.search(text):
        raise ValueError(f"{ambiguity} part two columns; give --shape")
    return "."


def _load(path: Path, text: str, dtype: np.dtype[Any]) -> NDArray[Any]:
    if ";;" in text:
        raise ValueError(f"{_line_at(path, text, text.index(';;'))}: a cell is empty")
    try:
        return np.loadtxt(io.BytesIO(text.replace(";", "\n").encode()), dtype, comments=None, delimiter=";", ndmin=1)
    except ValueError as error:
        cell = _NO_NUMBER.search(text)
        cause = (
            f"{_line_at(path, text, cell.start())}: {cell[0][:40]!r} is not a number" if cell else f"{path}: {error}"
        )
        raise ValueError(cause) from None


def read_table(path: Path, dtype: np.dtype[Any], expected: int | None) -> Table:
    """The values are float64, unless that would round integers of the dtype.

    `expected` is their number, if that is known. It tells one column of 1,5 from two columns.
    """
    saved = _NAN_WITH_PAYLOAD.sub("nan", path.read_text("utf-8-sig", errors="replace"))
    comment_notes, saved = _comment_notes(path, saved), _COMMENT.sub("", saved)
    text, omissions = _without_titles(path, saved.translate(_PLAIN))
    omissions += _empty_cells(path, saved, len(text) - len(text.lstrip("\n")) + 1)
    text = _with_semicolons(text)
    if "," in text:
        text = text.replace(",", _meaning_of_commas(path, text, expected))
    values = _load(path, text, np.dtype(np.float64))
    if dtype.kind in "iu" and np.abs(values).max() >= 2**53:
        values = _load(path, text, dtype)
    rows = text.lstrip("\n")
    return Table(
        values, rows.partition("\n")[0].count(";") + 1, len(text) - len(rows) + 1, tuple(omissions), comment_notes
    )
