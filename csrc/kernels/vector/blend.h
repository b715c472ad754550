/* Weighted sums of whole rows: both axes of bilinear resizing, forward and backward, are this one loop. */
#pragma once

#include "kernels/simd/simd.h"

enum { BLEND_VECTORS = 4 };

KERNEL_INLINE void blend_columns(const Blend *job, int64_t t, int64_t x, int vectors, int64_t count,
                                 aclDataType dtype) {
    TapRun run = job->runs[t];
    float *target = row_at(job->target, t, ACL_FLOAT);
    Vec sums[BLEND_VECTORS];
    UNROLL
    for (int v = 0; v < vectors; v++)
        sums[v] = job->resume ? vec_read(target, x + v * LANES, count, ACL_FLOAT) : vec_splat(0);
    for (int tap = 0; tap < run.count; tap++) {
        const void *source = row_at(job->source, run.first + tap - job->first_row, dtype);
        Vec weight = vec_splat(job->weights[run.weights + tap]);
        UNROLL
        for (int v = 0; v < vectors; v++)
            sums[v] = vec_fma(weight, vec_read(source, x + v * LANES, count, dtype), sums[v]);
    }
    UNROLL
    for (int v = 0; v < vectors; v++) vec_write(target, x + v * LANES, count, ACL_FLOAT, sums[v]);
}

KERNEL_INLINE void blend_rows(Blend job, aclDataType dtype) {
    for (int64_t t = 0; t < job.targets; t++) {
        if (job.lookahead) prefetch_some(job.lookahead);
        int64_t x = 0;
        for (; x + BLEND_VECTORS * LANES <= job.width; x += BLEND_VECTORS * LANES)
            blend_columns(&job, t, x, BLEND_VECTORS, LANES, dtype);
        for (; x + 2 * LANES <= job.width; x += 2 * LANES) blend_columns(&job, t, x, 2, LANES, dtype);
        for (; x < job.width; x += LANES) blend_columns(&job, t, x, 1, job.width - x, dtype);
    }
}

static void blend(const Blend *job) {
    switch (job->dtype) {
    case ACL_FLOAT16: blend_rows(*job, ACL_FLOAT16); break;
    case ACL_BF16: blend_rows(*job, ACL_BF16); break;
    default: blend_rows(*job, ACL_FLOAT);
    }
}
