/* The head of a stable sort of each line, in which NaN is the largest value and the two zeros are equal. */
#pragma once

#include "kernels/engine/job.h"

/* The last axis is sorted, and the outputs' own says how many are kept. None is empty; one output may be NULL. */
Job *sort_job(const Planner *planner, const View *input, bool descending, const View *values, const View *indices);
