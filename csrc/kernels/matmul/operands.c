/* Reads the right matrix of a product in whichever form it has, and writes the output. */
#include <string.h>

#include "kernels/matmul/ends.h"
#include "kernels/matmul/plan.h"

/* Gathers part of the stored matrix from its blocks. */
static Rectangle unblocked(const MatmulBlock *block, Range rows, Range columns, char *buffer) {
    enum { USUAL_BYTES = NZ_BLOCK * 2 };
    const Matmul *matmul = &block->job->matmul;
    const int64_t size = dtype_size(matmul->right.dtype), width = nz_strip_width(matmul->right.dtype);
    const char *matrix = matrix_part(&matmul->right, block->matrix, (Range){0}, (Range){0}).data;
    for (int64_t j = columns.first, count; j < range_end(columns); j += count) {
        count = min64(width - j % width, range_end(columns) - j);
        const char *from = matrix + ((j / width * matmul->stored_rows + rows.first) * width + j % width) * size;
        char *to = buffer + (j - columns.first) * size;
        for (int64_t i = 0; i < rows.count; i++, from += width * size, to += columns.count * size)
            count *size == USUAL_BYTES ? memcpy(to, from, USUAL_BYTES) : memcpy(to, from, (size_t)(count * size));
    }
    return (Rectangle){buffer, rows.count, columns.count, columns.count, 1};
}

static Rectangle blocked_part(const MatmulBlock *block, bool is_transposed, Range terms, Range columns, char *buffer) {
    return is_transposed ? rectangle_transposed(unblocked(block, columns, terms, buffer))
                         : unblocked(block, terms, columns, buffer);
}

/* Loads the scales or the offsets of one run of a quantised matrix: of one term, or of one column. */
static void load_factors(const Matmul *matmul, const View *factors, Range terms, Range columns, Values *values) {
    int64_t size = dtype_size(working_dtype(matmul->left.dtype)), first = terms.first / matmul->group;
    int64_t count = max64(columns.count, ceil_div(terms.count, SMALLEST_GROUP));
    if (!factors->rank) {
        memset(values, 0, (size_t)(count * size));
    } else if (terms.count == 1 || matmul->group == SMALLEST_GROUP) {
        Rectangle part = matrix_part(factors, 0, (Range){first, ceil_div(terms.count, SMALLEST_GROUP)}, columns);
        values_load(terms.count == 1 ? part : rectangle_transposed(part), factors->dtype, values);
    } else {
        for (int64_t i = 0; i < count; i++) {
            Range group = {(terms.first + i * SMALLEST_GROUP) / matmul->group, 1};
            values_load(matrix_part(factors, 0, group, columns), factors->dtype, (char *)values + i * size);
        }
    }
}

/* The values are expanded in runs that follow the matrix's memory. A part's first term starts a smallest group. */
static Rectangle dequantised(const MatmulBlock *block, Range terms, Range columns, aclDataType dtype) {
    const Matmul *matmul = &block->job->matmul;
    int64_t stride[] = {matmul->right.stride[0], matmul->right.stride[1]};
    int64_t start = terms.first * stride[0] + columns.first * stride[1];
    const char *bytes = matmul->right.data;
    bool by_columns = stride[0] == 1;
    if (matmul->stored_rows) {
        char *after_values = (char *)block->buffers.expanded + terms.count * columns.count * dtype_size(dtype);
        Rectangle gathered = blocked_part(block, by_columns, terms, columns, after_values);
        bytes = gathered.data, stride[0] = gathered.row_stride, stride[1] = gathered.column_stride, start = 0;
    }
    Values scales, offsets;
    QuantisedRun run = {.bytes = (const int8_t *)bytes,
                        .has_nibbles = matmul->right_form == QUANTISED_NIBBLES,
                        .shares_scale = by_columns,
                        .stride = stride[!by_columns],
                        .count = by_columns ? terms.count : columns.count,
                        .scales = &scales,
                        .offsets = &offsets};
    Rectangle part = {block->buffers.expanded, by_columns ? columns.count : terms.count, run.count, run.count, 1};
    for (int64_t i = 0; i < part.rows; i++) {
        Range own_terms = by_columns ? terms : (Range){terms.first + i, 1};
        Range own_columns = by_columns ? (Range){columns.first + i, 1} : columns;
        if (by_columns || i == 0 || own_terms.first % matmul->group == 0) {
            load_factors(matmul, &matmul->scale, own_terms, own_columns, &scales);
            load_factors(matmul, &matmul->offset, own_terms, own_columns, &offsets);
        }
        run.first = start + i * stride[by_columns];
        REAL_CHOICE(end_loops, dtype)->expand(&run, part.data + i * run.count * dtype_size(dtype));
    }
    round_floats((float *)part.data, part.rows * part.columns, matmul->right_rounding);
    return by_columns ? rectangle_transposed(part) : part;
}

Rectangle right_part(const MatmulBlock *block, Range terms, Range columns, aclDataType *dtype) {
    const Matmul *matmul = &block->job->matmul;
    *dtype = matmul->right_form < QUANTISED_BYTES ? matmul->right.dtype : working_dtype(matmul->left.dtype);
    switch (matmul->right_form) {
    case PLAIN_MATRIX: return matrix_part(&matmul->right, block->matrix, terms, columns);
    case BLOCKED_MATRIX:
    case BLOCKED_TRANSPOSE:
        return blocked_part(block, matmul->right_form == BLOCKED_TRANSPOSE, terms, columns, block->buffers.expanded);
    default: return dequantised(block, terms, columns, *dtype);
    }
}

static Rectangle row_of(Rectangle part, int64_t row, aclDataType dtype) {
    return rectangle_part(part, dtype, (Range){row, 1}, (Range){0, part.columns});
}

/* No block is wider than MAX_VALUES. */
void finish_sums(const MatmulBlock *block) {
    const Matmul *matmul = &block->job->matmul;
    const View *addend = &matmul->finish.addend;
    aclDataType working = working_dtype(matmul->out.dtype);
    Rectangle out = matrix_part(&matmul->out, block->matrix, block->rows, block->columns);
    Rectangle added = addend->rank ? matrix_part(addend, block->matrix, block->rows, block->columns) : (Rectangle){0};
    bool goes_at_once = working == ACL_FLOAT && (only_stores(&matmul->finish) || out.column_stride != 1);
    for (int64_t r = 0; r < block->rows.count && !(goes_at_once && only_stores(&matmul->finish)); r++) {
        Values addends;
        void *sums = (char *)block->buffers.sums + r * block->job->sums_pitch * dtype_size(working);
        if (addend->rank) values_load(row_of(added, r, addend->dtype), addend->dtype, &addends);
        REAL_CHOICE(end_loops, working)->finish(&matmul->finish, sums, &addends, out.columns);
        if (!goes_at_once) values_store(row_of(out, r, matmul->out.dtype), matmul->out.dtype, sums);
    }
    if (goes_at_once) rows_store(out, matmul->out.dtype, (Rows){block->buffers.sums, block->job->sums_pitch});
}
