/* What a convolution is, apart from its tensors. */
#pragma once

#include "kernels/engine/convert.h"

enum { CONV_SPATIAL = 3, CONV_RANK = 2 + CONV_SPATIAL };

/* Every convolution is 3-D here: tensors are (N, C, D, H, W), with unit axes in front of the real ones. */
typedef struct {
    int64_t stride[CONV_SPATIAL], dilation[CONV_SPATIAL];
    int64_t padding[CONV_SPATIAL]; /* before each axis; the output's extent implies the padding after it */
    int64_t groups;
    bool transposed;
} ConvGeometry;

/* Arithmetic is in FLOAT, and these roundings around it make up a device's compute type. DOUBLE tensors have none. */
typedef struct {
    Rounding input, weight, bias, sum;
    bool late_bias;      /* the bias is added to the rounded sum, */
    Rounding biased_sum; /* and the result is rounded again */
    Rounding output;     /* beyond what storing it does */
} ConvRoundings;
