/* Samples images at any places, with one image of DOUBLE as the line. Its channels come last. The rules are ATen's. */
#pragma once

#include "kernels/engine/lines.h"

enum { SAMPLED_AXES = 3 };

typedef enum { SAMPLE_LINEAR, SAMPLE_NEAREST, SAMPLE_CUBIC } SamplingMode; /* the last only in two dimensions */
typedef enum { PAD_WITH_ZEROS, PAD_WITH_BORDER, PAD_BY_REFLECTION } SamplingPadding;

typedef struct {
    SamplingMode mode;
    SamplingPadding padding;
    bool aligns_corners;
    bool has_float_places; /* they are rounded as in ATen's FLOAT arithmetic, which also settles ties */
    int axis_count;
    int64_t extents[SAMPLED_AXES]; /* in the order of a point's coordinates, so the width comes first */
    int64_t channels, points;
} Sampling;

/* image, grid; samples */
LineLoop sampling_loop;

/* image, grid, the gradient of the samples; that of the image, that of the grid */
LineLoop sampling_gradient_loop;
