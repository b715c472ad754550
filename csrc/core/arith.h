/* Small integer helpers. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))

enum { CACHE_LINE = 64, LINE_FLOATS = CACHE_LINE / sizeof(float) };

static inline int64_t min64(int64_t a, int64_t b) {
    return a < b ? a : b;
}
static inline int64_t max64(int64_t a, int64_t b) {
    return a > b ? a : b;
}
static inline int64_t abs64(int64_t a) {
    return a < 0 ? -a : a;
}
static inline int64_t clamp64(int64_t value, int64_t low, int64_t high) {
    return max64(low, min64(value, high));
}

/* Both take a numerator of either sign and a positive divisor. */
static inline int64_t floor_div(int64_t a, int64_t b) {
    return a / b - (a % b < 0);
}
static inline int64_t ceil_div(int64_t a, int64_t b) {
    return a / b + (a % b > 0);
}

static inline int64_t round_up(int64_t value, int64_t unit) {
    return ceil_div(value, unit) * unit;
}

/* The smallest block that cuts `total` into as few pieces as a block of `limit` does. */
static inline int64_t even_block(int64_t total, int64_t limit) {
    return total <= limit ? max64(total, 1) : ceil_div(total, ceil_div(total, max64(limit, 1)));
}

static inline int64_t gcd64(int64_t a, int64_t b) {
    while (b != 0) {
        int64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

/* *result = a * b + c, unless that overflows. */
static inline bool checked_mul_add(int64_t a, int64_t b, int64_t c, int64_t *result) {
    int64_t scaled;
    return !__builtin_mul_overflow(a, b, &scaled) && !__builtin_add_overflow(scaled, c, result);
}

/* The half-open interval [first, first + count). */
typedef struct {
    int64_t first, count;
} Range;

static inline int64_t range_end(Range range) {
    return range.first + range.count;
}

/* The part of `range` that `other` has too. Even if it is empty, it lies within `range`. */
static inline Range range_overlap(Range range, Range other) {
    int64_t end = range_end(range), first = clamp64(other.first, range.first, end);
    return (Range){first, clamp64(range_end(other), first, end) - first};
}

/* Takes the next digit off a task number: which block of `total` the task works on. */
static inline Range take_block(int64_t *task, int64_t total, int64_t block) {
    int64_t blocks = max64(ceil_div(total, block), 1), first = *task % blocks * block;
    *task /= blocks;
    return (Range){first, min64(block, total - first)};
}
