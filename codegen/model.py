"""Turns declarations into what the generators need, and refuses those that make no sense."""

from __future__ import annotations

import keyword
import re
import runpy
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from declaration import EVERY_PRODUCT, HARDWARE_LACKS, Dtypes, InPlace, Op

LIBRARIES = ("math", "nn", "cv", "transformer")

_KINDS = {
    "aclTensor *": "tensor",
    "aclTensorList *": "tensor_list",
    "aclScalar *": "scalar",
    "aclScalarList *": "scalar_list",
    "aclIntArray *": "int_array",
    "aclFloatArray *": "float_array",
    "aclBoolArray *": "bool_array",
    "char *": "string",
    "bool ": "bool",
    "aclDataType ": "dtype",
    **dict.fromkeys(["int8_t ", "int ", "int32_t ", "int64_t ", "uint64_t "], "integer"),
    **dict.fromkeys(["float ", "double "], "real"),
}


class DeclarationError(ValueError):
    pass


def snake_case(name: str) -> str:
    """NLLLoss2d becomes nll_loss2d."""
    snake = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", name).lower()
    return snake + "_" if keyword.iskeyword(snake) else snake


@dataclass(frozen=True)
class Parameter:
    name: str
    c_type: str  # ends in a space or a star, so that the name can follow
    kind: str
    reads: bool = False
    writes: bool = False
    is_result: bool = False  # an output that can be inferred
    may_be_an_input: bool = False
    may_repeat: bool = False
    optional: bool = False
    switch: tuple[str, int] | None = None  # the parameter, and the element of it, that switches this one on

    @property
    def field(self) -> str:
        return snake_case(self.name)

    @property
    def passed_as(self) -> str:
        """The member of C's union Passed."""
        return {"bool": "integer", "integer": "integer", "dtype": "integer", "real": "real"}.get(self.kind, "pointer")


@dataclass(frozen=True)
class Operator:
    declared: Op
    family: str
    parameters: tuple[Parameter, ...]
    base: Operator | None = None  # what this is the in-place form of

    @property
    def name(self) -> str:
        return self.declared.name

    @property
    def snake_name(self) -> str:
        return snake_case(self.name.removeprefix("aclnn"))

    @property
    def inputs(self) -> list[Parameter]:
        """What a caller always brings, which includes the tensors that are changed in place."""
        return [parameter for parameter in self.parameters if not parameter.is_result]

    @property
    def phase_one(self) -> str:
        own = ", ".join(parameter.c_type + parameter.name for parameter in self.parameters)
        return f"aclnnStatus {self.name}GetWorkspaceSize({own}, uint64_t *workspaceSize, aclOpExecutor **executor)"

    @property
    def phase_two(self) -> str:
        shared = "void *workspace, uint64_t workspaceSize, aclOpExecutor *executor, aclrtStream stream"
        return f"aclnnStatus {self.name}({shared})"

    def dtypes_on(self, product: str) -> Dtypes:
        if product in self.declared.absent_on:
            return frozenset()
        lacked = (dtypes for products, dtypes in self.declared.lacks.items() if product in products)
        return self.declared.dtypes.difference(self._hardware_lacks(product), *lacked)

    def results_on(self, product: str) -> Dtypes:
        if self.declared.results is None:
            return self.dtypes_on(product)
        return self.declared.results - self._hardware_lacks(product)

    def _hardware_lacks(self, product: str) -> Dtypes:
        lacked = frozenset().union(*(dtypes for products, dtypes in HARDWARE_LACKS.items() if product in products))
        return lacked - self.declared.everywhere

    def products_by_dtypes(self) -> dict[tuple[Dtypes, Dtypes], list[str]]:
        """Each key has the dtypes, and those of the results. Products that lack the operator are left out."""
        groups: dict[tuple[Dtypes, Dtypes], list[str]] = {}
        for product in sorted(EVERY_PRODUCT):
            if self.dtypes_on(product):
                groups.setdefault((self.dtypes_on(product), self.results_on(product)), []).append(product)
        return groups


def _require(condition: object, op: Op | InPlace, complaint: str) -> None:
    if not condition:
        raise DeclarationError(f"{op.name}: {complaint}")


