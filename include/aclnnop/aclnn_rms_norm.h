/* RMS normalisation. */
#ifndef ACLNN_REF_ACLNNOP_ACLNN_RMS_NORM_H
#define ACLNN_REF_ACLNNOP_ACLNN_RMS_NORM_H

#include "aclnn/aclnn_base.h"
#include "aclnnop/aclnn_util.h"

#ifdef __cplusplus
extern "C" {
#endif

/**
 * Plans rstdOut = 1 / sqrt(mean(x * x) + epsilon) and yOut = x * rstdOut * gamma, over the trailing axes that gamma
 * covers. gamma has the dtype of x, or FLOAT. rstdOut needs an element per row; each extent is 1 or that of x.
 */
ACLNN_API aclnnStatus aclnnRmsNormGetWorkspaceSize(const aclTensor *x, const aclTensor *gamma, double epsilon,
                                                   const aclTensor *yOut, const aclTensor *rstdOut,
                                                   uint64_t *workspaceSize, aclOpExecutor **executor);

/** Runs what aclnnRmsNormGetWorkspaceSize planned. */
ACLNN_API aclnnStatus aclnnRmsNorm(void *workspace, uint64_t workspaceSize, aclOpExecutor *executor,
                                   aclrtStream stream);

#ifdef __cplusplus
}
#endif

#endif
