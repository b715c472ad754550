/* What a task asks of the memory before it needs it. */
#pragma once

#include "kernels/conv/block.h"

typedef struct {
    bool input, weights, output;
} Fetches;

Fetches fetches_for(const Correlation *problem, const Tiling *tiling);

/*
 * Lists what the memory should fetch while a strip is computed: the weights that the next strip will copy, the place
 * of its own outputs, and its share of the inputs that the next block will copy to the band.
 */
void look_ahead(Fetches fetches, const ConvBlock *block, int64_t strip, const ConvBlock *next, Lookahead *lookahead);
