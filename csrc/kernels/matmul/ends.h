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

typedef struct {
    void (*expand)(const QuantisedRun *run, void *values);
    void (*finish)(const Finish *finish, void *sums, void *addends, int64_t count); /* it changes both */
} EndLoops;

extern const EndLoops EACH_REAL(end_loops);
