/* Sorting as a step. It is stable, NaN is the largest value, and the two zeros are equal. */
#pragma once

#include "ops/shared/compose.h"

/* Keeps as many of the first along `axis` as the outputs have room for. One of the two may be NULL. */
bool add_sort(Call *call, const View *x, int axis, bool descending, const View *values, const View *indices);

typedef struct {
    Source values, indices; /* the indices are INT64 */
} Sorted;

/* The first `count` of each row of the last axis, once it is sorted. */
Sorted sorted(Call *call, Source x, bool descending, int64_t count);
