/* Copies each window of a plane into a column, or adds each column into its window. */
#include "kernels/pool/windows.h"
#include "kernels/simd/numbers.h"

/* The outputs whose window has this tap among the inputs. */
static Range outputs_inside(const PoolAxis *axis, int64_t tap) {
    int64_t shift = tap * axis->dilation - axis->padding, first = ceil_div(-shift, axis->stride);
    return range_overlap((Range){0, axis->outputs},
                         (Range){first, ceil_div(axis->inputs - shift, axis->stride) - first});
}

/* Where one tap of the windows meets the plane: those windows, and the input that the first of them has there. */
typedef struct {
    Range rows, columns;
    int64_t first_input;
} Tap;

static Tap tap_of(const PoolAxis *down, const PoolAxis *across, int64_t number) {
    int64_t row = number / across->kernel, column = number % across->kernel;
    Tap tap = {.rows = outputs_inside(down, row), .columns = outputs_inside(across, column)};
    if (tap.rows.count == 0 || tap.columns.count == 0) return (Tap){.first_input = 0};
    tap.first_input = (tap.rows.first * down->stride + row * down->dilation - down->padding) * across->inputs +
                      (tap.columns.first * across->stride + column * across->dilation - across->padding);
    return tap;
}

static void copy_tap(const Number *x, const PoolAxis *down, const PoolAxis *across, int64_t number, Number *out) {
    Tap tap = tap_of(down, across, number);
    if (tap.rows.count < down->outputs || tap.columns.count < across->outputs)
        memset(out, 0, (size_t)(down->outputs * across->outputs) * sizeof *out);
    for (int64_t y = 0, stride = across->stride; y < tap.rows.count; y++) {
        const Number *from = x + tap.first_input + y * down->stride * across->inputs;
        Number *to = out + (tap.rows.first + y) * across->outputs + tap.columns.first;
        if (stride == 1)
            memmove(to, from, (size_t)tap.columns.count * sizeof *to);
        else
            for (int64_t i = 0; i < tap.columns.count; i++) to[i] = from[i * stride];
    }
}

static void add_tap(const Number *columns, const PoolAxis *down, const PoolAxis *across, int64_t number,
                    Number *plane) {
    Tap tap = tap_of(down, across, number);
    for (int64_t y = 0, stride = across->stride, count = tap.columns.count; y < tap.rows.count; y++) {
        const Number *from = columns + (tap.rows.first + y) * across->outputs + tap.columns.first;
        Number *to = plane + tap.first_input + y * down->stride * across->inputs;
        for (int64_t i = 0; i < count && stride == 1; i += NUMBER_LANES)
            numbers_write(to, i, count - i, numbers_read(to, i, count - i) + numbers_read(from, i, count - i));
        for (int64_t i = 0; i < count && stride != 1; i++) to[i * stride] += from[i];
    }
}

void PER_NUMBER(col2im_loop)(const LineBlock *block) {
    const PoolAxis *down = &((const Pooling *)block->settings)->axes[1], *across = down + 1;
    for (int64_t r = 0; r < block->lines.count; r++) {
        Number *plane =
            memset(numbers_row(block->out[0], r), 0, (size_t)(down->inputs * across->inputs) * sizeof *plane);
        for (int64_t tap = 0; tap < down->kernel * across->kernel; tap++)
            add_tap(numbers_row(block->in[0], r) + tap * down->outputs * across->outputs, down, across, tap, plane);
    }
}

void PER_NUMBER(im2col_loop)(const LineBlock *block) {
    const PoolAxis *down = &((const Pooling *)block->settings)->axes[1], *across = down + 1;
    for (int64_t r = 0; r < block->lines.count; r++)
        for (int64_t tap = 0; tap < down->kernel * across->kernel; tap++)
            copy_tap(numbers_row(block->in[0], r), down, across, tap,
                     numbers_row(block->out[0], r) + tap * down->outputs * across->outputs);
}
