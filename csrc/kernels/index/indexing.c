#include "kernels/index/indexing.h"

#include "kernels/index/elements.h"
#include "kernels/index/runs.h"

/*
 * Threads share a gather by its runs. They share a scatter by slices of an axis that is not indexed, so that no two
 * ever meet in the table, and each keeps the row-major order.
 */
typedef struct {
    Job job;
    Indexing indexing; /* with merged axes */
    int threads, sliced_axis;
    int64_t units, task_units; /* runs, or positions on the sliced axis */
    float *shadow;             /* the totals of a 16-bit table; only the places that are indexed are touched */
} IndexingJob;

typedef enum { COPY, COMBINE, TO_SHADOW, FROM_SHADOW } Pass;

/* The views of an Indexing, in a row. */
enum { TABLE, DENSE, FIRST_INDEX, MAX_VIEWS = FIRST_INDEX + MAX_RANK };

static View *view_at(Indexing *indexing, int i) {
    return i == TABLE ? &indexing->table : i == DENSE ? &indexing->dense : &indexing->indices[i - FIRST_INDEX].view;
}

static bool has_runs(const Indexing *indexing) {
    for (int i = 0; i < indexing->index_count; i++)
        if (indexing->indices[i].view.stride[indexing->table.rank - 1] != 0) return false;
    return true;
}

/* Leaves the views with one element for each run. */
static void take_runs(Indexing *indexing, Runs *runs) {
    int last = indexing->table.rank - 1;
    runs->length = has_runs(indexing) ? indexing->table.shape[last] : 1;
    runs->table_step = indexing->table.stride[last];
    runs->dense_step = indexing->dense.stride[last];
    for (int i = 0; i < FIRST_INDEX + indexing->index_count; i++) {
        View *view = view_at(indexing, i);
        view->shape[last] /= runs->length;
        views_merge_axes(view, 1);
    }
}

static void list_offsets(const View *view, Range positions, int64_t *offsets) {
    for (int64_t done = 0; done < positions.count;) {
        Rectangle part = view_rectangle(view, positions.first + done, positions.count - done);
        int64_t start = view_offset(view, positions.first + done);
        for (int64_t row = 0; row < part.rows; row++, start += part.row_stride, done += part.columns)
            for (int64_t x = 0, offset = start; x < part.columns; x++, offset += part.column_stride)
                offsets[done + x] = offset;
    }
}

/* The indices have been checked, but an output that overlaps them may have changed them since. */
static void follow_index(const Index *index, Range positions, int64_t *offsets) {
    int64_t staged[MAX_RUNS], bound = index->bound, step = index->step, wrap = index->wraps ? bound : 0;
    int64_t skipped = index->skips ? index->skipped : INT64_MAX;
    const int64_t *values = indices_at(&index->view, positions, staged);
    for (int64_t i = 0; i < positions.count; i++) {
        int64_t value = values[i], place = value + (value < 0 ? wrap : 0);
        /* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): list_offsets has set them all. */
        bool is_inside = (uint64_t)place < (uint64_t)bound && value != skipped && offsets[i] != NOWHERE;
        offsets[i] = is_inside ? offsets[i] + place * step : NOWHERE;
    }
}

static void run_pass(const Indexing *indexing, Runs *runs, Range share, Pass pass, float *shadow) {
    for (int64_t first = share.first; first < range_end(share); first += MAX_RUNS) {
        Range positions = {first, runs->count = min64(MAX_RUNS, range_end(share) - first)};
        list_offsets(&indexing->table, positions, runs->in_table);
        list_offsets(&indexing->dense, positions, runs->in_dense);
        for (int i = 0; i < indexing->index_count; i++) follow_index(&indexing->indices[i], positions, runs->in_table);
        if (pass == COPY)
            runs_copy(indexing, runs);
        else if (pass == COMBINE)
            runs_combine(indexing, runs, shadow);
        else
            runs_shadow(indexing, runs, shadow, pass == FROM_SHADOW);
    }
}

