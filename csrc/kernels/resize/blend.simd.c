#include "kernels/resize/blend.h"

#include "kernels/simd/simd.h"

enum { BLEND_VECTORS = 4 };

/* One target row. */
typedef struct {
    float *target;
    Rows source;
    const float *weights;
    int taps;
    bool resume;
} BlendRow;

KERNEL_INLINE void blend_columns(BlendRow row, int64_t x, int vectors, int64_t count, aclDataType dtype) {
    Vec sums[BLEND_VECTORS];
    UNROLL
    for (int v = 0; v < vectors; v++)
        sums[v] = row.resume ? vec_read(row.target, x + v * LANES, count, ACL_FLOAT) : vec_splat(0);
    for (int tap = 0; tap < row.taps; tap++) {
        const void *source = row_at(row.source, tap, dtype);
        Vec weight = vec_splat(row.weights[tap]);
        UNROLL
        for (int v = 0; v < vectors; v++)
            sums[v] = vec_fma(weight, vec_read(source, x + v * LANES, count, dtype), sums[v]);
    }
    UNROLL
    for (int v = 0; v < vectors; v++) vec_write(row.target, x + v * LANES, count, ACL_FLOAT, sums[v]);
}

KERNEL_INLINE void blend_span(BlendRow row, int taps, int64_t x, int64_t end, aclDataType dtype) {
    row.taps = taps;
    for (; x + BLEND_VECTORS * LANES <= end; x += BLEND_VECTORS * LANES)
        blend_columns(row, x, BLEND_VECTORS, LANES, dtype);
    if (x + 2 * LANES <= end) {
        blend_columns(row, x, 2, LANES, dtype);
        x += 2 * LANES;
    }
    for (; x < end; x += LANES) blend_columns(row, x, 1, end - x, dtype);
}

KERNEL_INLINE void blend_rows(Blend block, aclDataType dtype) {
    for (int64_t t = 0; t < block.targets; t++) {
        TapRun run = block.runs[t];
        BlendRow row = {.target = row_at(block.target, t, ACL_FLOAT),
                        .source = {row_at(block.source, run.first - block.first_row, dtype), block.source.pitch},
                        .weights = block.weights + run.weights,
                        .resume = block.resume};
        for (int64_t x = 0; x < block.width; x += BLEND_TURN) {
            int64_t end = min64(x + BLEND_TURN, block.width);
            prefetch_some(block.lookahead);
            switch (run.count) { /* a short loop costs more than its taps, unless its length is a constant */
            case 2: blend_span(row, 2, x, end, dtype); break;
            case 3: blend_span(row, 3, x, end, dtype); break;
            case 4: blend_span(row, 4, x, end, dtype); break;
            default: blend_span(row, run.count, x, end, dtype);
            }
        }
    }
}

static void blend(const Blend *block) {
    switch (block->dtype) {
    case ACL_FLOAT16: blend_rows(*block, ACL_FLOAT16); break;
    case ACL_BF16: blend_rows(*block, ACL_BF16); break;
    default: blend_rows(*block, ACL_FLOAT);
    }
}

const BlendLoops PER_ISA(blend_loops) = {.lanes = LANES, .blend = blend};
