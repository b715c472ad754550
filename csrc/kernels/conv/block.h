#pragma once

#include "kernels/conv/tiling.h"

/* A block of outputs, and the part of their reduction that is in the band. */
typedef struct {
    const Correlation *problem;
    const Tiling *tiling;
    Range groups, rows, outputs[AXES];
    int64_t part; /* which block of the reduction */
    Range channels, taps[AXES];
} Block;

/* Rows of floats for each group. */
typedef struct {
    float *data;
    int64_t pitch, group_pitch;
} Grouped;

static inline float *group_of(Grouped grouped, int64_t group) {
    return grouped.data + group * grouped.group_pitch;
}

static inline int64_t terms_of(Range channels, const Range *taps) {
    int64_t terms = channels.count;
    for (int a = 0; a < AXES; a++) terms *= taps[a].count;
    return terms;
}
