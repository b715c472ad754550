/* Softmax and its kin. */
#include "kernels/engine/lines.typed.h"
#include "kernels/norm/line_loops.h"
#include "kernels/simd/math/exp.h"
#include "kernels/simd/math/log.h"

typedef struct {
    const Number *x, *other;
    Number *out;
    int64_t length;
    Numbers top, total; /* the largest x, and a sum over the line, in every lane */
} SoftmaxLine;

KERNEL_INLINE SoftmaxLine line_of(const LineBlock *block, int64_t r, int inputs) {
    return (SoftmaxLine){.x = numbers_row(block->in[0], r),
                         .other = inputs > 1 ? numbers_row(block->in[1], r) : NULL,
                         .out = numbers_row(block->out[0], r),
                         .length = block->length};
}

/* A NaN need not win here, since it spoils the whole line through the sum. */
KERNEL_INLINE Numbers top_of(const LineBlock *block, const Number *x) {
    int64_t length = block->length;
    Numbers even = real(-INFINITY), odd = even;
    int64_t i = 0;
    for (; i + 2 * NUMBER_LANES <= length; i += 2 * NUMBER_LANES) {
        even = above(even, numbers_read(x, i, NUMBER_LANES));
        odd = above(odd, numbers_read(x, i + NUMBER_LANES, NUMBER_LANES));
    }
    for (even = above(even, odd); i < length; i += NUMBER_LANES)
        even = above(even, choose(lanes_below(length - i), numbers_read(x, i, length - i), even));
    if (has_bundles(block)) return even;
    UNROLL
    for (int halving = 1; halving <= __builtin_ctz(NUMBER_LANES); halving++)
        even = above(even, lanes_swapped(even, NUMBER_LANES >> halving));
    return even;
}

/* This pass has the most arithmetic, so the next line is fetched meanwhile. */
KERNEL_INLINE Numbers below_top(const SoftmaxLine *line, int64_t x, int64_t count) {
    prefetch(line->x, line->length + x, NUMBER_DTYPE);
    prefetch(line->out, line->length + x, NUMBER_DTYPE);
    return numbers_read(line->x, x, count) - line->top;
}

KERNEL_INLINE Numbers exponentials(const void *line, int64_t x, int64_t count) {
    return real_exp(below_top(line, x, count));
}

KERNEL_INLINE Numbers kept_exponentials(const void *context, int64_t x, int64_t count) {
    Numbers values = exponentials(context, x, count);
    numbers_write(((const SoftmaxLine *)context)->out, x, count, values);
    return values;
}

KERNEL_INLINE Numbers scaled_output(const void *context, int64_t x, int64_t count) {
    const SoftmaxLine *line = context;
    return numbers_read(line->out, x, count) * line->total;
}

/* An exponential is one long chain. Several go together here, and are added up afterwards. */
KERNEL_INLINE double sum_of_kept_exponentials(const SoftmaxLine *line) {
    enum { VECTORS = 4, GROUP = VECTORS * NUMBER_LANES };
    int64_t x = 0;
    for (; x + GROUP <= line->length; x += GROUP) {
        Numbers values[VECTORS];
        UNROLL
        for (int v = 0; v < VECTORS; v++) values[v] = below_top(line, x + v * NUMBER_LANES, NUMBER_LANES);
        reals_exp(values, VECTORS);
        UNROLL
        for (int v = 0; v < VECTORS; v++) numbers_write(line->out, x + v * NUMBER_LANES, NUMBER_LANES, values[v]);
    }
    for (; x < line->length; x += NUMBER_LANES) kept_exponentials(line, x, line->length - x);
    return line_sum(array_values, line->out, line->length);
}

void PER_NUMBER(softmax_loop)(const LineBlock *block) {
    for (int64_t r = 0; r < block->lines.count; r++) {
        SoftmaxLine line = line_of(block, r, 1);
        line.top = top_of(block, line.x);
        /* A quotient of floats is the same whether or not it was a double first. */
        line.total = has_bundles(block) ? 1 / bundle_sum(kept_exponentials, &line, line.length)
                                        : real(1 / sum_of_kept_exponentials(&line));
        line_write(line.out, scaled_output, &line, line.length);
    }
}

KERNEL_INLINE void find_log_total(const LineBlock *block, SoftmaxLine *line) {
    line->top = top_of(block, line->x);
    line->total = real_log(sums_in_lanes(block, exponentials, line));
}

KERNEL_INLINE Numbers log_probabilities(const void *context, int64_t x, int64_t count) {
    const SoftmaxLine *line = context;
    return numbers_read(line->x, x, count) - line->top - line->total;
}

void PER_NUMBER(log_softmax_loop)(const LineBlock *block) {
    for (int64_t r = 0; r < block->lines.count; r++) {
        SoftmaxLine line = line_of(block, r, 1);
        find_log_total(block, &line);
        line_write(line.out, log_probabilities, &line, line.length);
    }
}

KERNEL_INLINE Numbers products(const void *context, int64_t x, int64_t count) {
    const SoftmaxLine *line = context;
    return numbers_read(line->x, x, count) * numbers_read(line->other, x, count);
}

KERNEL_INLINE Numbers softmax_gradient(const void *context, int64_t x, int64_t count) {
    const SoftmaxLine *line = context;
    return (numbers_read(line->x, x, count) - line->total) * numbers_read(line->other, x, count);
}

void PER_NUMBER(softmax_gradient_loop)(const LineBlock *block) {
    for (int64_t r = 0; r < block->lines.count; r++) {
        SoftmaxLine line = line_of(block, r, 2);
        line.total = sums_in_lanes(block, products, &line);
        line_write(line.out, softmax_gradient, &line, line.length);
    }
}

KERNEL_INLINE Numbers log_softmax_gradient(const void *context, int64_t x, int64_t count) {
    const SoftmaxLine *line = context;
    return numbers_read(line->x, x, count) - real_exp(numbers_read(line->other, x, count)) * line->total;
}

void PER_NUMBER(log_softmax_gradient_loop)(const LineBlock *block) {
    for (int64_t r = 0; r < block->lines.count; r++) {
        SoftmaxLine line = line_of(block, r, 2);
        line.total = sums_in_lanes(block, array_values, line.x);
        line_write(line.out, log_softmax_gradient, &line, line.length);
    }
}

KERNEL_INLINE Numbers surprises(const void *context, int64_t x, int64_t count) {
    return -numbers_read(((const SoftmaxLine *)context)->other, x, count) * log_probabilities(context, x, count);
}

KERNEL_INLINE Numbers cross_entropy_gradient(const void *context, int64_t x, int64_t count) {
    return real_exp(log_probabilities(context, x, count)) -
           numbers_read(((const SoftmaxLine *)context)->other, x, count);
}

void PER_NUMBER(cross_entropy_loop)(const LineBlock *block) {
    for (int64_t r = 0; r < block->lines.count; r++) {
        SoftmaxLine line = line_of(block, r, 2);
        find_log_total(block, &line);
        numbers_write(line.out, 0, has_bundles(block) ? NUMBER_LANES : 1, sums_in_lanes(block, surprises, &line));
        line_write(numbers_row(block->out[1], r), cross_entropy_gradient, &line, line.length);
    }
}
