/* The factorisations that eliminate one column after the other. */
#include <math.h>

#include "kernels/elementwise/formulas.h"
#include "kernels/linalg/factors.h"

/* The row, from the diagonal down, with the largest entry in this column. A NaN is the largest. */
static int64_t pivot_row(Matrix a, int64_t column) {
    int64_t best = column;
    double largest = -1;
    for (int64_t row = column; row < a.rows && !isnan(largest); row++) {
        double size = entry_size(entry_at(a, row, column));
        if (!(size <= largest)) largest = size, best = row;
    }
    return best;
}

/* Solves a triangular system, whose right-hand side becomes the solution. */
static void substitute(Matrix a, Matrix x, bool is_upper) {
    for (int64_t solved = 0; solved < a.rows; solved++) {
        int64_t row = is_upper ? a.rows - 1 - solved : solved, first = is_upper ? row + 1 : 0;
        for (int64_t known = first; known < first + solved; known++)
            row_add(row_from(x, row, 0), row_from(x, known, 0), entry_negated(entry_at(a, row, known)));
        row_scale(row_from(x, row, 0), entry_reciprocal(entry_at(a, row, row)));
    }
}

/* Makes `a` upper triangular, and does the same to the rows of `b`, which may have no columns. Returns the swaps. */
static int64_t eliminate(Matrix a, Matrix b) {
    int64_t swaps = 0;
    for (int64_t column = 0; column < a.rows; column++) {
        int64_t best = pivot_row(a, column);
        swaps += best != column;
        swap_rows(a, column, best);
        swap_rows(b, column, best);
        Entry pivot = entry_at(a, column, column);
        for (int64_t row = column + 1; row < a.rows && entry_size(pivot) != 0; row++) {
            Entry entry = entry_negated(entry_at(a, row, column));
            Entry factor =
                pivot.im == 0 ? entry_over_real(entry, pivot.re) : entry_times(entry, entry_reciprocal(pivot));
            row_add(row_from(a, row, column), row_from(a, column, column), factor);
            row_add(row_from(b, row, 0), row_from(b, column, 0), factor);
        }
    }
    return swaps;
}

void inverse_loop(const LineBlock *block) {
    for (int64_t r = 0; r < block->lines.count; r++) {
        Matrix a = matrix_copy(input_matrix(block, r), block->scratch),
               inverse = matrix_in(block->out[0], r, a.rows, a.rows, block->settings);
        set_identity(inverse);
        eliminate(a, inverse);
        substitute(a, inverse, true);
    }
}

void determinant_loop(const LineBlock *block) {
    for (int64_t r = 0; r < block->lines.count; r++) {
        Matrix a = matrix_copy(input_matrix(block, r), block->scratch);
        Entry sign = {eliminate(a, (Matrix){a.data, a.rows, 0, 1}) % 2 ? -1 : 1, 0};
        double *sizes = a.data + matrix_values(a), sum = 0;
        for (int64_t i = 0; i < a.rows; i++) {
            Entry pivot = entry_at(a, i, i);
            sizes[i] = entry_size(pivot);
            sign = sizes[i] == 0 ? (Entry){0, 0} : entry_times(sign, entry_over_real(pivot, sizes[i]));
        }
        formula_apply(FORMULA(log), ACL_DOUBLE, sizes, sizes, a.rows);
        for (int64_t i = 0; i < a.rows; i++) sum += sizes[i];
        set_entry(matrix_in(block->out[0], r, 1, 1, block->settings), 0, 0, (Entry){sign.re + 0.0, sign.im});
        *doubles_of(block->out[1], r) = sum;
    }
}

void cholesky_loop(const LineBlock *block) {
    for (int64_t r = 0; r < block->lines.count; r++) {
        Matrix factor = matrix_copy(input_matrix(block, r), doubles_of(block->out[0], r));
        for (int64_t i = 0; i < factor.rows; i++) {
            double *row = row_from(factor, i, 0).re;
            for (int64_t j = 0; j <= i; j++) {
                double *other = row_from(factor, j, 0).re,
                       rest = row[j] - row_dot((Row){row, NULL, j}, (Row){other, NULL, j}).re;
                row[j] = j < i ? rest / other[j] : sqrt(rest);
            }
            for (int64_t j = i + 1; j < factor.columns; j++) row[j] = 0;
        }
    }
}

void substitution_loop(const LineBlock *block) {
    const Factoring *factoring = block->settings;
    for (int64_t r = 0; r < block->lines.count; r++)
        substitute(matrix_in(block->in[1], r, factoring->rows, factoring->rows, factoring),
                   matrix_copy(input_matrix(block, r), doubles_of(block->out[0], r)), factoring->is_upper);
}
