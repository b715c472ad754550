/* Quantised weights whose terms are consecutive, as llama.cpp has them. They are expanded in registers. */
#pragma once

#include "kernels/matmul/ends.h"

enum { STRIP_COLUMNS = 32, MAX_STRIP_TERMS = 4096 };

/* Up to STRIP_COLUMNS columns, and whole smallest groups of their terms. */
typedef struct {
    const int8_t *bytes;
    int64_t pitch; /* in bytes, from one column to the next */
    int64_t columns, terms;
    bool has_nibbles;
    aclDataType dtype;             /* FLOAT16 or BF16, which the weights are rounded to */
    const float *scales, *offsets; /* STRIP_COLUMNS for each group; the second may be NULL */
    int64_t groups, group;         /* their number, and the terms in each */
    int64_t first_term;            /* where the strip starts in its first group */
} Strip;

typedef struct {
    /* Adds the terms' products with one row to STRIP_COLUMNS chains. */
    void (*multiply)(const Strip *strip, const float *left, float *sums);
    /* Writes STRIP_COLUMNS floats for each term. */
    void (*expand)(const Strip *strip, Rows panel);
} StripLoops;

extern const StripLoops EACH_ISA(strip_loops);
