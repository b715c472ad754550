#include "kernels/engine/copy.h"

#include "kernels/engine/raw.h"
#include "kernels/engine/rectangles.h"
#include "kernels/engine/sweep.h"

enum { TARGET, SOURCE, SIDES };

enum { TILE_BYTES = 32 << 10, LARGE_TILE_SIDE = 64 };

typedef struct {
    Job job;
    int threads;
    aclDataType via;
    bool has_large_tiles;
    Sweep sweep;
    View views[SIDES];
} CopyJob;

static void copy_rectangle(const CopyJob *job, Rectangle to, Rectangle from) {
    aclDataType target = job->views[TARGET].dtype, source = job->views[SOURCE].dtype;
    if (job->via == source)
        rectangle_copy(to, target, from, source);
    else
        rectangle_copy_via(to, target, from, source, job->via);
}

static void copy_patch(const void *context, Patch patch) {
    const CopyJob *job = context;
    copy_rectangle(job, patch_in(&job->views[TARGET], patch), patch_in(&job->views[SOURCE], patch));
}

/*
 * The source's lines lie across the target's. They are gathered first, so that each tensor is visited in runs: where
 * lines are a power of two apart, the cache could hold only a few at once.
 */
static void copy_large_tile(const void *context, Patch patch) {
    const CopyJob *job = context;
    const View *target = &job->views[TARGET], *source = &job->views[SOURCE];
    Rectangle to = patch_in(target, patch), from = rectangle_transposed(patch_in(source, patch));
    _Alignas(CACHE_LINE) char buffer[TILE_BYTES + TILE_BYTES / 4]; /* with room for a gap after each row */
    Rectangle gathered = rectangle_dense(buffer, from);
    const int64_t line = CACHE_LINE / max64(dtype_size(source->dtype), 1);
    if (gathered.row_stride % (4 * line) == 0) gathered.row_stride += line;
    copy_raw(gathered, from, source->dtype);
    gathered = rectangle_transposed(gathered);
    int64_t height = target->dtype == source->dtype && job->via == source->dtype ? to.rows : MAX_VALUES / to.columns;
    for (Range rows = {0, 0}, columns = {0, to.columns}; (rows.first += rows.count) < to.rows;) {
        rows.count = min64(height, to.rows - rows.first);
        copy_rectangle(job, rectangle_part(to, target->dtype, rows, columns),
                       rectangle_part(gathered, source->dtype, rows, columns));
    }
}

static void copy_task(void *context, int64_t task, int slot) {
    (void)slot;
    const CopyJob *job = context;
    sweep_task(&job->sweep, job->views, SIDES, task, job->has_large_tiles ? copy_large_tile : copy_patch, job);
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
    const int64_t *sides = job.views->shape + job.views->rank - 2;
    job.has_large_tiles = in_tiles && min64(sides[0], sides[1]) >= LARGE_TILE_SIDE;
    int64_t most = in_tiles || needs_buffer(&job) ? MAX_VALUES : STREAM_TASK_ELEMENTS;
    if (job.has_large_tiles) most = TILE_BYTES / max64(dtype_size(source->dtype), sizeof(float));
    job.sweep = sweep_plan(job.views, in_tiles, most);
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
