#include "kernels/engine/fold.h"

#include <math.h>
#include <string.h>

/* The number of parts is in the results' bits. The rest only shares out the work. */
enum { MAX_PARTS = 64, BLOCKS_PER_THREAD = 4, SHORT_ROW = 16 };

/*
 * The inputs' axes are reordered to [outer][term][column]: the kept axes before the last folded one, the folded ones,
 * and the kept ones after it. A block is up to MAX_VALUES consecutive outputs, which are worked on together.
 */
typedef struct {
    Job job;
    FoldKind kind;
    MapLoop *loop;
    int input_count, threads;
    aclDataType dtype, totals_dtype;
    double divisor;
    View inputs[MAX_FOLD_INPUTS], output; /* a constant has rank 0 */
    Value constants[MAX_FOLD_INPUTS];
    bool direct;           /* the terms can be read where they lie */
    bool reads_runs;       /* so can those of each whole chunk within a run */
    bool drops_signs;      /* of such terms, in place of a loop */
    bool turns_rows;       /* they are so short that the lanes run across them */
    bool takes_whole_rows; /* the loop gets all the parts of its rows at once */
    int64_t outers, terms, columns;
    int64_t parts, part_terms;
    int64_t block_outers, block_columns, blocks;
    bool shares_parts;         /* blocks are too few for the threads, so each part of each is a unit of work */
    int64_t units, task_units; /* otherwise a unit is a whole block */
    Value *part_totals;        /* [part][output], if parts are shared */
} FoldJob;

typedef struct {
    Range outers, columns, outputs;
} FoldOutputs;

static FoldOutputs block_at(const FoldJob *job, int64_t index) {
    Range columns = take_block(&index, job->columns, job->block_columns);
    Range outers = take_block(&index, job->outers, job->block_outers);
    return (FoldOutputs){outers, columns, {outers.first * job->columns + columns.first, outers.count * columns.count}};
}

static const FoldLoops *loops_for(FoldKind kind, aclDataType dtype) {
    if (kind == FOLD_SUM) return ISA_CHOICE(sum_loops);
    return kind == FOLD_PRODUCT ? NUMBER_CHOICE(product_loops, dtype) : NUMBER_CHOICE(extreme_loops, dtype);
}

static void start_totals(const FoldJob *job, Values *totals, int64_t count) {
    const double reals[] = {[FOLD_SUM] = 0, [FOLD_PRODUCT] = 1, [FOLD_MAX] = -INFINITY, [FOLD_MIN] = INFINITY};
    const int64_t integers[] = {[FOLD_SUM] = 0, [FOLD_PRODUCT] = 1, [FOLD_MAX] = INT64_MIN, [FOLD_MIN] = INT64_MAX};
    FoldKind kind = job->kind;
    if (kind == FOLD_SUM)
        memset(totals, 0, (size_t)count * sizeof(Value));
    else if (job->totals_dtype == ACL_FLOAT)
        for (int64_t i = 0; i < count; i++) totals->f32[i] = (float)reals[kind];
    else if (job->totals_dtype == ACL_DOUBLE)
        for (int64_t i = 0; i < count; i++) totals->f64[i] = reals[kind];
    else
        for (int64_t i = 0; i < count; i++) totals->i64[i] = integers[kind];
}

/* Returns a span of one input as consecutive values, or if it `repeats`, as one. */
static void *stage_input(const FoldJob *job, int input, Range span, Values *stage, bool *repeats) {
    const View *view = &job->inputs[input];
    *repeats = view->rank == 0;
    if (*repeats) return (void *)&job->constants[input];
    Rectangle part = view_rectangle(view, span.first, span.count);
    bool is_one_run = part.columns == span.count;
    *repeats = job->loop && is_one_run && part.column_stride == 0;
    bool is_working = view->dtype == job->dtype && view->dtype == working_dtype(view->dtype);
    if (is_working && is_one_run && (*repeats || part.column_stride == 1)) return part.data;
    span_load_as(view, span.first, *repeats ? 1 : span.count, job->dtype, stage);
    return stage;
}

