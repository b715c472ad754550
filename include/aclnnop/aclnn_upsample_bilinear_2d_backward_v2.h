/* The gradient of bilinear resizing. */
#ifndef ACLNN_REF_ACLNNOP_ACLNN_UPSAMPLE_BILINEAR_2D_BACKWARD_V2_H
#define ACLNN_REF_ACLNNOP_ACLNN_UPSAMPLE_BILINEAR_2D_BACKWARD_V2_H

#include "aclnn/aclnn_base.h"
#include "aclnnop/aclnn_util.h"

#ifdef __cplusplus
extern "C" {
#endif

/**
 * Plans the gradient of aclnnUpsampleBilinear2d. outputSize is the (H, W) of gradOut and inputSize the shape of out;
 * both tensors are NCHW, or both NHWC. A scale of 0 or less means the ratio of the sizes, and alignCorners overrides
 * both.
 */
ACLNN_API aclnnStatus aclnnUpsampleBilinear2dBackwardV2GetWorkspaceSize(
    const aclTensor *gradOut, const aclIntArray *outputSize, const aclIntArray *inputSize, bool alignCorners,
    double scalesH, double scalesW, aclTensor *out, uint64_t *workspaceSize, aclOpExecutor **executor);

/** Runs what aclnnUpsampleBilinear2dBackwardV2GetWorkspaceSize planned. */
ACLNN_API aclnnStatus aclnnUpsampleBilinear2dBackwardV2(void *workspace, uint64_t workspaceSize,
                                                        aclOpExecutor *executor, aclrtStream stream);

#ifdef __cplusplus
}
#endif

#endif
