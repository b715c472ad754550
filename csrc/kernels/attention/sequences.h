/* The sequences of packed and paged attention. Both functions need views that are bound. */
#pragma once

#include "kernels/attention/problem.h"
#include "kernels/engine/job.h"

/* One packed sequence as a problem of its own, so that it gets the bits that it would have alone. */
void narrow_to_sequence(const Attention *packed, int64_t index, Attention *one);

/* Fails the launch if a key that some query sees is in a block that the cache lacks. */
void check_block_table(const Attention *attention, Launch *launch);
