"""Convolutions and their gradients."""

from declaration import ASCEND310B, E4M3, FLOATS, HIFLOAT8, Op
from parameters import In, Out

OPERATORS = [
    Op("aclnnConvolution",
       ["const aclTensor *input",
        "const aclTensor *weight",
        In("const aclTensor *bias", optional=True),
        "const aclIntArray *stride",
        "const aclIntArray *padding",
        "const aclIntArray *dilation",
        "bool transposed",
        In("const aclIntArray *outputPadding", only_if="transposed"),
        "int64_t groups",
        Out("aclTensor *output"),
        "int8_t cubeMathType"],
       header="aclnn_convolution.h", library="nn", doc="plain or transposed convolution in one to three dimensions",
       dtypes=FLOATS | HIFLOAT8 | E4M3),
    Op("aclnnConvolutionBackward",
       ["const aclTensor *gradOutput",
        "const aclTensor *input",
        "const aclTensor *weight",
        In("const aclIntArray *biasSizes", optional=True),
        "const aclIntArray *stride",
        "const aclIntArray *padding",
        "const aclIntArray *dilation",
        "bool transposed",
        "const aclIntArray *outputPadding",
        "int groups",
        "const aclBoolArray *outputMask",
        "int8_t cubeMathType",
        Out("aclTensor *gradInput", only_if="outputMask[0]"),
        Out("aclTensor *gradWeight", only_if="outputMask[1]"),
        Out("aclTensor *gradBias", only_if="outputMask[2]")],
       header="aclnn_convolution_backward.h", library="nn", doc="the gradients of aclnnConvolution",
       dtypes=FLOATS | HIFLOAT8 | E4M3, absent_on=ASCEND310B),
]  # fmt: skip
