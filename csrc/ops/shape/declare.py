"""Operators that move elements to other places, and compute nothing."""

from declaration import BOOL, E8M0, FLOAT8S, NUMBERS, WIDE_UNSIGNED, Op

OPERATORS = [
    Op("aclnnCat", "const aclTensorList *tensors, int64_t dim, aclTensor *out", header="aclnn_cat.h", library="math",
       doc="the tensors, joined along dim", dtypes=NUMBERS | BOOL | WIDE_UNSIGNED | FLOAT8S | E8M0),
]  # fmt: skip
