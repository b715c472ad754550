"""A family's structs of arguments, tables of parameters and entry points."""

from __future__ import annotations

from model import SHARED_RULES, Operator, Parameter
from shapes import dtype_bits, parameter_address, shape_table

_FIELD_TYPES = {
    "tensor": "const Operand *",
    "tensor_list": "Operands ",
    "scalar": "Scalar ",
    "scalar_list": "Scalars ",
    "int_array": "Ints ",
    "float_array": "Floats ",
    "bool_array": "Bools ",
    "string": "const char *",
    "bool": "bool ",
    "integer": "int64_t ",
    "real": "double ",
    "dtype": "aclDataType ",
}
_SHARED_COMPOSITIONS = {"acos", "asin", "asinh", "cosh", "frac", "sinh", "xlogy"}  # ops/shared/functions.h has these


def _struct(op: Operator) -> str:
    return op.short_name + "Arguments"


def family_header(family: str, operators: list[Operator]) -> str:
    """Operators with the same fields share one struct, so that they can share their checks."""
    lines = [
        f"/* Generated from {family}/declare.py. */",
        "#pragma once",
        "",
        '#include "ops/shared/elementwise.h"',
        '#include "ops/shared/functions.h"',
        '#include "ops/shared/saturation.h"',
        "",
    ]
    own_rules = {op.declared.rules for op in operators if not op.is_over_lists} - SHARED_RULES
    lines += [f"ElementwiseRules {rules};" for rules in sorted(own_rules)]
    own_compositions = {op.declared.composed for op in operators if op.declared.composed} - _SHARED_COMPOSITIONS
    lines += [f"Composition composed_{name};" for name in sorted(own_compositions)]
    structs: dict[str, str] = {}
    for op in operators:
        fields = "".join(f"    {_FIELD_TYPES[p.kind]}{p.field};\n" for p in op.parameters)
        lines += ["", f"typedef {structs.get(fields, 'struct {' + chr(10) + fields + '}')} {_struct(op)};"]
        structs.setdefault(fields, _struct(op))
        if not op.base and not op.declared.is_elementwise:
            lines.append(f"bool plan_{op.snake_name}(Call *call, const {_struct(op)} *a);")
        if not op.base and op.declared.precheck:
            lines.append(f"void precheck_{op.snake_name}(Call *call, const {_struct(op)} *a);")
    return "\n".join(lines) + "\n"


def use_flags(p: Parameter) -> str:
    flags = {"READS": p.reads, "WRITES": p.writes, "OPTIONAL": p.optional, "MAY_BE_AN_INPUT": p.may_be_an_input}
    flags |= {"MAY_REPEAT": p.may_repeat, "IS_PATCHED": p.is_patched, "HOLDS_INFINITIES": p.declared.holds_infinities}
    flags |= {"DECIDES_VALIDITY": p.declared.decides_validity or p.is_index_list}
    flags |= {"SEEDS": p.kind == "integer" and p.name in ("seed", "offset"), "IS_UNSIGNED": p.c_type == "uint64_t "}
    return " | ".join(flag for flag, is_set in flags.items() if is_set) or "0"


def _tables(op: Operator) -> list[str]:
    lines = [f"static const Parameter {op.snake_name}_parameters[{len(op.parameters)}] = {{"]
    for p in op.parameters:
        by = parameter_address(op, p.switch[0]) if p.switch else ""
        switch = f", .switched_by = {by}, .switch_element = {p.switch[1]}" if p.switch else ""
        lines.append(
            f'    {{.name = "{p.name}", .kind = KIND_{p.kind.upper()}, .use = {use_flags(p)}, '
            f".offset = offsetof({_struct(op)}, {p.field}){switch}}},"
        )
    lines += ["};", f"static const ChipDtypes {op.snake_name}_dtypes[] = {{"]
    for (dtypes, results), who in op.chips_by_dtypes().items():
        lines.append(f"    {{{' | '.join(who)}, {dtype_bits(dtypes)}, {dtype_bits(results)}}},")
    return [*lines, "    {0, 0, 0},", "};"]


def _last_steps(op: Operator) -> str:
    steps = {
        "check_one_format": op.declared.one_format,
        "check_public_formats": op.declared.public_formats,
        "saturate_results": not op.declared.only_moves,
    }
    scalars = [p.field for p in op.parameters if p.kind == "scalar"] if op.declared.scalars else []
    listed = dtype_bits(op.declared.scalars or frozenset())
    checks = [f"check_scalar_among(call, &a->{field}, {listed})" for field in scalars]
    return "".join(f" && {step}" for step in checks + [f"{step}(call)" for step, is_taken in steps.items() if is_taken])


def _function(op: Operator) -> str:
    declared = op.declared
    return (
        f".formula = FORMULA({declared.formula})"
        if declared.formula
        else f".composition = composed_{declared.composed}"
    )


def _elementwise_plan(op: Operator) -> list[str]:
    *inputs, out = op.parameters
    listed = ", ".join(f"{{.tensor = a->{p.field}}}" if p.reads else f"{{.scalar = &a->{p.field}}}" for p in inputs)
    rules = f"{op.declared.rules}(call, &operation)"
    if name := op.declared.complex:
        rules = f"(has_complex_input(&operation) ? complex_rules(call, &operation, &complex_{name}) : {rules})"
    return [
        f"    const {_struct(op)} *a = arguments;",
        f"    Elementwise operation = {{{_function(op)},",
        f"                             .input_count = {len(inputs)},",
        f"                             .inputs = {{{listed}}},",
        f"                             .out = a->{out.field},",
        f"                             .casts_freely = {' | '.join(sorted(op.declared.casts_freely)) or 0}}};",
        f"    return {rules}{_last_steps(op)};",
    ]


