/* The shapes and the arithmetic that aclnnConvolution and aclnnConvolutionBackward share. */
#pragma once

#include "kernels/conv/conv.h"
#include "ops/shared/checks.h"
#include "ops/shared/cube.h"

/* The forward call's arguments; backward, `output` is gradOutput. */
typedef struct {
    const Operand *input, *weight, *output;
    Ints stride, padding, dilation, output_padding;
    bool transposed;
    int64_t groups;
    int cube_math_type;
    int64_t output_slack; /* how much longer than the attributes give the output may be, on each spatial axis */
    View x, w, y;         /* input, weight and output with the channels on axis 1, once their formats are checked */
} Convolution;

/* The arguments of the operator and of its gradient have these fields in common. */
#define CONVOLUTION_OF(a, result)                                                                                      \
    ((Convolution){.input = (a)->input,                                                                                \
                   .weight = (a)->weight,                                                                              \
                   .output = (result),                                                                                 \
                   .stride = (a)->stride,                                                                              \
                   .padding = (a)->padding,                                                                            \
                   .dilation = (a)->dilation,                                                                          \
                   .output_padding = (a)->output_padding,                                                              \
                   .transposed = (a)->transposed,                                                                      \
                   .groups = (a)->groups,                                                                              \
                   .cube_math_type = (int)(a)->cube_math_type})

static inline bool is_8_bit(aclDataType dtype) {
    return dtype_size(dtype) == 1;
}

/* Dtypes, ranks, and the lengths of stride, padding and dilation. */
bool conv_check_layout(Call *call, const Convolution *a, EnumSet dtypes);

/* NCL, NCHW or NCDHW, by the tensor's rank. */
aclFormat conv_plain_format(const Operand *tensor);

/* Strides, dilations, groups and channels. */
bool conv_check_attributes(Call *call, const Convolution *a);

/* The kernel and the output's shape, once the attributes are checked. */
bool conv_check_geometry(Call *call, const Convolution *a);

/* Whether the output has the shape that the other arguments give. This never refuses the call. */
bool conv_output_fits(const Convolution *a);

/* The bias, or its gradient. */
bool conv_check_bias(Call *call, const Convolution *a, const Operand *bias, EnumSet dtypes);

int conv_spatial_rank(const Convolution *a);
int64_t conv_padding_before(const Convolution *a, int spatial_axis);

/* dilation * (kernel - 1) + 1, once the geometry is checked. */
int64_t conv_kernel_span(const Convolution *a, int spatial_axis);

ConvGeometry conv_geometry(const Convolution *a);

/* A view with the channels on axis 1, as the kernels take it: (N, C, D, H, W). */
View conv_view(const View *view);

aclDataType conv_promoted_dtype(aclDataType a, aclDataType b);

/* All but the bias's. */
ConvRoundings conv_roundings(const Call *call, ComputeType compute, aclDataType input, aclDataType weight,
                             aclDataType output);
