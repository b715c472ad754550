#include "kernels/engine/copy.h"

#include <string.h>

#include "kernels/engine/sweep.h"
#include "kernels/engine/values.h"

enum { TARGET, SOURCE, SIDES };

typedef struct {
    Job job;
    int threads;
    aclDataType via;
    bool converts;
    Sweep sweep;
    View views[SIDES];
} CopyJob;

/* `size` is a constant for the common dtypes, which makes the memmove a plain move. */
static inline __attribute__((always_inline)) void copy_elements(char *to, int64_t to_step, const char *from,
                                                                int64_t from_step, int64_t count, int64_t size) {
    if (to_step == 1 && from_step == 0 && size <= (int64_t)sizeof(Value)) {
        Value repeated;
        memcpy(&repeated, from, (size_t)size);
        for (int64_t i = 0; i < count; i++) memcpy(to + i * size, &repeated, (size_t)size);
        return;
    }
    for (int64_t i = 0; i < count; i++) memmove(to + i * to_step * size, from + i * from_step * size, (size_t)size);
}

static void copy_bytes(Rectangle to, Rectangle from, int64_t size) {
    for (int64_t row = 0; row < to.rows; row++) {
        char *target = to.data + row * to.row_stride * size;
        const char *source = from.data + row * from.row_stride * size;
        if (to.column_stride == 1 && from.column_stride == 1)
            memmove(target, source, (size_t)(to.columns * size));
        else if (size == 1)
            copy_elements(target, to.column_stride, source, from.column_stride, to.columns, 1);
        else if (size == 8)
            copy_elements(target, to.column_stride, source, from.column_stride, to.columns, 8);
        else if (size == 2)
            copy_elements(target, to.column_stride, source, from.column_stride, to.columns, 2);
        else if (size == 4)
            copy_elements(target, to.column_stride, source, from.column_stride, to.columns, 4);
        else
            copy_elements(target, to.column_stride, source, from.column_stride, to.columns, size);
    }
}

/* Whether a rectangle is itself a buffer of the working dtype of `other`. */
static bool is_buffer_for(Rectangle part, aclDataType dtype, aclDataType other) {
    return dtype == working_dtype(other) && part.column_stride == 1 &&
           (part.rows == 1 || part.row_stride == part.columns);
}

static void convert_values(const CopyJob *job, Rectangle to, Rectangle from) {
    aclDataType source = job->views[SOURCE].dtype, target = job->views[TARGET].dtype;
    if (job->via == source && is_buffer_for(from, source, target)) {
        values_store(to, target, from.data);
    } else if (job->via == source && is_buffer_for(to, target, source)) {
        values_load(from, source, to.data);
    } else {
        Values values;
        aclDataType via =
            job->via == ACL_BOOL && source == ACL_BOOL && dtype_is_floating(target) ? ACL_FLOAT : job->via;
        values_load_as(from, source, via, &values);
        values_store_from(to, target, via, &values);
    }
}

static void copy_patch(const void *context, Patch patch) {
    const CopyJob *job = context;
    Rectangle to = patch_in(&job->views[TARGET], patch), from = patch_in(&job->views[SOURCE], patch);
    if (job->converts)
        convert_values(job, to, from);
    else
        copy_bytes(to, from, dtype_size(job->views[TARGET].dtype));
}

static void copy_task(void *context, int64_t task, int slot) {
    (void)slot;
    const CopyJob *job = context;
    sweep_task(&job->sweep, &job->views[TARGET], task, copy_patch, job);
}

static void run_copy(Job *base, Launch *launch) {
    (void)launch;
    CopyJob *job = (CopyJob *)base;
    view_bind(&job->views[TARGET]);
    view_bind(&job->views[SOURCE]);
    parallel_for(job->threads, job->sweep.tasks, copy_task, job);
}

Job *copy_via_job(const Planner *planner, const View *source, aclDataType via, const View *target) {
    CopyJob job = {.job.run = run_copy,
                   .threads = planner->threads,
                   .via = via == target->dtype ? source->dtype : via,
                   .converts = source->dtype != via || via != target->dtype,
                   .views = {[TARGET] = *target, [SOURCE] = *source}};
    bool in_tiles = sweep_order(job.views, SIDES);
    job.sweep = sweep_plan(job.views, in_tiles, job.converts ? MAX_VALUES : STREAM_TASK_ELEMENTS);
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
