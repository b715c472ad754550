#include "kernels/engine/fold.simd.h"

#include <math.h>

#include "kernels/engine/lookahead.h"

KERNEL_INLINE Vec add_values(Vec totals, const void *row, int64_t x, int64_t count, aclDataType dtype) {
    return totals + vec_read(row, x, count, dtype);
}

/* This is the order of fold_in_lanes. Lanes that no term reaches are left out, since adding their 0 changes nothing. */
static double sum_doubles(const double *row, int64_t length) {
    double lanes[FOLD_LANES];
    int64_t used = min64(length, FOLD_LANES);
    memcpy(lanes, row, (size_t)used * sizeof *lanes);
    for (int64_t x = FOLD_LANES; x < length; x += FOLD_LANES)
        for (int64_t lane = 0; lane < min64(FOLD_LANES, length - x); lane++) lanes[lane] += row[x + lane];
    for (int64_t half = FOLD_LANES / 2; half > 0; used = min64(used, half), half /= 2)
        for (int64_t lane = 0; lane + half < used; lane++) lanes[lane] += lanes[lane + half];
    return lanes[0];
}

static int64_t add_wrapping(int64_t a, int64_t b) {
    return (int64_t)((uint64_t)a + (uint64_t)b);
}

static int64_t sum_integers(const int64_t *row, int64_t length) {
    int64_t total = 0;
    for (int64_t x = 0; x < length; x++) total = add_wrapping(total, row[x]);
    return total;
}

KERNEL_INLINE double sum_part(const void *row, int64_t first, int64_t end, int64_t chunk_terms, aclDataType dtype) {
    double total = 0;
    for (int64_t x = first; x < end; x += chunk_terms) {
        const void *chunk = (const char *)row + x * element_size(dtype);
        int64_t length = min64(chunk_terms, end - x);
        total += dtype == ACL_DOUBLE ? sum_doubles(chunk, length) : fold_in_lanes(add_values, chunk, length, dtype);
    }
    return total;
}

KERNEL_INLINE void sum_rows_of(const FoldBlock *block, aclDataType dtype) {
    int64_t length = block->terms, part_terms = block->part_terms ? block->part_terms : length;
    int64_t chunk_terms = block->part_terms ? FOLD_CHUNK : length;
    for (int64_t r = 0; r < block->outers; r++) {
        Value *total = (Value *)block->totals + r;
        const void *row = row_at((Rows){(void *)block->values, length}, r, dtype);
        if (dtype == ACL_INT64) total->i64 = add_wrapping(total->i64, sum_integers(row, length));
        for (int64_t x = 0; dtype != ACL_INT64 && x < length; x += part_terms)
            total->f64 += sum_part(row, x, min64(x + part_terms, length), chunk_terms, dtype);
    }
}

static void sum_rows(const FoldBlock *block) {
    switch (block->dtype) {
    case ACL_FLOAT: sum_rows_of(block, ACL_FLOAT); break;
    case ACL_FLOAT16: sum_rows_of(block, ACL_FLOAT16); break;
    case ACL_BF16: sum_rows_of(block, ACL_BF16); break;
    case ACL_DOUBLE: sum_rows_of(block, ACL_DOUBLE); break;
    default: sum_rows_of(block, ACL_INT64);
    }
}

KERNEL_INLINE Doubles widened_half(Vec value, int half) {
    HalfVec halves[2];
    memcpy(halves, &value, sizeof value);
    return doubles_widen(halves[half]);
}

