/* The arithmetic at the two ends of a matrix product, on values of its working dtype. */
#pragma once

#include "kernels/matmul/problem.h"

enum { SMALLEST_GROUP = 32 };

/* Integers of a quantised matrix that are `stride` apart. Each has a scale and an offset, or each 32 share them. */
typedef struct {
    const int8_t *bytes;
    bool has_nibbles, shares_scale;
    int64_t first, stride, count;
    const void *scales, *offsets;
} QuantisedRun;

/* One row of INT32 sums, and what Scaling says is to be done with it. Each array but the first two may be NULL. */
typedef struct {
    const int32_t *sums;
    const void *by_column, *by_row, *addends, *offsets; /* `by_row` is one value */
    int64_t count;
    bool saturates; /* to the range of INT8, and rounds */
} ScaledRow;

typedef struct {
    void (*scale)(const ScaledRow *row, void *values);
    void (*expand)(const QuantisedRun *run, void *values);
    void (*finish)(const Finish *finish, void *sums, void *addends, int64_t count); /* it changes both */
} EndLoops;

extern const EndLoops EACH_REAL(end_loops);
