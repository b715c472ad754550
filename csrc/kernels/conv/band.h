/* Fills a task's band, laid out as tiling.h describes. */
#pragma once

#include "kernels/conv/tiling.h"

/* A block of outputs, and the part of their reduction that is in the band. */
typedef struct {
    const Correlation *problem;
    const Tiling *tiling;
    Range groups, rows, outputs[AXES];
    Range channels, taps[AXES];
} Block;

/* Positions from the first output to the last, junk included. */
int64_t band_width(const Block *block);

/* Padding is zeroed only if `fresh`: it stays where it is while just the channels change. */
void band_fill(const Block *block, bool fresh, float *band);

/* Writes the offset of each (channel, tap). */
void band_offsets(const Block *block, int32_t *offsets);
