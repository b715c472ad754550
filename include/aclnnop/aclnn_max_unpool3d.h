/* The partial inverse of 3-D max pooling. */
#ifndef ACLNN_REF_ACLNNOP_ACLNN_MAX_UNPOOL3D_H
#define ACLNN_REF_ACLNNOP_ACLNN_MAX_UNPOOL3D_H

#include "aclnn/aclnn_base.h"
#include "aclnnop/aclnn_util.h"

#ifdef __cplusplus
extern "C" {
#endif

/**
 * Plans outRef = 0, then outRef[n, c, indices[n, c, i]] = self[n, c, i] with the last three axes flattened; of repeated
 * indices the last wins. indices is INT64 or INT32, and outRef is contiguous. stride and padding are only checked.
 * An index out of range makes phase two give 161002.
 */
ACLNN_API aclnnStatus aclnnMaxUnpool3dGetWorkspaceSize(const aclTensor *self, const aclTensor *indices,
                                                       const aclIntArray *outputSize, const aclIntArray *stride,
                                                       const aclIntArray *padding, aclTensor *outRef,
                                                       uint64_t *workspaceSize, aclOpExecutor **executor);

/** Runs what aclnnMaxUnpool3dGetWorkspaceSize planned. */
ACLNN_API aclnnStatus aclnnMaxUnpool3d(void *workspace, uint64_t workspaceSize, aclOpExecutor *executor,
                                       aclrtStream stream);

#ifdef __cplusplus
}
#endif

#endif
