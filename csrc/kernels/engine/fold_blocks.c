/* Runs a fold: the parts of each block of outputs, and then their totals. */
#include "kernels/engine/fold.h"

#include <math.h>
#include <string.h>

#include "kernels/engine/fold_terms.h"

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
    if (dtype == ACL_INT32) return ISA_CHOICE(int32_extreme_loops);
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

/* Terms are staged as one span, so several go together only if the block has whole rows of columns. */
static int64_t terms_at_once(const FoldJob *job) {
    if (job->takes_whole_rows) return job->terms;
    if (job->columns == 1) return FOLD_CHUNK;
    if (job->direct) return job->part_terms;
    return job->block_columns < job->columns ? 1 : MAX_VALUES / job->columns;
}

/* A product of few terms goes in their order, and that of an extreme or of integers does not show. */
static void fold_turned(TermReader *reader, Range outers, Range terms, Values *totals) {
    const FoldJob *job = reader->job;
    Values rows, turned;
    FoldBlock block = {.kind = job->kind,
                       .dtype = working_dtype(job->dtype),
                       .values = &turned,
                       .outers = 1,
                       .columns = outers.count,
                       .term_pitch = outers.count,
                       .totals = totals};
    const FoldLoops *loops = loops_for(block.kind, block.dtype);
    bool is_in_lanes = job->walk == SHORT_ROWS && block.kind == FOLD_SUM && block.dtype == ACL_FLOAT;
    for (int64_t term = terms.first; term < range_end(terms); term += block.terms) {
        block.terms = min64(MAX_VALUES / outers.count, range_end(terms) - term);
        Rectangle part = read_rows(reader, (Range){outers.first * job->terms + term, block.terms}, outers.count, &rows);
        values_load(rectangle_transposed(part), terms_dtype(job), &turned);
        (is_in_lanes ? loops->turned_rows : loops->columns)(&block);
    }
}

static int64_t first_term(const FoldJob *job, FoldOutputs outputs, int64_t term) {
    return (outputs.outers.first * job->terms + term) * job->columns + outputs.columns.first;
}

/* Each of a chunk's lanes is a row of floats here, which has a column for each output. */
static void sum_chunk_of_columns(TermReader *reader, FoldOutputs outputs, Range chunk, Values *totals) {
    const FoldJob *job = reader->job;
    const FoldLoops *loops = ISA_CHOICE(sum_loops);
    _Alignas(CACHE_LINE) float lanes[FOLD_LANES * MAX_LANE_COLUMNS];
    int64_t columns = outputs.columns.count, used = min64(chunk.count, FOLD_LANES);
    memset(lanes, 0, (size_t)(used * columns) * sizeof *lanes);
    FoldBlock block = {.dtype = terms_dtype(job), .columns = columns, .term_pitch = job->columns};
    for (int64_t done = 0; done < chunk.count; done += block.terms) {
        block.terms = min64(min64(terms_at_once(job), FOLD_LANES - done % FOLD_LANES), chunk.count - done);
        block.values = read_terms(reader, (Range){first_term(job, outputs, chunk.first + done), block.terms * columns});
        block.totals = lanes + done % FOLD_LANES * columns;
        loops->lanes(&block);
    }
    loops->turned_rows(
        &(FoldBlock){.values = lanes, .terms = used, .columns = columns, .term_pitch = columns, .totals = totals});
}

/*
 * Points the block at the whole chunks of one row that lie together from `position` on. A chunk that spans several runs
 * is gathered.
 */
static void take_chunks(TermReader *reader, int64_t position, int64_t most, FoldBlock *block) {
    const View *input = reader->job->inputs;
    const int64_t size = dtype_size(input->dtype);
    Rectangle run = view_rectangle(input, position, most);
    block->terms = run.columns == most ? most : min64(max64(run.columns / FOLD_CHUNK, 1) * FOLD_CHUNK, most);
    block->values = run.data;
    if (run.columns >= block->terms) return;
    block->values = reader->stages;
    for (int64_t done = 0; done < block->terms; done += run.columns) {
        if (done > 0) run = view_rectangle(input, position + done, block->terms - done);
        memcpy((char *)reader->stages + done * size, run.data, (size_t)(run.columns * size));
    }
}

static void fold_plainly(TermReader *reader, FoldOutputs outputs, Range terms, Values *totals) {
    const FoldJob *job = reader->job;
    FoldBlock block = {.kind = job->kind,
                       .dtype = terms_dtype(job),
                       .outers = outputs.outers.count,
                       .columns = outputs.columns.count,
                       .term_pitch = job->columns,
                       .part_terms = job->takes_whole_rows ? job->part_terms : FOLD_CHUNK,
                       .totals = totals};
    const FoldLoops *loops = job->drops_signs ? ISA_CHOICE(largest_magnitude_loops) : loops_for(job->kind, block.dtype);
    for (int64_t term = terms.first, most = terms_at_once(job); term < range_end(terms); term += block.terms) {
        block.terms = min64(most, range_end(terms) - term);
        int64_t position = first_term(job, outputs, term);
        if (job->reads_runs)
            take_chunks(reader, position, range_end(terms) - term, &block);
        else
            block.values = read_terms(reader, (Range){position, outputs.outputs.count * block.terms});
        (job->columns == 1 ? loops->rows : loops->columns)(&block);
    }
}

