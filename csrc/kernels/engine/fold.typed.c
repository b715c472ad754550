/* The fold engine's products and extremes. */
#include "kernels/engine/fold.h"
#include "kernels/simd/numbers.h"

static void multiply_rows(const FoldBlock *block) {
    enum { PRODUCT_LANES = 32 };
    const Number *row = block->values;
    for (int64_t outer = 0; outer < block->outers; outer++, row += block->terms) {
        Total lanes[PRODUCT_LANES];
        int64_t used = min64(block->terms, PRODUCT_LANES);
        for (int64_t lane = 0; lane < used; lane++) lanes[lane] = row[lane];
        for (int64_t x = PRODUCT_LANES; x < block->terms; x += PRODUCT_LANES)
            for (int64_t lane = 0; lane < min64(PRODUCT_LANES, block->terms - x); lane++) lanes[lane] *= row[x + lane];
        for (int64_t lane = 0; lane < used; lane++) ((Total *)block->totals)[outer] *= lanes[lane];
    }
}

static void multiply_columns(const FoldBlock *block) {
    const Number *row = block->values;
    for (int64_t outer = 0; outer < block->outers; outer++) {
        Total *totals = (Total *)block->totals + outer * block->columns;
        for (int64_t term = 0; term < block->terms; term++)
            for (int64_t x = 0; x < block->columns; x++)
                totals[x] *= row[(outer * block->terms + term) * block->term_pitch + x];
    }
}

const FoldLoops PER_NUMBER(product_loops) = {.rows = multiply_rows, .columns = multiply_columns};

/* Equal values can differ only in the sign of a zero. With that settled too, the order of the terms cannot show. */
KERNEL_INLINE Numbers extreme(Numbers a, Numbers b, FoldKind kind) {
    Mask equal = (Mask)(a == b);
    return (Numbers)(kind == FOLD_MAX ? (Mask)larger(a, b) & (~equal | (Mask)b)
                                      : (Mask)smaller(a, b) | (equal & (Mask)b));
}

/*
 * Takes whole groups of vectors without a care for NaN or the sign of 0, and returns how many values those are. If
 * their sum is NaN, or an extreme is 0, it returns 0 instead. A minimum is found as the maximum of the negated values.
 */
KERNEL_INLINE int64_t quick_extremes(const Number *row, int64_t length, Numbers *all, FoldKind kind) {
    enum { CHAINS = 4, AHEAD = 1024 };
    int64_t whole = length - length % (CHAINS * NUMBER_LANES);
    if (whole == 0 || !IS_FLOAT) return 0;
    Numbers best[CHAINS], sums[CHAINS] = {0}, first = numbers_read(row, 0, NUMBER_LANES);
    UNROLL
    for (int v = 0; v < CHAINS; v++) best[v] = kind == FOLD_MAX ? first : -first;
    for (int64_t x = 0; x < whole; x += CHAINS * NUMBER_LANES) {
        UNROLL
        for (int v = 0; v < CHAINS; v++) {
            prefetch(row, x + v * NUMBER_LANES + AHEAD, NUMBER_DTYPE);
            Numbers values = numbers_read(row, x + v * NUMBER_LANES, NUMBER_LANES);
            best[v] = above(best[v], kind == FOLD_MAX ? values : -values);
            sums[v] += values;
        }
    }
    Numbers top = above(above(best[0], best[1]), above(best[2], best[3]));
    if (bits_any((Bits)(is_nan(sums[0] + sums[1] + sums[2] + sums[3]) | (Mask)(top == 0)))) return 0;
    *all = extreme(*all, kind == FOLD_MAX ? top : -top, kind);
    return whole;
}

KERNEL_INLINE Number extreme_of_row(const Number *row, int64_t length, Number so_far, FoldKind kind) {
    Numbers all = splat(so_far), other = all;
    int64_t x = quick_extremes(row, length, &all, kind);
    for (; x + 2 * NUMBER_LANES <= length; x += 2 * NUMBER_LANES) {
        all = extreme(all, numbers_read(row, x, NUMBER_LANES), kind);
        other = extreme(other, numbers_read(row, x + NUMBER_LANES, NUMBER_LANES), kind);
    }
    for (all = extreme(all, other, kind); x < length; x += NUMBER_LANES)
        all = extreme(all, choose(lanes_below(length - x), numbers_read(row, x, length - x), all), kind);
    UNROLL
    for (int halving = 1; halving <= __builtin_ctz(NUMBER_LANES); halving++)
        all = extreme(all, lanes_swapped(all, NUMBER_LANES >> halving), kind);
    return all[0];
}

static void extreme_rows(const FoldBlock *block) {
    Number *totals = block->totals;
    for (int64_t outer = 0; outer < block->outers; outer++) {
        const Number *row = (const Number *)block->values + outer * block->terms;
        totals[outer] = block->kind == FOLD_MAX ? extreme_of_row(row, block->terms, totals[outer], FOLD_MAX)
                                                : extreme_of_row(row, block->terms, totals[outer], FOLD_MIN);
    }
}

KERNEL_INLINE void keep_extremes(Number *totals, const Number *row, int64_t length, FoldKind kind) {
    for (int64_t x = 0; x < length; x += NUMBER_LANES)
        numbers_write(totals, x, length - x,
                      extreme(numbers_read(totals, x, length - x), numbers_read(row, x, length - x), kind));
}

static void extreme_columns(const FoldBlock *block) {
    for (int64_t outer = 0; outer < block->outers; outer++) {
        Number *totals = (Number *)block->totals + outer * block->columns;
        for (int64_t term = 0; term < block->terms; term++) {
            const Number *row = (const Number *)block->values + (outer * block->terms + term) * block->term_pitch;
            block->kind == FOLD_MAX ? keep_extremes(totals, row, block->columns, FOLD_MAX)
                                    : keep_extremes(totals, row, block->columns, FOLD_MIN);
        }
    }
}

const FoldLoops PER_NUMBER(extreme_loops) = {.rows = extreme_rows, .columns = extreme_columns};
