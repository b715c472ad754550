/*
 * A correlation in DOUBLE, for exact calls. A task takes some rows at some positions. For each chain of terms it
 * gathers the inputs into a matrix of terms by positions, and multiplies the weights with that.
 */
#pragma once

#include "kernels/conv/correlation.h"

/* The most that a task takes. Nothing here changes a result's bits. */
typedef struct {
    int64_t rows, positions, terms;
    int threads;
} DoubleBlocks;

/* The blocks of a whole problem suit its pieces too. */
DoubleBlocks choose_double_blocks(const Correlation *whole, int threads);
int64_t double_scratch_bytes(const DoubleBlocks *blocks);

/* The problem has no fans. */
void correlate_doubles(const Correlation *problem, const DoubleBlocks *blocks, void *scratch);
