/* Holds a mask to the causal pattern that its sparseMode promises. The passes compute that pattern without the mask. */
#pragma once

#include "kernels/engine/job.h"

/* The mask must hide key j from query i exactly if j > i + last, and j is not below its batch's prefix. */
typedef struct {
    View mask; /* of bytes: [batch, heads, queries, keys] */
    int64_t last;
    const int64_t *prefix; /* or NULL */
    const char *name;
    int64_t sparse_mode;
} MaskCheck;

/* Fails the launch at the first element that differs. */
Job *mask_check_job(const Planner *planner, const MaskCheck *check);
