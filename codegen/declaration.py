"""The language of csrc/ops/*/declare.py: one Op or InPlace for each operator. It holds facts; rules belong in C."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

Dtypes = frozenset[str]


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
ORDINARY = COMMON | WIDE_UNSIGNED  # all but the 8-bit floats
HIFLOAT8 = _dtypes("HIFLOAT8")
E4M3 = _dtypes("FLOAT8_E4M3FN")
E5M2 = _dtypes("FLOAT8_E5M2")
FLOAT8S = HIFLOAT8 | E4M3 | E5M2
E8M0 = _dtypes("FLOAT8_E8M0")

# A product is named as in csrc/core/product.h.
Products = frozenset[str]

DEFAULT_TARGET = frozenset({"DEFAULT_TARGET"})
ASCEND950 = frozenset({"ASCEND950"})
ATLAS_A2 = frozenset({"ATLAS_A2"})
ASCEND910 = frozenset({"ASCEND910"})
ASCEND310P = frozenset({"ASCEND310P"})
ASCEND310B = frozenset({"ASCEND310B"})
LIKE_ASCEND950 = DEFAULT_TARGET | ASCEND950
BEFORE_ASCEND950 = ATLAS_A2 | ASCEND910 | ASCEND310P | ASCEND310B
BEFORE_A2 = BEFORE_ASCEND950 - ATLAS_A2
EVERY_PRODUCT = LIKE_ASCEND950 | BEFORE_ASCEND950
EVERY_CHIP = EVERY_PRODUCT - DEFAULT_TARGET

# The prototypes that many operators share.
UNARY = "const aclTensor *self, aclTensor *out"
BINARY = "const aclTensor *self, const aclTensor *other, aclTensor *out"
WITH_SCALAR = "const aclTensor *self, const aclScalar *other, aclTensor *out"
UNARY_IN_PLACE = "aclTensor *selfRef"
BINARY_IN_PLACE = "aclTensor *selfRef, const aclTensor *other"
WITH_SCALAR_IN_PLACE = "aclTensor *selfRef, const aclScalar *other"

# An operator lacks these dtypes on these products, unless it names them in `everywhere`.
HARDWARE_LACKS = {BEFORE_ASCEND950: FLOAT8S | E8M0, ASCEND910 | ASCEND310P: BF16}


@dataclass(frozen=True)
class Op:
    """An operator. A field that lists parameters holds their C names, with spaces between them.

    Its rules are the C function plan_<snake_case_name>, unless it has a `formula`. A tensor or list that no field names
    is a required input.
    """

    name: str
    prototype: str  # phase one's parameters, without the last two
    header: str  # the build writes it, unless include/aclnnop has it
    library: str  # math, nn, cv or transformer, for the umbrella header
    doc: str  # what the results are, as a phrase

    dtypes: Dtypes  # on the default target
    results: Dtypes | None = None  # those of an output that need not have an input's, if they are not the same
    scalars: Dtypes | None = None  # those of its scalars on the products, if the vendor examines them
    lacks: dict[Products, Dtypes] = field(default_factory=dict)
    everywhere: Dtypes = frozenset()  # those that it has even where the hardware does not compute them
    absent_on: Products = frozenset()

    writes: str | None = None  # the outputs, which can be inferred; by default `out`, if there is one
    updates: str = ""  # tensors that are read and then written
    overwrites: str = ""  # tensors that are only written, but that the caller must always bring
    shape_only: str = ""  # tensors whose data is never touched
    may_be_an_input: str = ""  # outputs that may lie exactly where an input does
    may_repeat: str = ""  # outputs that get one value everywhere, and so may have stride 0
    optional: str = ""
    only_if: dict[str, str] = field(default_factory=dict)  # a bool, or "mask[2]", without which an argument is ignored
    numbered_outputs: str = ""  # their order, if the vendor's executor rebinds tensors by number

    resized: bool = False  # the launch finds the shape of its output
    public_formats: bool = False  # the vendor refuses its private formats, which most operators take for ND
    one_format: bool = False  # all its tensors must have the same
    only_moves: bool = False  # it copies or chooses values, so its results never saturate

    # These are for pyaclnn.ops, where a call must not mean something else than it does in NumPy or PyTorch.
    scalars_must_fit: bool = False  # they become values of its first tensor's dtype, and must not wrap
    needs_elements: bool = False  # it has no result for an empty input, and a device leaves its output as it is
    index_list: str = ""  # a list in which an empty tensor stands for a whole axis
    takes_blocks: str = ""  # a matrix that may be FRACTAL_NZ
    gives_blocks: bool = False  # it rewrites its one tensor as FRACTAL_NZ

    formula: str = ""  # of kernels/elementwise/formulas.h, without FORMULA_; it takes the inputs in their order
    rules: str = "promoting_rules"  # with a formula: a function as ops/shared/elementwise.h describes it
    casts_freely: Products = frozenset()  # with a formula: the products that take any declared dtype for the output
    precheck: bool = False  # precheck_<snake_case_name> runs before the runtime judges the tensors


@dataclass(frozen=True)
class InPlace:
    """The form of an operator whose first parameter is also its output. The others match in their order."""

    name: str
    prototype: str
    of: str


def only_moving(entries: list[Op | InPlace]) -> list[Op | InPlace]:
    """For a family in which every operator `only_moves`."""
    return [replace(entry, only_moves=True) if isinstance(entry, Op) else entry for entry in entries]
