/* The gradient of bilinear resizing, in its older form. */
#ifndef ACLNN_REF_ACLNNOP_ACLNN_UPSAMPLE_BILINEAR_2D_BACKWARD_H
#define ACLNN_REF_ACLNNOP_ACLNN_UPSAMPLE_BILINEAR_2D_BACKWARD_H

#include "aclnn/aclnn_base.h"
#include "aclnnop/aclnn_util.h"

#ifdef __cplusplus
extern "C" {
#endif

/**
 * Plans what aclnnUpsampleBilinear2dBackwardV2 does, except that most products ignore the scales and lack BF16.
 */
ACLNN_API aclnnStatus aclnnUpsampleBilinear2dBackwardGetWorkspaceSize(
    const aclTensor *gradOut, const aclIntArray *outputSize, const aclIntArray *inputSize, bool alignCorners,
    double scalesH, double scalesW, aclTensor *out, uint64_t *workspaceSize, aclOpExecutor **executor);

/** Runs what aclnnUpsampleBilinear2dBackwardGetWorkspaceSize planned. */
ACLNN_API aclnnStatus aclnnUpsampleBilinear2dBackward(void *workspace, uint64_t workspaceSize, aclOpExecutor *executor,
                                                      aclrtStream stream);

#ifdef __cplusplus
}
#endif

#endif