/* Takes whole vectors of floats, while the next terms are fetched. Returns the columns that it has done. */
KERNEL_INLINE int64_t add_floats_to_columns(const FoldBlock *block, int64_t first, int terms, double *totals,
                                            aclDataType dtype) {
    const void *values = row_at((Rows){(void *)block->values, block->term_pitch}, first, dtype);
    int64_t x = 0;
    for (int64_t columns = block->columns, pitch = block->term_pitch; x + LANES <= columns; x += LANES) {
        Doubles low = doubles_read(totals, x, WIDE_LANES), high = doubles_read(totals, x + WIDE_LANES, WIDE_LANES);
        UNROLL
        for (int t = 0; t < terms; t++) {
            prefetch(values, (t + terms) * pitch + x, dtype);
            Vec term = vec_read(values, t * pitch + x, LANES, dtype);
            low += widened_half(term, 0);
            high += widened_half(term, 1);
        }
        doubles_write(totals, x, WIDE_LANES, low);
        doubles_write(totals, x + WIDE_LANES, WIDE_LANES, high);
    }
    return x;
}

/* Adds a constant number of terms to each total, which is then loaded and stored only once for all of them. */
KERNEL_INLINE void add_to_columns(const FoldBlock *block, int64_t first, int terms, Value *restrict totals,
                                  aclDataType dtype) {
    const void *values = block->values;
    int64_t columns = block->columns, pitch = block->term_pitch;
    int64_t x = element_size(dtype) <= 4 ? add_floats_to_columns(block, first, terms, &totals->f64, dtype) : 0;
    for (; x < columns; x++) {
        UNROLL
        for (int t = 0; t < terms; t++) {
            int64_t at = (first + t) * pitch + x;
            if (dtype == ACL_INT64)
                totals[x].i64 = add_wrapping(totals[x].i64, ((const int64_t *)values)[at]);
            else
                totals[x].f64 += real_at(values, at, dtype);
        }
    }
}

KERNEL_INLINE void sum_columns_of(const FoldBlock *block, aclDataType dtype) {
    enum { TERMS_AT_ONCE = 4 };
    for (int64_t outer = 0; outer < block->outers; outer++) {
        Value *totals = (Value *)block->totals + outer * block->columns;
        int64_t term = outer * block->terms, end = term + block->terms;
        for (; term + TERMS_AT_ONCE <= end; term += TERMS_AT_ONCE)
            add_to_columns(block, term, TERMS_AT_ONCE, totals, dtype);
        for (; term < end; term++) add_to_columns(block, term, 1, totals, dtype);
    }
}

static void sum_columns(const FoldBlock *block) {
    switch (block->dtype) {
    case ACL_FLOAT: sum_columns_of(block, ACL_FLOAT); break;
    case ACL_FLOAT16: sum_columns_of(block, ACL_FLOAT16); break;
    case ACL_BF16: sum_columns_of(block, ACL_BF16); break;
    case ACL_DOUBLE: sum_columns_of(block, ACL_DOUBLE); break;
    default: sum_columns_of(block, ACL_INT64);
    }
}

static void sum_turned_rows(const FoldBlock *block) {
    double *totals = block->totals;
    for (int64_t x = 0; x < block->columns; x += LANES) {
        Vec lanes[FOLD_LANES];
        int64_t count = block->columns - x;
        lanes[0] = vec_read(block->values, x, count, ACL_FLOAT);
        for (int64_t t = 1; t < block->terms; t++)
            lanes[t] = vec_read(block->values, t * block->term_pitch + x, count, ACL_FLOAT);
        Vec sums = fold_by_halving(lanes, block->terms);
        for (int64_t half = 0, at = x; half < 2 && count > 0; half++, at += WIDE_LANES, count -= WIDE_LANES)
            doubles_write(totals, at, count, doubles_read(totals, at, count) + widened_half(sums, (int)half));
    }
}

KERNEL_INLINE void add_to_lanes_of(const FoldBlock *block, aclDataType dtype) {
    const int64_t columns = block->columns,
                  ahead = bytes_ahead_of_rows(columns, block->term_pitch, element_size(dtype));
    float *lane = block->totals;
    for (int64_t t = 0; t < block->terms; t++, lane += columns) {
        const void *row = row_at((Rows){(void *)block->values, block->term_pitch}, t, dtype);
        int64_t x = 0;
        for (; x + LANES <= columns; x += LANES) {
            prefetch_byte(row, x * element_size(dtype) + ahead);
            vec_store(lane + x, add_values(vec_load(lane + x), row, x, LANES, dtype));
        }
        if (x < columns)
            vec_store_part(lane + x, add_values(vec_load_part(lane + x, columns - x), row, x, columns - x, dtype),
                           columns - x);
    }
}

