"""Convolutions and their gradients."""

from declaration import ASCEND310B, E4M3, FLOATS, HIFLOAT8, Op

OPERATORS = [
    Op("aclnnConvolution",
       "const aclTensor *input, const aclTensor *weight, const aclTensor *bias, const aclIntArray *stride, "
       "const aclIntArray *padding, const aclIntArray *dilation, bool transposed, const aclIntArray *outputPadding, "
       "int64_t groups, aclTensor *output, int8_t cubeMathType",
       header="aclnn_convolution.h", library="nn", doc="plain or transposed convolution in one to three dimensions",
       writes="output", optional="bias", only_if={"outputPadding": "transposed"}, dtypes=FLOATS | HIFLOAT8 | E4M3),
    Op("aclnnConvolutionBackward",
       "const aclTensor *gradOutput, const aclTensor *input, const aclTensor *weight, const aclIntArray *biasSizes, "
       "const aclIntArray *stride, const aclIntArray *padding, const aclIntArray *dilation, bool transposed, "
       "const aclIntArray *outputPadding, int groups, const aclBoolArray *outputMask, int8_t cubeMathType, "
       "aclTensor *gradInput, aclTensor *gradWeight, aclTensor *gradBias",
       header="aclnn_convolution_backward.h", library="nn", doc="the gradients of aclnnConvolution",
       writes="gradInput gradWeight gradBias", optional="biasSizes",
       only_if={"gradInput": "outputMask[0]", "gradWeight": "outputMask[1]", "gradBias": "outputMask[2]"},
       dtypes=FLOATS | HIFLOAT8 | E4M3, absent_on=ASCEND310B),
]  # fmt: skip
