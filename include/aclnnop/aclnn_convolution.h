/* Convolution in one to three dimensions, plain or transposed. */
#ifndef ACLNN_REF_ACLNNOP_ACLNN_CONVOLUTION_H
#define ACLNN_REF_ACLNNOP_ACLNN_CONVOLUTION_H

#include "aclnn/aclnn_base.h"
#include "aclnnop/aclnn_util.h"

#ifdef __cplusplus
extern "C" {
#endif

/**
 * Plans output = input * weight + bias, on NCL, NCHW or NCDHW tensors with any strides.
 * weight is [C_out, C_in / groups, K...], or [C_in, C_out / groups, K...] when transposed. bias may be NULL, and so may
 * outputPadding unless transposed. padding has one value per axis, or a before and an after for each (2-D, and forward
 * 1-D). cubeMathType: 0 keeps the dtype, 1 and 3 compute FLOAT as HF32, 2 computes in FLOAT16.
 */
ACLNN_API aclnnStatus aclnnConvolutionGetWorkspaceSize(const aclTensor *input, const aclTensor *weight,
                                                       const aclTensor *bias, const aclIntArray *stride,
                                                       const aclIntArray *padding, const aclIntArray *dilation,
                                                       bool transposed, const aclIntArray *outputPadding,
                                                       const int64_t groups, aclTensor *output, int8_t cubeMathType,
                                                       uint64_t *workspaceSize, aclOpExecutor **executor);

/** Runs what aclnnConvolutionGetWorkspaceSize planned. */
ACLNN_API aclnnStatus aclnnConvolution(void *workspace, const uint64_t workspaceSize, aclOpExecutor *executor,
                                       aclrtStream stream);

/** Plans a 2-D convolution with a group for each channel of self. kernelSize repeats weight's last two extents. */
ACLNN_API aclnnStatus aclnnConvDepthwise2dGetWorkspaceSize(const aclTensor *self, const aclTensor *weight,
                                                           const aclIntArray *kernelSize, const aclTensor *bias,
                                                           const aclIntArray *stride, const aclIntArray *padding,
                                                           const aclIntArray *dilation, aclTensor *out,
                                                           int8_t cubeMathType, uint64_t *workspaceSize,
                                                           aclOpExecutor **executor);

/** Runs what aclnnConvDepthwise2dGetWorkspaceSize planned. */
ACLNN_API aclnnStatus aclnnConvDepthwise2d(void *workspace, uint64_t workspaceSize, aclOpExecutor *executor,
                                           aclrtStream stream);

/** Plans a 1-D convolution of self [time, batch, C_in] with weight [K, C_in, C_out]. pad applies to both ends. */
ACLNN_API aclnnStatus aclnnConvTbcGetWorkspaceSize(const aclTensor *self, const aclTensor *weight,
                                                   const aclTensor *bias, int64_t pad, aclTensor *output,
                                                   int8_t cubeMathType, uint64_t *workspaceSize,
                                                   aclOpExecutor **executor);

/** Runs what aclnnConvTbcGetWorkspaceSize planned. */
ACLNN_API aclnnStatus aclnnConvTbc(void *workspace, uint64_t workspaceSize, aclOpExecutor *executor,
                                   aclrtStream stream);

#ifdef __cplusplus
}
#endif

#endif
