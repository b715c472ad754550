/* The gated linear unit. */
#ifndef ACLNN_REF_ACLNNOP_ACLNN_GLU_H
#define ACLNN_REF_ACLNNOP_ACLNN_GLU_H

#include "aclnn/aclnn_base.h"
#include "aclnnop/aclnn_util.h"

#ifdef __cplusplus
extern "C" {
#endif

/**
 * Plans out = a * sigmoid(b), where a and b are the two halves of self along dim. out may differ in dtype.
 */
ACLNN_API aclnnStatus aclnnGluGetWorkspaceSize(const aclTensor *self, int64_t dim, const aclTensor *out,
                                               uint64_t *workspaceSize, aclOpExecutor **executor);

/** Runs what aclnnGluGetWorkspaceSize planned. */
ACLNN_API aclnnStatus aclnnGlu(void *workspace, uint64_t workspaceSize, aclOpExecutor *executor, aclrtStream stream);

#ifdef __cplusplus
}
#endif

#endif
