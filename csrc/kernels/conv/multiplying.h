/* Adds a part's products to a strip's sums, on the multiply engine in the tiling's form, or on the stencil. */
#pragma once

#include "kernels/conv/pairing.h"
#include "kernels/conv/tables.h"

typedef struct {
    Teams members, positions;
    TermLists terms;
} Tables;

typedef struct {
    const ConvBlock *block;
    Tables *tables;
    Pairing *pairing;
    Lookahead *lookahead;
    const float *band;
    const void *weights; /* floats, unless one position reads them where they lie */
    const float *biases; /* added after the products; or NULL */
    float *sums;
    int64_t rows;
    int64_t channels; /* the block's, or 0 to add the biases alone */
    bool resume;
    bool skips_padding;
} StripWork;

void add_products(const StripWork *strip);
