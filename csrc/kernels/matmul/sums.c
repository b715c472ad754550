/* Forms the sums of one block of a matrix product. */
#include <string.h>

#include "kernels/engine/multiply_doubles.h"
#include "kernels/engine/pairs.h"
#include "kernels/matmul/plan.h"
#include "kernels/matmul/strips.h"

/* Copies a rectangle to rows of values that are `pitch` apart, and clears what is left of each up to `width`. */
static void pack(Rectangle part, aclDataType dtype, Rounding rounding, void *values, int64_t pitch, int64_t width) {
    int64_t size = dtype == ACL_DOUBLE ? sizeof(double) : sizeof(float);
    rows_load(part, dtype, (Rows){values, pitch});
    for (int64_t r = 0; r < part.rows && (rounding || width > part.columns); r++) {
        char *row = (char *)values + r * pitch * size;
        round_floats((float *)row, part.columns, rounding);
        memset(row + part.columns * size, 0, (size_t)((width - part.columns) * size));
    }
}

static void pack_left(const MatmulBlock *block, Range terms) {
    const Matmul *matmul = &block->job->matmul;
    pack(matrix_part(&matmul->left, block->matrix, block->rows, terms), matmul->left.dtype, matmul->left_rounding,
         block->buffers.left, block->job->left_pitch, terms.count);
}

/* The lanes past the last column are cleared, since whatever lay there could be slow to multiply. */
static void pack_panel(const MatmulBlock *block, Range terms, Range columns) {
    const MatmulJob *job = block->job;
    if (job->takes_stored_form) {
        expand_stored_form(block, terms, columns);
        return;
    }
    aclDataType dtype;
    Rectangle part = right_part(block, terms, columns, &dtype);
    Rounding rounding = job->matmul.right_form < QUANTISED_BYTES ? job->matmul.right_rounding : ROUND_NOTHING;
    pack(part, dtype, rounding, block->buffers.panel, job->panel_columns, round_up(columns.count, NZ_BLOCK));
}

static void multiply_by_rows(const MatmulBlock *block, Multiply product, Range terms, Range columns) {
    if (block->job->takes_stored_form) {
        for (int64_t r = 0; r < block->rows.count && !product.resume; r++)
            memset(product.sums + r * block->job->sums_pitch, 0,
                   (size_t)round_up(columns.count, STRIP_COLUMNS) * sizeof(float));
        multiply_stored_form(block, terms, columns, product.sums);
        return;
    }
    aclDataType dtype;
    Rectangle part = right_part(block, terms, columns, &dtype);
    bool is_along = part.column_stride == 1;
    MultiplyRow *multiply = is_along ? ISA_CHOICE(multiply_row_along) : ISA_CHOICE(multiply_row);
    for (int64_t r = 0; r < block->rows.count; r++, product.rows++)
        multiply(&product, (Rows){part.data, is_along ? part.row_stride : part.column_stride}, dtype);
}

/* Asks for the panel that comes after this one, and if that starts a part, for the part's left factors too. */
static void look_past_panel(const MatmulBlock *block, Range terms, Range columns, Lookahead *lookahead) {
    const MatmulJob *job = block->job;
    const Matmul *matmul = &job->matmul;
    if (range_end(columns) == range_end(block->columns)) {
        terms = range_overlap((Range){0, job->terms}, (Range){range_end(terms), job->part_terms});
        columns = (Range){block->columns.first, 0};
        if (terms.count == 0) return;
        if (view_count(&matmul->left) >= COLD_ELEMENTS)
            lookahead_add_rectangle(lookahead, matrix_part(&matmul->left, block->matrix, block->rows, terms),
                                    matmul->left.dtype);
    }
    columns = range_overlap(block->columns, (Range){range_end(columns), job->panel_columns});
    if (matmul->right_form == PLAIN_MATRIX && view_count(&matmul->right) >= COLD_ELEMENTS)
        lookahead_add_rectangle(lookahead, matrix_part(&matmul->right, block->matrix, terms, columns),
                                matmul->right.dtype);
}

static void multiply_panel(const MatmulBlock *block, Multiply product, Range terms, Range columns,
                           void (*multiply)(const Multiply *)) {
    enum { MOST_RUNS = 1024 };
    LineRun runs[MOST_RUNS];
    Lookahead lookahead = lookahead_in(runs, MOST_RUNS);
    look_past_panel(block, terms, columns, &lookahead);
    product.lookahead = &lookahead;
    product.terms_per_turn = pace_multiplying(&lookahead, product.row_count * product.width, product.term_count);
    multiply(&product);
}

Multiply product_of_buffers(const MatmulBlock *block, int64_t terms) {
    return (Multiply){.left = block->buffers.left,
                      .right = block->buffers.panel,
                      .rows = block->job->row_table,
                      .terms = block->job->term_table,
                      .row_count = block->rows.count,
                      .term_count = terms};
}

