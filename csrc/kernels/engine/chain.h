/*
 * A chain is a list of jobs that run one after the other. They hand values on through temporary tensors, and share one
 * stretch of scratch memory, which lies after those. A launch runs one chain; see row_blocks.h for chains within it.
 */
#pragma once

#include "kernels/engine/job.h"

/* Start from {0}. A chain may not move, since the views of its temporaries point to it. */
typedef struct {
    Job *first, *last;
    int64_t scratch_bytes;
    int64_t temporary_bytes, bytes_in_use; /* the most that its temporaries ever take, and what they take now */
    char *temporaries;                     /* the address of all its memory in this launch */
} Chain;

void chain_add(Chain *chain, Job *job);

static inline int64_t chain_bytes(const Chain *chain) {
    return chain->temporary_bytes + chain->scratch_bytes;
}

static inline bool launch_has_failed(const Launch *launch) {
    return launch->bad_index.indices || launch->bad_data.text[0];
}

/* Stops at the first job that fails the launch. */
void chain_run(const Chain *chain, Launch *launch);
