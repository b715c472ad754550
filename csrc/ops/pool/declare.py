"""Pooling, unpooling and their gradients."""

from declaration import ASCEND310B, ASCEND310P, ASCEND910, BF16, NUMBERS, Op

OPERATORS = [
    Op("aclnnMaxUnpool3d",
       "const aclTensor *self, const aclTensor *indices, const aclIntArray *outputSize, const aclIntArray *stride, "
       "const aclIntArray *padding, aclTensor *outRef",
       header="aclnn_max_unpool3d.h", library="nn", doc="each value of self at its index in a zeroed volume",
       writes="outRef", dtypes=NUMBERS - BF16, absent_on=ASCEND910 | ASCEND310P | ASCEND310B),
    Op("aclnnMaxUnpool3dBackward",
       "const aclTensor *gradOutput, const aclTensor *self, const aclTensor *indices, const aclIntArray *outputSize, "
       "const aclIntArray *stride, const aclIntArray *padding, aclTensor *out",
       header="aclnn_max_unpool3d_backward.h", library="nn", doc="the gradient of aclnnMaxUnpool3d",
       shape_only="self", dtypes=NUMBERS - BF16, absent_on=ASCEND310P | ASCEND310B),
]  # fmt: skip
