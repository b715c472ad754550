#include "kernels/index/indexing.h"

#include <math.h>

#include "kernels/engine/rectangles.h"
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
    /*
     * Values that are combined in a 16-bit table meet in its shadow, a FLOAT table in the scratch memory. Only the
     * places that are indexed are touched there, unless those may well be all.
     */
    Indexing *shadow; /* or NULL */
    bool shadows_all;
} IndexingJob;

/* The views of an Indexing, in a row. */
enum { TABLE, DENSE, FIRST_INDEX, MAX_VIEWS = FIRST_INDEX + MAX_RANK };

static View *view_at(Indexing *indexing, int i) {
    return i == TABLE ? &indexing->table : i == DENSE ? &indexing->dense : &indexing->indices[i - FIRST_INDEX].view;
}

/* A run is combined as a vector, so its elements must not meet in one place. */
static bool has_runs(const Indexing *indexing) {
    if (indexing->mode > SCATTER_REPLACE && indexing->table.stride[indexing->table.rank - 1] == 0) return false;
    for (int i = 0; i < indexing->index_count; i++)
        if (indexing->indices[i].view.stride[indexing->table.rank - 1] != 0) return false;
    return true;
}

/* Leaves the views with one element for each run. */
static void take_runs(Indexing *indexing, Runs *runs) {
    int last = indexing->table.rank - 1;
    runs->length = has_runs(indexing) ? indexing->table.shape[last] : 1;
    runs->table_stride = indexing->table.stride[last];
    runs->dense_stride = indexing->dense.stride[last];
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

/* The indices have been checked, but another thread may have changed them since. */
static void follow_index(const Index *index, Range positions, int64_t *offsets) {
    int64_t staged[MAX_RUNS], bound = index->bound, stride = index->stride, wrap = index->wraps ? bound : 0;
    int64_t skipped = index->skips ? index->skipped : INT64_MAX;
    const int64_t *values = indices_at(&index->view, positions, staged);
    for (int64_t i = 0; i < positions.count; i++) {
        int64_t value = values[i], place = value + (value < 0 ? wrap : 0);
        /* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): list_offsets has set them all. */
        bool is_inside = (uint64_t)place < (uint64_t)bound && value != skipped && offsets[i] != NOWHERE;
        offsets[i] = is_inside ? offsets[i] + place * stride : NOWHERE;
    }
}

static void list_places(const Indexing *indexing, Range positions, int64_t *offsets) {
    list_offsets(&indexing->table, positions, offsets);
    for (int i = 0; i < indexing->index_count; i++) follow_index(&indexing->indices[i], positions, offsets);
}

static void move_runs(const Indexing *indexing, Runs *runs, Range share) {
    for (int64_t first = share.first; first < range_end(share); first += MAX_RUNS) {
        Range positions = {first, runs->count = min64(MAX_RUNS, range_end(share) - first)};
        list_places(indexing, positions, runs->in_table);
        list_offsets(&indexing->dense, positions, runs->in_dense);
        (indexing->mode <= SCATTER_REPLACE ? runs_copy : runs_combine)(indexing, runs);
    }
}

/* Copies the indexed places from the table to its shadow, or back. `runs` has the shadow for its dense side. */
static void exchange_with_shadow(const Indexing *indexing, const Indexing *shadow, Runs *runs, bool back) {
    for (int64_t first = 0, end = view_count(&indexing->table); first < end; first += MAX_RUNS) {
        Range positions = {first, runs->count = min64(MAX_RUNS, end - first)};
        list_places(indexing, positions, runs->in_table);
        list_places(shadow, positions, runs->in_dense);
        for (int64_t i = 0; i < runs->count; i++)
            if (runs->in_dense[i] == NOWHERE) runs->in_table[i] = NOWHERE;
        runs_shadow(indexing, runs, (float *)shadow->table.data, back);
    }
}

/* The views, bound and narrowed to the task's share of the sliced axis. */
static Indexing part_of(const Indexing *whole, int axis, Range share) {
    Indexing own = *whole;
    for (int i = 0; i < FIRST_INDEX + own.index_count; i++) {
        View *view = view_at(&own, i);
        view_bind(view);
        if (axis < 0) continue;
        view->data += share.first * view->stride[axis] * dtype_size(view->dtype);
        view->shape[axis] = share.count;
    }
    return own;
}

/* The table with all the places that its one index could choose. */
static View whole_table(const Indexing *indexing) {
    View table = indexing->table;
    for (int axis = 0; axis < table.rank; axis++)
        if (table.stride[axis] == 0) table.shape[axis] = 1;
    view_insert_axis(&table, 0, indexing->indices->bound);
    table.stride[0] = indexing->indices->stride;
    return table;
}

static void copy_whole_table(const Indexing *to, const Indexing *from) {
    View views[] = {whole_table(to), whole_table(from)};
    views_sort_axes(views, COUNT_OF(views));
    views_merge_axes(views, COUNT_OF(views));
    for (int64_t position = 0, end = view_count(views); position < end;) {
        Rectangle part = view_rectangle(views, position, min64(end - position, MAX_VALUES));
        rectangle_copy(part, views[0].dtype, view_rectangle(views + 1, position, part.rows * part.columns),
                       views[1].dtype);
        position += part.rows * part.columns;
    }
}

/* It takes all of a scatter's views, and this share of a gather's. */
static void follow_indices(Indexing own, Range share) {
    Runs runs;
    bool by_elements = goes_by_elements(&own);
    if (!by_elements) take_runs(&own, &runs);
    if (own.mode != GATHER) share = (Range){0, view_count(&own.table)};
    by_elements ? index_elements(&own, share) : move_runs(&own, &runs, share);
}

static void exchange_places(Indexing own, Indexing shadow, bool back) {
    Runs exchanged;
    take_runs(&shadow, &exchanged);
    int64_t shadow_stride = exchanged.table_stride;
    take_runs(&own, &exchanged);
    exchanged.dense_stride = shadow_stride;
    exchange_with_shadow(&own, &shadow, &exchanged, back);
}

static void indexing_task(void *context, int64_t task, int slot) {
    (void)slot;
    const IndexingJob *job = context;
    Range share = take_block(&task, job->units, job->task_units);
    Indexing own = part_of(&job->indexing, job->sliced_axis, share);
    if (!job->shadow) {
        follow_indices(own, share);
        return;
    }
    Indexing shadow = part_of(job->shadow, job->sliced_axis, share);
    job->shadows_all ? copy_whole_table(&shadow, &own) : exchange_places(own, shadow, false);
    follow_indices(shadow, share);
    job->shadows_all ? copy_whole_table(&own, &shadow) : exchange_places(own, shadow, true);
}

static void run_indexing(Job *base, Launch *launch) {
    (void)launch;
    IndexingJob *job = (IndexingJob *)base;
    if (job->shadow) job->shadow->table.data = base->scratch;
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

/* Gives the shadow the table's layout without its gaps, and returns how many values it has. */
static double lay_out_shadow(Indexing *shadow) {
    struct {
        int64_t *stride, extent;
    } axes[2 * MAX_RANK], swapped;
    int count = 0;
    for (int axis = 0; axis < shadow->table.rank; axis++, count++) {
        axes[count].stride = &shadow->table.stride[axis];
        axes[count].extent = shadow->table.shape[axis];
    }
    for (int i = 0; i < shadow->index_count; i++, count++) {
        axes[count].stride = &shadow->indices[i].stride;
        axes[count].extent = max64(shadow->indices[i].bound, 1);
    }
    double values = 1;
    for (int placed = 0; placed < count; placed++) {
        for (int other = placed + 1; other < count; other++) {
            if (*axes[other].stride >= *axes[placed].stride) continue;
            swapped = axes[placed];
            axes[placed] = axes[other];
            axes[other] = swapped;
        }
        if (*axes[placed].stride == 0) continue;
        *axes[placed].stride = (int64_t)values;
        values *= (double)axes[placed].extent;
    }
    shadow->table.dtype = ACL_FLOAT;
    shadow->table.origin = NULL;
    return values;
}

/* Saturating would change an Inf that no index chooses. */
static bool can_shadow_all(const Indexing *shadow) {
    return !shadow->saturates && shadow->index_count == 1 && shadow->table.rank < MAX_RANK;
}

Job *indexing_job(const Planner *planner, const Indexing *indexing) {
    assert(view_same_shape(&indexing->table, &indexing->dense) && view_count(&indexing->table) > 0);
    IndexingJob job = {.job.run = run_indexing, .indexing = *indexing, .threads = planner->threads, .sliced_axis = -1};
    merge_axes(&job.indexing);
    (indexing->mode == GATHER ? share_gather : share_scatter)(&job);
    aclDataType dtype = indexing->table.dtype;
    if (indexing->mode > SCATTER_REPLACE && (dtype == ACL_FLOAT16 || dtype == ACL_BF16)) {
        if (!(job.shadow = arena_copy(planner->arena, &job.indexing, sizeof job.indexing))) return NULL;
        double values = lay_out_shadow(job.shadow);
        job.job.scratch_bytes = (int64_t)fmin(values * sizeof(float), (double)MAX_BYTES);
        job.shadows_all = can_shadow_all(job.shadow) && values <= 2 * (double)view_count(&indexing->table);
    }
    return job_keep(planner, &job, sizeof job);
}
