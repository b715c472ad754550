/* Chooses a matrix product's method and blocks, none of which shows in the bits, and runs its tasks. */
#include "kernels/matmul/matmul.h"

#include "kernels/engine/multiply_doubles.h"
#include "kernels/engine/pairs.h"
#include "kernels/matmul/plan.h"
#include "kernels/matmul/strips.h"

/* A panel is as wide as the widest tile. With that of the left block, the part of the terms fits the second cache. */
enum { PANEL_COLUMNS = 64, PART_TERMS = 256, BLOCK_ROWS = MOST_BLOCK_ROWS / 2, BLOCK_COLUMNS = 512 };

/* So few rows use each element of the right matrix too seldom to make up for transposing it. */
enum { FEW_ROWS = 3 };

static_assert((int)MAX_STRIP_TERMS <= (int)MOST_PART_TERMS, "the tables of a grouped product have room for a part");

enum { TASK_PRODUCTS = 1 << 18, TASKS_PER_THREAD = 4 };

static uintptr_t lay_out(const MatmulJob *job, uintptr_t cursor, Buffers *buffers) {
    enum { SLACK = 32 }; /* the multiply engine reads past the last vector */
    size_t size = job->method == IN_DOUBLES ? sizeof(double) : sizeof(float);
    int64_t rows = job->group_matrices * job->block_rows, left = rows * job->left_pitch;
    int64_t panel = job->group_matrices * job->part_terms * job->panel_columns + SLACK;
    int64_t sums = job->sums_in_output ? 0 : rows * job->sums_pitch;
    bool is_expanded = job->matmul.right_form != PLAIN_MATRIX && !job->takes_stored_form;
    buffers->left = scratch_take(&cursor, left + SLACK, size);
    buffers->panel = scratch_take(&cursor, job->method == BY_ROWS ? 0 : panel, size);
    buffers->expanded =
        scratch_take(&cursor, is_expanded ? panel + panel / 4 : 0, size); /* with room for its bytes too */
    buffers->sums = scratch_take(&cursor, sums, size);
    buffers->totals = scratch_take(&cursor, job->chain_terms < job->terms ? sums : 0, sizeof(double));
    return cursor;
}

static int64_t task_count(const MatmulJob *job) {
    return ceil_div(job->matrices, job->task_matrices) * ceil_div(job->rows, job->block_rows) *
           ceil_div(job->columns, job->block_columns);
}

static void matmul_task(void *context, int64_t task, int slot) {
    const MatmulJob *job = context;
    MatmulBlock block = {.job = job};
    lay_out(job, job_slot(&job->job, slot), &block.buffers);
    block.rows = take_block(&task, job->rows, job->block_rows);
    block.columns = take_block(&task, job->columns, job->block_columns);
    Range matrices = take_block(&task, job->matrices, job->task_matrices);
    if (job->method == IN_GROUPS) {
        multiply_groups(block, matrices);
        return;
    }
    for (block.matrix = matrices.first; block.matrix < range_end(matrices); block.matrix++) {
        (job->method == IN_INTEGERS ? sum_integers : job->method == IN_DOUBLES ? sum_doubles : sum_floats)(&block);
        if (!job->sums_in_output) (job->method == IN_INTEGERS ? finish_integers : finish_sums)(&block);
    }
}

void run_matmul_tasks(MatmulJob *job) {
    parallel_for(job->threads, task_count(job), matmul_task, job);
}

static void run_matmul(Job *base, Launch *launch) {
    (void)launch;
    MatmulJob *job = (MatmulJob *)base;
    Matmul *matmul = &job->matmul;
    BIND_VIEWS(&matmul->left, &matmul->right, &matmul->scale, &matmul->offset, VIEWS_LIKE_OUTPUT(matmul));
    run_matmul_tasks(job);
}

static void transpose(View *view) {
    if (view->rank) view_move_axis(view, view->rank - 1, view->rank - 2);
}

/* The lanes run along the output's columns, so a product with few of those is turned round. */
static void put_longer_side_in_lanes(Matmul *matmul) {
    enum { FEW_COLUMNS = 8 };
    const int64_t *shape = matmul->out.shape + matmul->out.rank - 2;
    if (matmul->right_form != PLAIN_MATRIX || matmul->left.dtype == ACL_INT8 || shape[1] > FEW_COLUMNS ||
        shape[0] <= shape[1])
        return;
    Matmul before = *matmul;
    matmul->left = before.right;
    matmul->right = before.left;
    matmul->left_rounding = before.right_rounding;
    matmul->right_rounding = before.left_rounding;
    View *views[] = {&matmul->left, &matmul->right, &matmul->out, &matmul->finish.addend};
    for (int i = 0; i < COUNT_OF(views); i++) transpose(views[i]);
}