/* Returns how many columns it has done. It stops at the first value that rules pairs out. */
static int64_t add_part_in_pairs(const MatmulBlock *block, Range terms, bool resume) {
    const MatmulJob *job = block->job;
    const PairLoops *loops = pair_loops();
    Multiply product = product_of_buffers(block, terms.count / 2);
    product.width = PAIR_COLUMNS;
    product.resume = resume;
    Rectangle left = matrix_part(&job->matmul.left, block->matrix, block->rows, terms);
    if (terms.count % 2 || !loops->pair_rows(left, (Rows){block->buffers.left, job->left_pitch})) return 0;
    for (int64_t x = 0; x < block->columns.count; x += PAIR_COLUMNS) {
        aclDataType dtype;
        Range columns = {block->columns.first + x, min64(PAIR_COLUMNS, block->columns.count - x)};
        if (!loops->pair_panel(right_part(block, terms, columns, &dtype), block->buffers.panel)) return x;
        product.sums = (float *)block->buffers.sums + x;
        multiply_panel(block, product, terms, columns, loops->multiply);
    }
    return block->columns.count;
}

/* It takes the block's columns from `first` on. */
static void add_part(const MatmulBlock *block, Range terms, bool resume, int64_t first, float *sums) {
    const MatmulJob *job = block->job;
    Multiply product = product_of_buffers(block, terms.count);
    product.resume = resume;
    product.sums_are_cold = job->sums_in_output;
    pack_left(block, terms);
    for (int64_t x = first; x < block->columns.count; x += job->panel_columns) {
        Range columns = {block->columns.first + x, min64(job->panel_columns, block->columns.count - x)};
        product.sums = sums + x;
        product.width = columns.count;
        if (job->method == BY_ROWS) {
            multiply_by_rows(block, product, terms, columns);
            continue;
        }
        pack_panel(block, terms, columns);
        multiply_panel(block, product, terms, columns, multiply_loops()->multiply);
    }
}

/* The last chain turns the totals back into sums. */
static void add_chain(const MatmulBlock *block, bool is_first, bool is_last) {
    for (int64_t r = 0; r < block->rows.count; r++) {
        float *sums = (float *)block->buffers.sums + r * block->job->sums_pitch;
        double *totals = block->buffers.totals + r * block->job->sums_pitch;
        for (int64_t x = 0; x < block->columns.count; x++) totals[x] = is_first ? sums[x] : totals[x] + sums[x];
        for (int64_t x = 0; is_last && x < block->columns.count; x++) sums[x] = (float)totals[x];
    }
}

void sum_floats(const MatmulBlock *block) {
    const MatmulJob *job = block->job;
    float *sums = block->buffers.sums;
    if (job->sums_in_output)
        sums = (float *)matrix_part(&job->matmul.out, block->matrix, block->rows, block->columns).data;
    for (int64_t chain = 0; chain < job->terms; chain += job->chain_terms) {
        int64_t end = min64(chain + job->chain_terms, job->terms);
        bool takes_pairs = job->method == IN_PAIRS;
        for (int64_t first = chain; first < end; first += job->part_terms) {
            Range terms = {first, min64(job->part_terms, end - first)};
            int64_t done = takes_pairs ? add_part_in_pairs(block, terms, first > chain) : 0;
            takes_pairs = done == block->columns.count; /* a sum that has met a tiny value may be subnormal */
            if (!takes_pairs) add_part(block, terms, first > chain, done, sums);
        }
        if (job->chain_terms < job->terms) add_chain(block, chain == 0, end == job->terms);
    }
}

/* A block of doubles is one panel wide. */
void sum_doubles(const MatmulBlock *block) {
    const MatmulJob *job = block->job;
    int64_t in_order[DOUBLE_CHAIN];
    for (int64_t k = 0; k < job->part_terms; k++) in_order[k] = k;
    memset(block->buffers.sums, 0, (size_t)(block->rows.count * job->sums_pitch) * sizeof(double));
    for (int64_t first = 0; first < job->terms; first += job->part_terms) {
        Range terms = {first, min64(job->part_terms, job->terms - first)};
        pack_left(block, terms);
        pack_panel(block, terms, block->columns);
        ISA_CHOICE(multiply_doubles)
        (&(DoubleChains){.left = block->buffers.left,
                         .right = block->buffers.panel,
                         .left_terms = in_order,
                         .sums = block->buffers.sums,
                         .rows = block->rows.count,
                         .terms = terms.count,
                         .width = block->columns.count,
                         .left_pitch = job->left_pitch,
                         .pitch = job->panel_columns});
    }
}
