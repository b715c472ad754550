/* One axis of bilinear resizing, as the weights with which each target position gathers its sources. */
#pragma once

#include "kernels/engine/job.h"
#include "kernels/resize/blend.h"

/* Forward, the targets are the resized positions. Backward they are the original ones, so no two threads add to one. */
typedef struct {
    int64_t original, resized;
    double ratio; /* original positions per resized one; a float's value, except for DOUBLE tensors */
    bool align_corners, backward;
} BilinearAxis;

/* The taps of some targets among some sources. Runs count from sources.first. */
typedef struct {
    Range targets, sources;
    TapRun *runs;
    float *weights;
} TapTable;

/* Cuts an empty table off some scratch memory, for up to this many targets and sources. */
TapTable taps_take(uintptr_t *cursor, int64_t targets, int64_t sources);

/* Every source that has a part in these targets. */
Range taps_sources(const BilinearAxis *axis, Range targets);

/* Fills the table, unless it holds these ranges already. */
void taps_cover(TapTable *table, const BilinearAxis *axis, Range targets, Range sources);