static const void *stage_terms(const FoldJob *job, Range span, Values *stages) {
    if (job->direct) return job->inputs->data + span.first * dtype_size(job->inputs->dtype);
    Chunk chunk; /* clearing all of it would take as long as summing a chunk */
    for (int i = 0; i < job->input_count; i++)
        chunk.in[i] = (Rows){stage_input(job, i, span, &stages[i], &chunk.repeats[i]), 0};
    if (!job->loop) return chunk.in->data;
    chunk.dtype = working_dtype(job->dtype);
    chunk.rows = 1;
    chunk.columns = span.count;
    chunk.out[0] = (Rows){stages, 0};
    chunk.gives_floats = false;
    chunk.variant = 0;
    job->loop(&chunk);
    return stages;
}

/* Terms are staged as one span, so several go together only if the block has whole rows of columns. */
static int64_t terms_at_once(const FoldJob *job) {
    if (job->takes_whole_rows) return job->terms;
    if (job->columns == 1) return FOLD_CHUNK;
    if (job->direct) return job->part_terms;
    return job->block_columns < job->columns ? 1 : MAX_VALUES / job->columns;
}

/* A product of so few terms goes in their order, and that of an extreme or of integers does not show. */
static void fold_turned(const FoldBlock *rows) {
    Values turned;
    FoldBlock block = {.kind = rows->kind,
                       .dtype = working_dtype(rows->dtype),
                       .values = &turned,
                       .outers = 1,
                       .terms = rows->terms,
                       .columns = rows->outers,
                       .term_pitch = rows->outers,
                       .totals = rows->totals};
    values_load((Rectangle){(char *)rows->values, rows->terms, rows->outers, 1, rows->terms}, rows->dtype, &turned);
    const FoldLoops *loops = loops_for(block.kind, block.dtype);
    (block.kind == FOLD_SUM && block.dtype == ACL_FLOAT ? loops->turned_rows : loops->columns)(&block);
}

/* Points the block at the whole chunks of one row that lie together from `position` on, if there are any. */
static bool take_run(const FoldJob *job, int64_t position, int64_t most, FoldBlock *block) {
    Rectangle run = view_rectangle(job->inputs, position, most);
    if (run.columns < min64(most, FOLD_CHUNK)) return false;
    block->terms = run.columns == most ? most : run.columns / FOLD_CHUNK * FOLD_CHUNK;
    block->values = run.data;
    return true;
}

static void fold_part(const FoldJob *job, FoldOutputs outputs, int64_t part, Values *totals) {
    Values stages[MAX_FOLD_INPUTS];
    FoldBlock block = {.kind = job->kind,
                       .dtype = job->direct ? job->inputs->dtype : working_dtype(job->dtype),
                       .outers = outputs.outers.count,
                       .columns = outputs.columns.count,
                       .term_pitch = job->columns,
                       .part_terms = job->takes_whole_rows ? job->part_terms : FOLD_CHUNK,
                       .totals = totals};
    const FoldLoops *loops = job->drops_signs ? ISA_CHOICE(largest_magnitude_loops) : loops_for(job->kind, block.dtype);
    start_totals(job, totals, outputs.outputs.count);
    int64_t most = terms_at_once(job), end = min64(part * job->part_terms + max64(job->part_terms, most), job->terms);
    for (int64_t term = part * job->part_terms; term < end; term += block.terms) {
        block.terms = min64(most, end - term);
        int64_t position = (outputs.outers.first * job->terms + term) * job->columns + outputs.columns.first;
        if (!job->reads_runs || !take_run(job, position, end - term, &block))
            block.values = stage_terms(job, (Range){position, outputs.outputs.count * block.terms}, stages);
        (job->turns_rows ? fold_turned : job->columns == 1 ? loops->rows : loops->columns)(&block);
    }
}

static Value *shared_totals(const FoldJob *job, FoldOutputs outputs, int64_t part) {
    return job->part_totals + part * job->outers * job->columns + outputs.outputs.first;
}

