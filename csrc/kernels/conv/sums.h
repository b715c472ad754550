/* The way from a strip's finished sums to the output: bias, roundings and stores. */
#pragma once

#include "kernels/conv/block.h"

/* Fills and returns `biases`, one per row of sums; NULL if there is no bias. */
const float *strip_biases(const Block *block, Range rows, float *biases);

void round_sums(const Block *block, Grouped sums, int64_t rows, const float *biases);

/* Drops the junk, and interleaves a fan. */
void store_sums(const Block *block, Range rows, Grouped sums);

/* The offset of the strip's first output, and the part of the output that it covers. */
int64_t output_offset(const Block *block, Range rows);
View output_target(const Block *block, Range rows);
