/* The multiply engine for DOUBLE. The lanes run along the right factor, and the left one is read where it lies. */
#pragma once

#include "kernels/simd/isa.h"

/* Each so many terms of a sum are one fused chain, and the chains are added in turn. This is in the results' bits. */
enum { DOUBLE_CHAIN = 128 };

/* The rows of a tile, and a multiple of its width on every instruction set. */
enum { DOUBLE_TILE_ROWS = 6, DOUBLE_TILE_WIDTH = 16 };

/* sums[r][x] += the chain of left[r * left_pitch + left_terms[k]] * right[k][x]. */
typedef struct {
    const double *left, *right;
    const int64_t *left_terms;
    double *sums;
    int64_t rows, terms, width;
    int64_t left_pitch;
    int64_t pitch; /* of `right` and `sums`, whose rows are worked on up to the end of their last tile */
} DoubleChains;

typedef void MultiplyDoubles(const DoubleChains *block);
MultiplyDoubles EACH_ISA(multiply_doubles);
