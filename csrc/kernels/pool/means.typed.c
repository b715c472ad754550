/* Average pooling of planes, and its gradient. A window is summed in double, in row-major order. */
#include "core/minifloat.h"
#include "kernels/pool/windows.h"
#include "kernels/simd/numbers.h"

KERNEL_INLINE double mean_of(const Pooling *pooling, double sum, PoolWindow rows, PoolWindow columns) {
    int64_t terms = pooling->divisor          ? pooling->divisor
                    : pooling->counts_padding ? rows.padded * columns.padded
                                              : (rows.end - rows.first) * (columns.end - columns.first);
    return pooling->rounds_reciprocal ? sum * half_to_float(half_from_float(1 / (float)terms)) : sum / (double)terms;
}

KERNEL_INLINE void pool_planes(const LineBlock *block, const PoolWindow *columns, int64_t first, int planes) {
    const Pooling pooling = *(const Pooling *)block->settings;
    const PoolAxis *down = &pooling.axes[1], *across = &pooling.axes[2];
    const Number *x = numbers_row(block->in[0], first);
    Number *means = numbers_row(block->out[0], first);
    for (int64_t y = 0, from = block->in->pitch, to = block->out->pitch; y < down->outputs; y++) {
        PoolWindow rows = pool_window(down, y);
        for (const PoolWindow *window = columns; window < columns + across->outputs; window++, means++) {
            double sums[POOLED_PLANES] = {0};
            for (int64_t h = rows.first; h < rows.end; h++) {
                for (int64_t w = window->first; w < window->end; w++) {
                    UNROLL
                    for (int p = 0; p < planes; p++) sums[p] += x[p * from + h * across->inputs + w];
                }
            }
            UNROLL
            for (int p = 0; p < planes; p++) means[p * to] = (Number)mean_of(&pooling, sums[p], rows, *window);
        }
    }
}

void PER_NUMBER(mean_pool_loop)(const LineBlock *block) {
    const PoolWindow *columns = pool_columns(block);
    int64_t r = 0;
    for (; IS_FLOAT && r + POOLED_PLANES <= block->lines.count; r += POOLED_PLANES)
        pool_planes(block, columns, r, POOLED_PLANES);
    for (; r < block->lines.count; r++) pool_planes(block, columns, r, 1);
}

void PER_NUMBER(mean_pool_gradient_loop)(const LineBlock *block) {
    const Pooling pooling = *(const Pooling *)block->settings;
    const PoolAxis *down = &pooling.axes[1], *across = &pooling.axes[2];
    const PoolWindow *columns = pool_columns(block);
    for (int64_t r = 0; r < block->lines.count; r++) {
        const Number *grad = numbers_row(block->in[0], r);
        Number *out =
            memset(numbers_row(block->out[0], r), 0, (size_t)(down->inputs * across->inputs) * sizeof(Number));
        for (int64_t y = 0; y < down->outputs; y++) {
            PoolWindow rows = pool_window(down, y);
            for (const PoolWindow *window = columns; window < columns + across->outputs; window++) {
                Number share = (Number)mean_of(&pooling, *grad++, rows, *window);
                for (int64_t h = rows.first; h < rows.end; h++)
                    for (int64_t w = window->first; w < window->end; w++) out[h * across->inputs + w] += share;
            }
        }
    }
}
