/* The jobs that follow indices. */
#pragma once

#include "kernels/engine/job.h"
#include "kernels/index/problem.h"

Job *indexing_job(const Planner *planner, const Indexing *indexing);

/* Fails the launch at the first of `values` that is out of range. The index's view, of that shape, names the place. */
Job *index_check_job(const Planner *planner, const Index *index, const View *values, const char *reason);

/*
 * Writes each position of the vector `repeats` to `sources`, which is dense INT64, as often as it says there. The
 * launch fails unless that fills it.
 */
Job *repeats_job(const Planner *planner, const View *repeats, const View *sources);
