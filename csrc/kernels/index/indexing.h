/* The jobs that follow indices. */
#pragma once

#include "kernels/engine/job.h"
#include "kernels/index/problem.h"

Job *indexing_job(const Planner *planner, const Indexing *indexing);

/* Fails the launch at the first index that is out of range. The view is one of the call's tensors, and not empty. */
Job *index_check_job(const Planner *planner, const Index *index, const char *reason);

/* Fails the launch unless the vector `ends` never falls, and rises from 0 or more to `rows`. */
Job *group_ends_check_job(const Planner *planner, const View *ends, const char *name, int64_t rows);
