/* The walk through a tiling's tasks, and through the parts of each task's sums. */
#pragma once

#include "kernels/conv/tiling.h"

/* A block of outputs, and the part of their terms that is in the band. */
typedef struct {
    const Correlation *problem;
    const Tiling *tiling;
    Range groups, rows, outputs[AXES];
    Range channels, taps[AXES];
    bool starts_chain, ends_chain, is_last;
} ConvBlock;

ConvBlock first_block(const Correlation *problem, const Tiling *tiling, int64_t task);

/* Moves a block that is not the last to its next part. No part reaches across two chains. */
void advance_block(ConvBlock *block);

/* The rows of one strip. */
static inline Range strip_at(const ConvBlock *block, int64_t strip) {
    int64_t done = strip * block->tiling->strip_rows;
    return (Range){block->rows.first + done, min64(block->tiling->strip_rows, block->rows.count - done)};
}
