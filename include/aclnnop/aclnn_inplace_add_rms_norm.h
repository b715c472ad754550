/* A residual sum and its RMS normalisation, in place. */
#ifndef ACLNN_REF_ACLNNOP_ACLNN_INPLACE_ADD_RMS_NORM_H
#define ACLNN_REF_ACLNNOP_ACLNN_INPLACE_ADD_RMS_NORM_H

#include "aclnn/aclnn_base.h"
#include "aclnnop/aclnn_util.h"

#ifdef __cplusplus
extern "C" {
#endif

/**
 * Plans x2Ref = s = x1Ref + x2Ref, rstdOut = 1 / sqrt(mean(s * s) + epsilon) and x1Ref = s * rstdOut * gamma.
 * The mean runs over the trailing axes that gamma covers; rstdOut is FLOAT and has extent 1 on those.
 */
ACLNN_API aclnnStatus aclnnInplaceAddRmsNormGetWorkspaceSize(aclTensor *x1Ref, aclTensor *x2Ref, const aclTensor *gamma,
                                                             double epsilon, const aclTensor *rstdOut,
                                                             uint64_t *workspaceSize, aclOpExecutor **executor);

/** Runs what aclnnInplaceAddRmsNormGetWorkspaceSize planned. */
ACLNN_API aclnnStatus aclnnInplaceAddRmsNorm(void *workspace, uint64_t workspaceSize, aclOpExecutor *executor,
                                             aclrtStream stream);

#ifdef __cplusplus
}
#endif

#endif
