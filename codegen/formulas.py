"""The loops and the table rows of the formulas, which are the functions formula_* in kernels/elementwise/*.typed.h."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from declaration import COMPLEX, REALS
from model import SHARED_RULES, DeclarationError, Operator, require

FOLDER = Path(__file__).resolve().parent.parent / "csrc" / "kernels" / "elementwise"

# The integers that have loops at their own width, each with its C type.
_NARROW = {"i32": "int32_t", "i16": "int16_t", "i8": "int8_t", "u8": "uint8_t"}

# Each group's file is compiled for these working dtypes. The widened group also computes FLOAT, by way of DOUBLE.
GROUPS = {
    "arithmetic": ("f32", "f64", "i64", *_NARROW),
    "bitwise": ("i64", *_NARROW),
    "activations": ("f32", "f64"),
    "fractions": ("f32", "f64"),
    "elementary": ("f32", "f64"),
    "statistics": ("f32", "f64"),
    "integers": ("i64",),
    "widened": ("widened",),
}

# Broadcasting gives these groups short rows of FLOAT, so each of their formulas gets its own loop over the rows.
_WITH_SHORT_ROWS = ("arithmetic", "fractions", "statistics")

# The marks of map.typed.h, with the flags of map.h that they stand for.
_MARKS = {
    "ALSO_IN_16_BITS": "TAKES_16_BIT_GROUPS",
    "WRAPPING": "TAKES_WRAPPED_CONSTANTS",
    "LOGICAL": "TAKES_ANY_TRUTHS",
}

_DEFINITION = re.compile(r"^((?:[A-Z_0-9]+\s+)*)KERNEL_INLINE\s+Numbers\s+formula_(\w+)\(([^)]*)\)", re.MULTILINE)
_FOR_FLOATS = "_of_floats"  # a widened formula may have a quicker twin of this name, which is exact enough for FLOAT
_FIELDS = {"f32": "floats", "f64": "doubles", "i64": "integers"} | {n: f"{c[:-2]}s" for n, c in _NARROW.items()}
_DTYPES = {"f32": "ACL_FLOAT", "f64": "ACL_DOUBLE", "i64": "ACL_INT64"}
_DTYPES |= {number: f"ACL_{c_type[:-2].upper()}" for number, c_type in _NARROW.items()}


@dataclass(frozen=True)
class _Loop:
    formula: str
    function: str  # that computes it
    inputs: int
    number: str  # the working dtype that it serves
    marks: tuple[str, ...] = ()
    has_short_rows: bool = False


def _loops(group: str, compiled_for: str) -> Iterator[_Loop]:
    found = _DEFINITION.findall((FOLDER / f"{group}.typed.h").read_text("utf-8"))
    names = {name for _, name, _ in found}
    for marks, name, parameters in found:
        inputs = parameters.count(",") + 1
        if compiled_for == "f32":
            yield _Loop(name, name, inputs, "f32", tuple(marks.split()), group in _WITH_SHORT_ROWS)
        elif compiled_for != "widened":
            yield _Loop(name, name, inputs, compiled_for, tuple(marks.split()))
        elif not name.endswith(_FOR_FLOATS):
            yield _Loop(name, name + _FOR_FLOATS if name + _FOR_FLOATS in names else name, inputs, "f32")
            yield _Loop(name, name, inputs, "f64")


def _loop_source(loop: _Loop) -> str:
    name, inputs = f"{loop.formula}_{loop.number}", ", ".join(f"x[{i}]" for i in range(loop.inputs))
    application = f"(Application){{apply_{name}, {loop.inputs}, {_DTYPES[loop.number]}}}"
    lines = [
        "",
        f"KERNEL_INLINE Numbers apply_{name}(const Numbers *x) {{ return formula_{loop.function}({inputs}); }}",
    ]
    if loop.has_short_rows:
        mapping = f"map_rows(chunk, {application});"
    else:
        lines += [f"static void vectors_{name}(const InputRow *inputs, void *out, int64_t width) {{"]
        lines += [f"    map_whole_vectors(inputs, out, width, {application});", "}"]
        mapping = f"map_rows_through(chunk, vectors_{name}, {loop.inputs});"
    lines += [f"void PER_ISA(formula_{name})(const Chunk *chunk) {{"]
    if loop.number == "f32" and "ALSO_IN_16_BITS" in loop.marks:
        lines += [f"    if (map_16_bits(chunk, apply_{name}, {loop.inputs})) return;"]
    return "\n".join([*lines, f"    {mapping}", "}", ""])


def _row_source(name: str, loops: dict[_Loop, str]) -> str:
    """`loops` has the macro of isa.h that lists each loop's instruction sets."""
    if len({loop.inputs for loop in loops}) > 1 or len({loop.number for loop in loops}) < len(loops):
        raise DeclarationError(f"formula_{name} is defined twice for one dtype, or with different numbers of inputs")
    flags = sorted({_MARKS[mark] for loop in loops for mark in loop.marks})
    fields = [f".input_count = {next(iter(loops)).inputs}"]
    fields += [".takes = " + " | ".join(["TAKES_REPEATS", *flags])]
    fields += [f".{_FIELDS[loop.number]} = {table}(formula_{name}_{loop.number})" for loop, table in loops.items()]
    declared = ", ".join(f"EACH_ISA(formula_{name}_{loop.number})" for loop in loops)
    return f"\nMapLoop {declared};\nconst FormulaRow formula_{name}_row = {{{', '.join(fields)}}};\n"