def _split_prototype(op: Op) -> dict[str, str]:
    """The C type of each parameter."""
    types = {}
    for text in map(str.strip, op.prototype.split(",")):
        name = re.split(r"[ *]", text)[-1]
        types[name] = text.removesuffix(name)
        _require(types[name].removeprefix("const ") in _KINDS, op, f'"{text}" has no known type; write "aclTensor *x"')
    return types


def _parameters(op: Op) -> tuple[Parameter, ...]:
    types = _split_prototype(op)
    kinds = {name: _KINDS[c_type.removeprefix("const ")] for name, c_type in types.items()}
    results = ("out" if "out" in types else "") if op.writes is None else op.writes
    outputs = f"{results} {op.updates} {op.overwrites}".split()
    _require(outputs, op, "it has no output; name one in writes, updates or overwrites")
    for name in [*outputs, *f"{op.shape_only} {op.may_be_an_input} {op.may_repeat} {op.numbered_outputs}".split()]:
        _require(kinds.get(name) in ("tensor", "tensor_list"), op, f"{name} is not one of its tensors")
    for name in [*op.optional.split(), *op.only_if]:
        _require(types.get(name, "").endswith("*"), op, f"{name} is not a parameter that can be NULL")
    switches = {name: (*text.rstrip("]").split("["), "0") for name, text in op.only_if.items()}
    for switch, *_ in switches.values():
        _require(kinds.get(switch) in ("bool", "bool_array"), op, f"{switch} is not one of its bools or bool arrays")
    unread = f"{results} {op.overwrites} {op.shape_only}".split()
    return tuple(
        Parameter(
            name,
            c_type,
            kinds[name],
            reads=kinds[name] in ("tensor", "tensor_list") and name not in unread,
            writes=name in outputs,
            is_result=name in results.split(),
            may_be_an_input=name in op.may_be_an_input.split() or bool(op.formula and name in outputs),
            may_repeat=name in op.may_repeat.split(),
            optional=name in op.optional.split(),
            switch=(switches[name][0], int(switches[name][1])) if name in switches else None,
        )
        for name, c_type in types.items()
    )


def _operator(op: Op, family: str) -> Operator:
    parameters = _parameters(op)
    _require(op.library in LIBRARIES, op, f"library must be one of {', '.join(LIBRARIES)}")
    if op.formula:
        *inputs, out = parameters
        plain = all(p.kind in ("tensor", "scalar") and not p.writes and not p.optional for p in inputs)
        fits = plain and len(inputs) <= 5 and any(p.reads for p in inputs) and out.kind == "tensor" and out.is_result
        _require(fits, op, "a formula needs up to five required tensors or scalars and then the output")
    return Operator(op, family, parameters)


def _in_place(form: InPlace, base: Operator | None) -> Operator:
    if base is None:
        raise DeclarationError(f"{form.name}: {form.of} is not declared before it in its family")
    declared = replace(base.declared, name=form.name, prototype=form.prototype)
    names, inputs = list(_split_prototype(declared)), base.inputs
    _require(len(names) == len(inputs) == len(base.parameters) - 1, form, f"it must have the inputs of {form.of}")
    optional = " ".join(name for name, model in zip(names, inputs, strict=True) if model.optional)
    declared = replace(
        declared,
        doc=f"{form.of}, into {names[0]}",
        writes="",
        updates=names[0] if inputs[0].reads else "",
        overwrites="" if inputs[0].reads else names[0],
        shape_only="",
        may_be_an_input=names[0],
        optional=optional,
    )
    parameters = _parameters(declared)
    _require([p.kind for p in parameters] == [p.kind for p in inputs], form, f"it must have the inputs of {form.of}")
    return Operator(declared, base.family, parameters, base)


def load_operators(files: Iterable[Path]) -> list[Operator]:
    """Each file is a family's declare.py, in a folder with the family's name."""
    operators: dict[str, Operator] = {}
    for file in files:
        for entry in runpy.run_path(str(file))["OPERATORS"]:
            _require(entry.name not in operators, entry, "it is declared twice")
            family = file.parent.name
            if isinstance(entry, InPlace):
                base = operators.get(entry.of)
                operators[entry.name] = _in_place(entry, base if base and base.family == family else None)
            else:
                operators[entry.name] = _operator(entry, family)
    return list(operators.values())


def families_of(operators: Iterable[Operator]) -> dict[str, list[Operator]]:
    families: dict[str, list[Operator]] = {}
    for operator in operators:
        families.setdefault(operator.family, []).append(operator)
    return families
