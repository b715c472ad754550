/* The jobs that check indices before any other job follows them. */
#include "kernels/index/indexing.h"

typedef struct {
    Job job;
    Index index;
    View merged;
    const char *reason;
    int threads;
    _Atomic int64_t first_bad;
} CheckJob;

/* The sign bits tell whether any index is outside, which needs no comparison of 64 bits, and so makes a vector loop. */
static int64_t count_inside(const Index *index, const int64_t *values, int64_t count) {
    uint64_t lowest = index->wraps ? -(uint64_t)index->bound : 0, highest = (uint64_t)index->bound - 1, signs = 0;
    for (int64_t i = 0; i < count; i++) signs |= ((uint64_t)values[i] - lowest) | (highest - (uint64_t)values[i]);
    int64_t inside = signs >> 63 ? 0 : count;
    while (inside < count && ((uint64_t)values[inside] - lowest < highest + 1 - lowest ||
                              (index->skips && values[inside] == index->skipped)))
        inside++;
    return inside;
}

static void check_task(void *context, int64_t task, int slot) {
    (void)slot;
    CheckJob *job = context;
    Range share = take_block(&task, view_count(&job->merged), STREAM_TASK_ELEMENTS);
    for (int64_t first = share.first; first < range_end(share) && first < job->first_bad; first += MAX_VALUES) {
        int64_t staged[MAX_VALUES], count = min64(MAX_VALUES, range_end(share) - first);
        int64_t inside = count_inside(&job->index, indices_at(&job->merged, (Range){first, count}, staged), count);
        if (inside < count) keep_least(&job->first_bad, first + inside);
    }
}

static void run_check(Job *base, Launch *launch) {
    CheckJob *job = (CheckJob *)base;
    int64_t count = view_count(&job->merged);
    job->first_bad = count;
    view_bind(&job->merged);
    parallel_for(job->threads, ceil_div(count, STREAM_TASK_ELEMENTS), check_task, job);
    if (job->first_bad == count) return;
    launch->bad_index = (BadIndex){.indices = &job->index.view,
                                   .position = job->first_bad,
                                   .lowest = job->index.wraps ? -job->index.bound : 0,
                                   .bound = job->index.bound,
                                   .reason = job->reason};
    span_load_as(&job->merged, job->first_bad, 1, ACL_INT64, &launch->bad_index.value);
}

Job *index_check_job(const Planner *planner, const Index *index, const View *values, const char *reason) {
    CheckJob job = {
        .job.run = run_check, .index = *index, .merged = *values, .reason = reason, .threads = planner->threads};
    views_merge_axes(&job.merged, 1);
    return job_keep(planner, &job, sizeof job);
}
