"""The language of csrc/ops/*/declare.py: one Op or InPlace for each operator. It holds facts; rules belong in C."""

from __future__ import annotations

from dataclasses import dataclass, field

Dtypes = frozenset[str]


def _dtypes(names: str) -> Dtypes:
    return frozenset(names.split())


BF16 = _dtypes("BF16")
FLOATS = _dtypes("FLOAT FLOAT16 BF16")
DOUBLE = _dtypes("DOUBLE")
INTEGERS = _dtypes("INT8 UINT8 INT16 INT32 INT64")
NUMBERS = FLOATS | DOUBLE | INTEGERS
WIDE_UNSIGNED = _dtypes("UINT16 UINT32 UINT64")
BOOL = _dtypes("BOOL")
HIFLOAT8 = _dtypes("HIFLOAT8")
E4M3 = _dtypes("FLOAT8_E4M3FN")
FLOAT8S = HIFLOAT8 | E4M3 | _dtypes("FLOAT8_E5M2")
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

# No operator has these dtypes on these products, so no declaration needs to say so.
HARDWARE_LACKS = {BEFORE_ASCEND950: FLOAT8S | E8M0, ASCEND910 | ASCEND310P: BF16}


@dataclass(frozen=True)
class Op:
    """An operator. A field that lists parameters holds their C names, with spaces between them.

    Its rules are the C function plan_<snake_case_name>, unless it has a `loop`. A tensor or list that no field names
    is a required input.
    """

    name: str
    prototype: str  # phase one's parameters, without the last two
    header: str  # the build writes it, unless include/aclnnop has it
    library: str  # math, nn, cv or transformer, for the umbrella header
    doc: str  # what the results are, as a phrase

    dtypes: Dtypes  # on the default target
    lacks: dict[Products, Dtypes] = field(default_factory=dict)
    absent_on: Products = frozenset()

    writes: str | None = None  # the outputs, which can be inferred; by default `out`, if there is one
    updates: str = ""  # tensors that are read and then written
    overwrites: str = ""  # tensors that are only written, but that the caller must always bring
    shape_only: str = ""  # tensors whose data is never touched
    may_be_an_input: str = ""  # outputs that may lie exactly where an input does
    optional: str = ""
    only_if: dict[str, str] = field(default_factory=dict)  # a bool, or "mask[2]", without which an argument is ignored
    numbered_outputs: str = ""  # their order, if the vendor's executor rebinds tensors by number

    loop: str = ""  # a MapLoop over the inputs in their order; the rules are then those of ops/shared/elementwise.h
    casts_freely: Products = frozenset()  # with a loop: the products that take any declared dtype for the output
    precheck: bool = False  # precheck_<snake_case_name> runs before the runtime judges the tensors


@dataclass(frozen=True)
class InPlace:
    """The form of an operator whose first parameter is also its output. The others match in their order."""

    name: str
    prototype: str
    of: str
