/* Copying a weight into the FRACTAL_NZ format, or out of it. */
#ifndef ACLNN_REF_ACLNNOP_ACLNN_NPU_FORMAT_CAST_H
#define ACLNN_REF_ACLNNOP_ACLNN_NPU_FORMAT_CAST_H

#include "aclnn/aclnn_base.h"
#include "aclnnop/aclnn_util.h"

#ifdef __cplusplus
extern "C" {
#endif

/**
 * The storage shape that the tensor has in dstFormat, which is FRACTAL_NZ or a plain format such as ND.
 *
 * @param[in] additionalDtype The dtype whose blocks it is to have, or -1 for its own.
 * @param[out] dstShape An array that the caller frees, as that of aclGetViewShape.
 * @param[out] actualFormat It gets dstFormat.
 */
ACLNN_API aclnnStatus aclnnNpuFormatCastCalculateSizeAndFormat(const aclTensor *srcTensor, const int dstFormat,
                                                               int additionalDtype, int64_t **dstShape,
                                                               uint64_t *dstShapeSize, int *actualFormat);

/** Plans a copy between two contiguous tensors of one shape and dtype, each in the format of its descriptor. */
ACLNN_API aclnnStatus aclnnNpuFormatCastGetWorkspaceSize(const aclTensor *srcTensor, aclTensor *dstTensor,
                                                         uint64_t *workspaceSize, aclOpExecutor **executor);

/** Runs what aclnnNpuFormatCastGetWorkspaceSize planned. */
ACLNN_API aclnnStatus aclnnNpuFormatCast(void *workspace, uint64_t workspaceSize, aclOpExecutor *executor,
                                         aclrtStream stream);

#ifdef __cplusplus
}
#endif

#endif
