"""The table through which the C tests call every operator; tests/c/cases.h has its types."""

from __future__ import annotations

from c_glue import use_flags
from declaration import COMPLEX
from model import LIBRARIES, Operator, Parameter
from shapes import c_number, dtype_bits


def _phase_one(op: Operator) -> str:
    passed = "".join(f"({p.c_type.strip()})passed[{i}].{p.passed_as}, " for i, p in enumerate(op.parameters))
    return (
        f"static aclnnStatus call_{op.snake_name}(const Passed *passed, uint64_t *size, aclOpExecutor **executor) {{\n"
        f"    return {op.name}GetWorkspaceSize({passed}size, executor);\n}}\n"
    )


def _formal(p: Parameter) -> str:
    fields = (
        f'.name = "{p.name}", .kind = KIND_{p.kind.upper()}, .use = {use_flags(p)}, .is_result = {int(p.is_result)}'
    )
    if tries := p.declared.tries:
        fields += f", .try_count = {len(tries)}, .tries = {{{', '.join(map(c_number, tries))}}}"
    return f"         {{{fields}}},\n"


def _signature(op: Operator) -> str:
    parameters = "".join(map(_formal, op.parameters))
    return (
        f'    {{.name = "{op.name}",\n     .phase_one = call_{op.snake_name},\n     .phase_two = {op.name},\n'
        f"     .dtypes = {dtype_bits(op.declared.dtypes - COMPLEX)},\n"
        f"     .complex_dtypes = {dtype_bits(op.declared.dtypes & COMPLEX) or 0},\n"
        f"     .parameter_count = {len(op.parameters)},\n"
        f"     .shapes = {f'&{op.snake_name}_shapes' if op.has_shapes else 'NULL'},\n"
        f"     .parameters = {{\n{parameters}     }}}},\n"
    )


def signature_table(operators: list[Operator]) -> str:
    includes = "".join(f'#include "aclnnop/aclnn_ops_{library}.h"\n' for library in LIBRARIES)
    shapes = "".join(f"extern const DeclaredShapes {op.snake_name}_shapes;\n" for op in operators if op.has_shapes)
    return (
        f'/* Generated from the declarations. */\n#include <math.h>\n{includes}#include "cases.h"\n\n{shapes}\n'
        f"{''.join(map(_phase_one, operators))}\n"
        f"const Signature signatures[] = {{\n{''.join(map(_signature, operators))}}};\n"
        f"const int signature_count = {len(operators)};\n"
    )
