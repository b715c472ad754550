"""The table through which the C tests call every operator; tests/c/cases.h has its types."""

from __future__ import annotations

from c_glue import dtype_bits, use_flags
from model import LIBRARIES, Operator


def _phase_one(op: Operator) -> str:
    passed = "".join(f"({p.c_type.strip()})passed[{i}].{p.passed_as}, " for i, p in enumerate(op.parameters))
    return (
        f"static aclnnStatus call_{op.snake_name}(const Passed *passed, uint64_t *size, aclOpExecutor **executor) {{\n"
        f"    return {op.name}GetWorkspaceSize({passed}size, executor);\n}}\n"
    )


def _signature(op: Operator) -> str:
    parameters = "".join(
        f'         {{"{p.name}", KIND_{p.kind.upper()}, {use_flags(p)}, {str(p.is_result).lower()}}},\n'
        for p in op.parameters
    )
    return (
        f'    {{.name = "{op.name}",\n     .phase_one = call_{op.snake_name},\n     .phase_two = {op.name},\n'
        f"     .dtypes = {dtype_bits(op.declared.dtypes)},\n     .parameter_count = {len(op.parameters)},\n"
        f"     .parameters = {{\n{parameters}     }}}},\n"
    )


def signature_table(operators: list[Operator]) -> str:
    includes = "".join(f'#include "aclnnop/aclnn_ops_{library}.h"\n' for library in LIBRARIES)
    return (
        f'/* Generated from the declarations. */\n{includes}#include "cases.h"\n\n'
        f"{''.join(map(_phase_one, operators))}\n"
        f"const Signature signatures[] = {{\n{''.join(map(_signature, operators))}}};\n"
        f"const int signature_count = {len(operators)};\n"
    )
