#include "kernels/norm/rms_norm.h"

#include <math.h>
#include <string.h>

#include "kernels/engine/fold.h"
#include "kernels/engine/multiply.h"
#include "kernels/norm/rows.h"
#include "kernels/norm/tensors.h"

/* A row is summed chunk by chunk, as the fold engine does it, and the chunks are added in double. */
enum { CHUNK = FOLD_CHUNK, MAX_BATCH_ROWS = 64 };

/* dgamma is summed in parts whose number depends on the shape alone, so that threads can share the rows. */
enum { MAX_PARTS = 32, PARTS_FLOATS = 1 << 19 };

typedef struct {
    Job job;
    const NormLoops *loops;
    View views[TENSOR_COUNT]; /* with merged axes; an absent one has NULL data */
    int threads;
    int64_t rows, width, batch_rows, task_rows, tasks;
    bool direct; /* the loops can use the tensors where they lie */
    aclDataType intermediate_dtype;
    SumKind kind;
    float epsilon, inverse_width;
    float *parts;   /* backward only */
    double *totals; /* of each part's pieces, if it has several */
} NormJob;

typedef struct {
    _Alignas(64) float x[CHUNK], other[CHUNK], gamma[CHUNK];
} NormStage;

static Rows direct_rows(const NormJob *job, int tensor, int64_t position) {
    const View *view = &job->views[tensor];
    return (Rows){view->data ? view->data + position * dtype_size(view->dtype) : NULL, job->width};
}

/* Whole rows, or a chunk of one row: either way, consecutive elements in row-major order. */
static NormBlock open_block(const NormJob *job, Range rows, int64_t column, NormStage *stage) {
    const View *views = job->views;
    int64_t position = rows.first * job->width + column, columns = min64(CHUNK, job->width - column);
    NormBlock block = {.intermediate_dtype = job->intermediate_dtype,
                       .rows = rows.count,
                       .columns = columns,
                       .inverse_width = job->inverse_width};
    if (job->direct) {
        block.dtype = views[X].dtype;
        block.gamma_dtype = views[GAMMA].dtype;
        block.x = direct_rows(job, X, position);
        block.other = direct_rows(job, OTHER, position);
        block.out = direct_rows(job, OUT, position);
        block.sum = direct_rows(job, SUM, position);
        block.gamma = direct_rows(job, GAMMA, column).data;
        block.ahead = rows.count * job->width;
        return block;
    }
    span_load(&views[X], position, rows.count * columns, stage->x);
    if (views[OTHER].data) span_load(&views[OTHER], position, rows.count * columns, stage->other);
    span_load(&views[GAMMA], column, columns, stage->gamma);
    block.dtype = block.gamma_dtype = ACL_FLOAT;
    block.x = block.out = (Rows){stage->x, columns};
    block.other = block.sum = (Rows){views[OTHER].data ? stage->other : NULL, columns};
    block.gamma = stage->gamma;
    return block;
}

static void close_block(const NormJob *job, const NormBlock *block, int64_t position) {
    if (job->direct) return;
    span_store(&job->views[OUT], position, block->rows * block->columns, block->out.data);
    if (job->views[SUM].data) span_store(&job->views[SUM], position, block->rows * block->columns, block->sum.data);
}

static void find_means(const NormJob *job, Range rows, NormStage *stage, float *means) {
    double totals[MAX_BATCH_ROWS];
    memset(totals, 0, (size_t)rows.count * sizeof *totals);
    for (int64_t column = 0; column < job->width; column += CHUNK) {
        NormBlock block = open_block(job, rows, column, stage);
        job->loops->row_sums(&block, job->kind, means);
        for (int64_t r = 0; r < rows.count; r++) totals[r] += means[r];
    }
    float factor = job->kind == SUM_OF_SCALED_SQUARES ? 1 : job->inverse_width;
    for (int64_t r = 0; r < rows.count; r++) means[r] = (float)totals[r] * factor;
}

static void run_batch(const NormJob *job, Range rows, float *dgamma) {
    NormStage stage;
    float means[MAX_BATCH_ROWS], rstd[MAX_BATCH_ROWS];
    find_means(job, rows, &stage, means);
    if (dgamma) {
        span_load(&job->views[RSTD], rows.first, rows.count, rstd);
        for (int64_t r = 0; r < rows.count; r++) means[r] *= rstd[r];
    } else {
        for (int64_t r = 0; r < rows.count; r++) rstd[r] = 1 / sqrtf(means[r] + job->epsilon);
        if (job->views[RSTD].data) span_store(&job->views[RSTD], rows.first, rows.count, rstd);
    }
    for (int64_t column = 0; column < job->width; column += CHUNK) {
        NormBlock block = open_block(job, rows, column, &stage);
        if (dgamma)
            job->loops->normalize_backward(&block, rstd, means, dgamma + column);
        else
            job->loops->normalize(&block, rstd);
        close_block(job, &block, rows.first * job->width + column);
    }
}

