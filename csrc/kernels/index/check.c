#include <stdatomic.h>

#include "kernels/index/indexing.h"

typedef struct {
    Job job;
    Index index;
    View merged;
    const char *reason;
    int threads;
    _Atomic int64_t first_bad;
} CheckJob;

static void check_task(void *context, int64_t task, int slot) {
    (void)slot;
    CheckJob *job = context;
    const Index *index = &job->index;
    Range share = take_block(&task, view_count(&job->merged), STREAM_TASK_ELEMENTS);
    int64_t lowest = index->wraps ? -index->bound : 0, bound = index->bound;
    for (int64_t first = share.first; first < range_end(share) && first < job->first_bad; first += MAX_VALUES) {
        Values values;
        int64_t count = min64(MAX_VALUES, range_end(share) - first), i = 0;
        span_load_as(&job->merged, first, count, ACL_INT64, &values);
        while (i < count && ((uint64_t)values.i64[i] - (uint64_t)lowest < (uint64_t)(bound - lowest) ||
                             (index->skips && values.i64[i] == index->skipped)))
            i++;
        int64_t known = job->first_bad;
        while (i < count && first + i < known && !atomic_compare_exchange_weak(&job->first_bad, &known, first + i))
            continue;
    }
}

static void run_check(Job *base, Launch *launch) {
    CheckJob *job = (CheckJob *)base;
    int64_t count = job->first_bad = view_count(&job->merged);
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

Job *index_check_job(const Planner *planner, const Index *index, const char *reason) {
    CheckJob job = {
        .job.run = run_check, .index = *index, .merged = index->view, .reason = reason, .threads = planner->threads};
    views_merge_axes(&job.merged, 1);
    return job_keep(planner, &job, sizeof job);
}
