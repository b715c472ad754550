/* Copies each window of a plane into a column. */
#include "kernels/pool/windows.h"
#include "kernels/simd/numbers.h"

/* The outputs whose window has this tap among the inputs. */
static Range outputs_inside(const PoolAxis *axis, int64_t tap) {
    int64_t shift = tap * axis->dilation - axis->padding, first = ceil_div(-shift, axis->stride);
    return range_overlap((Range){0, axis->outputs},
                         (Range){first, ceil_div(axis->inputs - shift, axis->stride) - first});
}

static void copy_tap(const Number *x, const PoolAxis *down, const PoolAxis *across, int64_t tap, Number *out) {
    int64_t tap_row = tap / across->kernel, tap_column = tap % across->kernel, stride = across->stride;
    Range rows = outputs_inside(down, tap_row), columns = outputs_inside(across, tap_column);
    if (rows.count < down->outputs || columns.count < across->outputs)
        memset(out, 0, (size_t)(down->outputs * across->outputs) * sizeof *out);
    for (int64_t y = rows.first; y < range_end(rows) && columns.count > 0; y++) {
        const Number *from = x + (y * down->stride + tap_row * down->dilation - down->padding) * across->inputs +
                             (columns.first * stride + tap_column * across->dilation - across->padding);
        Number *to = out + y * across->outputs + columns.first;
        if (stride == 1)
            memmove(to, from, (size_t)columns.count * sizeof *to);
        else
            for (int64_t i = 0; i < columns.count; i++) to[i] = from[i * stride];
    }
}

void PER_NUMBER(im2col_loop)(const LineBlock *block) {
    const PoolAxis *down = &((const Pooling *)block->settings)->axes[1], *across = down + 1;
    for (int64_t r = 0; r < block->lines.count; r++)
        for (int64_t tap = 0; tap < down->kernel * across->kernel; tap++)
            copy_tap(numbers_row(block->in[0], r), down, across, tap,
                     numbers_row(block->out[0], r) + tap * down->outputs * across->outputs);
}
