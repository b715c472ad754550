/* Counts how many values lie in each bin. */
#pragma once

#include "kernels/engine/job.h"

typedef struct {
    View values, counts; /* neither is empty */
    /*
     * The first two elements of `bounds` are the ends of the bins, in the dtype that is computed in: FLOAT or DOUBLE.
     * Without a rank it stands for none, and then each value is an integer that names its own bin.
     */
    View bounds;
} Histogram;

/* FLOAT could not number more bins than these. */
enum { MOST_FLOAT_BINS = 1 << 24 };

/* A value that lies in no bin is not counted. */
Job *histogram_job(const Planner *planner, const Histogram *histogram);