static void indexing_task(void *context, int64_t task, int slot) {
    (void)slot;
    const IndexingJob *job = context;
    Indexing own = job->indexing;
    Range share = take_block(&task, job->units, job->task_units);
    int axis = job->sliced_axis;
    float *shadow = job->shadow && axis >= 0 ? job->shadow + share.first * own.table.stride[axis] : job->shadow;
    for (int i = 0; i < FIRST_INDEX + own.index_count; i++) {
        View *view = view_at(&own, i);
        view_bind(view);
        if (axis < 0) continue;
        view->data += share.first * view->stride[axis] * dtype_size(view->dtype);
        view->shape[axis] = share.count;
    }
    if (goes_by_elements(&own)) {
        index_elements(&own, own.mode == GATHER ? share : (Range){0, view_count(&own.table)});
        return;
    }
    Runs runs;
    take_runs(&own, &runs);
    if (own.mode != GATHER) share = (Range){0, view_count(&own.table)};
    if (shadow) run_pass(&own, &runs, share, TO_SHADOW, shadow);
    run_pass(&own, &runs, share, own.mode <= SCATTER_REPLACE ? COPY : COMBINE, shadow);
    if (shadow) run_pass(&own, &runs, share, FROM_SHADOW, shadow);
}

static void run_indexing(Job *base, Launch *launch) {
    IndexingJob *job = (IndexingJob *)base;
    job->shadow = base->scratch_bytes ? launch->scratch : NULL;
    parallel_for(job->threads, ceil_div(job->units, job->task_units), indexing_task, job);
}

static void merge_axes(Indexing *indexing) {
    View views[MAX_VIEWS];
    int count = FIRST_INDEX + indexing->index_count;
    for (int i = 0; i < count; i++) views[i] = *view_at(indexing, i);
    views_merge_axes(views, count);
    for (int i = 0; i < count; i++) *view_at(indexing, i) = views[i];
}

static void share_gather(IndexingJob *job) {
    const View *shape = &job->indexing.table;
    int64_t run = has_runs(&job->indexing) ? shape->shape[shape->rank - 1] : 1;
    job->units = view_count(shape) / run;
    job->task_units = ceil_div(STREAM_TASK_ELEMENTS, run);
}

/* Slices of the last axis are kept wide, since each task has to read all the indices. */
static void share_scatter(IndexingJob *job) {
    enum { NARROWEST_SLICE = 32 };
    const View *table = &job->indexing.table;
    job->units = job->task_units = 1;
    for (int axis = 0; axis < table->rank && job->units < 2 * job->threads; axis++) {
        if (table->stride[axis] == 0 || table->shape[axis] <= job->units) continue;
        job->sliced_axis = axis;
        job->units = table->shape[axis];
    }
    job->task_units = ceil_div(STREAM_TASK_ELEMENTS, view_count(table) / job->units);
    if (job->sliced_axis >= 0 && table->stride[job->sliced_axis] < NARROWEST_SLICE)
        job->task_units = max64(job->task_units, round_up(ceil_div(job->units, job->threads), NARROWEST_SLICE));
}

static double table_span(const Indexing *indexing) {
    double span = 1;
    for (int axis = 0; axis < indexing->table.rank; axis++)
        span += (double)(indexing->table.shape[axis] - 1) * (double)indexing->table.stride[axis];
    for (const Index *index = indexing->indices; index < indexing->indices + indexing->index_count; index++)
        span += (double)max64(index->bound - 1, 0) * (double)index->step;
    return span;
}

Job *indexing_job(const Planner *planner, const Indexing *indexing) {
    IndexingJob job = {.job.run = run_indexing, .indexing = *indexing, .threads = planner->threads, .sliced_axis = -1};
    merge_axes(&job.indexing);
    (indexing->mode == GATHER ? share_gather : share_scatter)(&job);
    aclDataType dtype = indexing->table.dtype;
    if (indexing->mode > SCATTER_REPLACE && (dtype == ACL_FLOAT16 || dtype == ACL_BF16))
        job.job.scratch_bytes = scratch_for(table_span(indexing) / 2 + 1);
    return job_keep(planner, &job, sizeof job);
}
