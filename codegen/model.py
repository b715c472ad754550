"""Turns declarations into what the generators need, and refuses those that make no sense."""

from __future__ import annotations

import keyword
import re
import runpy
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from declaration import EVERY_TARGET, HARDWARE_LACKS, InPlace, Op
from parameters import Dtypes, In, IndexList, Out, Overwritten, Param, Updated

LIBRARIES = ("math", "nn", "cv", "transformer")

SHARED_RULES = {"promoting_rules", "same_dtype_rules", "real_function_rules"}  # of ops/shared/elementwise.h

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
    """NLLLoss2d becomes nll_loss2d, and AdamWV2 adam_w_v2."""
    name = re.sub(r"(?<=\d)D", "d", name)  # as in GridSampler2D
    snake = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]|V\d)", "_", name).lower()
    return snake + "_" if keyword.iskeyword(snake) else snake


@dataclass(frozen=True)
class Parameter:
    name: str
    c_type: str  # ends in a space or a star, so that the name can follow
    kind: str
    declared: Param
    may_be_an_input: bool = False
    may_repeat: bool = False
    is_patched: bool = False

    @property
    def is_tensor(self) -> bool:
        """Or a list of them."""
        return self.kind in ("tensor", "tensor_list")

    @property
    def reads(self) -> bool:
        return self.is_tensor and isinstance(self.declared, (In, Updated))

    @property
    def writes(self) -> bool:
        return isinstance(self.declared, (Out, Updated, Overwritten))

    @property
    def is_result(self) -> bool:
        """An output that can be inferred."""
        return isinstance(self.declared, Out)

    @property
    def optional(self) -> bool:
        return self.declared.optional

    @property
    def is_index_list(self) -> bool:
        return isinstance(self.declared.values, IndexList)

    @property
    def switch(self) -> tuple[str, int] | None:
        """The parameter, and the element of it, that switches this one on."""
        name, _, element = self.declared.only_if.rstrip("]").partition("[")
        return (name, int(element or 0)) if name else None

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
    def short_name(self) -> str:
        """A few names, such as aclStft, lack the "nn"."""
        return self.name.removeprefix("aclnn").removeprefix("acl")

    @property
    def snake_name(self) -> str:
        return snake_case(self.short_name)

    @property
    def is_over_lists(self) -> bool:
        return self.declared.is_elementwise and self.parameters[-1].kind == "tensor_list"

    @property
    def inputs(self) -> list[Parameter]:
        """What a caller always brings, which includes the tensors that are changed in place."""
        return [parameter for parameter in self.parameters if not parameter.is_result]

    @property
    def has_shapes(self) -> bool:
        return any(parameter.declared.shape for parameter in self.parameters)

    @property
    def prototype(self) -> str:
        return ", ".join(parameter.c_type + parameter.name for parameter in self.parameters)

    @property
    def phase_one(self) -> str:
        shared = "uint64_t *workspaceSize, aclOpExecutor **executor"
        return f"aclnnStatus {self.name}GetWorkspaceSize({self.prototype}, {shared})"

    @property
    def max_workspace(self) -> str:
        return self.phase_one.replace("GetWorkspaceSize", "GetMaxWorkspaceSize")

    @property
    def phase_two(self) -> str:
        shared = "void *workspace, uint64_t workspaceSize, aclOpExecutor *executor, aclrtStream stream"
        return f"aclnnStatus {self.name}({shared})"

    def dtypes_on(self, chip: str) -> Dtypes:
        if chip in self.declared.absent_on:
            return frozenset()
        lacked = (dtypes for chips, dtypes in self.declared.lacks.items() if chip in chips)
        return self.declared.dtypes.difference(self._hardware_lacks(chip), *lacked)

    def results_on(self, chip: str) -> Dtypes:
        if self.declared.results is None:
            return self.dtypes_on(chip)
        return self.declared.results - self._hardware_lacks(chip)

    def _hardware_lacks(self, chip: str) -> Dtypes:
        lacked = frozenset().union(*(dtypes for chips, dtypes in HARDWARE_LACKS.items() if chip in chips))
        return lacked - self.declared.everywhere

    def chips_by_dtypes(self) -> dict[tuple[Dtypes, Dtypes], list[str]]:
        """Each key has the dtypes, and those of the results. Chips that lack the operator are left out."""
        groups: dict[tuple[Dtypes, Dtypes], list[str]] = {}
        for chip in sorted(EVERY_TARGET):
            if self.dtypes_on(chip):
                groups.setdefault((self.dtypes_on(chip), self.results_on(chip)), []).append(chip)
        return groups


