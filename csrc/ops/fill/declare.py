"""Operators that make a tensor's values from a few numbers."""

from declaration import (
    BEFORE_ASCEND950,
    COMMON,
    DOUBLE,
    FLOAT8S,
    INT32,
    INT64,
    NUMBERS,
    ORDINARY,
    REALS,
    UINT16,
    UNARY_IN_PLACE,
    WIDE_UNSIGNED,
    Op,
    only_moving,
)

OPERATORS = only_moving([
    Op("aclnnInplaceZero", UNARY_IN_PLACE, header="aclnn_zero.h", library="math", doc="zeros into selfRef",
       dtypes=COMMON | UINT16 | FLOAT8S, overwrites="selfRef", may_repeat="selfRef"),
    Op("aclnnInplaceOne", "const aclTensor *selfRef", header="aclnn_ones.h", library="math", doc="ones into selfRef",
       dtypes=COMMON | UINT16, overwrites="selfRef", may_repeat="selfRef"),
    Op("aclnnInplaceFillScalar", "aclTensor *selfRef, const aclScalar *value", header="aclnn_fill_scalar.h",
       library="math", doc="value into all of selfRef", dtypes=ORDINARY, overwrites="selfRef", may_repeat="selfRef",
       scalars_must_fit=True),
    Op("aclnnInplaceFillTensor", "aclTensor *selfRef, const aclTensor *value", header="aclnn_fill_tensor.h",
       library="math", doc="value into all of selfRef", dtypes=ORDINARY, overwrites="selfRef",
       lacks={BEFORE_ASCEND950: WIDE_UNSIGNED}, may_repeat="selfRef"),
    Op("aclnnArange", "const aclScalar *start, const aclScalar *end, const aclScalar *step, aclTensor *out",
       header="aclnn_arange.h", library="math", doc="start, start + step, and so on, short of end",
       dtypes=REALS | INT32 | INT64, scalars=COMMON),
    Op("aclnnLinspace", "const aclScalar *start, const aclScalar *end, int64_t steps, aclTensor *out",
       header="aclnn_linspace.h", library="math", doc="steps values at even distances from start to end",
       dtypes=NUMBERS, precheck=True),
    Op("aclnnEye", "int64_t n, int64_t m, aclTensor *out", header="aclnn_eye.h", library="math",
       doc="an n by m matrix with ones on its diagonal", dtypes=COMMON - DOUBLE),
])  # fmt: skip