static bool right_runs_along_terms(const Matmul *matmul) {
    if (matmul->right_form == BLOCKED_MATRIX || matmul->right_form == BLOCKED_TRANSPOSE)
        return matmul->right_form == BLOCKED_TRANSPOSE;
    return matmul->right.stride[matmul->right.rank - 2] == 1;
}

static Method choose_method(const MatmulJob *job) {
    enum { ROWS_FOR_PAIRS = 6, TERMS_FOR_PAIRS = 32 };
    const Matmul *matmul = &job->matmul;
    if (matmul->left.dtype == ACL_INT8) return IN_INTEGERS;
    if (matmul->out.dtype == ACL_DOUBLE) return IN_DOUBLES;
    bool is_plain = matmul->right_form == PLAIN_MATRIX,
         is_rounded = matmul->right_rounding && matmul->right_form < QUANTISED_BYTES;
    bool has_runs = !is_plain || right_runs_along_terms(matmul) || matmul->right.stride[matmul->right.rank - 1] == 1;
    if (job->rows <= FEW_ROWS && has_runs && !is_rounded) return BY_ROWS;
    bool is_bf16 =
        matmul->left.dtype == ACL_BF16 && matmul->right.dtype == ACL_BF16 && !matmul->left_rounding && !is_rounded;
    bool is_large = job->rows >= ROWS_FOR_PAIRS && job->terms >= TERMS_FOR_PAIRS && job->columns > PAIR_COLUMNS / 2;
    return is_bf16 && is_large && pair_loops() ? IN_PAIRS : BY_PANELS;
}

static bool can_take_stored_form(const MatmulJob *job) {
    const Matmul *matmul = &job->matmul;
    if (matmul->right_form == BLOCKED_TRANSPOSE) return job->method == BY_ROWS && job->terms % NZ_BLOCK == 0;
    return matmul->right_form >= QUANTISED_BYTES && !matmul->stored_rows && job->method != IN_DOUBLES &&
           right_runs_along_terms(matmul) && job->terms % SMALLEST_GROUP == 0;
}

/* The loops write whole units of columns. */
static int64_t column_unit(const MatmulJob *job) {
    return job->takes_stored_form ? STRIP_COLUMNS : NZ_BLOCK;
}

/* With few rows the time goes into reading the right matrix, so its parts are long in the direction of its memory. */
static void choose_parts(MatmulJob *job) {
    enum {
        LONG_TERMS = MOST_PART_TERMS,
        EXPANDED_TERMS = 512,
        ROW_COLUMNS = 16,
        LONG_COLUMNS = 1024,
        SHORT_TERMS = 32
    };
    int64_t terms = job->method == IN_PAIRS ? 2 * PART_TERMS : PART_TERMS, columns = PANEL_COLUMNS;
    if (job->method == IN_DOUBLES) {
        terms = DOUBLE_CHAIN;
    } else if (job->rows <= FEW_ROWS && !right_runs_along_terms(&job->matmul)) {
        terms = SHORT_TERMS;
        columns = LONG_COLUMNS;
    } else if (job->method == BY_ROWS && job->takes_stored_form) {
        terms = MAX_STRIP_TERMS;
        columns = LONG_COLUMNS;
    } else if (job->method == BY_ROWS) {
        terms = job->matmul.right_form == PLAIN_MATRIX ? LONG_TERMS : EXPANDED_TERMS;
        columns = ROW_COLUMNS;
    }
    job->chain_terms = job->terms <= LONGEST_CHAIN || job->method == IN_DOUBLES ? job->terms : LONGEST_CUT_CHAIN;
    job->part_terms = min64(terms, job->terms);
    job->panel_columns =
        job->method == IN_PAIRS ? PAIR_COLUMNS : min64(columns, round_up(job->columns, column_unit(job)));
    job->left_pitch = round_up(job->part_terms, 2 * ROW_COLUMNS) + 2 * ROW_COLUMNS * (job->part_terms >= PART_TERMS);
}

