"""Operators that combine the elements along some axes."""

from declaration import BOOL, NUMBERS, Op

OPERATORS = [
    Op("aclnnReduceSum",
       "const aclTensor *self, const aclIntArray *dims, bool keepDims, aclDataType dtype, aclTensor *out",
       header="aclnn_reduce_sum.h", library="math", doc="the sum over dims, in dtype", dtypes=NUMBERS | BOOL),
]  # fmt: skip
