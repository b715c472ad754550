#include "kernels/pool/unpool.h"

#include <string.h>

#include "kernels/engine/lookahead.h"

#define ALWAYS_INLINE static inline __attribute__((always_inline))

enum { POOLED, INDICES, SMALL_VIEWS };

typedef struct {
    Job job;
    bool forward;
    int threads;
    View small[SMALL_VIEWS];   /* with merged axes */
    View indices;              /* with the caller's axes, to name a bad one by */
    View spread_planes, plane; /* the leading axes of the spread tensor, and its last three */
    int64_t size, pooled_plane, spread_plane, elements, task_elements, bytes_ahead;
    _Atomic int64_t first_bad; /* `elements` while there is none */
} UnpoolJob;

/* Part of one row of the pooled tensor. Strides count bytes. */
typedef struct {
    char *pooled, *spread;
    const char *indices;
    int64_t count, pooled_stride, index_stride;
} Run;

ALWAYS_INLINE int64_t read_index(const char *address, bool wide) {
    return wide ? *(const int64_t *)address : *(const int32_t *)address;
}

/* Returns the number of elements done, which is short if an index is out of range. */
ALWAYS_INLINE int64_t copy_run(const UnpoolJob *job, Run run, size_t size, bool forward) {
    bool wide = job->small[INDICES].dtype == ACL_INT64, flat = job->plane.rank == 1;
    int64_t stride = job->plane.stride[0], ahead = job->bytes_ahead;
    uint64_t limit = (uint64_t)job->spread_plane;
    for (int64_t i = 0; i < run.count; i++) {
        int64_t index = read_index(run.indices + i * run.index_stride, wide);
        if ((uint64_t)index >= limit) return i;
        char *far = run.spread + (flat ? index * stride : view_offset(&job->plane, index)) * (int64_t)size;
        prefetch_byte(far, ahead);
        char *near = run.pooled + i * run.pooled_stride;
        memmove(forward ? far : near, forward ? near : far, size);
    }
    return run.count;
}

ALWAYS_INLINE int64_t copy_sized_run(const UnpoolJob *job, Run run, bool forward) {
    switch (job->size) {
    case 1: return copy_run(job, run, 1, forward);
    case 2: return copy_run(job, run, 2, forward);
    case 4: return copy_run(job, run, 4, forward);
    default: return copy_run(job, run, 8, forward);
    }
}

static void unpool_task(void *context, int64_t task, int slot) {
    (void)slot;
    UnpoolJob *job = context;
    int64_t position = task * job->task_elements, end = min64(position + job->task_elements, job->elements);
    int64_t index_size = dtype_size(job->small[INDICES].dtype);
    while (position < end && position < job->first_bad) {
        int64_t plane = position / job->pooled_plane, limit = min64(end, (plane + 1) * job->pooled_plane) - position;
        Rectangle pooled = view_rectangle(&job->small[POOLED], position, limit),
                  indices = view_rectangle(&job->small[INDICES], position, limit);
        Run run = {.spread = job->spread_planes.data + view_offset(&job->spread_planes, plane) * job->size,
                   .count = pooled.columns,
                   .pooled_stride = pooled.column_stride * job->size,
                   .index_stride = indices.column_stride * index_size};
        if (job->forward && position == plane * job->pooled_plane)
            memset(run.spread, 0, (size_t)(job->spread_plane * job->size));
        for (int64_t row = 0; row < pooled.rows; row++, position += run.count) {
            run.pooled = pooled.data + row * pooled.row_stride * job->size;
            run.indices = indices.data + row * indices.row_stride * index_size;
            int64_t done = job->forward ? copy_sized_run(job, run, true) : copy_sized_run(job, run, false);
            if (done == run.count) continue;
            keep_least(&job->first_bad, position + done);
            return;
        }
    }
}

static void run_unpool(Job *base, Launch *launch) {
    UnpoolJob *job = (UnpoolJob *)base;
    const View *indices = &job->small[INDICES];
    BIND_VIEWS(&job->small[POOLED], &job->small[INDICES], &job->spread_planes);
    job->first_bad = job->elements;
    parallel_for(job->threads, ceil_div(job->elements, job->task_elements), unpool_task, job);
    if (job->first_bad == job->elements) return;
    const char *address = indices->data + view_offset(indices, job->first_bad) * dtype_size(indices->dtype);
    launch->bad_index = (BadIndex){.indices = &job->indices,
                                   .position = job->first_bad,
                                   .value = read_index(address, indices->dtype == ACL_INT64),
                                   .bound = job->spread_plane,
                                   .reason = "within the volume that outputSize gives"};
}

/*
 * Pooling leaves indices that rise in small jumps, which defeats the hardware's prefetching. They are best followed one
 * pooled slice ahead, if the cache holds that much.
 */
static int64_t bytes_ahead(int64_t spread_plane, int64_t pooled_slices, int64_t size) {
    enum { FAR = 128 << 10 };
    int64_t slice = spread_plane / pooled_slices;
    return slice <= FAR / size ? max64(slice * size, BYTES_AHEAD) : BYTES_AHEAD;
}

Job *unpool_job(const Planner *planner, bool forward, const View *pooled, const View *indices, const View *spread) {
    int leading = pooled->rank - 3;
    UnpoolJob job = {.job.run = run_unpool,
                     .forward = forward,
                     .threads = planner->threads,
                     .small = {[POOLED] = *pooled, [INDICES] = *indices},
                     .indices = *indices,
                     .spread_planes = view_axes(spread, 0, leading),
                     .plane = view_axes(spread, leading, spread->rank),
                     .size = dtype_size(pooled->dtype),
                     .pooled_plane = view_count_axes(pooled, leading, pooled->rank),
                     .elements = view_count(pooled)};
    views_merge_axes(job.small, SMALL_VIEWS);
    views_merge_axes(&job.plane, 1);
    job.spread_plane = view_count(&job.plane);
    job.bytes_ahead = bytes_ahead(job.spread_plane, pooled->shape[leading], job.size);
    /* Forward, a plane stays with one thread, so that the last of repeated indices wins. */
    job.task_elements =
        forward ? ceil_div(STREAM_TASK_ELEMENTS, job.spread_plane) * job.pooled_plane : STREAM_TASK_ELEMENTS;
    return job_keep(planner, &job, sizeof job);
}
