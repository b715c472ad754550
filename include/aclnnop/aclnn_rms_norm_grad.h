/* The gradients of RMS normalisation. */
#ifndef ACLNN_REF_ACLNNOP_ACLNN_RMS_NORM_GRAD_H
#define ACLNN_REF_ACLNNOP_ACLNN_RMS_NORM_GRAD_H

#include "aclnn/aclnn_base.h"
#include "aclnnop/aclnn_util.h"

#ifdef __cplusplus
extern "C" {
#endif

/**
 * Plans the gradients of aclnnRmsNorm from the rstd that it returned, whose trailing 1s may be left off.
 * rstd and dgammaOut are always FLOAT.
 */
ACLNN_API aclnnStatus aclnnRmsNormGradGetWorkspaceSize(const aclTensor *dy, const aclTensor *x, const aclTensor *rstd,
                                                       const aclTensor *gamma, const aclTensor *dxOut,
                                                       const aclTensor *dgammaOut, uint64_t *workspaceSize,
                                                       aclOpExecutor **executor);

/** Runs what aclnnRmsNormGradGetWorkspaceSize planned. */
ACLNN_API aclnnStatus aclnnRmsNormGrad(void *workspace, uint64_t workspaceSize, aclOpExecutor *executor,
                                       aclrtStream stream);

#ifdef __cplusplus
}
#endif

#endif
