"""Turns the shapes and dtypes that an operator declares into the table that ops/shared/declared.h describes."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

from model import Operator, Parameter, require
from parameters import Dtypes, GroupEnds, Indices

_MOST_AXES = _MOST_NAMES = 8
_EXTENT = re.compile(r"(?P<factor>\d+)|(?:[A-Z]\w*)?\.\.\.|(?:(?P<times>\d+) )?(?P<name>[A-Z]\w*)(?P<if_known>\?)?")


class _Extent(NamedTuple):
    kind: str  # an ExtentKind
    name: str = ""
    factor: int = 1


def dtype_bits(dtypes: Dtypes) -> str:
    return " | ".join(f"BIT(ACL_{dtype})" for dtype in sorted(dtypes))


def parameter_address(op: Operator, name: str) -> str:
    names = [p.name for p in op.parameters]
    require(name in names, op.declared, f"{name} is not one of its parameters")
    return f"&{op.snake_name}_parameters[{names.index(name)}]"


def _extents(op: Operator, p: Parameter) -> Iterator[_Extent]:
    shape = p.declared.shape
    if shape == "*":
        return
    require(shape[:1] + shape[-1:] == "[]" and p.kind == "tensor", op.declared, f"{p.name} needs a shape, as [N, H]")
    for text in filter(None, map(str.strip, shape[1:-1].split(","))):
        match = _EXTENT.fullmatch(text)
        require(match, op.declared, f'the shape of {p.name} has "{text}", which is no extent')
        assert match
        if match["factor"]:
            yield _Extent("FIXED_EXTENT", factor=int(text))
        elif match["name"]:
            kind = "EXTENT_IF_KNOWN" if match["if_known"] else "NAMED_EXTENT"
            yield _Extent(kind, match["name"], int(match["times"] or 1))
        else:
            yield _Extent("NAMED_AXES", text)


def _in_checking_order(op: Operator, shapes: dict[Parameter, list[_Extent]]) -> Iterator[Parameter]:
    """Inputs come before outputs, and each tensor after those that say how its own axes are to be counted."""
    waiting, known = sorted(shapes, key=lambda p: p.writes and not p.reads), set[str]()

    def is_ready(p: Parameter) -> bool:
        unknown_groups = {e.name for e in shapes[p] if e.kind == "NAMED_AXES"} - known
        to_come = {e.name for other in waiting for e in shapes[other] if e.kind == "NAMED_EXTENT"} - known
        awaited = {e.name for e in shapes[p] if e.kind == "EXTENT_IF_KNOWN"} & to_come
        return len(unknown_groups) <= 1 and not awaited

    certain = set[str]()
    while waiting:
        ready = next(filter(is_ready, waiting), waiting[0])
        require(is_ready(ready), op.declared, f"the other tensors do not settle the shape of {ready.name}")
        names = {e.name for e in shapes[ready] if e.name and e.kind != "EXTENT_IF_KNOWN"}
        require(not ready.is_result or names <= certain, op.declared, f"no required input settles {ready.name}'s shape")
        certain |= set() if ready.optional else names
        known |= names
        waiting.remove(ready)
        yield ready


def _value_fields(op: Operator, p: Parameter) -> dict[str, object]:
    values = p.declared.values
    if p.declared.shape == "*":
        return {"has_own_rules": 1}
    if isinstance(values, GroupEnds):
        return {"group_ends_of": parameter_address(op, values.of)}
    if not isinstance(values, Indices) or not any(t.name == values.into and t.is_tensor for t in op.parameters):
        return {}
    require(isinstance(values.axis, int), op.declared, f"with declared shapes, {p.name} needs an axis that is a number")
    return {"indices_into": parameter_address(op, values.into), "indexed_axis": values.axis}


def _tensor_facts(op: Operator, p: Parameter, extents: list[_Extent], names: list[str]) -> str:
    declared = p.declared
    fields: dict[str, object] = {"parameter": parameter_address(op, p.name), "shape": f'"{declared.shape}"'}
    if extents:
        listed = (f"{{{e.kind}, {names.index(e.name) if e.name else 0}, {e.factor}}}" for e in extents)
        fields |= {"extent_count": len(extents), "extents": f"{{{', '.join(listed)}}}"}
    for field in ("like", "dtype_in", "needs", "unused_without"):
        fields |= {field: parameter_address(op, getattr(declared, field))} if getattr(declared, field) else {}
    for field in ("dtypes", "not_computed", "packs_in"):
        fields |= {field: dtype_bits(getattr(declared, field))} if getattr(declared, field) else {}
    fields |= {"broadcasts": int(declared.broadcasts), **_value_fields(op, p)}
    return f"    {{{', '.join(f'.{field} = {value}' for field, value in fields.items())}}},"


def _name_facts(op: Operator, name: str) -> str:
    lowest, highest = op.declared.limits.get(name, (0, _MOST_AXES if name.endswith("...") else "INT64_MAX"))
    return f'{{"{name}", {int(name.endswith("..."))}, {lowest}, {highest}}}'


def shape_table(op: Operator) -> list[str]:
    shapes = {p: list(_extents(op, p)) for p in op.parameters if p.is_tensor or p.declared.shape}
    names = list(dict.fromkeys(e.name for extents in shapes.values() for e in extents if e.name))
    require(len(names) <= _MOST_NAMES, op.declared, f"its shapes have more than {_MOST_NAMES} names")
    require(set(op.declared.limits) <= set(names), op.declared, "it has a limit for a name that is in no shape")
    return [
        f"static const TensorFacts {op.snake_name}_tensors[] = {{",
        *(_tensor_facts(op, p, shapes[p], names) for p in _in_checking_order(op, shapes)),
        "};",
        f"const DeclaredShapes {op.snake_name}_shapes = {{",
        f"    {op.snake_name}_parameters, {op.snake_name}_tensors, {len(shapes)}, {len(names)},",
        f"    {'ACLNN_ERR_INNER_TILING_ERROR' if op.declared.misfit else 'ACLNN_ERR_PARAM_INVALID'},",
        f"    {{{', '.join(_name_facts(op, name) for name in names) or '{0}'}}}}};",
    ]


def c_number(value: float) -> str:
    return repr(float(value)) if math.isfinite(value) else "INFINITY" if value > 0 else "-INFINITY"
