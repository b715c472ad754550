/* What the loops over lines of reals share. */
#pragma once

#include "kernels/engine/fold.h"
#include "kernels/engine/fold.simd.h"
#include "kernels/engine/lines.h"
#include "kernels/simd/math/reals.h"

/* Values [x, x + min(count, NUMBER_LANES)) of a line, whatever that is to the caller. */
typedef Numbers LineValues(const void *line, int64_t x, int64_t count);

KERNEL_INLINE Number sum_of_chunk(LineValues *terms, const void *line, int64_t x, int64_t end) {
    enum { VECTORS = FOLD_LANES / NUMBER_LANES };
    Numbers lanes[VECTORS] = {0};
    for (; x + FOLD_LANES <= end; x += FOLD_LANES) {
        UNROLL
        for (int v = 0; v < VECTORS; v++) lanes[v] += terms(line, x + v * NUMBER_LANES, NUMBER_LANES);
    }
    Numbers rest[VECTORS];
    int used = 0;
    for (; x < end; x += NUMBER_LANES) rest[used++] = only_where(lanes_below(end - x), terms(line, x, end - x));
    UNROLL
    for (int v = 0; v < VECTORS; v++)
        if (v < used) lanes[v] += rest[v];
    UNROLL
    for (int halving = 1; halving <= __builtin_ctz(VECTORS); halving++) {
        UNROLL
        for (int v = 0; v < VECTORS >> halving; v++) lanes[v] += lanes[v + (VECTORS >> halving)];
    }
    UNROLL
    for (int halving = 1; halving <= __builtin_ctz(NUMBER_LANES); halving++)
        lanes[0] += lanes_swapped(lanes[0], NUMBER_LANES >> halving);
    return lanes[0][0];
}

/* Each chunk is summed in the order of fold.simd.h, and the chunks are added in double. Each term is asked for once. */
KERNEL_INLINE double line_sum(LineValues *terms, const void *line, int64_t length) {
    double sum = 0;
    for (int64_t x = 0; x < length; x += FOLD_CHUNK) sum += sum_of_chunk(terms, line, x, min64(x + FOLD_CHUNK, length));
    return sum;
}

KERNEL_INLINE void line_write(Number *out, LineValues *values, const void *line, int64_t length) {
    int64_t x = 0;
    for (; x + NUMBER_LANES <= length; x += NUMBER_LANES)
        numbers_write(out, x, NUMBER_LANES, values(line, x, NUMBER_LANES));
    if (x < length) numbers_write(out, x, length - x, values(line, x, length - x));
}

/* The values of a plain array. */
KERNEL_INLINE Numbers array_values(const void *array, int64_t x, int64_t count) {
    return numbers_read(array, x, count);
}
