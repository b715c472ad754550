/* Brings a fold's terms to its loops: reads, converts and transposes the inputs, and applies the formula. */
#pragma once

#include "kernels/engine/fold_plan.h"

/* The head of a thread's scratch memory, which the slabs' values follow. */
typedef struct {
    Range held[MAX_FOLD_INPUTS];
    char *values[MAX_FOLD_INPUTS];
} Slabs;

/* Returns where the slabs end, which is at `start` if the job has none. They begin empty. */
uintptr_t lay_out_slabs(const FoldJob *job, uintptr_t start, Slabs *slabs);

typedef struct {
    const FoldJob *job;
    Slabs *slabs;
    Values stages[MAX_FOLD_INPUTS];
} TermReader;

/* The dtype in which terms are given. */
static inline aclDataType terms_dtype(const FoldJob *job) {
    return job->direct ? job->inputs->dtype : working_dtype(job->dtype);
}

/* Returns consecutive terms, which last until the next call. Unless they are direct, they are at most MAX_VALUES. */
const void *read_terms(TermReader *reader, Range span);

/* The same for rows of terms that start a whole row of the job apart. They may be put in `buffer`. */
Rectangle read_rows(TermReader *reader, Range first_row, int64_t rows, Values *buffer);
