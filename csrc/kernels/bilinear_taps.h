/* One axis of bilinear resizing, as the weights with which each target position gathers its sources. */
#pragma once

#include "core/arith.h"
#include "kernels/kernels.h"

/* Forward, the targets are the resized positions. Backward they are the original ones, so no two threads add to one. */
typedef struct {
    int64_t original, resized;
    double ratio; /* original positions per resized one; a float's value, except for DOUBLE tensors */
    bool align_corners, backward;
} BilinearAxis;

enum { MAX_TAP_TARGETS = 1024, MAX_TAP_SOURCES = 1024 };

/* The taps of some targets among some sources. Runs count from sources.first. */
typedef struct {
    Range targets, sources;
    TapRun runs[MAX_TAP_TARGETS];
    float weights[2 * (MAX_TAP_TARGETS + MAX_TAP_SOURCES)];
} TapTable;

/* Every source that has a part in these targets. */
Range taps_sources(const BilinearAxis *axis, Range targets);

/* Fills the table, unless it holds these ranges already. */
void taps_cover(TapTable *table, const BilinearAxis *axis, Range targets, Range sources);
