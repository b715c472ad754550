"""Sorting."""

from declaration import BEFORE_ASCEND950, DOUBLE, FLOATS, INTEGERS, NUMBERS, ORDINARY, WIDE_UNSIGNED, Op, only_moving
from parameters import Out

OPERATORS = only_moving([
    Op("aclnnSort",
       ["const aclTensor *self",
        "bool stable",
        "int64_t dim",
        "bool descending",
        Out("aclTensor *valuesOut"),
        Out("aclTensor *indicesOut")],
       header="aclnn_sort.h", library="math", doc="the values in order along dim, and their indices",
       dtypes=ORDINARY - DOUBLE, results=ORDINARY, may_be_an_input="valuesOut",
       lacks={BEFORE_ASCEND950: WIDE_UNSIGNED}),
    Op("aclnnArgsort", "const aclTensor *self, int64_t dim, bool descending, aclTensor *out", header="aclnn_argsort.h",
       library="math", doc="the indices that put dim in order", dtypes=FLOATS | INTEGERS | WIDE_UNSIGNED,
       public_formats=True, lacks={BEFORE_ASCEND950: WIDE_UNSIGNED}),
    Op("aclnnTopk",
       ["const aclTensor *self",
        "int64_t k",
        "int64_t dim",
        "bool largest",
        "bool sorted",
        Out("aclTensor *valuesOut"),
        Out("aclTensor *indicesOut")],
       header="aclnn_topk.h", library="nn", doc="the k largest or smallest along dim, and their indices",
       dtypes=NUMBERS | WIDE_UNSIGNED, lacks={BEFORE_ASCEND950: WIDE_UNSIGNED}),
])  # fmt: skip