def _foreach_plan(op: Operator) -> list[str]:
    *inputs, out = op.parameters
    lists = ", ".join(f"&a->{p.field}" for p in inputs if p.kind == "tensor_list")
    others = {"scalar": ".scalar = &", "scalar_list": ".scalars = &", "tensor": ".scalar_tensor = "}
    fields = [_function(op), f".inputs = {{{lists}}}", f".out = &a->{out.field}"]
    fields += [f"{others[p.kind]}a->{p.field}" for p in inputs if p.kind in others]
    return [
        f"    const {_struct(op)} *a = arguments;",
        f"    return {op.declared.rules}(call, &(Foreach){{{', '.join(fields)}}}){_last_steps(op)};",
    ]


def _in_place_call(op: Operator, base: Operator, stage: str) -> list[str]:
    own = iter(op.parameters)
    fields = ", ".join(
        f".{p.field} = a->{(op.parameters[0] if p.is_result else next(own)).field}" for p in base.parameters
    )
    return [
        f"    const {_struct(op)} *a = arguments;",
        f"    {'return ' * (stage == 'plan')}{base.snake_name}_{stage}(call, &({_struct(base)}){{{fields}}});",
    ]


def _stage(op: Operator, stage: str) -> list[str]:
    """The plan or the precheck, with the signature that the runtime calls."""
    if op.base:
        body = _in_place_call(op, op.base, stage)
    elif stage == "precheck":
        body = [f"    precheck_{op.snake_name}(call, arguments);"]
    elif op.declared.is_elementwise:
        body = _foreach_plan(op) if op.is_over_lists else _elementwise_plan(op)
    else:
        checks = f"check_declared(call, &{op.snake_name}_shapes, a) && " * op.has_shapes
        body = [
            f"    const {_struct(op)} *a = arguments;",
            f"    return {checks}plan_{op.snake_name}(call, a){_last_steps(op)};",
        ]
    result = "bool" if stage == "plan" else "void"
    return [f"static {result} {op.snake_name}_{stage}(Call *call, const void *arguments) {{", *body, "}"]


def _operator_table(op: Operator) -> list[str]:
    name, lines = op.snake_name, []
    fields: dict[str, object] = {
        "name": f'"{op.name}"',
        "parameters": f"{name}_parameters",
        "parameter_count": len(op.parameters),
        "arguments_size": f"sizeof({_struct(op)})",
        "dtypes": f"{name}_dtypes",
        "plan": f"{name}_plan",
    }
    if op.declared.is_a_copy and not op.base:
        fields["is_a_copy"] = "true"
    if op.declared.precheck:
        fields["precheck"] = f"{name}_precheck"
    if outputs := op.declared.numbered_outputs.split():
        inputs = [p.name for p in op.parameters if p.reads]
        numbered = ", ".join(parameter_address(op, tensor) for tensor in inputs + outputs)
        lines.append(f"static const Parameter *const {name}_numbered[] = {{{numbered}}};")
        fields.update(numbered=f"{name}_numbered", numbered_inputs=len(inputs), numbered_outputs=len(outputs))
    listed = [f"    .{field} = {value}," for field, value in fields.items()]
    return [*lines, f"const Operator {name}_operator = {{", *listed, "};"]


def _entry_points(op: Operator) -> list[str]:
    passed = ", ".join(f"{{.{p.passed_as} = {'(int64_t)' * (p.kind == 'integer')}{p.name}}}" for p in op.parameters)

    def planning(prototype: str, function: str) -> list[str]:
        return [
            f"{prototype} {{",
            f"    const Passed passed[] = {{{passed}}};",
            f"    return {function}(&{op.snake_name}_operator, passed, workspaceSize, executor);",
            "}",
        ]

    return [
        *planning(op.phase_one, "phase_one"),
        *planning(op.max_workspace, "phase_one_for_any_lengths") * op.declared.has_max_workspace,
        f"{op.phase_two} {{",
        f"    return phase_two(&{op.snake_name}_operator, workspace, workspaceSize, executor, stream);",
        "}",
    ]


def family_source(family: str, operators: list[Operator]) -> str:
    """It includes the public headers, so that the compiler holds a hand-written one to its declaration."""
    includes = [f"{family}.generated.h", *sorted({f"aclnnop/{op.declared.header}" for op in operators})]
    includes += ["ops/foreach/rules.h"] * any(op.is_over_lists for op in operators)
    includes += ["ops/shared/complex_functions.h"] * any(op.declared.complex for op in operators)
    lines = [f"/* Generated from {family}/declare.py. */"]
    lines += [f'#include "{path}"' for path in [*includes, "ops/shared/declared.h"]]
    for op in operators:
        lines += ["", f"/* {op.name} */", *_tables(op), *(shape_table(op) if op.has_shapes else [])]
        lines += _stage(op, "plan")
        lines += _stage(op, "precheck") if op.declared.precheck else []
        lines += [*_operator_table(op), *_entry_points(op)]
    return "\n".join(lines) + "\n"


def catalogue_source(operators: list[Operator]) -> str:
    names = [f"{op.snake_name}_operator" for op in operators]
    lines = ["/* Generated from the declarations. */", '#include "runtime/call/call.h"']
    lines += [f"extern const Operator {name};" for name in names]
    lines += ["const Operator *const all_operators[] = {", *(f"    &{name}," for name in names), "    NULL,", "};"]
    return "\n".join(lines) + "\n"
