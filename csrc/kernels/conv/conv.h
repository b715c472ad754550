/* Convolution and its gradients over whole tensors. */
#pragma once

#include "kernels/kernels.h"
#include "kernels/workers.h"

enum { CONV_SPATIAL = 3, CONV_RANK = 2 + CONV_SPATIAL };

/* Every convolution is 3-D here: tensors are (N, C, D, H, W), with unit axes in front of the real ones. */
typedef struct {
    int64_t stride[CONV_SPATIAL], dilation[CONV_SPATIAL];
    int64_t padding[CONV_SPATIAL]; /* before each axis; the output's extent implies the padding after it */
    int64_t groups;
    bool transposed;
} ConvGeometry;

/* Products and sums are FLOAT. These roundings around them make up a product's compute type. */
typedef struct {
    Rounding input, weight, bias, sum;
    bool late_bias;      /* the bias is added to the rounded sum, */
    Rounding biased_sum; /* and the result is rounded again */
    Rounding output;     /* beyond what storing it does */
} ConvRoundings;

/* Bytes for any of the functions below. `weight` is NULL for the weight gradient, which needs no copy of it. */
int64_t conv_workspace(int threads, const View *weight);

/* `output` is not empty; `bias` may be NULL. Plain and transposed convolution are each other's input gradients. */
void convolve(Workers workers, const ConvGeometry *geometry, const ConvRoundings *roundings, const View *input,
              const View *weight, const View *bias, const View *output);

/* The weight gradient of the plain convolution of `input` that gives `output`. `gradient` is not empty. */
void conv_weight_gradient(Workers workers, const ConvGeometry *geometry, const ConvRoundings *roundings,
                          const View *input, const View *output, const View *gradient);

/* Sums all axes of `output` but the channels. */
void conv_bias_gradient(Workers workers, const View *output, Rounding rounding, const View *gradient);
