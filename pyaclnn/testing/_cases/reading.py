"""A case file's lines as cases. docs/case-files.md describes the format, which every later release must still read."""

import difflib
import json
import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from pyaclnn import ops
from pyaclnn._binding import Operator
from pyaclnn.testing._cases.fields import Field, argument_as_json, folded, read_argument
from pyaclnn.testing._cases.model import VERSION, Blank, Case, CaseError
from pyaclnn.testing._criteria import Criteria

MOST_FILE_BYTES, MOST_LINE_CHARACTERS, MOST_CASES = 256 << 20, 16 << 20, 100_000
MANIFEST = "manifest.json"
_LONGEST_NAME = 200  # in bytes, since a name becomes a folder's
_CRITERIA = ("precision", "rtol", "atol")
_KEYS = ("version", "op", "args", "name", "seed", "status", *_CRITERIA)
OPERATORS = {folded(op.name): op for op in vars(ops).values() if isinstance(op, Operator)}


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members: dict[str, Any] = {}
    for key, value in pairs:
        if key in members:
            raise ValueError(f"the key {key[:60]!r} is given twice")
        members[key] = value
    return members


def parse_json(where: str, text: str) -> Field:
    try:
        return Field(where, "", json.loads(text, object_pairs_hook=_without_repeats))
    except json.JSONDecodeError as error:
        hint = "each line is one whole object, or a comment that starts with #"
        raise CaseError(where, f"column {error.colno}", f"it is not JSON ({error.msg}); {hint}") from None
    except (ValueError, RecursionError) as error:
        raise CaseError(where, "", "it is nested too deeply" if isinstance(error, RecursionError) else error) from None


def read_text(path: Path) -> str:
    """It may be a pipe, whose size shows only by reading."""
    with path.open(encoding="utf-8-sig") as file:
        try:
            text = None if path.stat().st_size > MOST_FILE_BYTES else file.read(MOST_FILE_BYTES + 1)
        except UnicodeDecodeError:
            raise ValueError(f"{path} is not UTF-8 text; save it as that") from None
    if text is None or len(text) > MOST_FILE_BYTES:
        raise ValueError(f"{path} is longer than the limit of {MOST_FILE_BYTES >> 20} MiB")
    return text


def check_version(entries: dict[str, Field]) -> None:
    if "version" in entries and entries["version"].integer(1) > VERSION:
        raise entries["version"].error(
            f"version {entries['version'].value} needs a later pyaclnn; this reads {VERSION}"
        )


def find_operator(written: str) -> tuple[Operator | None, Operator | None]:
    """The operator of that name, or else one whose name is like it."""
    short = folded(written).removeprefix("aclnn").removeprefix("acl")
    name = f"acl{short}" if f"acl{short}" in OPERATORS else f"aclnn{short}"
    if name in OPERATORS:
        return OPERATORS[name], None
    return None, next((OPERATORS[guess] for guess in difflib.get_close_matches(name[:100], OPERATORS, 1, 0.8)), None)


def read_operator(field: Field) -> Operator:
    operator, guess = find_operator(field.text())
    if operator is None:
        raise field.must_be("an operator of this library" + (f", such as {guess.name}" if guess else ""))
    return operator


def _arguments(field: Field, operator: Operator) -> dict[str, Any]:
    entries, args = field.entries(p.c_name for p in operator.parameters), dict[str, Any]()
    for p in operator.parameters:
        if p.c_name in entries:
            args[p.c_name] = read_argument(entries[p.c_name], p)
        elif p.role == "result":
            args[p.c_name] = Blank() if p.kind == "tensor" else [Blank() for _ in range(p.length(args))]
        elif p.optional:
            args[p.c_name] = None
        else:
            raise field.at(p.c_name).error(f"it is missing, and {operator.name} needs it")
    return args


def _name(field: Field) -> str:
    name = str(field.value) if type(field.value) is int else field.text().strip()
    if not name or name[0] == "." or "/" in name or "\\" in name or name.casefold() == MANIFEST:
        raise field.must_be(f"a folder's name: no slashes, no dot in front, and not {MANIFEST}")
    with field.blamed():
        if len(os.fsencode(name)) > _LONGEST_NAME:
            raise field.must_be(f"at most {_LONGEST_NAME} bytes long")
    return name


def _criteria(entries: dict[str, Field]) -> Criteria:
    given = {key: entries[key].value for key in _CRITERIA if key in entries}
    for key, value in given.items():
        with entries[key].blamed():
            Criteria(**{key: value})
    return Criteria(**given)


def _case(line: Field, entries: dict[str, Field], number: int) -> Case:
    for key in ("op", "args"):
        if key not in entries:
            raise line.at(key).error("it is missing")
    operator = read_operator(entries["op"])
    return Case(
        where=line.where,
        name=_name(entries["name"]) if "name" in entries else f"{number:03}-{operator.name.removeprefix('aclnn')}",
        operator=operator,
        args=_arguments(entries["args"], operator),
        seed=entries["seed"].integer(0, 2**64 - 1) if "seed" in entries else 0,
        may_be_refused="status" in entries and entries["status"].value != 0,
        criteria=_criteria(entries),
    )


def cases_of(lines: Iterable[Field]) -> list[Case]:
    cases: dict[str, Case] = {}
    for line in lines:
        entries = {key: f for key, f in line.entries(_KEYS, ignores_others=True).items() if f.value is not None}
        check_version(entries)
        if entries.keys() == {"version"}:
            continue
        case = _case(line, entries, len(cases) + 1)
        if other := cases.get(case.name.casefold()):  # some file systems ignore letter case
            raise line.at("name").error(f"{case.name} is also the name at {other.where}")
        cases[case.name.casefold()] = case
    return list(cases.values())


def _lines(path: Path) -> Iterator[Field]:
    lines = [(n, text.strip()) for n, text in enumerate(read_text(path).split("\n"), 1) if text and not text.isspace()]
    lines = [(n, text) for n, text in lines if not text.startswith(("#", "//"))]
    if len(lines) > MOST_CASES:
        raise ValueError(f"{path} has {len(lines)} cases; the limit is {MOST_CASES}")
    for number, text in lines:
        if len(text) > MOST_LINE_CHARACTERS:
            raise CaseError(f"{path}, line {number}", "", f"it is past the limit of {MOST_LINE_CHARACTERS >> 20} MiB")
    return (parse_json(f"{path}, line {number}", text) for number, text in lines)


def _noting_unknown_keys(lines: Iterable[Field], tell: Callable[[str], None]) -> Iterator[Field]:
    """A line may have keys of the user's own, but so does a misspelt tolerance look. Each is named once."""
    seen = set(map(folded, _KEYS))
    for line in lines:
        for key in line.value if isinstance(line.value, dict) else ():
            if folded(key) not in seen:
                seen.add(folded(key))
                tell(f"{line.where}: the key {key[:60]!r} is ignored; those that count are {', '.join(_KEYS)}")
        yield line


def read_cases(path: Path, tell: Callable[[str], None]) -> list[Case]:
    cases = cases_of(_noting_unknown_keys(_lines(path), tell))
    if not cases:
        raise ValueError(f"{path} has no cases")
    return cases


def case_as_json(case: Case) -> dict[str, Any]:
    """What `cases_of` reads back, less whatever only makes the inputs."""
    args = {p.c_name: argument_as_json(case.args[p.c_name], p.kind) for p in case.operator.parameters}
    criteria = {key: getattr(case.criteria, key) for key in _CRITERIA if getattr(case.criteria, key) is not None}
    return {"name": case.name, "op": case.operator.name, "args": args, **criteria}