static void store_results(const FoldJob *job, Range outputs, Values *totals) {
    aclDataType dtype = job->totals_dtype;
    for (int64_t i = 0; job->divisor != 0 && i < outputs.count; i++) {
        if (dtype == ACL_DOUBLE)
            totals->f64[i] /= job->divisor;
        else
            totals->i64[i] /= (int64_t)job->divisor;
    }
    bool stays_float = job->dtype == ACL_FLOAT && working_dtype(job->output.dtype) == ACL_FLOAT;
    if (job->dtype != job->output.dtype && !stays_float) {
        values_convert(totals, outputs.count, dtype, job->dtype);
        dtype = job->dtype;
    }
    span_store_from(&job->output, outputs.first, outputs.count, dtype, totals);
}

/* Puts a block's parts together, which it folds itself unless they were shared out. */
static void join_parts(const FoldJob *job, FoldOutputs outputs, Values *totals) {
    Values own;
    FoldBlock parts = {.kind = job->kind,
                       .dtype = job->totals_dtype,
                       .outers = 1,
                       .terms = 1,
                       .columns = outputs.outputs.count,
                       .totals = totals};
    start_totals(job, totals, parts.columns);
    for (int64_t part = 0; part < job->parts; part++) {
        if (!job->shares_parts) fold_part(job, outputs, part, &own);
        parts.values = job->shares_parts ? (void *)shared_totals(job, outputs, part) : &own;
        loops_for(job->kind, parts.dtype)->columns(&parts);
    }
}

static void finish_block(const FoldJob *job, int64_t index) {
    FoldOutputs outputs = block_at(job, index);
    Values totals;
    job->parts == 1 ? fold_part(job, outputs, 0, &totals) : join_parts(job, outputs, &totals);
    store_results(job, outputs.outputs, &totals);
}

static void fold_shared_part(const FoldJob *job, int64_t unit) {
    FoldOutputs outputs = block_at(job, unit / job->parts);
    Values totals; /* threads would otherwise fight over the cache lines of the shared totals */
    fold_part(job, outputs, unit % job->parts, &totals);
    memcpy(shared_totals(job, outputs, unit % job->parts), &totals,
           (size_t)(outputs.outputs.count * dtype_size(job->totals_dtype)));
}

static void fold_task(void *context, int64_t task, int slot) {
    (void)slot;
    const FoldJob *job = context;
    Range units = take_block(&task, job->units, job->task_units);
    for (int64_t unit = units.first; unit < units.first + units.count; unit++)
        (job->shares_parts ? fold_shared_part : finish_block)(job, unit);
}

static void run_fold(Job *base, Launch *launch) {
    (void)launch;
    FoldJob *job = (FoldJob *)base;
    for (int i = 0; i < job->input_count; i++) view_bind(&job->inputs[i]);
    view_bind(&job->output);
    job->part_totals = base->scratch;
    parallel_for(job->threads, ceil_div(job->units, job->task_units), fold_task, job);
    for (int64_t block = 0; job->shares_parts && block < job->blocks; block++) finish_block(job, block);
}

static void order_axes(FoldJob *job, View *input, unsigned axes) {
    int first = input->rank, end = input->rank;
    while (end > 0 && (!(axes >> (end - 1) & 1) || input->shape[end - 1] == 1)) first = --end;
    for (int axis = end - 1; axis >= 0; axis--)
        if (axes >> axis & 1) view_move_axis(input, axis, --first);
    job->outers = view_count_axes(input, 0, first);
    job->terms = view_count_axes(input, first, end);
    job->columns = view_count_axes(input, end, input->rank);
    views_merge_axes(input, 1);
}