def _check_declared_formula(op: Operator, rows: dict[str, dict[_Loop, str]]) -> None:
    """Rules of an operator's own may change its inputs and dtype, so only those that it shares are known here."""
    name, rules = op.declared.formula, op.declared.rules
    require(name in rows, op.declared, f"no group has a function formula_{name}")
    if rules not in SHARED_RULES:
        return
    inputs = next(iter(rows[name])).inputs
    require(inputs == len(op.inputs), op.declared, f"formula_{name} takes {inputs} inputs")
    needed = {"f32", "f64"} if op.declared.dtypes & REALS or rules == "real_function_rules" else set()
    needed |= {"i64"} if op.declared.dtypes - REALS - COMPLEX and rules != "real_function_rules" else set()
    lacking = needed - {loop.number for loop in rows[name]}
    require(not lacking, op.declared, f"the group of formula_{name} is not compiled for {' or '.join(sorted(lacking))}")


def _file_start(group: str, number: str) -> str:
    lines = [f"/* Generated from {group}.typed.h. */"]
    if number in _NARROW:
        lines += [f"#define NUMBER_DTYPE {_DTYPES[number]}", f"#define INTEGER {_NARROW[number]}"]
        lines += [f"#define UNSIGNED_INTEGER u{_NARROW[number].removeprefix('u')}"]
    return "\n".join([*lines, f'#include "kernels/elementwise/{group}.typed.h"', ""])


def formula_sources(operators: list[Operator]) -> dict[str, str]:
    """Each path's folder says what the file is compiled for."""
    files, rows = {}, dict[str, dict[_Loop, str]]()
    for group, numbers in GROUPS.items():
        for number in numbers:
            loops = list(_loops(group, number))
            path = f"formulas/{'narrow' if number in _NARROW else number}/{group}_{number}.generated.c"
            files[path] = _file_start(group, number) + "".join(map(_loop_source, loops))
            wide_table = "VECTOR_ISA" if number in _NARROW else "WIDE_ISA_TABLE"
            table = "ISA_TABLE" if number in ("f32", "widened") else wide_table
            for loop in loops:
                rows.setdefault(loop.formula, {})[loop] = table
    for op in operators:
        if op.declared.formula and not op.base:
            _check_declared_formula(op, rows)
    start = '/* Generated from the formulas. */\n#include "kernels/elementwise/formulas.h"\n'
    files["glue/formulas.generated.c"] = start + "".join(_row_source(name, loops) for name, loops in rows.items())
    return files
