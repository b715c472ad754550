/* Attention and its gradients, in memory that is linear in the number of keys. */
#pragma once

#include "kernels/attention/problem.h"
#include "kernels/engine/job.h"

Job *attention_job(const Planner *planner, const Attention *attention);
Job *attention_gradient_job(const Planner *planner, const Attention *attention);