static void choose_blocks(MatmulJob *job) {
    int64_t most_rows = job->method == IN_PAIRS ? 2 * BLOCK_ROWS : BLOCK_ROWS;
    job->block_rows = min64(round_up(even_block(job->rows, most_rows), WIDE_TILE_ROWS), job->rows);
    job->block_columns = round_up(even_block(job->columns, max64(BLOCK_COLUMNS, job->panel_columns)),
                                  job->method == BY_ROWS ? column_unit(job) : job->panel_columns);
    double products = (double)max64(job->block_rows, 8) * (double)job->block_columns * (double)job->terms;
    job->task_matrices = products < TASK_PRODUCTS ? (int64_t)(TASK_PRODUCTS / products) : 1;
    while (job->threads > 1 && products >= 2 * TASK_PRODUCTS && task_count(job) < TASKS_PER_THREAD * job->threads) {
        if (task_count(job) % job->threads == 0) break;
        if (job->block_columns > PANEL_COLUMNS && job->block_columns >= job->block_rows)
            job->block_columns =
                round_up(job->block_columns / 2, job->method == BY_ROWS ? column_unit(job) : PANEL_COLUMNS);
        else if (job->block_rows >= 4 * WIDE_TILE_ROWS)
            job->block_rows = round_up(job->block_rows / 2, WIDE_TILE_ROWS);
        else
            break;
        products /= 2;
    }
}

static void place_sums(MatmulJob *job) {
    const int64_t *stride = job->matmul.out.stride + job->matmul.out.rank - 2;
    job->sums_in_output = job->method == BY_PANELS && job->matmul.out.dtype == ACL_FLOAT &&
                          only_stores(&job->matmul.finish) && job->chain_terms == job->terms && stride[1] == 1 &&
                          stride[0] < INT32_MAX / BLOCK_ROWS;
    job->sums_pitch = job->sums_in_output         ? stride[0]
                      : job->method == IN_DOUBLES ? job->panel_columns
                                                  : job->block_columns + NZ_BLOCK;
}

static void plan_blocks(MatmulJob *job) {
    job->method = choose_method(job);
    job->takes_stored_form = can_take_stored_form(job);
    job->method == IN_INTEGERS ? choose_integer_parts(job, right_runs_along_terms(&job->matmul)) : choose_parts(job);
    choose_blocks(job);
    if (job->method == IN_DOUBLES) job->block_columns = job->panel_columns;
    place_sums(job);
}

void fill_tables(MatmulJob *job, Term *terms, SumRow *rows) {
    for (int32_t k = 0; k < job->part_terms; k++) terms[k] = (Term){k, k * (int32_t)job->panel_columns};
    for (int32_t r = 0; r < job->block_rows; r++)
        rows[r] = (SumRow){.left = r * (int32_t)job->left_pitch, .sums = r * (int32_t)job->sums_pitch};
    job->term_table = terms;
    job->row_table = rows;
}

int64_t plan_matmul_blocks(MatmulJob *job) {
    const View *out = &job->matmul.out;
    job->group_matrices = 1;
    job->matrices = view_count_axes(out, 0, out->rank - 2);
    job->rows = out->shape[out->rank - 2];
    job->columns = out->shape[out->rank - 1];
    job->terms = job->matmul.left.shape[out->rank - 1];
    assert(job->terms > 0 && job->terms == job->matmul.right.shape[out->rank - 2]);
    if (!plan_groups(job)) plan_blocks(job);
    job->threads = (int)min64(job->threads, task_count(job));
    Buffers unused;
    return (int64_t)lay_out(job, 0, &unused);
}

Job *matmul_job(const Planner *planner, const Matmul *matmul) {
    assert(matmul->out.rank >= 2 && matmul->left.rank == matmul->out.rank && matmul->right.rank == matmul->out.rank);
    MatmulJob job = {.job.run = run_matmul, .matmul = *matmul, .threads = planner->threads};
    put_longer_side_in_lanes(&job.matmul);
    int64_t slot_bytes = plan_matmul_blocks(&job);
    job_reserve_slots(&job.job, job.threads, (uintptr_t)slot_bytes);
    Term *terms = arena_allocate(planner->arena, (size_t)job.part_terms * sizeof *terms);
    SumRow *rows = arena_allocate(planner->arena, (size_t)job.block_rows * sizeof *rows);
    if (!terms || !rows) return NULL;
    fill_tables(&job, terms, rows);
    return job_keep(planner, &job, sizeof job);
}