static void add_to_lanes(const FoldBlock *block) {
    switch (block->dtype) {
    case ACL_FLOAT16: add_to_lanes_of(block, ACL_FLOAT16); break;
    case ACL_BF16: add_to_lanes_of(block, ACL_BF16); break;
    default: add_to_lanes_of(block, ACL_FLOAT);
    }
}

const FoldLoops PER_ISA(sum_loops) = {
    .rows = sum_rows, .columns = sum_columns, .turned_rows = sum_turned_rows, .lanes = add_to_lanes};

/*
 * Without their signs, floats are in the order of their bits, and a NaN is above all. The compiler makes vector loops.
 */
KERNEL_INLINE float largest_magnitude(const void *row, int64_t length, aclDataType dtype) {
    int32_t wide = 0;
    int16_t narrow = 0;
    for (int64_t x = 0; x < length; x++) {
        if (dtype == ACL_FLOAT) {
            int32_t bits;
            memcpy(&bits, (const float *)row + x, sizeof bits);
            wide = (bits & INT32_MAX) > wide ? bits & INT32_MAX : wide;
        } else {
            int16_t bits = (int16_t)(((const int16_t *)row)[x] & INT16_MAX);
            narrow = (int16_t)(bits > narrow ? bits : narrow);
        }
    }
    return dtype == ACL_FLOAT ? ((Vec)((Bits){0} + (uint32_t)wide))[0]
                              : vec_widen((Halves){(uint16_t)narrow}, dtype)[0];
}

static void largest_magnitudes(const FoldBlock *block) {
    float *totals = block->totals;
    for (int64_t outer = 0; outer < block->outers; outer++) {
        const void *row = row_at((Rows){(void *)block->values, block->terms}, outer, block->dtype);
        float largest = largest_magnitude(row, block->terms, block->dtype);
        if (largest > totals[outer] || isnan(largest)) totals[outer] = largest;
    }
}

const FoldLoops PER_ISA(largest_magnitude_loops) = {.rows = largest_magnitudes};

/* A minimum is the complement of the largest complement, so `flip` is 0 for a maximum and -1 for a minimum. */
KERNEL_INLINE int32_t larger_flipped(int32_t so_far, int32_t value, int32_t flip) {
    return (value ^ flip) > so_far ? value ^ flip : so_far;
}

static void int32_extremes_of_rows(const FoldBlock *block) {
    const int32_t *row = block->values, flip = -(block->kind == FOLD_MIN);
    int64_t *totals = block->totals;
    for (int64_t outer = 0; outer < block->outers; outer++, row += block->terms) {
        int32_t best = INT32_MIN;
        for (int64_t x = 0; x < block->terms; x++) best = larger_flipped(best, row[x], flip);
        totals[outer] = max64(totals[outer] ^ flip, best) ^ flip;
    }
}

static void int32_extremes_of_columns(const FoldBlock *block) {
    const int32_t *values = block->values, flip = -(block->kind == FOLD_MIN);
    const int64_t columns = block->columns;
    int64_t *totals = block->totals;
    for (int64_t outer = 0; outer < block->outers; outer++, totals += columns) {
        int32_t best[MAX_VALUES];
        for (int64_t x = 0; x < columns; x++) best[x] = INT32_MIN;
        for (int64_t term = outer * block->terms; term < (outer + 1) * block->terms; term++)
            for (int64_t x = 0; x < columns; x++)
                best[x] = larger_flipped(best[x], values[term * block->term_pitch + x], flip);
        for (int64_t x = 0; x < columns; x++) totals[x] = max64(totals[x] ^ flip, best[x]) ^ flip;
    }
}

const FoldLoops PER_ISA(int32_extreme_loops) = {.rows = int32_extremes_of_rows, .columns = int32_extremes_of_columns};
