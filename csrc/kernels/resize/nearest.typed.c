/* Nearest resizing of one plane, and its gradient. */
#include "kernels/resize/nearest.h"

#include "kernels/simd/numbers.h"

/* A ratio may be anything, NaN too. */
static int64_t source_of(const NearestAxis *axis, int64_t position) {
    float place = (float)position * axis->ratio;
    return place < (float)axis->original ? min64((int64_t)place, axis->original - 1) : axis->original - 1;
}

static const int64_t *source_columns(const LineBlock *block) {
    const NearestAxis *across = &((const Nearest *)block->settings)->across;
    int64_t *columns = block->scratch;
    for (int64_t x = 0; x < across->resized; x++) columns[x] = source_of(across, x);
    return columns;
}

void PER_NUMBER(nearest_loop)(const LineBlock *block) {
    const Nearest nearest = *(const Nearest *)block->settings;
    const int64_t *columns = source_columns(block), width = nearest.across.resized;
    for (int64_t r = 0; r < block->lines.count; r++) {
        Number *out = numbers_row(block->out[0], r);
        for (int64_t y = 0, before = -1; y < nearest.down.resized; y++, out += width) {
            int64_t source = source_of(&nearest.down, y);
            const Number *row = numbers_row(block->in[0], r) + source * nearest.across.original;
            if (source == before)
                memcpy(out, out - width, (size_t)width * sizeof *out);
            else
                for (int64_t x = 0; x < width; x++) out[x] = row[columns[x]];
            before = source;
        }
    }
}

void PER_NUMBER(nearest_gradient_loop)(const LineBlock *block) {
    const Nearest nearest = *(const Nearest *)block->settings;
    const int64_t *columns = source_columns(block), width = nearest.across.resized;
    for (int64_t r = 0; r < block->lines.count; r++) {
        const Number *grad = numbers_row(block->in[0], r);
        Number *out = numbers_row(block->out[0], r);
        memset(out, 0, (size_t)(nearest.down.original * nearest.across.original) * sizeof *out);
        for (int64_t y = 0; y < nearest.down.resized; y++, grad += width) {
            Number *row = out + source_of(&nearest.down, y) * nearest.across.original;
            for (int64_t x = 0; x < width; x++) row[columns[x]] += grad[x];
        }
    }
}