def require(condition: object, op: Op | InPlace, complaint: str) -> None:
    if not condition:
        raise DeclarationError(f"{op.name}: {complaint}")


def _name_in(text: str) -> str:
    return re.split(r"[ *]", text)[-1]


def _described(prototype: str | Sequence[str | Param]) -> Iterator[Param]:
    for entry in [prototype] if isinstance(prototype, str) else prototype:
        if isinstance(entry, Param):
            yield entry
        else:
            yield from ((Out if _name_in(text) == "out" else In)(text.strip()) for text in entry.split(","))


def _parameter(op: Op, declared: Param) -> Parameter:
    name = _name_in(declared.text)
    c_type = declared.text.removesuffix(name)
    require(c_type.removeprefix("const ") in _KINDS, op, f'"{declared.text}" has no known type; write "aclTensor *x"')
    may_be_an_input = name in op.may_be_an_input.split() or bool(op.is_elementwise and not isinstance(declared, In))
    kind = _KINDS[c_type.removeprefix("const ")]
    is_patched = op.patches and isinstance(declared, Updated)
    return Parameter(name, c_type, kind, declared, may_be_an_input, name in op.may_repeat.split(), is_patched)


def _parameters(op: Op) -> tuple[Parameter, ...]:
    parameters = tuple(_parameter(op, declared) for declared in _described(op.prototype))
    kinds = {p.name: p.kind for p in parameters}
    require(any(p.writes for p in parameters), op, "it has no output; declare one as Out, Updated or Overwritten")
    with_roles = [p.name for p in parameters if not isinstance(p.declared, In)]
    for name in with_roles + f"{op.may_be_an_input} {op.may_repeat} {op.numbered_outputs}".split():
        require(kinds.get(name) in ("tensor", "tensor_list"), op, f"{name} is not one of its tensors")
    for p in parameters:
        can_be_null = p.c_type.endswith("*")
        require(can_be_null or not (p.optional or p.switch), op, f"{p.name} is not a parameter that can be NULL")
        if p.switch:
            is_bool = kinds.get(p.switch[0]) in ("bool", "bool_array")
            require(is_bool, op, f"{p.switch[0]} is not one of its bools or bool arrays")
        if model := p.declared.length_of:
            require(kinds.get(model, "").endswith(("list", "array")), op, f"{model} is not one of its lists or arrays")
    return parameters


def _operator(op: Op, family: str) -> Operator:
    parameters = _parameters(op)
    require(op.library in LIBRARIES, op, f"library must be one of {', '.join(LIBRARIES)}")
    if op.is_elementwise and parameters[-1].kind != "tensor_list":
        *inputs, out = parameters
        plain = all(p.kind in ("tensor", "scalar") and not p.writes and not p.optional for p in inputs)
        fits = plain and len(inputs) <= 5 and any(p.reads for p in inputs) and out.kind == "tensor" and out.is_result
        require(fits, op, "a formula needs up to five required tensors or scalars and then the output")
    return Operator(op, family, parameters)


def _in_place(form: InPlace, base: Operator | None) -> Operator:
    if base is None:
        raise DeclarationError(f"{form.name}: {form.of} is not declared before it in its family")
    texts, inputs = [declared.text for declared in _described(form.prototype)], base.inputs
    require(len(texts) == len(inputs) == len(base.parameters) - 1, form, f"it must have the inputs of {form.of}")
    target = _name_in(texts[0])
    roles = [Updated if inputs[0].reads else Overwritten] + [type(p.declared) for p in inputs[1:]]
    prototype = [
        role(text, optional=model.optional, values=model.declared.values, takes_blocks=model.declared.takes_blocks)
        for role, text, model in zip(roles, texts, inputs, strict=True)
    ]
    doc = f"the result of {form.of} in {target}"
    declared = replace(base.declared, name=form.name, prototype=prototype, doc=doc, may_be_an_input=target)
    parameters = _parameters(declared)
    require([p.kind for p in parameters] == [p.kind for p in inputs], form, f"it must have the inputs of {form.of}")
    return Operator(declared, base.family, parameters, base)


def load_operators(files: Iterable[Path]) -> list[Operator]:
    """Each file is a family's declare.py, in a folder with the family's name."""
    operators: dict[str, Operator] = {}
    for file in files:
        for entry in runpy.run_path(str(file))["OPERATORS"]:
            require(entry.name not in operators, entry, "it is declared twice")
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
