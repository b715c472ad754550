#include "kernels/norm/drift.h"

typedef struct {
    Job job;
    View means, variances, flags;
    Job *last;
} DriftTest;

static double real_at(const View *view, int64_t i) {
    return view->dtype == ACL_DOUBLE ? ((const double *)view->data)[i] : ((const float *)view->data)[i];
}

static void run_drift_test(Job *base, Launch *launch) {
    DriftTest *test = (DriftTest *)base;
    BIND_VIEWS(&test->means, &test->variances, &test->flags);
    bool is_needed = false;
    for (int64_t i = 0, count = view_count(&test->means); i < count; i++)
        is_needed |= ((bool *)test->flags.data)[i] =
            mean_needs_correcting(real_at(&test->means, i), real_at(&test->variances, i));
    if (!is_needed) launch->skip_past = test->last;
}

Job *drift_test_job(const Planner *planner, const View *means, const View *variances, const View *flags) {
    DriftTest test = {.job.run = run_drift_test, .means = *means, .variances = *variances, .flags = *flags};
    return job_keep(planner, &test, sizeof test);
}

void drift_test_guards(Job *test, Job *last) {
    ((DriftTest *)test)->last = last;
}
