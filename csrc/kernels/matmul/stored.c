/* Reads a blocked or quantised right matrix as it is stored, which is where a decoder's time goes. */
#include <string.h>

#include "kernels/matmul/plan.h"
#include "kernels/matmul/strips.h"

/* The scales and the offsets of one strip. It may start and end within a group. */
typedef struct {
    _Alignas(CACHE_LINE) float scales[(MAX_STRIP_TERMS / SMALLEST_GROUP + 1) * STRIP_COLUMNS];
    float offsets[(MAX_STRIP_TERMS / SMALLEST_GROUP + 1) * STRIP_COLUMNS];
} StripFactors;

/* For 16-bit factors that run along the groups, as the weights do. The address may lie past the tensor. */
static void prefetch_next_strip(Rectangle factors) {
    const int64_t bytes = STRIP_COLUMNS * factors.column_stride * 2;
    if (factors.column_stride != factors.rows) return;
    for (int64_t at = 0; at < bytes; at += CACHE_LINE) prefetch_byte(factors.data, bytes + at);
}

static const float *load_factors(const View *factors, Range groups, Range columns, float *values) {
    if (!factors->rank) return NULL;
    if (columns.count < STRIP_COLUMNS) memset(values, 0, (size_t)groups.count * STRIP_COLUMNS * sizeof *values);
    Rectangle part = matrix_part(factors, 0, groups, columns);
    prefetch_next_strip(part);
    rows_load(part, factors->dtype, (Rows){values, STRIP_COLUMNS});
    return values;
}

static Strip strip_at(const Matmul *matmul, Range terms, Range columns, StripFactors *factors) {
    bool has_nibbles = matmul->right_form == QUANTISED_NIBBLES;
    int64_t pitch = matmul->right.stride[1] >> has_nibbles, first_group = terms.first / matmul->group;
    Range groups = {first_group, ceil_div(range_end(terms), matmul->group) - first_group};
    columns.count = min64(columns.count, STRIP_COLUMNS);
    return (Strip){.bytes = (const int8_t *)matmul->right.data + columns.first * pitch + (terms.first >> has_nibbles),
                   .pitch = pitch,
                   .columns = columns.count,
                   .terms = terms.count,
                   .has_nibbles = has_nibbles,
                   .dtype = matmul->left.dtype,
                   .scales = load_factors(&matmul->scale, groups, columns, factors->scales),
                   .offsets = load_factors(&matmul->offset, groups, columns, factors->offsets),
                   .groups = groups.count,
                   .group = matmul->group,
                   .first_term = terms.first % matmul->group};
}

void expand_stored_form(const MatmulBlock *block, Range terms, Range columns) {
    StripFactors factors;
    for (int64_t x = 0; x < columns.count; x += STRIP_COLUMNS) {
        Strip strip = strip_at(&block->job->matmul, terms, (Range){columns.first + x, columns.count - x}, &factors);
        ISA_CHOICE(strip_loops)->expand(&strip, (Rows){(float *)block->buffers.panel + x, block->job->panel_columns});
    }
}

static void multiply_strips(const MatmulBlock *block, Range terms, Range columns, float *sums) {
    const MatmulJob *job = block->job;
    StripFactors factors;
    for (int64_t x = 0; x < columns.count; x += STRIP_COLUMNS) {
        Strip strip = strip_at(&job->matmul, terms, (Range){columns.first + x, columns.count - x}, &factors);
        for (int64_t r = 0; r < block->rows.count; r++)
            ISA_CHOICE(strip_loops)
                ->multiply(&strip, (const float *)block->buffers.left + r * job->left_pitch,
                           sums + r * job->sums_pitch + x);
    }
}

static void multiply_blocks(const MatmulBlock *block, Range terms, Range columns, float *sums) {
    const MatmulJob *job = block->job;
    const View *right = &job->matmul.right;
    int64_t pitch = job->matmul.stored_rows * NZ_BLOCK;
    char *matrix = matrix_part(right, block->matrix, (Range){0}, (Range){0}).data;
    Rows blocks = {matrix + (terms.first / NZ_BLOCK * pitch + columns.first * NZ_BLOCK) * dtype_size(right->dtype),
                   pitch};
    Multiply product = product_of_buffers(block, terms.count);
    product.sums = sums;
    product.width = columns.count;
    ISA_CHOICE(multiply_rows_by_lines)(&product, blocks, right->dtype);
}

void multiply_stored_form(const MatmulBlock *block, Range terms, Range columns, float *sums) {
    bool is_blocked = block->job->matmul.right_form == BLOCKED_TRANSPOSE;
    (is_blocked ? multiply_blocks : multiply_strips)(block, terms, columns, sums);
}
