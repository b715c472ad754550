/* Weights in the FRACTAL_NZ format. */
#ifndef ACLNN_REF_ACLNNOP_ACLNN_TRANS_MATMUL_WEIGHT_H
#define ACLNN_REF_ACLNNOP_ACLNN_TRANS_MATMUL_WEIGHT_H

#include "aclnn/aclnn_base.h"
#include "aclnnop/aclnn_util.h"

#ifdef __cplusplus
extern "C" {
#endif

/** The elements, not bytes, that a FLOAT16 weight of this shape takes once it is padded to whole blocks. */
ACLNN_API aclnnStatus aclnnCalculateMatmulWeightSize(const aclIntArray *tensorShape, uint64_t *weightTensorSize);

/** The same for any dtype. */
ACLNN_API aclnnStatus aclnnCalculateMatmulWeightSizeV2(const aclIntArray *tensorShape, aclDataType dataType,
                                                       uint64_t *weightTensorSize);

/** Plans rewriting a contiguous weight in place as FRACTAL_NZ, and gives its descriptor that format at once. */
ACLNN_API aclnnStatus aclnnTransMatmulWeightGetWorkspaceSize(aclTensor *mmWeightRef, uint64_t *workspaceSize,
                                                             aclOpExecutor **executor);

/** Runs what aclnnTransMatmulWeightGetWorkspaceSize planned. */
ACLNN_API aclnnStatus aclnnTransMatmulWeight(void *workspace, uint64_t workspaceSize, aclOpExecutor *executor,
                                             aclrtStream stream);

#ifdef __cplusplus
}
#endif

#endif