static void fold_part(TermReader *reader, FoldOutputs outputs, int64_t part, Values *totals) {
    const FoldJob *job = reader->job;
    Range terms = job->takes_whole_rows ? (Range){0, job->terms} : take_block(&part, job->terms, job->part_terms);
    start_totals(job, totals, outputs.outputs.count);
    if (job->walk == PLAINLY)
        fold_plainly(reader, outputs, terms, totals);
    else if (job->walk != ROWS_AS_COLUMNS)
        fold_turned(reader, outputs.outers, terms, totals);
    else
        for (int64_t first = terms.first; first < range_end(terms); first += FOLD_CHUNK)
            sum_chunk_of_columns(reader, outputs, range_overlap(terms, (Range){first, FOLD_CHUNK}), totals);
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
static void join_parts(TermReader *reader, FoldOutputs outputs, Values *totals) {
    const FoldJob *job = reader->job;
    Values own;
    FoldBlock parts = {.kind = job->kind,
                       .dtype = job->totals_dtype,
                       .outers = 1,
                       .terms = 1,
                       .columns = outputs.outputs.count,
                       .totals = totals};
    start_totals(job, totals, parts.columns);
    for (int64_t part = 0; part < job->parts; part++) {
        if (!job->shares_parts) fold_part(reader, outputs, part, &own);
        parts.values = job->shares_parts ? (void *)shared_totals(job, outputs, part) : &own;
        loops_for(job->kind, parts.dtype)->columns(&parts);
    }
}

static void finish_block(TermReader *reader, int64_t index) {
    FoldOutputs outputs = block_at(reader->job, index);
    Values totals;
    reader->job->parts == 1 ? fold_part(reader, outputs, 0, &totals) : join_parts(reader, outputs, &totals);
    store_results(reader->job, outputs.outputs, &totals);
}

static void fold_shared_part(TermReader *reader, int64_t unit) {
    const FoldJob *job = reader->job;
    FoldOutputs outputs = block_at(job, unit / job->parts);
    Values totals; /* threads would otherwise fight over the cache lines of the shared totals */
    fold_part(reader, outputs, unit % job->parts, &totals);
    memcpy(shared_totals(job, outputs, unit % job->parts), &totals,
           (size_t)(outputs.outputs.count * dtype_size(job->totals_dtype)));
}

static void run_units(const FoldJob *job, Range units, int slot, void (*run)(TermReader *, int64_t)) {
    TermReader reader; /* its buffers are too large to clear */
    reader.job = job;
    reader.slabs = (Slabs *)job_slot(&job->job, slot);
    for (int64_t unit = units.first; unit < range_end(units); unit++) run(&reader, unit);
}

static void fold_task(void *context, int64_t task, int slot) {
    const FoldJob *job = context;
    run_units(job, take_block(&task, job->units, job->task_units), slot,
              job->shares_parts ? fold_shared_part : finish_block);
}

/* The shared totals come after the threads' slabs. */
static void run_fold(Job *base, Launch *launch) {
    (void)launch;
    FoldJob *job = (FoldJob *)base;
    for (int i = 0; i < job->input_count; i++) view_bind(&job->inputs[i]);
    view_bind(&job->output);
    for (int slot = 0; slot < job->threads && base->slot_bytes > 0; slot++)
        lay_out_slabs(job, job_slot(base, slot), (Slabs *)job_slot(base, slot));
    job->part_totals = (Value *)job_slot(base, job->threads);
    parallel_for(job->threads, ceil_div(job->units, job->task_units), fold_task, job);
    if (job->shares_parts) run_units(job, (Range){0, job->blocks}, 0, finish_block);
}

Job *fold_job(const Planner *planner, const Fold *fold) {
    assert(fold->terms->input_count <= MAX_FOLD_INPUTS && (fold->terms->loop || fold->terms->input_count == 1));
    assert(view_count(fold->shape) > 0);
    FoldJob job = plan_fold(fold, planner->threads);
    job.job.run = run_fold;
    job_reserve_slots(&job.job, job.threads, lay_out_slabs(&job, 0, &(Slabs){0}));
    if (job.shares_parts) job.job.scratch_bytes += job.parts * job.outers * job.columns * (int64_t)sizeof(Value);
    return job_keep(planner, &job, sizeof job);
}
