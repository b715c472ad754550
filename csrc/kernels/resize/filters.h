/*
 * Resizing by a filter along each axis in turn, with a plane or volume of DOUBLE as the line. An output is a weighted
 * sum of some neighbouring inputs, and the gradient spreads it over those with the same weights.
 */
#pragma once

#include "kernels/engine/lines.h"

enum { FILTERED_AXES = 3 };

/* The smoothed ones widen with the step, so that shrinking does not alias. All are ATen's. */
typedef enum { NEAREST, NEAREST_CENTRE, LINEAR, CUBIC, SMOOTHED_LINEAR, SMOOTHED_CUBIC } Filter;

typedef struct {
    int64_t original, resized; /* neither is 0 */
    double step;               /* in the original, from one resized position to the next; from 0 to 2^62 */
} FilterAxis;

typedef struct {
    Filter filter;
    bool aligns_corners, is_gradient;
    int axis_count;
    FilterAxis axes[FILTERED_AXES];
} Filtering;

LineLoop filter_loop;
int64_t filter_scratch_values(const Filtering *filtering);

/* The cubic convolution kernel at a distance from its centre, for the slope `a` that it has at 1. */
static inline double cubic_weight(double distance, double a) {
    if (distance <= 1) return ((a + 2) * distance - (a + 3)) * distance * distance + 1;
    return distance < 2 ? (((distance - 5) * distance + 8) * distance - 4) * a : 0;
}