static void set_inputs(FoldJob *job, const Fold *fold) {
    for (int i = 0; i < job->input_count; i++) {
        const MapInput *input = &fold->terms->inputs[i];
        job->constants[i] = input->constant;
        if (!input->tensor) continue;
        job->inputs[i] = *input->tensor;
        view_broadcast(&job->inputs[i], fold->shape);
        order_axes(job, &job->inputs[i], fold->axes);
    }
    aclDataType own = job->inputs->dtype;
    bool reads_floats = set_has(FLOAT_DTYPES, own) && (job->dtype == own || job->dtype == ACL_FLOAT);
    bool is_read_as_it_is = (job->kind == FOLD_SUM && reads_floats) || (own == job->dtype && own == working_dtype(own));
    bool is_contiguous = view_is_contiguous(job->inputs);
    bool has_order = job->kind == FOLD_SUM && job->dtype == ACL_DOUBLE;
    job->turns_rows = job->columns == 1 && job->terms <= SHORT_ROW && job->outers >= SHORT_ROW && !has_order;
    job->drops_signs = !job->turns_rows && fold->are_magnitudes && job->kind == FOLD_MAX && job->columns == 1 &&
                       reads_floats && is_contiguous;
    job->direct = job->drops_signs || (!job->loop && is_read_as_it_is && is_contiguous);
    bool needs_no_staging = job->direct || (!job->loop && own == job->dtype && own == working_dtype(own));
    job->reads_runs = needs_no_staging && job->kind != FOLD_PRODUCT && job->columns == 1 && job->terms > FOLD_CHUNK &&
                      job->inputs->stride[job->inputs->rank - 1] == 1;
}

static void choose_tasks(FoldJob *job) {
    int64_t elements = job->outers * job->terms * job->columns;
    job->block_columns = even_block(job->columns, MAX_VALUES);
    job->takes_whole_rows =
        job->direct && job->columns == 1 && job->kind != FOLD_PRODUCT && job->terms <= STREAM_TASK_ELEMENTS;
    if (job->takes_whole_rows) job->parts = 1;
    job->reads_runs &= !job->takes_whole_rows;
    bool needs_buffer = job->turns_rows || !(job->takes_whole_rows || (job->direct && job->terms <= FOLD_CHUNK));
    int64_t most = needs_buffer ? MAX_VALUES : STREAM_TASK_ELEMENTS;
    job->block_outers = max64(min64(most / (job->terms * job->columns), MAX_VALUES / job->columns), 1);
    job->blocks = ceil_div(job->outers, job->block_outers) * ceil_div(job->columns, job->block_columns);
    job->shares_parts = job->threads > 1 && job->parts > 1 && elements > STREAM_TASK_ELEMENTS &&
                        job->blocks < BLOCKS_PER_THREAD * job->threads;
    /* A part of one chunk adds nothing up in double by itself, so such parts may as well be one. */
    if (!job->shares_parts && job->kind == FOLD_SUM && job->columns == 1 && job->part_terms == FOLD_CHUNK) {
        job->part_terms = round_up(job->terms, FOLD_CHUNK);
        job->parts = 1;
    }
    job->units = job->blocks * (job->shares_parts ? job->parts : 1);
    job->task_units = ceil_div(STREAM_TASK_ELEMENTS, ceil_div(elements, job->units));
    if (job->shares_parts) job->job.scratch_bytes = job->parts * job->outers * job->columns * (int64_t)sizeof(Value);
}

Job *fold_job(const Planner *planner, const Fold *fold) {
    const Map *terms = fold->terms;
    assert(terms->input_count <= MAX_FOLD_INPUTS && (terms->loop || terms->input_count == 1));
    assert(view_count(fold->shape) > 0);
    bool is_widened = fold->kind <= FOLD_PRODUCT && dtype_is_floating(terms->dtype);
    FoldJob job = {.job.run = run_fold,
                   .kind = fold->kind,
                   .loop = terms->loop,
                   .input_count = terms->input_count,
                   .threads = planner->threads,
                   .dtype = terms->dtype,
                   .totals_dtype = is_widened ? ACL_DOUBLE : working_dtype(terms->dtype),
                   .divisor = fold->divisor,
                   .output = *fold->output};
    set_inputs(&job, fold);
    assert(view_count(&job.output) == job.outers * job.columns);
    views_merge_axes(&job.output, 1);
    job.part_terms = round_up(ceil_div(job.terms, MAX_PARTS), FOLD_CHUNK);
    job.parts = ceil_div(job.terms, job.part_terms);
    choose_tasks(&job);
    return job_keep(planner, &job, sizeof job);
}
