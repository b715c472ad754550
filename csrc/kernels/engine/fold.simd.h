/*
 * The one order in which a row is summed in FLOAT. Term i goes to lane i mod 64, however many lanes the machine's
 * vectors have. The lanes then fold by halving: lane i takes lane i + 32, then lane i + 16, and so on.
 */
#pragma once

#include "kernels/engine/fold.h"
#include "kernels/simd/simd.h"

enum { FOLD_VECTORS = FOLD_LANES / LANES };

/* Returns `totals` plus terms [x, x + min(count, LANES)) of a row, whatever that is to the caller. */
typedef Vec AddTerms(Vec totals, const void *row, int64_t x, int64_t count, aclDataType dtype);

KERNEL_INLINE float fold_in_lanes(AddTerms *add, const void *row, int64_t length, aclDataType dtype) {
    Vec lanes[FOLD_VECTORS] = {0};
    int64_t x = 0;
    for (; x + FOLD_LANES <= length; x += FOLD_LANES) {
        UNROLL
        for (int v = 0; v < FOLD_VECTORS; v++) lanes[v] = add(lanes[v], row, x + v * LANES, LANES, dtype);
    }
    UNROLL
    for (int v = 0; v < FOLD_VECTORS; v++, x += LANES)
        if (x < length) lanes[v] = add(lanes[v], row, x, length - x, dtype);
    UNROLL
    for (int halving = 1; halving <= __builtin_ctz(FOLD_VECTORS); halving++) {
        UNROLL
        for (int v = 0; v < FOLD_VECTORS >> halving; v++) lanes[v] += lanes[v + (FOLD_VECTORS >> halving)];
    }
    return vec_sum(lanes[0]);
}

/*
 * The same order for many short rows at once, with a row in each lane. `lanes` has the first `used` of the 64, and
 * the others count as 0, which would change no sum but -0.
 */
KERNEL_INLINE Vec fold_by_halving(Vec *lanes, int64_t used) {
    while (used > 1) {
        int64_t half = INT64_C(1) << (63 - __builtin_clzll((uint64_t)used - 1));
        for (int64_t lane = half; lane < used; lane++) lanes[lane - half] += lanes[lane];
        used = half;
    }
    return lanes[0];
}
