/* Attention and its gradients, in memory that is linear in the number of keys. */
#pragma once

#include "kernels/attention/problem.h"
#include "kernels/engine/job.h"

Job *attention_job(const Planner *planner, const Attention *attention);
Job *attention_gradient_job(const Planner *planner, const Attention *attention);

/* Enough scratch memory for the forward pass, whatever the lengths are, up to so many queries and keys. */
int64_t attention_scratch_bound(const Planner *planner, const Attention *attention, int64_t queries, int64_t keys);
