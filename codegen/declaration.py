"""The language of csrc/ops/*/declare.py: one Op or InPlace for each operator. It holds facts; rules belong in C.

parameters.py has the part of the language that describes one parameter.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from parameters import Dtypes, Param


def _dtypes(names: str) -> Dtypes:
    return frozenset(names.split())


FLOAT = _dtypes("FLOAT")
FLOAT16 = _dtypes("FLOAT16")
BF16 = _dtypes("BF16")
FLOATS = _dtypes("FLOAT FLOAT16 BF16")
DOUBLE = _dtypes("DOUBLE")
REALS = FLOATS | DOUBLE
INT8, INT16, INT32, INT64 = map(_dtypes, ["INT8", "INT16", "INT32", "INT64"])
UINT8, UINT16, UINT32, UINT64 = map(_dtypes, ["UINT8", "UINT16", "UINT32", "UINT64"])
INTEGERS = INT8 | UINT8 | INT16 | INT32 | INT64
NUMBERS = REALS | INTEGERS
WIDE_UNSIGNED = UINT16 | UINT32 | UINT64
BOOL = _dtypes("BOOL")
COMMON = NUMBERS | BOOL
ORDINARY = COMMON | WIDE_UNSIGNED  # all but the 8-bit floats and the complex dtypes
COMPLEX64 = _dtypes("COMPLEX64")
COMPLEX = _dtypes("COMPLEX64 COMPLEX128")
HIFLOAT8 = _dtypes("HIFLOAT8")
E4M3 = _dtypes("FLOAT8_E4M3FN")
E5M2 = _dtypes("FLOAT8_E5M2")
FLOAT8S = HIFLOAT8 | E4M3 | E5M2
E8M0 = _dtypes("FLOAT8_E8M0")
INT4 = _dtypes("INT4")
HALVES = FLOAT16 | BF16
INDICES = INT32 | INT64

# A chip is named as in csrc/core/chip.h.
Chips = frozenset[str]

DEFAULT_TARGET = frozenset({"DEFAULT_TARGET"})
ASCEND950 = frozenset({"ASCEND950"})
ATLAS_A2 = frozenset({"ATLAS_A2"})
ASCEND910 = frozenset({"ASCEND910"})
ASCEND310P = frozenset({"ASCEND310P"})
ASCEND310B = frozenset({"ASCEND310B"})
LIKE_ASCEND950 = DEFAULT_TARGET | ASCEND950
BEFORE_ASCEND950 = ATLAS_A2 | ASCEND910 | ASCEND310P | ASCEND310B
BEFORE_A2 = BEFORE_ASCEND950 - ATLAS_A2
EVERY_TARGET = LIKE_ASCEND950 | BEFORE_ASCEND950
EVERY_CHIP = EVERY_TARGET - DEFAULT_TARGET

# What the manual calls each chip.
CHIP_NAMES = {ASCEND950: "950", ATLAS_A2: "A2, A3", ASCEND910: "910", ASCEND310P: "310P", ASCEND310B: "310B"}

# The prototypes that many operators share.
UNARY = "const aclTensor *self, aclTensor *out"
BINARY = "const aclTensor *self, const aclTensor *other, aclTensor *out"
WITH_SCALAR = "const aclTensor *self, const aclScalar *other, aclTensor *out"
UNARY_IN_PLACE = "aclTensor *selfRef"
BINARY_IN_PLACE = "aclTensor *selfRef, const aclTensor *other"
WITH_SCALAR_IN_PLACE = "aclTensor *selfRef, const aclScalar *other"

# An operator lacks these dtypes on these chips, unless it names them in `everywhere`.
HARDWARE_LACKS = {BEFORE_ASCEND950: FLOAT8S | E8M0, ASCEND910 | ASCEND310P: BF16}


@dataclass(frozen=True)
class Op:
    """An operator. A field that lists parameters holds their C names, with spaces between them.

    Its rules are the C function plan_<snake_case_name>, unless it has a `formula` or is `composed`.
    """

    name: str
    # Phase one's parameters but the last two. In plain text, `out` is the output, and the others are required inputs.
    prototype: str | Sequence[str | Param]
    header: str  # the build writes it, unless include/aclnnop has it
    library: str  # math, nn, cv or transformer, for the umbrella header
    doc: str  # what the results are, as a phrase

    dtypes: Dtypes  # on the default target
    results: Dtypes | None = None  # those of an output that need not have an input's, if they are not the same
    scalars: Dtypes | None = None  # those of its scalars on the chips, if the vendor examines them
    lacks: dict[Chips, Dtypes] = field(default_factory=dict)
    everywhere: Dtypes = frozenset()  # those that it has even where the hardware does not compute them
    absent_on: Chips = frozenset()

    # The lowest and highest value of a name in its parameters' shapes; for "..." and its like, the number of axes.
    limits: dict[str, tuple[int, int]] = field(default_factory=dict)
    misfit: bool = False  # a tensor that lacks its declared shape gives 561002, and not 161002

    may_be_an_input: str = ""  # outputs that may lie exactly where an input does
    may_repeat: str = ""  # outputs that get one value everywhere, and so may have stride 0
    numbered_outputs: str = ""  # their order, if the vendor's executor rebinds tensors by number

    resized: bool = False  # the launch finds the shapes of its outputs
    has_max_workspace: bool = False  # it also exports <name>GetMaxWorkspaceSize; see call.h
    public_formats: bool = False  # the vendor refuses its private formats, which most operators take for ND
    one_format: bool = False  # all its tensors must have the same
    only_moves: bool = False  # it copies or chooses values, so its results never saturate
    patches: bool = False  # in place, it replaces some elements and keeps the rest, which may be unwritten
    is_a_copy: bool = False  # frameworks copy through it, so a dry run makes its small calls

    # These are for pyaclnn.ops, where a call must not mean something else than it does in NumPy or PyTorch.
    scalars_must_fit: bool = False  # they become values of its first tensor's dtype, and must not wrap
    needs_elements: bool = False  # it has no result for an empty input, and a device leaves its output as it is
    gives_blocks: bool = False  # it rewrites its one tensor as FRACTAL_NZ

    formula: str = ""  # as kernels/elementwise/formulas.h describes it; it takes the inputs in their order
    composed: str = ""  # in place of a formula: the function composed_<name>, as ops/shared/composition.h describes it
    complex: str = ""  # with either, for complex inputs: complex_<name>, as ops/shared/complex_functions.h describes it
    rules: str = "promoting_rules"  # with either: a function as in ops/shared/elementwise.h or ops/foreach/rules.h
    casts_freely: Chips = frozenset()  # with either: the chips that take any declared dtype for the output
    precheck: bool = False  # precheck_<snake_case_name> runs before the runtime judges the tensors

    @property
    def is_elementwise(self) -> bool:
        """Then the build writes its plan."""
        return bool(self.formula or self.composed)


@dataclass(frozen=True)
class InPlace:
    """The form of an operator whose first parameter is also its output. The others match in their order."""

    name: str
    prototype: str
    of: str


def only_moving(entries: list[Op | InPlace]) -> list[Op | InPlace]:
    """For a family in which every operator `only_moves`."""
    return [replace(entry, only_moves=True) if isinstance(entry, Op) else entry for entry in entries]
