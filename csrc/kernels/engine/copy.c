#include "kernels/engine/copy.h"

#include "kernels/engine/rectangles.h"
#include "kernels/engine/sweep.h"

enum { TARGET, SOURCE, SIDES };

typedef struct {
    Job job;
    int threads;
    aclDataType via;

    Sweep sweep;
    View views[SIDES];
} CopyJob;

static void copy_patch(const void *context, Patch patch) {
    const CopyJob *job = context;
    Rectangle to = patch_in(&job->views[TARGET], patch), from = patch_in(&job->views[SOURCE], patch);
    aclDataType target = job->views[TARGET].dtype, source = job->views[SOURCE].dtype;
    if (job->via == source)
        rectangle_copy(to, target, from, source);
    else
        rectangle_copy_via(to, target, from, source, job->via);
}

static void copy_task(void *context, int64_t task, int slot) {
    (void)slot;
    const CopyJob *job = context;
    sweep_task(&job->sweep, job->views, SIDES, task, copy_patch, job);
}

static void run_copy(Job *base, Launch *launch) {
    (void)launch;
    CopyJob *job = (CopyJob *)base;
    BIND_VIEWS(&job->views[TARGET], &job->views[SOURCE]);
    parallel_for(job->threads, job->sweep.tasks, copy_task, job);
}

static bool needs_buffer(const CopyJob *job) {
    const View *to = &job->views[TARGET], *from = &job->views[SOURCE];
    if (job->via != from->dtype) return true;
    bool is_one_run = to->rank == 1 && to->stride[0] == 1 && from->stride[0] == 1;
    return to->dtype != from->dtype && !(is_one_run && copies_without_buffer(to->dtype, from->dtype));
}

Job *copy_via_job(const Planner *planner, const View *source, aclDataType via, const View *target) {
    assert(view_same_shape(source, target) && view_count(target) > 0);
    CopyJob job = {.job.run = run_copy,
                   .threads = planner->threads,
                   .via = via == target->dtype ? source->dtype : via,

                   .views = {[TARGET] = *target, [SOURCE] = *source}};
    bool in_tiles = sweep_order(job.views, SIDES);
    job.sweep = sweep_plan(job.views, in_tiles, needs_buffer(&job) ? MAX_VALUES : STREAM_TASK_ELEMENTS);
    return job_keep(planner, &job, sizeof job);
}

Job *copy_job(const Planner *planner, const View *source, const View *target) {
    return copy_via_job(planner, source, source->dtype, target);
}

Job *zero_job(const Planner *planner, const View *target) {
    static const char zero[16];
    View zeros = {.data = (char *)zero, .dtype = target->dtype};
    view_broadcast(&zeros, target);
    return copy_job(planner, &zeros, target);
}
