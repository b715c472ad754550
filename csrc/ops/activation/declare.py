"""Activation functions and their gradients."""

from declaration import ASCEND310B, DOUBLE, FLOATS, Op

OPERATORS = [
    Op("aclnnGlu", "const aclTensor *self, int64_t dim, const aclTensor *out", header="aclnn_glu.h", library="nn",
       doc="a * sigmoid(b), for the halves a and b of self along dim", dtypes=FLOATS | DOUBLE, absent_on=ASCEND310B),
    Op("aclnnGluBackward", "const aclTensor *gradOut, const aclTensor *self, int64_t dim, const aclTensor *out",
       header="aclnn_glu_backward.h", library="nn", doc="the gradient of aclnnGlu", may_be_an_input="out",
       dtypes=FLOATS | DOUBLE, absent_on=ASCEND310B),
]  # fmt: skip
