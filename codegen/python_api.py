"""pyaclnn.ops: a typed function for each operator, and their stubs."""

from __future__ import annotations

from dataclasses import asdict

from model import Operator, Parameter

_ANNOTATIONS = {
    "tensor": "TensorLike",
    "tensor_list": "Sequence[TensorLike]",
    "scalar": "SupportsFloat",
    "scalar_list": "Iterable[SupportsFloat]",
    "int_array": "Ints",
    "float_array": "Iterable[SupportsFloat]",
    "bool_array": "Iterable[bool]",
    "string": "str",
    "bool": "bool",
    "integer": "SupportsIndex",
    "real": "SupportsFloat",
    "dtype": "DTypeLike",
}

_TRAITS = ("resized", "scalars_must_fit", "needs_elements", "gives_blocks")

_PREAMBLE = '''\
"""Every operator, with phase one's inputs in the order of its prototype. Generated from the declarations.

A function returns the operator's outputs, as a tuple if there are several. The library infers their shapes and dtypes,
unless `out` brings them.
"""

from collections.abc import Iterable, Sequence
from typing import SupportsFloat, SupportsIndex

from numpy.typing import DTypeLike

from pyaclnn._arrays import Ints, TensorLike
'''


def _has_results(op: Operator) -> bool:
    return any(p.is_result for p in op.parameters)


def _signature(op: Operator) -> str:
    inputs = op.inputs
    listed = []
    for place, p in enumerate(inputs):
        may_be_none = p.optional or p.switch
        annotation = _ANNOTATIONS[p.kind] + (" | None" if may_be_none and p.kind != "tensor" else "")
        default = " = None" if all(later.optional for later in inputs[place:]) else ""
        listed.append(f"{p.field}: {annotation}{default}")
    listed += ["*", "out: TensorLike = None"] if _has_results(op) else []
    outputs = ["list[TensorLike]" if p.kind == "tensor_list" else "TensorLike" for p in op.parameters if p.writes]
    result = outputs[0] if len(outputs) == 1 else f"tuple[{', '.join(outputs)}]"
    returned = ", ".join(p.field for p in op.parameters if p.writes)
    return (
        f"def {op.snake_name}({', '.join(listed)}) -> {result}:\n"
        f'    """{op.name}: {op.declared.doc}. Returns {returned}."""\n'
    )


def _kind(p: Parameter) -> str:
    widths = {"int8_t": "int8", "int": "int32", "int32_t": "int32", "int64_t": "int64", "uint64_t": "uint64"}
    c_type = p.c_type.removeprefix("const ").strip()
    return c_type if p.kind == "real" else widths.get(c_type, p.kind)


def _parameter(op: Operator, p: Parameter) -> str:
    facts = [repr(p.field), repr(p.name), repr(_kind(p))]
    facts += [repr("result" if p.is_result else "in_place")] * p.writes
    facts += ["is_index_list=True"] * p.is_index_list
    facts += ["takes_blocks=True"] * p.declared.takes_blocks
    facts += ["optional=True"] * bool(p.optional or p.switch)
    if p.is_result and p.kind == "tensor_list":
        model = p.declared.length_of or next(other.name for other in op.inputs if other.kind == "tensor_list")
        facts += [f"length_of={model!r}", f"one_for_every={p.declared.one_for_every}"]
        facts += [f"twice_as_many_with={p.declared.twice_as_many_with!r}"]
    if values := p.declared.values:
        fields = asdict(values)
        if op.base:  # its first tensor has another name
            fields = {
                key: op.inputs[0].name if value == op.base.inputs[0].name else value for key, value in fields.items()
            }
        facts += [f"values={(type(values).__name__, fields)}"]
    return f"    _Parameter({', '.join(facts)}),\n"


def _function(op: Operator) -> str:
    table, values = f"_{op.snake_name.upper()}", "".join(f"{p.field}, " for p in op.inputs)
    traits = [name for name in _TRAITS if getattr(op.declared, name)]
    parameters = "".join([*(_parameter(op, p) for p in op.parameters), *(f"    {name}=True,\n" for name in traits)])
    return (
        f'\n\n{table} = _Operator(\n    "{op.name}",\n{parameters})\n\n\n'
        f"{_signature(op)}    return {table}.call(({values.rstrip()}), {'out' if _has_results(op) else None})\n"
    )


def _public_names(operators: list[Operator]) -> str:
    return f"\n__all__ = {sorted(op.snake_name for op in operators)}\n"


def ops_module(operators: list[Operator]) -> str:
    imports = "".join(f"from pyaclnn._binding import {name} as _{name}\n" for name in ("Operator", "Parameter"))
    return _PREAMBLE + imports + _public_names(operators) + "".join(map(_function, operators))


def ops_stub(operators: list[Operator]) -> str:
    return _PREAMBLE + _public_names(operators) + "".join(f"\n{_signature(op)}" for op in operators)
