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

/* The same sum for each line of a bundle, which is one chunk. */
KERNEL_INLINE Numbers bundle_sum(LineValues *terms, const void *bundle, int64_t length) {
    Vec lanes[FOLD_LANES];
    int64_t count = length / NUMBER_LANES, used = min64(count, FOLD_LANES);
    lanes[0] = vec_splat(0);
    for (int64_t i = 0; i < count; i++) {
        Vec so_far = i < FOLD_LANES ? vec_splat(0) : lanes[i & (FOLD_LANES - 1)];
        lanes[i & (FOLD_LANES - 1)] = so_far + (Vec)terms(bundle, i * NUMBER_LANES, NUMBER_LANES);
    }
    return (Numbers)fold_by_halving(lanes, used);
}

KERNEL_INLINE bool has_bundles(const LineBlock *block) {
    return IS_FLOAT && block->in_bundles;
}

/* The sum of a line in every lane, or those of a bundle. */
KERNEL_INLINE Numbers sums_in_lanes(const LineBlock *block, LineValues *terms, const void *line) {
    return has_bundles(block) ? bundle_sum(terms, line, block->length) : real(line_sum(terms, line, block->length));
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
