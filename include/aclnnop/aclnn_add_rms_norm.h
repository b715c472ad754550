/* A residual sum and its RMS normalisation. */
#ifndef ACLNN_REF_ACLNNOP_ACLNN_ADD_RMS_NORM_H
#define ACLNN_REF_ACLNNOP_ACLNN_ADD_RMS_NORM_H

#include "aclnn/aclnn_base.h"
#include "aclnnop/aclnn_util.h"

#ifdef __cplusplus
extern "C" {
#endif

/**
 * Plans aclnnInplaceAddRmsNorm with separate outputs: xOut gets the sum and yOut its normalisation.
 * rstdOut may be NULL, alone or with xOut, for 16-bit tensors and a gamma of shape (1, last extent).
 */
ACLNN_API aclnnStatus aclnnAddRmsNormGetWorkspaceSize(const aclTensor *x1, const aclTensor *x2, const aclTensor *gamma,
                                                      double epsilon, aclTensor *yOut, aclTensor *rstdOut,
                                                      aclTensor *xOut, uint64_t *workspaceSize,
                                                      aclOpExecutor **executor);

/** Runs what aclnnAddRmsNormGetWorkspaceSize planned. */
ACLNN_API aclnnStatus aclnnAddRmsNorm(void *workspace, uint64_t workspaceSize, aclOpExecutor *executor,
                                      aclrtStream stream);

#ifdef __cplusplus
}
#endif

#endif
