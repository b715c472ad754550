#include "kernels/engine/fold_plan.h"

/* The number of parts is in the results' bits. The rest only shares out the work. */
enum { MAX_PARTS = 64, BLOCKS_PER_THREAD = 4, SHORT_ROW = 16 };

/* So many rows that are transposed together use whole cache lines. */
enum { ROWS_ACROSS = LINE_FLOATS, LARGEST_SLAB = 64 << 10 };

static bool is_folded(const Fold *fold, int axis) {
    return fold->axes >> axis & 1;
}

static bool order_shows(const FoldJob *job) {
    return job->kind <= FOLD_PRODUCT && dtype_is_floating(job->dtype);
}

/* Returns the last axis longer than 1 that is folded, or that is kept; or -1. */
static int last_axis(const Fold *fold, bool folded) {
    int axis = fold->shape->rank - 1;
    while (axis >= 0 && (is_folded(fold, axis) != folded || fold->shape->shape[axis] == 1)) axis--;
    return axis;
}

static bool runs_along(const View *view, int axis) {
    enum { SHORTEST_RUN = 8 };
    return axis >= 0 && view->stride[axis] == 1 && view->shape[axis] >= SHORTEST_RUN;
}

/* Returns the axis before which the folded ones go. It follows the memory of `lead` where a walk can do so. */
static int choose_walk(FoldJob *job, const Fold *fold, const View *lead) {
    int folded = last_axis(fold, true), kept = last_axis(fold, false);
    bool sums_floats = job->kind == FOLD_SUM && working_dtype(job->dtype) == ACL_FLOAT;
    if (kept < folded && runs_along(lead, kept) && (sums_floats || !order_shows(job))) {
        job->walk = sums_floats ? ROWS_AS_COLUMNS : PLAINLY;
        return kept;
    }
    if (folded < kept && runs_along(lead, folded) && lead->stride[kept] != 1) {
        job->walk = order_shows(job) ? COLUMNS_AS_ROWS : PLAINLY;
        return lead->rank;
    }
    return folded + 1;
}

/* Lists the axes as [outer][term][column], and counts those. */
static void order_axes(FoldJob *job, const Fold *fold, const View *lead, int *order) {
    int split = choose_walk(job, fold, lead), count = 0;
    job->outers = job->terms = job->columns = 1;
    for (int axis = 0; axis < split; axis++)
        if (!is_folded(fold, axis)) job->outers *= lead->shape[order[count++] = axis];
    for (int axis = 0, first = count; axis < lead->rank; axis++) {
        if (!is_folded(fold, axis)) continue;
        int place = count++;
        for (; !order_shows(job) && place > first && lead->stride[order[place - 1]] < lead->stride[axis]; place--)
            order[place] = order[place - 1];
        job->terms *= lead->shape[order[place] = axis];
    }
    for (int axis = split; axis < lead->rank; axis++)
        if (!is_folded(fold, axis)) job->columns *= lead->shape[order[count++] = axis];
}

static void set_inputs(FoldJob *job, const Fold *fold) {
    int order[MAX_RANK] = {0};
    for (int i = 0; i < job->input_count; i++) {
        const MapInput *input = &fold->terms->inputs[i];
        job->constants[i] = input->constant;
        if (!input->tensor) continue;
        View given = *input->tensor, *own = &job->inputs[i];
        view_broadcast(&given, fold->shape);
        if (job->terms == 0) order_axes(job, fold, &given, order);
        *own = given;
        for (int axis = 0; axis < given.rank; axis++) {
            own->shape[axis] = given.shape[order[axis]];
            own->stride[axis] = given.stride[order[axis]];
        }
        views_merge_axes(own, 1);
    }
}

static int64_t slab_terms(const FoldJob *job, const View *input) {
    int last = input->rank - 1;
    if (job->walk != PLAINLY || job->columns > 1 || last < 1 || input->stride[last - 1] != 1 ||
        input->stride[last] <= 1)
        return 0;
    int64_t length = input->shape[last], rows = min64(ROWS_ACROSS + FOLD_CHUNK / length, LARGEST_SLAB / length);
    return length * ROWS_ACROSS > FOLD_CHUNK && rows >= 4 && job->terms > FOLD_CHUNK
               ? min64(rows * length, view_count(input))
               : 0;
}

