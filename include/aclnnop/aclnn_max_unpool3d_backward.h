/* The gradient of 3-D max unpooling. */
#ifndef ACLNN_REF_ACLNNOP_ACLNN_MAX_UNPOOL3D_BACKWARD_H
#define ACLNN_REF_ACLNNOP_ACLNN_MAX_UNPOOL3D_BACKWARD_H

#include "aclnn/aclnn_base.h"
#include "aclnnop/aclnn_util.h"

#ifdef __cplusplus
extern "C" {
#endif

/**
 * Plans out[n, c, i] = gradOutput[n, c, indices[n, c, i]], with the last three axes flattened. indices is INT64, and
 * out is contiguous. self, stride and padding are only checked. An index out of range makes phase two give 161002.
 */
ACLNN_API aclnnStatus aclnnMaxUnpool3dBackwardGetWorkspaceSize(const aclTensor *gradOutput, const aclTensor *self,
                                                               const aclTensor *indices, const aclIntArray *outputSize,
                                                               const aclIntArray *stride, const aclIntArray *padding,
                                                               aclTensor *out, uint64_t *workspaceSize,
                                                               aclOpExecutor **executor);

/** Runs what aclnnMaxUnpool3dBackwardGetWorkspaceSize planned. */
ACLNN_API aclnnStatus aclnnMaxUnpool3dBackward(void *workspace, uint64_t workspaceSize, aclOpExecutor *executor,
                                               aclrtStream stream);

#ifdef __cplusplus
}
#endif

#endif
