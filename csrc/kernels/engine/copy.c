#include "kernels/engine/copy.h"

#include <string.h>

#include "kernels/engine/move.h"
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

/* Rows are written a cache line at a time, which the compiler does with vector moves. */
static inline __attribute__((always_inline)) void repeat_element(char *to, const char *from, int64_t count,
                                                                 int64_t size) {
    char line[CACHE_LINE];
    int64_t done = 0;
    for (int64_t i = 0; i < CACHE_LINE; i += size) memcpy(line + i, from, (size_t)size);
    for (; done + CACHE_LINE <= count * size; done += CACHE_LINE) memcpy(to + done, line, CACHE_LINE);
    for (; done < count * size; done += size) memcpy(to + done, line, (size_t)size);
}

/* `size` is a constant, which makes each memmove of one element a plain move. */
static inline __attribute__((always_inline)) void copy_rows(Rectangle to, Rectangle from, int64_t size) {
    int64_t count = to.columns, to_stride = to.column_stride * size, from_stride = from.column_stride * size;
    for (int64_t row = 0; row < to.rows; row++) {
        char *target = to.data + row * to.row_stride * size;
        const char *source = from.data + row * from.row_stride * size;
        if (to_stride == size && from_stride == size)
            memmove(target, source, (size_t)(count * size));
        else if (to_stride == size && from_stride == 0)
            repeat_element(target, source, count, size);
        else if (to_stride == size && from_stride == -size)
            for (int64_t i = 0; i < count; i++) memmove(target + i * size, source - i * size, (size_t)size);
        else
            for (int64_t i = 0; i < count; i++) memmove(target + i * to_stride, source + i * from_stride, (size_t)size);
    }
}

/* Floats are moved with all their bits, so their transposing serves any dtype of that size. */
static void copy_bytes(Rectangle to, Rectangle from, int64_t size) {
    if (size == sizeof(float) && to.column_stride == 1 && from.row_stride == 1 && from.column_stride > 1) {
        move_loops()->load(&(Move){.tensor = from.data,
                                   .floats = (float *)to.data,
                                   .dtype = ACL_FLOAT,
                                   .planes = {.extent = 1},
                                   .rows = {to.rows, 1, to.row_stride},
                                   .columns = {to.columns, from.column_stride, 1}});
        return;
    }
    switch (size) {
    case 1: copy_rows(to, from, 1); break;
    case 2: copy_rows(to, from, 2); break;
    case 4: copy_rows(to, from, 4); break;
    default: copy_rows(to, from, 8);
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
    } else if (job->via == source && loads_as_float(source, target) && is_buffer_for(to, target, ACL_FLOAT)) {
        values_load_as(from, source, ACL_FLOAT, to.data);
    } else {
        Values values;
        aclDataType via = job->via == source && loads_as_float(source, target) ? ACL_FLOAT : job->via;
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
    BIND_VIEWS(&job->views[TARGET], &job->views[SOURCE]);
    parallel_for(job->threads, job->sweep.tasks, copy_task, job);
}

/* Dense floats are their own buffer, so a conversion to or from them takes patches of any size. */
static bool needs_buffer(const CopyJob *job) {
    const View *to = &job->views[TARGET], *from = &job->views[SOURCE];
    if (!job->converts) return false;
    if (job->via != from->dtype || to->rank > 1 || to->stride[0] != 1 || from->stride[0] != 1) return true;
    if (to->dtype == ACL_FLOAT)
        return working_dtype(from->dtype) != ACL_FLOAT && !loads_as_float(from->dtype, ACL_FLOAT);
    return from->dtype != ACL_FLOAT || working_dtype(to->dtype) != ACL_FLOAT;
}

Job *copy_via_job(const Planner *planner, const View *source, aclDataType via, const View *target) {
    assert(view_same_shape(source, target) && view_count(target) > 0);
    CopyJob job = {.job.run = run_copy,
                   .threads = planner->threads,
                   .via = via == target->dtype ? source->dtype : via,
                   .converts = source->dtype != via || via != target->dtype,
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