static void run_rows(const NormJob *job, Range rows, float *dgamma) {
    if (dgamma) memset(dgamma, 0, (size_t)job->width * sizeof *dgamma);
    for (int64_t row = rows.first; row < range_end(rows); row += job->batch_rows)
        run_batch(job, (Range){row, min64(job->batch_rows, range_end(rows) - row)}, dgamma);
}

/* A long part is cut as the sums of a matrix product are. */
static void run_in_pieces(const NormJob *job, Range rows, float *dgamma, double *totals) {
    memset(totals, 0, (size_t)job->width * sizeof *totals);
    for (int64_t row = rows.first; row < range_end(rows); row += LONGEST_CUT_CHAIN) {
        run_rows(job, (Range){row, min64(LONGEST_CUT_CHAIN, range_end(rows) - row)}, dgamma);
        for (int64_t x = 0; x < job->width; x++) totals[x] += dgamma[x];
    }
    for (int64_t x = 0; x < job->width; x++) dgamma[x] = (float)totals[x];
}

static void norm_task(void *context, int64_t task, int slot) {
    (void)slot;
    const NormJob *job = context;
    float *dgamma = job->parts ? job->parts + task * job->width : NULL;
    Range rows = {task * job->task_rows, min64(job->task_rows, job->rows - task * job->task_rows)};
    dgamma && job->totals ? run_in_pieces(job, rows, dgamma, job->totals + task * job->width)
                          : run_rows(job, rows, dgamma);
}

static uintptr_t lay_out_parts(NormJob *job, uintptr_t cursor) {
    bool has_pieces = min64(job->task_rows, job->rows) > LONGEST_CHAIN;
    job->parts = scratch_take(&cursor, job->tasks * job->width, sizeof *job->parts);
    job->totals = has_pieces ? scratch_take(&cursor, job->tasks * job->width, sizeof *job->totals) : NULL;
    return cursor;
}

static void run_norm(Job *base, Launch *launch) {
    (void)launch;
    NormJob *job = (NormJob *)base;
    for (int i = 0; i < TENSOR_COUNT; i++) view_bind(&job->views[i]);
    if (job->kind == SUM_OF_GRADIENTS) lay_out_parts(job, (uintptr_t)base->scratch);
    parallel_for(job->threads, job->tasks, norm_task, job);
    if (!job->parts) return;
    for (int64_t part = 1; part < job->tasks; part++)
        for (int64_t x = 0; x < job->width; x++) job->parts[x] += job->parts[part * job->width + x];
    span_store(&job->views[DGAMMA], 0, job->width, job->parts);
}

static NormJob new_job(const Planner *planner, NormViews views, SumKind kind) {
    NormJob job = {.job.run = run_norm,
                   .loops = ISA_CHOICE(norm_loops),
                   .threads = planner->threads,
                   .width = view_count(views.gamma),
                   .direct = true,
                   .intermediate_dtype = ACL_FLOAT,
                   .kind = kind};
    job.rows = view_count(views.x) / job.width;
    job.batch_rows = clamp64(CHUNK / job.width, 1, MAX_BATCH_ROWS);
    job.task_rows = round_up(ceil_div(STREAM_TASK_ELEMENTS, job.width), job.batch_rows);
    job.inverse_width = 1 / (float)job.width;
    merge_norm_views(views, job.views);
    for (int i = 0; i < TENSOR_COUNT; i++) job.direct &= i == RSTD || i == DGAMMA || view_is_contiguous(&job.views[i]);
    return job;
}

Job *rms_norm_job(const Planner *planner, NormViews views, float epsilon, bool rounds_intermediates) {
    NormJob job = new_job(planner, views, rounds_intermediates ? SUM_OF_SCALED_SQUARES : SUM_OF_SQUARES);
    job.epsilon = epsilon;
    if (rounds_intermediates) job.intermediate_dtype = views.gamma->dtype;
    job.tasks = ceil_div(job.rows, job.task_rows);
    return job_keep(planner, &job, sizeof job);
}

Job *rms_norm_backward_job(const Planner *planner, NormViews views) {
    NormJob job = new_job(planner, views, SUM_OF_GRADIENTS);
    job.task_rows = max64(job.task_rows, ceil_div(job.rows, clamp64(PARTS_FLOATS / job.width, 1, MAX_PARTS)));
    job.tasks = max64(1, ceil_div(job.rows, job.task_rows));
    job.job.scratch_bytes = (int64_t)lay_out_parts(&job, 0);
    return job_keep(planner, &job, sizeof job);
}
