/* How a matrix product is cut up, and what its files share. */
#pragma once

#include "kernels/engine/job.h"
#include "kernels/engine/multiply.h"
#include "kernels/matmul/problem.h"

typedef enum {
    BY_PANELS, /* the right matrix is copied a panel at a time, which all the rows of a block then use */
    IN_PAIRS,  /* the same, with two BF16 terms in each lane where that gives the same bits */
    BY_ROWS,   /* a few rows meet the right matrix where it lies */
    IN_GROUPS, /* the matrices are so small that several are copied at once */
    IN_DOUBLES,
    IN_INTEGERS,
} Method;

/* A task takes a block of the output, from `task_matrices` matrices, and goes through its terms a part at a time. */
typedef struct {
    Job job;
    Matmul matmul;
    Method method;
    bool takes_stored_form; /* a loop of its own reads the blocked or quantised matrix, without `right_part` */
    int threads;
    int64_t matrices, rows, columns, terms;
    int64_t task_matrices, block_rows, block_columns, chain_terms, part_terms, panel_columns;
    int64_t left_pitch, sums_pitch;
    int64_t group_matrices; /* that the buffers hold */
    bool sums_in_output;    /* they need no finishing, so they are formed where they belong */
    const Term *term_table;
    const SumRow *row_table;
} MatmulJob;

/* No part has more terms than this, and no block more rows. */
enum { MOST_PART_TERMS = 4096, MOST_BLOCK_ROWS = 576 };

/*
 * The steps of matmul_job, for a kernel that learns its shapes only at the launch. The first takes a job that has its
 * product and its threads, and returns the scratch memory that each of those needs.
 */
int64_t plan_matmul_blocks(MatmulJob *job);
void fill_tables(MatmulJob *job, Term *terms, SumRow *rows);
void run_matmul_tasks(MatmulJob *job);

/* A thread's buffers. */
typedef struct {
    void *left, *panel, *expanded, *sums;
    double *totals; /* of the chains so far */
} Buffers;

/* What a task is working on. */
typedef struct {
    const MatmulJob *job;
    Buffers buffers;
    int64_t matrix;
    Range rows, columns;
} MatmulBlock;

/* Part of one of the matrices in a view of plain elements. */
static inline Rectangle matrix_part(const View *view, int64_t matrix, Range rows, Range columns) {
    const int64_t *stride = view->stride + view->rank - 2;
    int64_t offset = rows.first * stride[0] + columns.first * stride[1];
    if (matrix > 0) {
        View batch = view_axes(view, 0, view->rank - 2);
        offset += view_offset(&batch, matrix);
    }
    return (Rectangle){view->data + offset * dtype_size(view->dtype), rows.count, columns.count, stride[0], stride[1]};
}

static inline bool only_stores(const Finish *finish) {
    return !finish->addend.rank && finish->alpha == 1 && !finish->sum_rounding && !finish->result_rounding;
}

/* Part of the right matrix as plain elements of `*dtype`, which are put in the block's buffer if they must be. */
Rectangle right_part(const MatmulBlock *block, Range terms, Range columns, aclDataType *dtype);

/*
 * For a job that takes the stored form. The first adds to the sums of the block's rows, and the second fills its panel.
 */
void multiply_stored_form(const MatmulBlock *block, Range terms, Range columns, float *sums);
void expand_stored_form(const MatmulBlock *block, Range terms, Range columns);

/* The product of the block's left buffer and its panel, which still needs its sums and its width. */
Multiply product_of_buffers(const MatmulBlock *block, int64_t terms);

/* For IN_GROUPS. The first returns whether that method suits a job, and then sets its sizes. */
bool plan_groups(MatmulJob *job);
void multiply_groups(MatmulBlock block, Range matrices);

/* Forms the block's sums, which end up in its buffer of them, or in the output. */
void sum_floats(const MatmulBlock *block);
void sum_doubles(const MatmulBlock *block);

/* Takes them from that buffer to the output. */
void finish_sums(const MatmulBlock *block);

/* For IN_INTEGERS. */
void choose_integer_parts(MatmulJob *job, bool right_runs_along_terms);
void sum_integers(const MatmulBlock *block);
void finish_integers(const MatmulBlock *block);
