/*
 * BF16 products at twice the rate. AVX512-BF16 has an instruction that is exactly two chained fused multiply-adds, with
 * the upper half of each lane first. But it takes subnormal inputs and sums for zero. None can arise while every factor
 * is 0 or at least 2^-55 in size, so the functions that make the pairs say whether that holds.
 */
#pragma once

#include "kernels/engine/multiply.h"

enum { PAIR_COLUMNS = 64 };

typedef struct {
    /* These two take BF16 matrices with an even number of terms. Rows of pairs have room for whole vectors. */
    bool (*pair_rows)(Rectangle left, Rows pairs);
    bool (*pair_panel)(Rectangle right, float *pairs);
    /* These two take floats that hold BF16 values. The first makes `count` pairs, and the second the terms' rows. */
    bool (*pair_floats)(const float *first, const float *second, int64_t count, float *pairs);
    bool (*pair_terms)(const Multiply *block, float *pairs);
    /* Each of the block's factors is a pair. It is PAIR_COLUMNS wide or half that, and only its bias has lanes. */
    void (*multiply)(const Multiply *block);
} PairLoops;

/* NULL unless this CPU has the instruction, and gains by it. */
const PairLoops *pair_loops(void);
