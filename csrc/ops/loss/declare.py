"""Losses and their gradients."""

from declaration import BEFORE_ASCEND950, BF16, FLOAT16, FLOATS, Op

OPERATORS = [
    Op("aclnnMseLoss", "const aclTensor *self, const aclTensor *target, int64_t reduction, aclTensor *out",
       header="aclnn_mse_loss.h", library="nn", doc="(self - target)^2, or its mean or sum", dtypes=FLOATS,
       may_be_an_input="out"),
    Op("aclnnMseLossBackward",
       "const aclTensor *gradOutput, const aclTensor *self, const aclTensor *target, int64_t reduction, "
       "aclTensor *out",
       header="aclnn_mse_loss_backward.h", library="nn", doc="the gradient of aclnnMseLoss", dtypes=FLOATS,
       may_be_an_input="out"),
    Op("aclnnNLLLoss",
       "const aclTensor *self, const aclTensor *target, const aclTensor *weight, int64_t reduction, "
       "int64_t ignoreIndex, aclTensor *out, aclTensor *totalWeightOut",
       header="aclnn_nll_loss.h", library="nn",
       doc="-weight[target] * self[target], or its mean or sum, and the weights' sum", dtypes=FLOATS,
       writes="out totalWeightOut"),
    Op("aclnnNLLLossBackward",
       "const aclTensor *gradOutput, const aclTensor *self, const aclTensor *target, const aclTensor *weight, "
       "int64_t reduction, int64_t ignoreIndex, const aclTensor *totalWeight, aclTensor *out",
       header="aclnn_nll_loss_backward.h", library="nn", doc="the gradient of aclnnNLLLoss", dtypes=FLOATS,
       shape_only="self"),
    Op("aclnnNLLLoss2d",
       "const aclTensor *self, const aclTensor *target, const aclTensor *weight, int64_t reduction, "
       "int64_t ignoreIndex, aclTensor *out, aclTensor *totalWeightOut",
       header="aclnn_nll_loss2d.h", library="nn", doc="aclnnNLLLoss at each pixel", dtypes=FLOATS,
       writes="out totalWeightOut"),
    Op("aclnnNLLLoss2dBackward",
       "const aclTensor *gradOutput, const aclTensor *self, const aclTensor *target, const aclTensor *weight, "
       "int64_t reduction, int64_t ignoreIndex, aclTensor *totalWeight, aclTensor *out",
       header="aclnn_nll_loss2d_backward.h", library="nn", doc="the gradient of aclnnNLLLoss2d", dtypes=FLOATS,
       shape_only="self"),
    Op("aclnnSoftmaxCrossEntropyWithLogits",
       "const aclTensor *features, aclTensor *labels, aclTensor *loss, aclTensor *backprop",
       header="aclnn_softmax_cross_entropy_with_logits.h", library="nn",
       doc="each row's cross entropy with its labels, and the gradient of that", dtypes=FLOATS, writes="loss backprop",
       may_be_an_input="backprop"),
    Op("aclnnAmpUpdateScale",
       "const aclTensor *currentScale, const aclTensor *growthTracker, const aclTensor *foundInf, "
       "double growthFactor, double backoffFactor, int64_t growthInterval, aclTensor *updatedScale, "
       "aclTensor *updatedGrowthTracker",
       header="aclnn_amp_update_scale.h", library="nn",
       doc="the next scale of a mixed-precision loss, and the number of steps since it last changed", dtypes=FLOATS,
       writes="updatedScale updatedGrowthTracker", may_be_an_input="updatedScale updatedGrowthTracker",
       lacks={BEFORE_ASCEND950: FLOAT16 | BF16}),
]  # fmt: skip