static void choose_reading(FoldJob *job, bool are_magnitudes) {
    aclDataType own = job->inputs->dtype;
    bool reads_floats = set_has(FLOAT_DTYPES, own) && (job->dtype == own || job->dtype == ACL_FLOAT);
    bool is_working = own == job->dtype && own == working_dtype(own), is_contiguous = view_is_contiguous(job->inputs);
    bool sums_doubles = job->kind == FOLD_SUM && job->dtype == ACL_DOUBLE;
    bool has_rows = job->walk == PLAINLY && job->columns == 1;
    if (has_rows && job->terms <= SHORT_ROW && job->outers >= SHORT_ROW && !sums_doubles) {
        job->walk = SHORT_ROWS;
        has_rows = false;
    }
    job->drops_signs = has_rows && are_magnitudes && job->kind == FOLD_MAX && reads_floats && is_contiguous;
    bool has_own_loops =
        job->kind == FOLD_SUM ? reads_floats : job->kind != FOLD_PRODUCT && own == ACL_INT32 && job->dtype == own;
    job->direct = job->drops_signs || (!job->loop && is_contiguous && (is_working || has_own_loops));
    enum { LONG_RUN = 256 };
    int last = job->inputs->rank - 1;
    bool joins_chunks = has_rows && job->kind != FOLD_PRODUCT;
    job->takes_whole_rows = joins_chunks && job->direct && job->terms <= STREAM_TASK_ELEMENTS;
    job->reads_runs = joins_chunks && !job->takes_whole_rows && (job->direct || (!job->loop && is_working)) &&
                      job->terms > FOLD_CHUNK && job->inputs->stride[last] == 1 && job->inputs->shape[last] >= LONG_RUN;
    for (int i = 0; i < job->input_count; i++) job->slab_terms[i] = slab_terms(job, &job->inputs[i]);
}

static void choose_blocks(FoldJob *job) {
    bool is_unbuffered = job->takes_whole_rows || (job->walk == PLAINLY && job->direct && job->terms <= FOLD_CHUNK);
    int64_t most = is_unbuffered ? STREAM_TASK_ELEMENTS : MAX_VALUES;
    job->block_outers = max64(min64(most / (job->terms * job->columns), MAX_VALUES / job->columns), 1);
    job->block_columns = even_block(job->columns, MAX_VALUES);
    if (job->walk == COLUMNS_AS_ROWS) job->block_outers = max64(job->block_outers, ROWS_ACROSS);
    if (job->walk == ROWS_AS_COLUMNS) {
        job->block_outers = 1;
        job->block_columns = min64(job->columns, MAX_LANE_COLUMNS);
    }
    job->blocks = ceil_div(job->outers, job->block_outers) * ceil_div(job->columns, job->block_columns);
}

static void choose_tasks(FoldJob *job) {
    int64_t elements = job->outers * job->terms * job->columns;
    job->part_terms = round_up(ceil_div(job->terms, MAX_PARTS), FOLD_CHUNK);
    job->parts = job->takes_whole_rows ? 1 : ceil_div(job->terms, job->part_terms);
    job->shares_parts = job->threads > 1 && job->parts > 1 && elements > STREAM_TASK_ELEMENTS &&
                        job->blocks < BLOCKS_PER_THREAD * job->threads;
    /* A part of one chunk adds nothing up in double by itself, so such parts may as well be one. */
    bool sums_chunks =
        job->kind == FOLD_SUM && (job->walk == PLAINLY ? job->columns == 1 : job->walk != COLUMNS_AS_ROWS);
    if (!job->shares_parts && sums_chunks && job->part_terms == FOLD_CHUNK) {
        job->part_terms = round_up(job->terms, FOLD_CHUNK);
        job->parts = 1;
    }
    job->units = job->blocks * (job->shares_parts ? job->parts : 1);
    job->task_units = ceil_div(STREAM_TASK_ELEMENTS, ceil_div(elements, job->units));
    job->threads = (int)min64(job->threads, ceil_div(job->units, job->task_units));
}

FoldJob plan_fold(const Fold *fold, int threads) {
    const Map *terms = fold->terms;
    FoldJob job = {.kind = fold->kind,
                   .loop = terms->loop,
                   .input_count = terms->input_count,
                   .threads = threads,
                   .dtype = terms->dtype,
                   .divisor = fold->divisor,
                   .output = *fold->output};
    job.totals_dtype = order_shows(&job) ? ACL_DOUBLE : working_dtype(terms->dtype);
    set_inputs(&job, fold);
    assert(view_count(&job.output) == job.outers * job.columns);
    views_merge_axes(&job.output, 1);
    choose_reading(&job, fold->are_magnitudes);
    choose_blocks(&job);
    choose_tasks(&job);
    return job;
}
