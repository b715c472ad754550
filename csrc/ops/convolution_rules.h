/* The shapes and the arithmetic that aclnnConvolution and aclnnConvolutionBackward share. */
#pragma once

#include "kernels/conv/conv.h"
#include "ops/checks.h"

/* The forward call's arguments; backward, `output` is gradOutput. */
typedef struct {
    const Operand *input, *weight, *output;
    Ints stride, padding, dilation, output_padding;
    bool transposed;
    int64_t groups;
    int cube_math_type;
    View x, w, y; /* input, weight and output with the channels on axis 1, once their formats are checked */
} ConvArguments;

#define BIAS_DTYPES (BIT(ACL_FLOAT) | BIT(ACL_FLOAT16) | BIT(ACL_BF16))
#define BIAS_FORMATS (BIT(ACL_FORMAT_ND) | BIT(ACL_FORMAT_NCL) | BIT(ACL_FORMAT_NCHW) | BIT(ACL_FORMAT_NCDHW))

void conv_declare_attributes(Call *call, ConvArguments *a, const aclIntArray *stride, const aclIntArray *padding,
                             const aclIntArray *dilation);

/* Dtypes, ranks, array lengths and formats. */
bool conv_check_layout(Call *call, ConvArguments *a, EnumSet dtypes, bool allows_ndhwc);

/* Kernel, strides, groups and the output's shape. */
bool conv_check_geometry(Call *call, const ConvArguments *a);

/* The bias, or its gradient. */
bool conv_check_bias(Call *call, const ConvArguments *a, const Operand *bias);

int conv_spatial_rank(const ConvArguments *a);
int64_t conv_padding_before(const ConvArguments *a, int spatial_axis);

/* dilation * (kernel - 1) + 1, once the geometry is checked. */
int64_t conv_kernel_span(const ConvArguments *a, int spatial_axis);

ConvGeometry conv_geometry(const ConvArguments *a);

/* The view as the kernels take it: (N, C, D, H, W). */
View conv_view(const View *view, bool channels_last);

typedef struct {
    aclDataType dtype; /* FLOAT for HF32 */
    Rounding operands, sum;
} ComputeType;

aclDataType promoted_dtype(aclDataType a, aclDataType b);
bool conv_choose_compute_type(Call *call, const ConvArguments *a, aclDataType promoted, int highest_mode,
                              ComputeType *compute);

/* All but the bias's. */
ConvRoundings conv_roundings(const Call *call, ComputeType compute, aclDataType input, aclDataType weight,
                             aclDataType output);
