/*
 * A mean that is summed in its working dtype is off by a few units in its last place. That shows only where the values
 * spread little beside their size, as constant data does. There the mean of the deviations, their drift, corrects it.
 */
#pragma once

#include "kernels/engine/job.h"

static inline bool mean_needs_correcting(double mean, double variance) {
    enum { DEVIATIONS = 4 };
    return mean * mean > DEVIATIONS * DEVIATIONS * variance;
}

/* Sets a BOOL for each mean that needs correcting. The three views are dense, and of one shape. */
Job *drift_test_job(const Planner *planner, const View *means, const View *variances, const View *flags);

/* If no mean does, the launch skips the jobs after the test, up to and with `last`. */
void drift_test_guards(Job *test, Job *last);
