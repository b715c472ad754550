/* Bilinear resizing. */
#ifndef ACLNN_REF_ACLNNOP_ACLNN_UPSAMPLE_BILINEAR_2D_H
#define ACLNN_REF_ACLNNOP_ACLNN_UPSAMPLE_BILINEAR_2D_H

#include "aclnn/aclnn_base.h"
#include "aclnnop/aclnn_util.h"

#ifdef __cplusplus
extern "C" {
#endif

/**
 * Plans the resizing of an NCHW or NHWC tensor to outputSize (H, W). A scale of 0 means the ratio of the sizes, and
 * alignCorners overrides both scales. DOUBLE needs NHWC.
 */
ACLNN_API aclnnStatus aclnnUpsampleBilinear2dGetWorkspaceSize(const aclTensor *self, const aclIntArray *outputSize,
                                                              bool alignCorners, double scalesH, double scalesW,
                                                              aclTensor *out, uint64_t *workspaceSize,
                                                              aclOpExecutor **executor);

/** Runs what aclnnUpsampleBilinear2dGetWorkspaceSize planned. */
ACLNN_API aclnnStatus aclnnUpsampleBilinear2d(void *workspace, uint64_t workspaceSize, aclOpExecutor *executor,
                                              aclrtStream stream);

#ifdef __cplusplus
}
#endif

#endif
