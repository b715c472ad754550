/* Weighted sums of whole rows: both axes of bilinear resizing, forward and backward, are this one inner loop. */
#pragma once

#include "kernels/engine/lookahead.h"
#include "kernels/simd/isa.h"

/* `count` consecutive source rows, whose weights start at index `weights`. */
typedef struct {
    int32_t first, count, weights;
} TapRun;

enum { BLEND_TURN = 256 };

/* target[t][x] (+)= weight * source[row][x], one fused chain over run t. */
typedef struct {
    aclDataType dtype;
    Rows source, target;
    int64_t first_row; /* the row at source.data */
    const TapRun *runs;
    const float *weights;
    int64_t targets, width;
    bool resume;
    Lookahead *lookahead; /* takes a turn per target, and per BLEND_TURN of its width */
} Blend;

typedef struct {
    int lanes;
    void (*blend)(const Blend *block);
} BlendLoops;

extern const BlendLoops EACH_ISA(blend_loops);
