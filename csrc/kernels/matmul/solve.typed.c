/* Substitution in a triangular system, for one column of the right-hand side at a time. */
#include "kernels/matmul/solve.h"

#include "kernels/simd/numbers.h"

/* One row of X, from the rows that are `known`. A diagonal that is not finite spoils a unit one. */
static void solve_row(const Triangle *triangle, const Number *a, const Number *b, Number *x, int64_t row, Range known) {
    int64_t width = triangle->columns;
    Number diagonal = triangle->has_unit_diagonal ? a[row] * 0 + 1 : a[row];
    Number *own = memmove(x + row * width, b + row * width, (size_t)width * sizeof *own);
    for (int64_t k = known.first; k < range_end(known); k++) {
        Numbers factor = splat(-a[k]);
        for (int64_t j = 0; j < width; j += NUMBER_LANES)
            numbers_write(
                own, j, width - j,
                numbers_fma(factor, numbers_read(x + k * width, j, width - j), numbers_read(own, j, width - j)));
    }
    for (int64_t j = 0; j < width; j++) own[j] /= diagonal;
}

void PER_NUMBER(solve_loop)(const LineBlock *block) {
    const Triangle *triangle = block->settings;
    int64_t order = triangle->order;
    for (int64_t r = 0; r < block->lines.count; r++) {
        for (int64_t solved = 0; solved < order; solved++) {
            int64_t row = triangle->is_upper ? order - 1 - solved : solved;
            solve_row(triangle, numbers_row(block->in[1], r) + row * order, numbers_row(block->in[0], r),
                      numbers_row(block->out[0], r), row, (Range){triangle->is_upper ? row + 1 : 0, solved});
        }
    }
}
