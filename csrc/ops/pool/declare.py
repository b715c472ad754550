"""Pooling, unpooling and their gradients."""

from declaration import (
    ASCEND310B,
    ASCEND310P,
    ASCEND950,
    BEFORE_A2,
    BEFORE_ASCEND950,
    BF16,
    FLOAT,
    FLOATS,
    INTEGERS,
    NUMBERS,
    ORDINARY,
    REALS,
    UINT16,
    Op,
)

OPERATORS = [
    Op("aclnnMaxUnpool3d",
       "const aclTensor *self, const aclTensor *indices, const aclIntArray *outputSize, const aclIntArray *stride, "
       "const aclIntArray *padding, aclTensor *outRef",
       header="aclnn_max_unpool3d.h", library="nn", doc="each value of self at its index in a zeroed volume",
       writes="outRef", dtypes=NUMBERS - BF16, absent_on=BEFORE_A2, only_moves=True),
    Op("aclnnMaxUnpool3dBackward",
       "const aclTensor *gradOutput, const aclTensor *self, const aclTensor *indices, const aclIntArray *outputSize, "
       "const aclIntArray *stride, const aclIntArray *padding, aclTensor *out",
       header="aclnn_max_unpool3d_backward.h", library="nn", doc="the gradient of aclnnMaxUnpool3d",
       shape_only="self", dtypes=NUMBERS - BF16, absent_on=ASCEND310P | ASCEND310B, only_moves=True),
    Op("aclnnMaxPool",
       "const aclTensor *self, const aclIntArray *kernelShape, const aclIntArray *strides, int64_t autoPad, "
       "const aclIntArray *pads, const aclIntArray *dilations, int64_t ceilMode, aclTensor *out",
       header="aclnn_max_pool.h", library="nn", doc="the maximum of each window", dtypes=FLOATS | INTEGERS | UINT16,
       lacks={BEFORE_ASCEND950: BF16 | INTEGERS | UINT16, ASCEND310P: FLOAT}, only_moves=True),
    Op("aclnnMaxPool2dWithIndices",
       "const aclTensor *self, const aclIntArray *kernelSize, const aclIntArray *stride, const aclIntArray *padding, "
       "const aclIntArray *dilation, bool ceilMode, aclTensor *out, aclTensor *indices",
       header="aclnn_max_pool2d_with_indices.h", library="nn", doc="the maximum of each window, and its index",
       dtypes=FLOATS, writes="out indices", only_moves=True),
    Op("aclnnMaxPool2dWithIndicesBackward",
       "const aclTensor *gradOutput, const aclTensor *self, const aclTensor *indices, const aclIntArray *kernelSize, "
       "const aclIntArray *stride, const aclIntArray *padding, const aclIntArray *dilation, bool ceilMode, "
       "aclTensor *gradInput",
       header="aclnn_max_pool2d_with_indices_backward.h", library="nn", doc="the gradient of aclnnMaxPool2dWithIndices",
       dtypes=FLOATS, writes="gradInput", shape_only="self"),
    Op("aclnnMaxPool2dWithMask",
       "const aclTensor *self, const aclIntArray *kernelSize, const aclIntArray *stride, const aclIntArray *padding, "
       "const aclIntArray *dilation, bool ceilMode, aclTensor *out, aclTensor *indices",
       header="aclnn_max_pool2d_with_indices.h", library="nn",
       doc="the maximum of each window, and an opaque record of its place", dtypes=FLOATS, writes="out indices",
       absent_on=ASCEND950, only_moves=True),
    Op("aclnnMaxPool2dWithMaskBackward",
       "const aclTensor *gradOutput, const aclTensor *self, const aclTensor *indices, const aclIntArray *kernelSize, "
       "const aclIntArray *stride, const aclIntArray *padding, const aclIntArray *dilation, bool ceilMode, "
       "aclTensor *gradInput",
       header="aclnn_max_pool2d_with_indices_backward.h", library="nn", doc="the gradient of aclnnMaxPool2dWithMask",
       dtypes=FLOATS, writes="gradInput", shape_only="self", absent_on=ASCEND950),
    Op("aclnnMaxPool3dWithArgmax",
       "const aclTensor *self, const aclIntArray *kernelSize, const aclIntArray *stride, const aclIntArray *padding, "
       "const aclIntArray *dilation, bool ceilMode, aclTensor *out, aclTensor *indices",
       header="aclnn_max_pool3d_with_argmax.h", library="nn",
       doc="the maximum of each window of a volume, and its index", dtypes=FLOATS, writes="out indices",
       only_moves=True),
    Op("aclnnMaxPool3dWithArgmaxBackward",
       "const aclTensor *gradOutput, const aclTensor *self, const aclTensor *indices, const aclIntArray *kernelSize, "
       "const aclIntArray *stride, const aclIntArray *padding, const aclIntArray *dilation, bool ceilMode, "
       "aclTensor *gradInput",
       header="aclnn_max_pool3d_with_argmax_backward.h", library="nn", doc="the gradient of aclnnMaxPool3dWithArgmax",
       dtypes=FLOATS, writes="gradInput", shape_only="self"),
    Op("aclnnAdaptiveMaxPool2d",
       "const aclTensor *self, const aclIntArray *outputSize, aclTensor *outputOut, aclTensor *indicesOut",
       header="aclnn_adaptive_max_pool2d.h", library="nn", doc="the maxima of outputSize windows, and their indices",
       dtypes=REALS, writes="outputOut indicesOut", only_moves=True),
    Op("aclnnAdaptiveMaxPool2dBackward",
       "const aclTensor *gradOutput, const aclTensor *self, const aclTensor *indices, aclTensor *gradInput",
       header="aclnn_adaptive_max_pool2d_backward.h", library="nn", doc="the gradient of aclnnAdaptiveMaxPool2d",
       dtypes=FLOATS, writes="gradInput", shape_only="self"),
    Op("aclnnAvgPool2d",
       "const aclTensor *self, const aclIntArray *kernelSize, const aclIntArray *strides, "
       "const aclIntArray *paddings, bool ceilMode, bool countIncludePad, int64_t divisorOverride, "
       "int8_t cubeMathType, aclTensor *out",
       header="aclnn_avgpool2d.h", library="nn", doc="the mean of each window", dtypes=FLOATS),
    Op("aclnnAvgPool2dBackward",
       "const aclTensor *gradOutput, const aclTensor *self, const aclIntArray *kernelSize, const aclIntArray *stride, "
       "const aclIntArray *padding, bool ceilMode, bool countIncludePad, int64_t divisorOverride, "
       "int8_t cubeMathType, aclTensor *gradInput",
       header="aclnn_avgpool2d_backward.h", library="nn", doc="the gradient of aclnnAvgPool2d", dtypes=FLOATS,
       writes="gradInput", optional="stride", shape_only="self"),
    Op("aclnnAdaptiveAvgPool2d", "const aclTensor *self, const aclIntArray *outputSize, aclTensor *out",
       header="aclnn_adaptive_avg_pool2d.h", library="nn", doc="the means of outputSize windows", dtypes=FLOATS),
    Op("aclnnAdaptiveAvgPool2dBackward", "const aclTensor *gradOutput, const aclTensor *self, aclTensor *out",
       header="aclnn_adaptive_avg_pool2d_backward.h", library="nn", doc="the gradient of aclnnAdaptiveAvgPool2d",
       dtypes=FLOATS, shape_only="self"),
    Op("aclnnIm2col",
       "const aclTensor *self, const aclIntArray *kernelSize, const aclIntArray *dilation, "
       "const aclIntArray *padding, const aclIntArray *stride, const aclTensor *out",
       header="aclnn_im2col.h", library="math", doc="each window of self as a column", dtypes=ORDINARY,
       lacks={BEFORE_ASCEND950: ORDINARY - FLOATS}, only_moves=True),
]  # fmt: skip
