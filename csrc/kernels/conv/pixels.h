/*
 * Depthwise convolution of a channels-last input, which is read where it lies. The lanes run over the groups, as the
 * memory does, and a tap over padding multiplies zeros. Each sum has the terms and the order of the multiply engine.
 */
#pragma once

#include "kernels/conv/multiplying.h"

enum { TILE_PIXELS = 6, OVER_PADDING = -1 };

/* Offsets, for the first pixel of a run. */
typedef struct {
    int64_t input; /* or OVER_PADDING */
    int64_t weight;
} Tap;

/* Neighbouring outputs of one line that meet the padding with the same taps. */
typedef struct {
    const void *input;
    aclDataType dtype;
    const float *weights, *biases; /* whole vectors; the second may be NULL */
    float *sums;
    const Tap *taps;
    int64_t tap_count, pixels, groups;
    int64_t input_stride, sum_stride; /* from one pixel to the next */
    int64_t line_taps, fresh_lines;   /* the last so many lines of taps read input that is not cached yet */
    bool resume;
} PixelRun;

typedef void PixelLoop(const PixelRun *run);
PixelLoop EACH_ISA(pixel_loop);

bool can_read_input(const Correlation *problem);

/* What add_products does for a tiling that reads its input. */
void add_pixel_products(const StripWork *strip);
