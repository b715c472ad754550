/* The gradients of a convolution. */
#ifndef ACLNN_REF_ACLNNOP_ACLNN_CONVOLUTION_BACKWARD_H
#define ACLNN_REF_ACLNNOP_ACLNN_CONVOLUTION_BACKWARD_H

#include "aclnn/aclnn_base.h"
#include "aclnnop/aclnn_util.h"

#ifdef __cplusplus
extern "C" {
#endif

/**
 * Plans the gradients of aclnnConvolution that outputMask selects: input, weight, bias. The others may be NULL.
 * biasSizes is not read, and may be NULL unless the bias gradient of an empty tensor is wanted. outputPadding is 0
 * unless transposed, and in 3-D below the stride. The other attributes are those of the forward call.
 */
ACLNN_API aclnnStatus aclnnConvolutionBackwardGetWorkspaceSize(
    const aclTensor *gradOutput, const aclTensor *input, const aclTensor *weight, const aclIntArray *biasSizes,
    const aclIntArray *stride, const aclIntArray *padding, const aclIntArray *dilation, bool transposed,
    const aclIntArray *outputPadding, int groups, const aclBoolArray *outputMask, int8_t cubeMathType,
    aclTensor *gradInput, aclTensor *gradWeight, aclTensor *gradBias, uint64_t *workspaceSize,
    aclOpExecutor **executor);

/** Runs what aclnnConvolutionBackwardGetWorkspaceSize planned. */
ACLNN_API aclnnStatus aclnnConvolutionBackward(void *workspace, uint64_t workspaceSize, aclOpExecutor *executor,
                                               aclrtStream stream);

/** Plans all three gradients of aclnnConvTbc. self is the gradient of its output, and of bias only the shape counts. */
ACLNN_API aclnnStatus aclnnConvTbcBackwardGetWorkspaceSize(const aclTensor *self, const aclTensor *input,
                                                           const aclTensor *weight, const aclTensor *bias, int64_t pad,
                                                           int8_t cubeMathType, aclTensor *gradInput,
                                                           aclTensor *gradWeight, aclTensor *gradBias,
                                                           uint64_t *workspaceSize, aclOpExecutor **executor);

/** Runs what aclnnConvTbcBackwardGetWorkspaceSize planned. */
ACLNN_API aclnnStatus aclnnConvTbcBackward(void *workspace, uint64_t workspaceSize, aclOpExecutor *executor,
                                           aclrtStream stream);

#ifdef __cplusplus
}
#endif

#endif
