/* The product of two INT8 matrices, on the multiply engine's integer tile. */
#include "kernels/engine/multiply_bytes.h"
#include "kernels/engine/raw.h"
#include "kernels/matmul/ends.h"
#include "kernels/matmul/plan.h"

/* With few rows the time goes into reading the right matrix, so its parts are long in the direction of its memory. */
void choose_integer_parts(MatmulJob *job, bool right_runs_along_terms) {
    enum { PART_WORDS = 256, FEW_ROWS = 12, SHORT_WORDS = 16, LONG_COLUMNS = 512, WORD_UNIT = 16 };
    const int64_t per_word = byte_loops()->terms_per_word;
    bool goes_across = job->rows <= FEW_ROWS && !right_runs_along_terms && !job->matmul.stored_rows;
    job->chain_terms = job->terms;
    job->part_terms = min64((goes_across ? SHORT_WORDS : PART_WORDS) * per_word, job->terms);
    job->panel_columns = goes_across ? min64(LONG_COLUMNS, round_up(job->columns, BYTE_PANEL_UNIT)) : BYTE_PANEL_UNIT;
    job->left_pitch = round_up(ceil_div(job->part_terms, per_word) + 1, WORD_UNIT);
}

void sum_integers(const MatmulBlock *block) {
    const MatmulJob *job = block->job;
    const ByteLoops *loops = byte_loops();
    ByteProduct product = {
        .left = {block->buffers.left, job->left_pitch}, .panel = block->buffers.panel, .rows = block->rows.count};
    for (int64_t first = 0; first < job->terms; first += job->part_terms) {
        Range terms = {first, product.terms = min64(job->part_terms, job->terms - first)};
        product.resume = first > 0;
        loops->pack_left(matrix_part(&job->matmul.left, block->matrix, block->rows, terms), product.left);
        for (int64_t x = 0; x < block->columns.count; x += job->panel_columns) {
            aclDataType dtype;
            Range columns = {block->columns.first + x,
                             product.columns = min64(job->panel_columns, block->columns.count - x)};
            loops->pack_panel(right_part(block, terms, columns, &dtype), block->buffers.panel);
            product.sums = (Rows){(int32_t *)block->buffers.sums + x, job->sums_pitch};
            loops->multiply(&product);
        }
    }
}

static Rectangle row_in(const MatmulBlock *block, const View *view, int64_t row, int64_t columns) {
    return matrix_part(view, block->matrix, (Range){block->rows.first + row, 1},
                       (Range){block->columns.first, columns});
}

/* Loads one row of a view that is shaped like the output, unless the buffer has it already. NULL for rank 0. */
static const void *load_row(const MatmulBlock *block, const View *view, int64_t row, int64_t columns, aclDataType as,
                            Values *values) {
    if (!view->rank) return NULL;
    if (row == 0 || view->stride[view->rank - 2])
        values_load_as(row_in(block, view, row, columns), view->dtype, as, values);
    return values;
}

/* No block is wider than MAX_VALUES. */
void finish_integers(const MatmulBlock *block) {
    const Matmul *matmul = &block->job->matmul;
    const Scaling *scaling = &matmul->scaling;
    const View *out = &matmul->out, *addend = &matmul->finish.addend;
    const aclDataType working =
        out->dtype == ACL_DOUBLE || scaling->by_column.dtype == ACL_DOUBLE ? ACL_DOUBLE : ACL_FLOAT;
    const bool adds_integers = addend->rank && addend->dtype == ACL_INT32;
    const int64_t count = block->columns.count;
    Values addends, by_column, by_row, offsets, results;
    for (int64_t r = 0; r < block->rows.count; r++) {
        uint32_t *sums = (uint32_t *)block->buffers.sums + r * block->job->sums_pitch;
        const void *added = load_row(block, addend, r, count, adds_integers ? ACL_INT64 : working, &addends);
        for (int64_t x = 0; adds_integers && x < count; x++) sums[x] += (uint32_t)addends.i64[x];
        Rectangle target = row_in(block, out, r, count);
        if (out->dtype == ACL_INT32) {
            copy_raw(target, rectangle_dense(sums, target), ACL_INT32);
            continue;
        }
        ScaledRow row = {.sums = (const int32_t *)sums,
                         .by_column = load_row(block, &scaling->by_column, r, count, working, &by_column),
                         .by_row = load_row(block, &scaling->by_row, r, 1, working, &by_row),
                         .addends = adds_integers ? NULL : added,
                         .offsets = load_row(block, &scaling->offset, r, count, working, &offsets),
                         .count = count,
                         .saturates = out->dtype == ACL_INT8};
        REAL_CHOICE(end_loops, working)->scale(&row, &results);
        values_store_from(target, out->dtype, working, &results);
    }
}
