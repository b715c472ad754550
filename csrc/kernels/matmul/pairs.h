/*
 * BF16 products at twice the rate. AVX512-BF16 has an instruction that is exactly two chained fused multiply-adds, with
 * the upper half of each lane first. But it takes subnormal inputs and sums for zero. None can arise while every factor
 * is 0 or at least 2^-55 in size, so the functions that make the pairs say whether that holds.
 */
#pragma once

#include "core/view.h"

enum { PAIR_COLUMNS = 64 };

/* sums[r][x] = the chain of left[r][k] * panel[k][x], over a whole panel's columns. */
typedef struct {
    const uint32_t *left, *panel;
    float *sums;
    int64_t rows, pairs, left_pitch, sums_pitch;
    bool resume; /* the chains go on from what `sums` holds */
} PairProduct;

/* The first two take BF16 matrices with an even number of terms. Rows of pairs have room for whole vectors. */
typedef struct {
    bool (*pair_rows)(Rectangle left, Rows pairs);
    bool (*pair_panel)(Rectangle right, uint32_t *pairs);
    void (*multiply)(const PairProduct *product);
} PairLoops;

/* NULL unless this CPU has the instruction, and gains by it. */
const PairLoops *pair_loops(void);
