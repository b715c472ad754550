/* The mean and the variance of a line. The variance takes a pass of its own, so nothing cancels. */
#pragma once

#include "kernels/engine/lines.typed.h"
#include "kernels/norm/drift.h"
#include "kernels/norm/line_loops.h"

typedef struct {
    const Number *x, *grad, *weights, *biases;
    const Number *next_x, *next_grad, *next_out; /* fetched while this line is worked on */
    Number *weight_sums, *bias_sums;
    Numbers mean, rstd;
    Numbers weight, bias; /* of a run */
    Numbers shift, slope; /* the means of grad * weight, and of that times rstd^2 * (x - mean) */
} NormLine;

KERNEL_INLINE Numbers deviations(const NormLine *line, int64_t x, int64_t count) {
    return numbers_read(line->x, x, count) - line->mean;
}

KERNEL_INLINE Numbers squared_deviations(const void *context, int64_t x, int64_t count) {
    const NormLine *line = context;
    prefetch(line->next_out, x, NUMBER_DTYPE);
    Numbers deviation = deviations(line, x, count);
    return deviation * deviation;
}

KERNEL_INLINE Numbers plain_deviations(const void *line, int64_t x, int64_t count) {
    return deviations(line, x, count);
}

/* Sets the line's mean, and returns its variance. */
KERNEL_INLINE double find_moments(NormLine *line, int64_t length) {
    line->mean = real(line_sum(array_values, line->x, length) / (double)length);
    for (bool is_corrected = false;; is_corrected = true) {
        double variance = line_sum(squared_deviations, line, length) / (double)length;
        if (is_corrected || !mean_needs_correcting(line->mean[0], variance)) return variance;
        line->mean += real(line_sum(plain_deviations, line, length) / (double)length);
    }
}
