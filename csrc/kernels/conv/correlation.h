/* The one problem that every kind of convolution is reduced to: a dense, grouped correlation over four axes. */
#pragma once

#include "kernels/conv/geometry.h"
#include "kernels/engine/job.h"
#include "kernels/engine/multiply.h"

/* The batch, which is an axis with one tap, and the three spatial axes. */
enum { FIRST_SPATIAL_AXIS = 1, AXES = FIRST_SPATIAL_AXIS + CONV_SPATIAL };

/*
 * Neighbouring outputs of a transposed convolution read the same inputs with different weights. They count as one
 * output with several members: member m of output q is element q * members + m, and its tap t has weight
 * t * members + m. At the ends some of those do not exist, and a weight that does not exist makes no term.
 */
typedef struct {
    int64_t members;
    int64_t without_first_tap; /* the first so many members */
    int64_t without_last_tap;  /* the last so many, */
    int64_t past_the_end;      /* and the last so many of the last output */
} Fan;

enum { MAX_FAN = 512 };

/*
 * Tap t of output q reads input origin + q * stride + t * dilation, or zero outside the inputs. A field named *_stride
 * is the distance in memory between neighbours, in elements.
 */
typedef struct {
    int64_t inputs, outputs, taps;
    int64_t origin, stride, dilation; /* dilation may be negative */
    int64_t input_stride, output_stride, weight_stride;
    Fan fan;
} ConvAxis;

/* An axis on which each output reads the input at its own position, as the batch does. */
static inline ConvAxis pointwise_axis(int64_t extent, int64_t input_stride, int64_t output_stride) {
    return (ConvAxis){.inputs = extent,
                      .outputs = extent,
                      .taps = 1,
                      .stride = 1,
                      .dilation = 1,
                      .input_stride = input_stride,
                      .output_stride = output_stride,
                      .fan.members = 1};
}

/* The outputs at which a tap reads the input. */
static inline Range reached_outputs(const ConvAxis *axis, int64_t tap) {
    int64_t start = axis->origin + tap * axis->dilation, first = ceil_div(-start, axis->stride);
    return range_overlap((Range){0, axis->outputs},
                         (Range){first, ceil_div(axis->inputs - start, axis->stride) - first});
}

/* The taps that do not stay on one side of the input at all of these outputs. */
static inline Range reaching_taps(const ConvAxis *axis, Range outputs) {
    int64_t low = axis->origin + outputs.first * axis->stride, high = low + (outputs.count - 1) * axis->stride;
    int64_t spacing = max64(abs64(axis->dilation), 1);
    int64_t first = ceil_div(axis->dilation > 0 ? -high : low - axis->inputs + 1, spacing);
    int64_t end = ceil_div(axis->dilation > 0 ? axis->inputs - low : high + 1, spacing);
    return range_overlap((Range){0, axis->taps}, (Range){first, end - first});
}

/* The weights that exist for some taps. */
static inline Range weights_of(const ConvAxis *axis, Range taps) {
    int64_t first = taps.first == 0 ? axis->fan.without_first_tap : taps.first * axis->fan.members;
    int64_t end = range_end(taps) * axis->fan.members;
    return (Range){first, end - first - (range_end(taps) == axis->taps ? axis->fan.without_last_tap : 0)};
}

/* The most taps that any member has, among the first so many. */
static inline int64_t member_taps(const ConvAxis *axis, int64_t taps) {
    if (axis->fan.members == 1) return taps;
    return min64(taps, ceil_div(weights_of(axis, (Range){0, axis->taps}).count, axis->fan.members));
}

/* Of a view only data, dtype and size matter here, and the bias's one stride. */
typedef struct {
    const View *view;
    int64_t offset, group_stride, channel_stride, row_stride;
} ConvOperand;

/* Terms that follow each other in a sum: of the channels and the axes, outer ones have one and inner ones all. */
typedef struct {
    int64_t channels, taps[AXES];
} TermCounts;

/* Each output sums over its group's channels and, within each, the taps in row-major order. */
typedef struct {
    int64_t groups, channels, rows; /* input and output channels per group */
    ConvAxis axes[AXES];
    TermCounts chain; /* what one fused chain covers */
    bool is_long;     /* a sum has several chains */
    ConvOperand input, weight, output;
    const View *bias;
    bool groups_share_bias;
    ConvRoundings roundings;
} Correlation;

static inline bool is_in_doubles(const Correlation *problem) {
    return problem->output.view->dtype == ACL_DOUBLE;
}

static inline int64_t members_of(const Correlation *problem) {
    int64_t members = 1;
    for (int a = 0; a < AXES; a++) members *= problem->axes[a].fan.members;
    return members;
}
