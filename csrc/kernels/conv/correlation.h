/* The one problem that every kind of convolution is reduced to: a dense, grouped correlation over four axes. */
#pragma once

#include "kernels/conv/geometry.h"
#include "kernels/engine/job.h"
#include "kernels/engine/multiply.h"

/* The batch, which is an axis with one tap, and the three spatial axes. */
enum { FIRST_SPATIAL_AXIS = 1, AXES = FIRST_SPATIAL_AXIS + CONV_SPATIAL };

/*
 * Tap t of output q reads input origin + q * stride + t * dilation, or zero outside the inputs. A step is the distance
 * in memory between neighbours, in elements.
 */
typedef struct {
    int64_t inputs, outputs, taps;
    int64_t origin, stride, dilation; /* dilation may be negative */
    int64_t input_step, output_step, weight_step;
} ConvAxis;

/* An axis on which each output reads the input at its own position, as the batch does. */
static inline ConvAxis pointwise_axis(int64_t extent, int64_t input_step, int64_t output_step) {
    return (ConvAxis){.inputs = extent,
                      .outputs = extent,
                      .taps = 1,
                      .stride = 1,
                      .dilation = 1,
                      .input_step = input_step,
                      .output_step = output_step};
}

/*
 * Neighbouring outputs of a transposed convolution often read the same inputs with different taps. They are then
 * computed as `count` rows per channel, and interleaved along the last axis when stored. The first output along that
 * axis has only the members from `first` on, and the last one only those below `end`.
 */
typedef struct {
    int64_t count, first, end;
    int64_t output_step, weight_step;
} Fan;

enum { MAX_FAN = 512 };

static const Fan NO_FAN = {.count = 1, .end = 1};

/* Of a view only data, dtype and size matter here, and the bias's one stride. */
typedef struct {
    const View *view;
    int64_t offset, group_step, channel_step, row_step;
} ConvOperand;

/* Each output is one fused chain over its group's channels and, within each, the taps in row-major order. */
typedef struct {
    int64_t groups, channels, rows; /* input and output channels per group */
    ConvAxis axes[AXES];
    Fan fan;
    ConvOperand input, weight, output;
    const View *bias;
    ConvRoundings roundings;
} Correlation;
