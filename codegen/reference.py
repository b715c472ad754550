"""What the manual says about each operator: its row in its family's table, and its entry in the C reference."""

from __future__ import annotations

import re
import textwrap
from functools import cache
from pathlib import Path

from declaration import CHIP_NAMES
from model import Operator, Parameter
from parameters import Dtypes, FlatIndices, GroupEnds, IndexList, Indices, Out, Overwritten, ShapeOnly, Updated

ROOT = Path(__file__).resolve().parent.parent

_USUAL_DTYPES = (
    "FLOAT",
    "FLOAT16",
    "BF16",
    "DOUBLE",
    *(f"{u}INT{8 << i}" for u in ("", "U") for i in range(4)),
    "BOOL",
)
_ROLES = {Out: "Output", Overwritten: "Output", Updated: "Input and output", ShapeOnly: "Input, for its shape alone"}

_INTRODUCTION = """\
# C reference: the {family} family

`make records` writes this page from [the declarations](../../csrc/ops/{family}/declare.py).
[The family's page](../families/{family}.md) has the rules of these operators, and
[the general page](../general-operators.md#reading-the-c-reference) says how to read an entry.
"""


def _listed(dtypes: Dtypes) -> str:
    return ", ".join([dtype for dtype in _USUAL_DTYPES if dtype in dtypes] + sorted(dtypes.difference(_USUAL_DTYPES)))


def _exceptions(op: Operator) -> str:
    chips: dict[str, list[str]] = {}
    for (chip,), name in CHIP_NAMES.items():
        if missing := op.declared.dtypes - op.dtypes_on(chip):
            chips.setdefault(f"no {_listed(missing)}" if op.dtypes_on(chip) else "absent", []).append(name)
    return "; ".join(f"{', '.join(names)}: {what}" for what, names in chips.items())


def _own_page(op: Operator) -> str | None:
    page = f"operators/{op.snake_name.replace('_', '-')}.md"
    return f"../{page}" if (ROOT / "docs" / page).exists() else None


def _gives(op: Operator) -> str:
    return op.declared.doc.replace("*", "·")


def family_table(operators: list[Operator]) -> str:
    """An in-place form shares the row of its plain one."""
    rows = ["| Operator | Gives |", "|---|---|"]
    for op in (op for op in operators if not op.base):
        forms = [op, *(form for form in operators if form.base == op)]
        links = (f"[{f.name}]({_own_page(f) or f'../reference/{f.family}.md#{f.name.lower()}'})" for f in forms)
        rows.append(f"| {', '.join(links)} | {_gives(op)} |")
    return "\n".join(rows) + "\n"


def _values(p: Parameter) -> str:
    values = p.declared.values
    if isinstance(values, (Indices, FlatIndices)):
        return f"It holds indices, whose range comes from {values.into}."
    if isinstance(values, IndexList):
        return f"Its members index the axes of {values.into} in turn."
    return f"It holds the rows of {values.of} at which the groups end." if isinstance(values, GroupEnds) else ""


def notes_on(p: Parameter) -> str:
    declared = p.declared
    notes = [
        "It may be NULL." * p.optional,
        f"It is ignored unless {declared.only_if} is true." * bool(declared.only_if),
        f"It needs {declared.needs}." * bool(declared.needs),
        f"It is unused without {declared.unused_without}." * bool(declared.unused_without),
        _values(p),
        f"{declared.dtype_in} names its dtype." * bool(declared.dtype_in),
        f"As {_listed(declared.packs_in)} it packs 4-bit values along its last axis." * bool(declared.packs_in),
        "Its batch broadcasts." * declared.broadcasts,
        "It may be FRACTAL_NZ." * declared.takes_blocks,
        "It may be exactly an input." * (p.may_be_an_input and not p.reads),
    ]
    return " ".join(filter(None, notes))


def _shape(op: Operator, p: Parameter) -> str:
    if op.declared.is_elementwise and p.is_result and not op.is_over_lists:
        return "That to which the inputs broadcast"
    if p.declared.shape == "*":
        return "By the rules"
    return f"`{p.declared.shape}`" if p.declared.shape else ""


def _dtypes(op: Operator, p: Parameter) -> str:
    if not p.declared.shape:
        return ""
    return f"That of {p.declared.like}" if p.declared.like else _listed(p.declared.dtypes or op.declared.dtypes)


def _parameter_table(op: Operator) -> str:
    """It leaves out the columns that would be empty."""
    rows = [
        [f"`{p.name}`", _ROLES.get(type(p.declared), "Input"), _shape(op, p), _dtypes(op, p), notes_on(p)]
        for p in op.parameters
    ]
    columns = zip(["Parameter", "Role", "Shape", "Dtypes", "Notes"], *rows, strict=True)
    header, *kept = zip(*(column for column in columns if any(column[1:])), strict=True)
    return "\n".join([f"| {' | '.join(header)} |", "|---" * len(header) + "|", *(f"| {' | '.join(r)} |" for r in kept)])


@cache
def _files_by_function() -> dict[str, Path]:
    files = sorted(ROOT.glob("csrc/ops/*/*.c"))
    return {
        name: file for file in files for name in re.findall(r"^bool (\w+)\(", file.read_text("utf-8"), re.MULTILINE)
    }


def _rules_link(op: Operator) -> str:
    plain = op.base or op
    function = plain.declared.rules if plain.declared.is_elementwise else f"plan_{plain.snake_name}"
    file = _files_by_function()[function]
    return f"`{function}` in [{file.name}](../../{file.relative_to(ROOT).as_posix()})"


def _entry(op: Operator) -> str:
    prototype = f"{op.phase_one};".replace(" ", "~").replace(",~", ", ")
    wrapped = textwrap.fill(prototype, 120, subsequent_indent=" " * 4).replace("~", " ")
    results = f", and for its results {_listed(op.declared.results)}" if op.declared.results else ""
    limits = "; ".join(
        f"{name} {'has' if name.endswith('...') else 'is'} {low} to {high}{' axes' * name.endswith('...')}"
        for name, (low, high) in op.declared.limits.items()
    )
    page = _own_page(op)
    facts = {
        "Dtypes": _listed(op.declared.dtypes) + results,
        "On products": _exceptions(op),
        "Limits": limits,
        "Python": f"`{op.snake_name}({', '.join(p.field for p in op.inputs)})`",
        "Rules": f"{f'[its page]({page}), and ' if page else ''}{_rules_link(op)}",
    }
    listed = "".join(f"- {name}: {text}\n" for name, text in facts.items() if text)
    code = f'```c\n#include "aclnnop/{op.declared.header}"\n{wrapped}\n```'
    return f"\n## {op.name}\n\nIt gives {_gives(op)}.\n\n{code}\n\n{_parameter_table(op)}\n\n{listed}"


def reference_page(family: str, operators: list[Operator]) -> str:
    return _INTRODUCTION.format(family=family) + "".join(map(_entry, operators))
