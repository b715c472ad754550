/* The inner loops of indexing. */
#pragma once

#include "kernels/index/problem.h"

enum { MAX_RUNS = 512, NOWHERE = -1 };

/* Runs of elements that share their indices. Offsets count elements, and one in the table may be NOWHERE. */
typedef struct {
    int64_t count, length, table_stride, dense_stride;
    int64_t in_table[MAX_RUNS], in_dense[MAX_RUNS];
} Runs;

/* For GATHER and SCATTER_REPLACE. */
void runs_copy(const Indexing *indexing, const Runs *runs);

/* For the other modes. The table is not of 16-bit floats. */
void runs_combine(const Indexing *indexing, const Runs *runs);

/* Copies the runs from a 16-bit table to its shadow, or back. The dense offsets and stride are the shadow's. */
void runs_shadow(const Indexing *indexing, const Runs *runs, float *shadow, bool back);

/* What runs_combine does for SCATTER_ADD, where both sides are consecutive floats. */
typedef void RunsAddFloats(const Runs *runs, float *table, const View *dense, float scale);
RunsAddFloats EACH_ISA(runs_add_floats);
