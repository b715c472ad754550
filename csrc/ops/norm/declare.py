"""Normalisations, softmax, and their gradients."""

from declaration import ASCEND310B, ASCEND910, FLOATS, REALS, Op

OPERATORS = [
    Op("aclnnInplaceAddRmsNorm",
       "aclTensor *x1Ref, aclTensor *x2Ref, const aclTensor *gamma, double epsilon, const aclTensor *rstdOut",
       header="aclnn_inplace_add_rms_norm.h", library="nn",
       doc="x1Ref + x2Ref into x2Ref, and its RMS normalisation into x1Ref", updates="x1Ref x2Ref", writes="rstdOut",
       numbered_outputs="x1Ref rstdOut x2Ref", precheck=True, dtypes=FLOATS, absent_on=ASCEND910 | ASCEND310B),
    Op("aclnnAddRmsNorm",
       "const aclTensor *x1, const aclTensor *x2, const aclTensor *gamma, double epsilon, aclTensor *yOut, "
       "aclTensor *rstdOut, aclTensor *xOut",
       header="aclnn_add_rms_norm.h", library="nn", doc="the RMS normalisation of x1 + x2, its 1 / RMS, and the sum",
       writes="yOut rstdOut xOut", optional="rstdOut xOut", may_be_an_input="yOut xOut", precheck=True,
       dtypes=FLOATS, absent_on=ASCEND910 | ASCEND310B),
    Op("aclnnRmsNorm",
       "const aclTensor *x, const aclTensor *gamma, double epsilon, const aclTensor *yOut, const aclTensor *rstdOut",
       header="aclnn_rms_norm.h", library="nn", doc="the RMS normalisation of x, and its 1 / RMS",
       writes="yOut rstdOut", may_be_an_input="yOut", numbered_outputs="yOut rstdOut", precheck=True,
       dtypes=FLOATS, absent_on=ASCEND310B),
    Op("aclnnRmsNormGrad",
       "const aclTensor *dy, const aclTensor *x, const aclTensor *rstd, const aclTensor *gamma, "
       "const aclTensor *dxOut, const aclTensor *dgammaOut",
       header="aclnn_rms_norm_grad.h", library="nn", doc="the gradients of aclnnRmsNorm",
       writes="dxOut dgammaOut", may_be_an_input="dxOut dgammaOut", numbered_outputs="dxOut dgammaOut", precheck=True,
       dtypes=FLOATS, absent_on=ASCEND310B),
    Op("aclnnSoftmax", "const aclTensor *self, int64_t dim, aclTensor *out", header="aclnn_softmax.h", library="nn",
       doc="exp(self) over its sum along dim", dtypes=REALS, may_be_an_input="out"),
    Op("aclnnLogSoftmax", "const aclTensor *self, int64_t dim, aclTensor *out", header="aclnn_logsoftmax.h",
       library="nn", doc="the logarithm of softmax", dtypes=REALS, may_be_an_input="out"),
    Op("aclnnSoftmaxBackward", "const aclTensor *gradOutput, const aclTensor *output, int64_t dim, aclTensor *out",
       header="aclnn_softmax_backward.h", library="nn", doc="the gradient of aclnnSoftmax, from its result",
       dtypes=FLOATS, may_be_an_input="out"),
    Op("aclnnLogSoftmaxBackward", "const aclTensor *gradOutput, const aclTensor *output, int64_t dim, aclTensor *out",
       header="aclnn_logsoftmax_backward.h", library="nn", doc="the gradient of aclnnLogSoftmax, from its result",
       dtypes=FLOATS, may_be_an_input="out"),
    Op("aclnnLayerNorm",
       "const aclTensor *input, const aclIntArray *normalizedShape, const aclTensor *weightOptional, "
       "const aclTensor *biasOptional, double eps, aclTensor *out, aclTensor *meanOutOptional, "
       "aclTensor *rstdOutOptional",
       header="aclnn_layer_norm.h", library="nn",
       doc="input, standardised over its last axes, and its mean and 1 / deviation", dtypes=FLOATS,
       writes="out meanOutOptional rstdOutOptional",
       optional="weightOptional biasOptional meanOutOptional rstdOutOptional", may_be_an_input="out"),
    Op("aclnnLayerNormBackward",
       "const aclTensor *gradOut, const aclTensor *input, const aclIntArray *normalizedShape, const aclTensor *mean, "
       "const aclTensor *rstd, const aclTensor *weightOptional, const aclTensor *biasOptional, "
       "const aclBoolArray *outputMask, aclTensor *gradInputOut, aclTensor *gradWeightOut, aclTensor *gradBiasOut",
       header="aclnn_layer_norm_backward.h", library="nn", doc="the gradients of aclnnLayerNorm", dtypes=FLOATS,
       writes="gradInputOut gradWeightOut gradBiasOut", optional="weightOptional biasOptional",
       only_if={"gradInputOut": "outputMask[0]", "gradWeightOut": "outputMask[1]", "gradBiasOut": "outputMask[2]"},
       may_be_an_input="gradInputOut", shape_only="biasOptional"),
    Op("aclnnGroupNorm",
       "const aclTensor *self, const aclTensor *gamma, const aclTensor *beta, int64_t N, int64_t C, int64_t HxW, "
       "int64_t group, double eps, aclTensor *out, aclTensor *meanOut, aclTensor *rstdOut",
       header="aclnn_group_norm.h", library="nn",
       doc="self, standardised by groups of channels, and their mean and 1 / deviation", dtypes=FLOATS,
       writes="out meanOut rstdOut", optional="gamma beta", may_be_an_input="out"),
    Op("aclnnGroupNormBackward",
       "const aclTensor *gradOut, const aclTensor *input, const aclTensor *mean, const aclTensor *rstd, "
       "const aclTensor *gamma, int64_t N, int64_t C, int64_t HxW, int64_t group, const aclBoolArray *outputMask, "
       "aclTensor *gradInput, aclTensor *gradGammaOut, aclTensor *gradBetaOut",
       header="aclnn_group_norm_backward.h", library="nn", doc="the gradients of aclnnGroupNorm", dtypes=FLOATS,
       writes="gradInput gradGammaOut gradBetaOut", optional="gamma",
       only_if={"gradInput": "outputMask[0]", "gradGammaOut": "outputMask[1]", "gradBetaOut": "outputMask[2]"},
       may_be_an_input="gradInput"),
    Op("aclnnBatchNorm",
       "const aclTensor *input, const aclTensor *weight, const aclTensor *bias, aclTensor *runningMean, "
       "aclTensor *runningVar, bool training, double momentum, double eps, aclTensor *output, aclTensor *saveMean, "
       "aclTensor *saveInvstd",
       header="aclnn_batch_norm.h", library="nn", doc="input, standardised by channel, and in training its statistics",
       dtypes=FLOATS, writes="output saveMean saveInvstd",
       optional="weight bias runningMean runningVar saveMean saveInvstd", updates="runningMean runningVar",
       may_be_an_input="output", absent_on=ASCEND310B),
    Op("aclnnBatchNormBackward",
       "const aclTensor *gradOut, const aclTensor *input, const aclTensor *weight, const aclTensor *runningMean, "
       "const aclTensor *runningVar, const aclTensor *saveMean, const aclTensor *saveInvstd, bool training, "
       "double eps, const aclBoolArray *outputMask, aclTensor *gradInput, aclTensor *gradWeight, aclTensor *gradBias",
       header="aclnn_batch_norm_backward.h", library="nn", doc="the gradients of aclnnBatchNorm", dtypes=FLOATS,
       writes="gradInput gradWeight gradBias", optional="weight runningMean runningVar saveMean saveInvstd",
       only_if={"gradInput": "outputMask[0]", "gradWeight": "outputMask[1]", "gradBias": "outputMask[2]"},
       may_be_an_input="gradInput", absent_on=ASCEND310B),
]  # fmt: skip
