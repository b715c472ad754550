#include "kernels/engine/fold.h"

#include <string.h>

/* The number of parts is in the results' bits. The rest only shares out the work. */
enum { MAX_PARTS = 64, BLOCKS_PER_THREAD = 4 };

/*
 * The input's axes are reordered to [outer][term][column]: the kept axes before the last summed one, the summed ones,
 * and the kept ones after it. A block is up to MAX_VALUES consecutive outputs, which are worked on together.
 */
typedef struct {
    Job job;
    View input, output;
    bool direct; /* the loops can read the input where it lies */
    int64_t outers, terms, columns;
    int64_t parts, part_terms;
    int64_t block_outers, block_columns, blocks;
    bool shares_parts;         /* blocks are too few for the threads, so each part of each is a unit of work */
    int64_t units, task_units; /* otherwise a unit is a whole block */
    int threads;
    Value *part_totals; /* [part][output], if parts are shared */
} FoldJob;

typedef struct {
    Range outers, columns, outputs;
} FoldOutputs;

static FoldOutputs block_at(const FoldJob *job, int64_t index) {
    Range columns = take_block(&index, job->columns, job->block_columns);
    Range outers = take_block(&index, job->outers, job->block_outers);
    return (FoldOutputs){outers, columns, {outers.first * job->columns + columns.first, outers.count * columns.count}};
}

/* Terms are staged as one span, so several go together only if the block has whole rows of columns. */
static int64_t terms_at_once(const FoldJob *job) {
    if (job->columns == 1) return FOLD_CHUNK;
    if (job->direct) return job->part_terms;
    return job->block_columns < job->columns ? 1 : MAX_VALUES / job->columns;
}

static void sum_part(const FoldJob *job, FoldOutputs outputs, int64_t part, Value *totals) {
    Values staged;
    FoldBlock block = {.dtype = working_dtype(job->output.dtype),
                       .values = &staged,
                       .outers = outputs.outers.count,
                       .columns = outputs.columns.count,
                       .term_pitch = job->columns,
                       .totals = totals};
    memset(totals, 0, (size_t)outputs.outputs.count * sizeof *totals);
    int64_t end = min64((part + 1) * job->part_terms, job->terms), most = terms_at_once(job);
    for (int64_t term = part * job->part_terms; term < end; term += block.terms) {
        block.terms = min64(most, end - term);
        int64_t position = (outputs.outers.first * job->terms + term) * job->columns + outputs.columns.first;
        if (job->direct) {
            block.values = job->input.data + position * dtype_size(block.dtype);
        } else {
            span_load(&job->input, position, outputs.outputs.count * block.terms, &staged);
            values_convert(&staged, outputs.outputs.count * block.terms, job->input.dtype, job->output.dtype);
        }
        (job->columns == 1 ? fold_loops()->sum_rows : fold_loops()->sum_columns)(&block);
    }
}

static aclDataType dtype_of_totals(const FoldJob *job) {
    return dtype_is_floating(job->output.dtype) ? ACL_DOUBLE : ACL_INT64;
}

static Value *shared_totals(const FoldJob *job, FoldOutputs outputs, int64_t part) {
    return job->part_totals + part * job->outers * job->columns + outputs.outputs.first;
}

/* Adds up a block's parts, which it sums itself unless they were shared out, and stores the results. */
static void finish_block(const FoldJob *job, int64_t index) {
    FoldOutputs outputs = block_at(job, index);
    int64_t count = outputs.outputs.count;
    Value totals[MAX_VALUES], own[MAX_VALUES];
    memset(totals, 0, (size_t)count * sizeof *totals);
    for (int64_t part = 0; part < job->parts; part++) {
        if (!job->shares_parts) sum_part(job, outputs, part, own);
        fold_loops()->sum_columns(&(FoldBlock){.dtype = dtype_of_totals(job),
                                               .values = job->shares_parts ? shared_totals(job, outputs, part) : own,
                                               .outers = 1,
                                               .terms = 1,
                                               .columns = count,
                                               .totals = totals});
    }
    values_retype(totals, count, dtype_of_totals(job), job->output.dtype);
    span_store(&job->output, outputs.outputs.first, count, totals);
}

static void sum_shared_part(const FoldJob *job, int64_t unit) {
    FoldOutputs outputs = block_at(job, unit / job->parts);
    Value totals[MAX_VALUES]; /* threads would otherwise fight over the cache lines of the shared totals */
    sum_part(job, outputs, unit % job->parts, totals);
    memcpy(shared_totals(job, outputs, unit % job->parts), totals, (size_t)outputs.outputs.count * sizeof *totals);
}

static void fold_task(void *context, int64_t task, int slot) {
    (void)slot;
    const FoldJob *job = context;
    Range units = take_block(&task, job->units, job->task_units);
    for (int64_t unit = units.first; unit < units.first + units.count; unit++)
        (job->shares_parts ? sum_shared_part : finish_block)(job, unit);
}

static void run_fold(Job *base, Launch *launch) {
    FoldJob *job = (FoldJob *)base;
    view_bind(&job->input);
    view_bind(&job->output);
    job->part_totals = launch->scratch;
    parallel_for(job->threads, ceil_div(job->units, job->task_units), fold_task, job);
    for (int64_t block = 0; job->shares_parts && block < job->blocks; block++) finish_block(job, block);
}

static void order_axes(FoldJob *job, unsigned axes) {
    View *input = &job->input;
    int first = input->rank, end = input->rank;
    while (end > 0 && (!(axes >> (end - 1) & 1) || input->shape[end - 1] == 1)) first = --end;
    for (int axis = end - 1; axis >= 0; axis--)
        if (axes >> axis & 1) view_move_axis(input, axis, --first);
    job->outers = view_count_axes(input, 0, first);
    job->terms = view_count_axes(input, first, end);
    job->columns = view_count_axes(input, end, input->rank);
    views_merge_axes(input, 1);
}

static void choose_tasks(FoldJob *job) {
    int64_t elements = view_count(&job->input);
    job->block_columns = even_block(job->columns, MAX_VALUES);
    job->block_outers = max64(MAX_VALUES / (job->terms * job->columns), 1);
    job->blocks = ceil_div(job->outers, job->block_outers) * ceil_div(job->columns, job->block_columns);
    job->shares_parts = job->threads > 1 && job->parts > 1 && elements > STREAM_TASK_ELEMENTS &&
                        job->blocks < BLOCKS_PER_THREAD * job->threads;
    job->units = job->blocks * (job->shares_parts ? job->parts : 1);
    job->task_units = ceil_div(STREAM_TASK_ELEMENTS, ceil_div(elements, job->units));
    if (job->shares_parts) job->job.scratch_bytes = job->parts * job->outers * job->columns * (int64_t)sizeof(Value);
}

Job *sum_job(const Planner *planner, const View *input, unsigned axes, const View *output) {
    FoldJob job = {.job.run = run_fold, .input = *input, .output = *output, .threads = planner->threads};
    order_axes(&job, axes);
    views_merge_axes(&job.output, 1);
    job.direct =
        view_is_contiguous(&job.input) && input->dtype == output->dtype && input->dtype == working_dtype(input->dtype);
    job.part_terms = round_up(ceil_div(job.terms, MAX_PARTS), FOLD_CHUNK);
    job.parts = ceil_div(job.terms, job.part_terms);
    choose_tasks(&job);
    return job_keep(planner, &job, sizeof job);
}
