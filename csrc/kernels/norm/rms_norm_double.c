/* RMS normalisation and its gradient in DOUBLE, for exact calls. Rows are summed as the fold engine does it. */
#include <math.h>
#include <string.h>

#include "kernels/engine/fold.h"
#include "kernels/norm/rms_norm.h"
#include "kernels/norm/tensors.h"

/* dgamma is shared out by columns, so that each of its sums runs down the rows in their order. */
enum { TASK_COLUMNS = 256 };

typedef struct {
    Job job;
    View views[TENSOR_COUNT]; /* with merged axes; an absent one has NULL data */
    int threads;
    int64_t rows, width, task_rows;
    double epsilon;
    double *dgamma; /* backward only; it is stored last, since it may lie where gamma does */
} DoubleNormJob;

/* A chunk of one row. Forward, x has the addend in it; backward, `other` is dy. */
typedef struct {
    double x[FOLD_CHUNK], other[FOLD_CHUNK], gamma[FOLD_CHUNK];
    int64_t position, count;
} Piece;

static void load_piece(const DoubleNormJob *job, int64_t row, int64_t column, int64_t most, Piece *piece) {
    piece->position = row * job->width + column;
    piece->count = min64(most, job->width - column);
    span_load(&job->views[X], piece->position, piece->count, piece->x);
    span_load(&job->views[GAMMA], column, piece->count, piece->gamma);
    if (!job->views[OTHER].data) return;
    span_load(&job->views[OTHER], piece->position, piece->count, piece->other);
    for (int64_t i = 0; !job->dgamma && i < piece->count; i++) piece->x[i] += piece->other[i];
}

/* Of x * x forward, and of x * dy * gamma backward. */
static double row_mean(const DoubleNormJob *job, int64_t row, Piece *piece) {
    Value total = {.f64 = 0};
    for (int64_t column = 0; column < job->width; column += FOLD_CHUNK) {
        load_piece(job, row, column, FOLD_CHUNK, piece);
        for (int64_t i = 0; i < piece->count; i++)
            piece->x[i] *= job->dgamma ? piece->other[i] * piece->gamma[i] : piece->x[i];
        ISA_CHOICE(sum_loops)->rows(&(FoldBlock){
            .dtype = ACL_DOUBLE, .values = piece->x, .outers = 1, .terms = piece->count, .totals = &total});
    }
    return total.f64 / (double)job->width;
}

static void normalize_row(const DoubleNormJob *job, int64_t row, Piece *piece) {
    double rstd = 1 / sqrt(row_mean(job, row, piece) + job->epsilon);
    if (job->views[RSTD].data) span_store(&job->views[RSTD], row, 1, &rstd);
    for (int64_t column = 0; column < job->width; column += FOLD_CHUNK) {
        load_piece(job, row, column, FOLD_CHUNK, piece);
        if (job->views[SUM].data) span_store(&job->views[SUM], piece->position, piece->count, piece->x);
        for (int64_t i = 0; i < piece->count; i++) piece->x[i] = piece->x[i] * rstd * piece->gamma[i];
        span_store(&job->views[OUT], piece->position, piece->count, piece->x);
    }
}

static void differentiate_row(const DoubleNormJob *job, int64_t row, Piece *piece) {
    double rstd;
    span_load(&job->views[RSTD], row, 1, &rstd);
    double mean = row_mean(job, row, piece) * rstd;
    for (int64_t column = 0; column < job->width; column += FOLD_CHUNK) {
        load_piece(job, row, column, FOLD_CHUNK, piece);
        for (int64_t i = 0; i < piece->count; i++)
            piece->x[i] = (piece->other[i] * piece->gamma[i] - piece->x[i] * rstd * mean) * rstd;
        span_store(&job->views[OUT], piece->position, piece->count, piece->x);
    }
}

static void rows_task(void *context, int64_t task, int slot) {
    (void)slot;
    const DoubleNormJob *job = context;
    Piece piece;
    Range rows = take_block(&task, job->rows, job->task_rows);
    for (int64_t row = rows.first; row < range_end(rows); row++)
        (job->dgamma ? differentiate_row : normalize_row)(job, row, &piece);
}

static void dgamma_task(void *context, int64_t task, int slot) {
    (void)slot;
    const DoubleNormJob *job = context;
    Piece piece;
    Range columns = take_block(&task, job->width, TASK_COLUMNS);
    double *sums = memset(job->dgamma + columns.first, 0, (size_t)columns.count * sizeof *sums), rstd;
    for (int64_t row = 0; row < job->rows; row++) {
        span_load(&job->views[RSTD], row, 1, &rstd);
        load_piece(job, row, columns.first, columns.count, &piece);
        for (int64_t i = 0; i < piece.count; i++) sums[i] += piece.other[i] * (piece.x[i] * rstd);
    }
}

static void run_norm(Job *base, Launch *launch) {
    (void)launch;
    DoubleNormJob *job = (DoubleNormJob *)base;
    for (int i = 0; i < TENSOR_COUNT; i++) view_bind(&job->views[i]);
    job->dgamma = job->views[DGAMMA].data ? base->scratch : NULL;
    if (job->dgamma) parallel_for(job->threads, ceil_div(job->width, TASK_COLUMNS), dgamma_task, job);
    parallel_for(job->threads, ceil_div(job->rows, job->task_rows), rows_task, job);
    if (job->dgamma) span_store(&job->views[DGAMMA], 0, job->width, job->dgamma);
}

Job *rms_norm_double_job(const Planner *planner, NormViews views, double epsilon) {
    DoubleNormJob job = {.job.run = run_norm, .width = view_count(views.gamma), .epsilon = epsilon};
    job.rows = view_count(views.x) / job.width;
    job.task_rows = ceil_div(STREAM_TASK_ELEMENTS, job.width);
    job.threads = job.rows > job.task_rows ? planner->threads : 1;
    merge_norm_views(views, job.views);
    if (views.dgamma) job.job.scratch_bytes = job.width * (int64_t)sizeof(double);
    return job_keep(planner, &job, sizeof job);
}
