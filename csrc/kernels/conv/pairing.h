/*
 * Brings a BF16 convolution with lanes over rows to the tile of pairs.h. The two inputs of a pair of terms lie a fixed
 * distance apart in the band, and few distances occur: to the next tap, to the next line of taps, and to the next
 * channel. So each distance gets a copy of the band, in which every place holds its own value and the one that far on.
 */
#pragma once

#include "kernels/conv/tiling.h"

enum { MAX_DISTANCES = 4, MAX_PAIRED_BAND = MAX_BAND / MAX_DISTANCES };

typedef struct {
    float *bands, *weights; /* room for MAX_DISTANCES bands, and for half the weights of a strip */
    Term *terms;
    int64_t band_size;
    int32_t distances[MAX_DISTANCES];
    int distance_count;
    bool is_safe; /* no factor of this task has been tiny, so none of its sums is subnormal */
} Pairing;

bool can_take_pairs(const Correlation *problem, const Tiling *tiling);

/* To be called whenever the band has been filled. */
void pairing_take_band(Pairing *pairing, const float *band);

/* Does what the multiply engine would, in pairs as far as that gives the same bits. */
void multiply_in_pairs(Pairing *pairing, const Multiply *block);
