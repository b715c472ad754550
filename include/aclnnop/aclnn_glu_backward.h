/* The gradient of the gated linear unit. */
#ifndef ACLNN_REF_ACLNNOP_ACLNN_GLU_BACKWARD_H
#define ACLNN_REF_ACLNNOP_ACLNN_GLU_BACKWARD_H

#include "aclnn/aclnn_base.h"
#include "aclnnop/aclnn_util.h"

#ifdef __cplusplus
extern "C" {
#endif

/**
 * Plans the gradient of aclnnGlu. gradOut has the shape of self with dim halved; out has the shape of self, and may
 * be self. All three share FLOAT, FLOAT16, BF16 or DOUBLE.
 */
ACLNN_API aclnnStatus aclnnGluBackwardGetWorkspaceSize(const aclTensor *gradOut, const aclTensor *self, int64_t dim,
                                                       const aclTensor *out, uint64_t *workspaceSize,
                                                       aclOpExecutor **executor);

/** Runs what aclnnGluBackwardGetWorkspaceSize planned. */
ACLNN_API aclnnStatus aclnnGluBackward(void *workspace, uint64_t workspaceSize, aclOpExecutor *executor,
                                       aclrtStream stream);

#ifdef __cplusplus
}
#endif

#endif
