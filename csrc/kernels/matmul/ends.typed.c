/* The two ends of a matrix product: expanding quantised weights, and turning sums into results. */
#include "kernels/matmul/ends.h"

#include "kernels/simd/math/reals.h"

KERNEL_INLINE int nibble_of(int8_t byte, bool is_upper) {
    return (int8_t)(is_upper ? byte : (int8_t)((uint8_t)byte << 4)) >> 4;
}

static void read_integers(const QuantisedRun *run, Number *restrict values) {
    const int8_t *restrict bytes = run->bytes;
    int64_t first = run->first, stride = run->stride, count = run->count;
    if (!run->has_nibbles && stride == 1) {
        for (int64_t i = 0; i < count; i++) values[i] = bytes[first + i];
    } else if (!run->has_nibbles) {
        for (int64_t i = 0; i < count; i++) values[i] = bytes[first + i * stride];
    } else if (stride == 1 && (first | count) % 2 == 0) {
        for (int64_t i = 0; i < count / 2; i++) {
            values[2 * i] = (Number)nibble_of(bytes[first / 2 + i], false);
            values[2 * i + 1] = (Number)nibble_of(bytes[first / 2 + i], true);
        }
    } else {
        for (int64_t i = 0, at = first; i < count; i++, at += stride)
            values[i] = (Number)nibble_of(bytes[at / 2], at % 2);
    }
}

static void expand(const QuantisedRun *run, void *out) {
    Number *values = out;
    const Number *scales = run->scales, *offsets = run->offsets;
    read_integers(run, values);
    for (int64_t x = 0; x < run->count; x += NUMBER_LANES) {
        int64_t count = run->count - x;
        Numbers scale = run->shares_scale ? splat(scales[x / SMALLEST_GROUP]) : numbers_read(scales, x, count);
        Numbers offset = run->shares_scale ? splat(offsets[x / SMALLEST_GROUP]) : numbers_read(offsets, x, count);
        numbers_write(values, x, count, (numbers_read(values, x, count) + offset) * scale);
    }
}

static void round_numbers(Number *values, int64_t count, Rounding rounding) {
    if (IS_FLOAT) round_floats((float *)values, count, rounding);
}

static void scale_numbers(Number *values, int64_t count, Number factor) {
    for (int64_t i = 0; factor != 1 && i < count; i++) values[i] *= factor;
}

static void add_numbers(Number *restrict sums, const Number *restrict addends, int64_t count) {
    for (int64_t i = 0; i < count; i++) sums[i] += addends[i];
}

static void finish(const Finish *finish, void *sums, void *addends, int64_t count) {
    if (finish->joins) add_numbers(sums, addends, count);
    round_numbers(sums, count, finish->sum_rounding);
    scale_numbers(sums, count, (Number)finish->alpha);
    if (finish->addend.rank && !finish->joins) {
        scale_numbers(addends, count, (Number)finish->beta);
        round_numbers(addends, count, finish->addend_rounding);
        add_numbers(sums, addends, count);
    }
    round_numbers(sums, count, finish->result_rounding);
}

static void scale(const ScaledRow *row, void *out) {
    Number *restrict values = out;
    const Number *restrict by_column = row->by_column;
    const int32_t *restrict sums = row->sums;
    for (int64_t i = 0, count = row->count; i < count; i++) values[i] = (Number)sums[i] * by_column[i];
    if (row->by_row) scale_numbers(values, row->count, *(const Number *)row->by_row);
    if (row->addends) add_numbers(values, row->addends, row->count);
    if (row->offsets) add_numbers(values, row->offsets, row->count);
    for (int64_t x = 0; row->saturates && x < row->count; x += NUMBER_LANES) {
        Numbers value = numbers_read(values, x, row->count - x);
        value = numbers_limit(only_where(~is_nan(value), value), INT8_MIN, INT8_MAX);
        numbers_write(values, x, row->count - x, value + shifter() - shifter());
    }
}

const EndLoops PER_NUMBER(end_loops) = {.scale = scale, .expand = expand, .finish = finish};
