/*
 * The multiply engine: a matrix multiplication whose right-hand rows may lie anywhere, even overlapping, which makes it
 * a convolution too. Each sum is one fused chain over its terms, in their order, whatever the tile that computes it.
 */
#pragma once

#include "kernels/engine/lookahead.h"
#include "kernels/simd/isa.h"

enum { MAX_TILE_WIDTH = 64 };

/* Where one term of a sum finds its two factors. */
typedef struct {
    int32_t input, weight;
} Term;

/* sums[r][x] = the sum over the terms of weights[r][term.weight] * inputs[term.input + x], and then + bias[r]. */
typedef struct {
    const float *inputs; /* readable to one vector past the last */
    const Term *terms;
    const float *weights;
    const float *bias; /* or NULL */
    float *sums;
    float *panel;         /* room for MAX_TILE_WIDTH floats per term, or NULL if it would not pay */
    Lookahead *lookahead; /* takes a turn every `terms_per_turn` terms of each tile, a multiple of 4 */
    int64_t rows, width, term_count, terms_per_turn, weight_pitch, sum_pitch;
    bool resume; /* the chains go on from what `sums` holds */
    bool sums_are_cold;
    bool dense_weights; /* term k has weight k */
} Multiply;

/* A tile is the sums that are held in registers together. */
typedef struct {
    int lanes, tile_rows, tile_vectors;
    void (*multiply)(const Multiply *block);
} MultiplyLoops;

extern const MultiplyLoops EACH_ISA(multiply_loops);

static inline const MultiplyLoops *multiply_loops(void) {
    return ISA_CHOICE(multiply_loops);
}
