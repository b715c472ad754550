/* The weights of a transposed convolution's piece are scattered, so they are gathered once for all its tasks. */
#pragma once

#include "kernels/conv/correlation.h"

typedef struct {
    Correlation scattered; /* the problem as it was */
    View packed;           /* dense, rounded floats */
    int64_t row_floats, task_rows, task_groups;
} Packing;

/* Changes the problem to read the packed weights. The packing must stay where it is from here on. */
void plan_packing(Packing *packing, Correlation *problem);

void pack_weights(Packing *packing, int threads, void *floats);
