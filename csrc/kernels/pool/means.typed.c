/* Average pooling, and its gradient. A window is summed in double, in row-major order. */
#include "core/minifloat.h"
#include "kernels/pool/windows.h"
#include "kernels/simd/numbers.h"

/* What the windows of one row of outputs have in common. */
typedef struct {
    PoolWindow depths, rows;
    int64_t terms; /* of a mean, for each of its columns */
} WindowRow;

KERNEL_INLINE int64_t terms_of(const Pooling *pooling, PoolWindow window) {
    return pooling->counts_padding ? window.padded : window.end - window.first;
}

KERNEL_INLINE WindowRow window_row(const Pooling *pooling, int64_t row) {
    PoolWindow depths = pool_window(&pooling->axes[0], row / pooling->axes[1].outputs);
    PoolWindow rows = pool_window(&pooling->axes[1], row % pooling->axes[1].outputs);
    return (WindowRow){depths, rows, terms_of(pooling, depths) * terms_of(pooling, rows)};
}

KERNEL_INLINE double mean_of(const Pooling *pooling, double sum, const WindowRow *row, PoolWindow columns) {
    double terms =
        pooling->divisor ? (double)pooling->divisor : (double)row->terms * (double)terms_of(pooling, columns);
    return pooling->rounds_reciprocal ? sum * half_to_float(half_from_float(1 / (float)terms)) : sum / terms;
}

static __attribute__((noinline)) void add_to_windows(const PoolAxis *axis, const PoolWindow *columns, const Number *x,
                                                     double *sums) {
    for (int64_t w = 0, count = axis->outputs; w < count; w++) {
        double sum = sums[w];
        for (int64_t at = columns[w].first, end = columns[w].end; at < end; at++) sum += x[at];
        sums[w] = sum;
    }
}

static __attribute__((noinline)) void add_to_inputs(const PoolAxis *axis, const PoolWindow *columns,
                                                    const Number *shares, Number *out) {
    for (int64_t w = 0, count = axis->outputs; w < count; w++) {
        Number share = shares[w];
        for (int64_t at = columns[w].first, end = columns[w].end; at < end; at++) out[at] += share;
    }
}

/* Each line of inputs is added to all the windows that it lies in, so that their sums do not wait for each other. */
void PER_NUMBER(mean_pool_loop)(const LineBlock *block) {
    const Pooling pooling = *(const Pooling *)block->settings;
    const PoolAxis *axes = pooling.axes;
    const PoolWindow *columns = pool_columns(block);
    double *sums = (double *)(columns + axes[2].outputs);
    for (int64_t r = 0; r < block->lines.count; r++) {
        Number *means = numbers_row(block->out[0], r);
        for (int64_t y = 0; y < axes[0].outputs * axes[1].outputs; y++, means += axes[2].outputs) {
            WindowRow row = window_row(&pooling, y);
            memset(sums, 0, (size_t)axes[2].outputs * sizeof *sums);
            for (int64_t d = row.depths.first; d < row.depths.end; d++) {
                for (int64_t h = row.rows.first; h < row.rows.end; h++) {
                    const Number *x = numbers_row(block->in[0], r) + (d * axes[1].inputs + h) * axes[2].inputs;
                    add_to_windows(&axes[2], columns, x, sums);
                }
            }
            for (int64_t w = 0; w < axes[2].outputs; w++)
                means[w] = (Number)mean_of(&pooling, sums[w], &row, columns[w]);
        }
    }
}

void PER_NUMBER(mean_pool_gradient_loop)(const LineBlock *block) {
    const Pooling pooling = *(const Pooling *)block->settings;
    const PoolAxis *axes = pooling.axes;
    const PoolWindow *columns = pool_columns(block);
    Number *shares = (Number *)(columns + axes[2].outputs);
    for (int64_t r = 0; r < block->lines.count; r++) {
        const Number *grad = numbers_row(block->in[0], r);
        Number *out = memset(numbers_row(block->out[0], r), 0,
                             (size_t)(axes[0].inputs * axes[1].inputs * axes[2].inputs) * sizeof *out);
        for (int64_t y = 0; y < axes[0].outputs * axes[1].outputs; y++, grad += axes[2].outputs) {
            WindowRow row = window_row(&pooling, y);
            for (int64_t w = 0; w < axes[2].outputs; w++)
                shares[w] = (Number)mean_of(&pooling, grad[w], &row, columns[w]);
            for (int64_t d = row.depths.first; d < row.depths.end; d++)
                for (int64_t h = row.rows.first; h < row.rows.end; h++)
                    add_to_inputs(&axes[2], columns, shares, out + (d * axes[1].inputs + h) * axes[2].inputs);
        }
    }
}
