/* Max pooling and its gradient. The first of equal maxima wins, and the last NaN beats all, as in ATen. */
#include <math.h>

#include "kernels/pool/windows.h"
#include "kernels/simd/numbers.h"

/* Which of two values is larger cannot be foreseen, so the choice takes no branch. */
KERNEL_INLINE int64_t place_of_maximum(const Number *x, const PoolAxis *axes, PoolWindow depths, PoolWindow rows,
                                       PoolWindow columns) {
    int64_t place = (depths.first * axes[1].inputs + rows.first) * axes[2].inputs + columns.first;
    Number best = x[place];
    for (int64_t d = depths.first; d < depths.end; d += axes[0].dilation) {
        for (int64_t h = rows.first; h < rows.end; h += axes[1].dilation) {
            int64_t row = (d * axes[1].inputs + h) * axes[2].inputs;
            for (int64_t at = row + columns.first; at < row + columns.end; at += axes[2].dilation) {
                Number value = x[at];
                place += (at - place) & -(int64_t)(value > best);
                best = value > best ? value : best;
                if (__builtin_expect(!isnan((double)value), true)) continue;
                __asm__("" : "+r"(at)); /* keeps this rare case a branch */
                place = at;
                best = value;
            }
        }
    }
    return place;
}

KERNEL_INLINE void write_index(int64_t *indices, int64_t output, IndexForm form, int64_t place) {
    if (form == WHOLE_INDICES) indices[output] = place;
    for (int byte = 0; form == INDEX_BYTES && byte < 4; byte++) indices[4 * output + byte] = place >> 8 * byte & 0xFF;
}

/* A window that meets no input gives the lowest value, and index 0. */
void PER_NUMBER(max_pool_loop)(const LineBlock *block) {
    const Pooling pooling = *(const Pooling *)block->settings;
    const PoolAxis *axes = pooling.axes;
    const PoolWindow *columns = pool_columns(block);
    const Number lowest = _Generic((Number)0, int64_t : INT64_MIN, default : -INFINITY);
    for (int64_t r = 0; r < block->lines.count; r++) {
        const Number *x = numbers_row(block->in[0], r);
        Number *maxima = numbers_row(block->out[0], r);
        int64_t *indices = pooling.index_form ? row_at(block->out[1], r, ACL_INT64) : NULL, output = 0;
        for (int64_t row = 0; row < axes[0].outputs * axes[1].outputs; row++) {
            PoolWindow depths = pool_window(&axes[0], row / axes[1].outputs);
            PoolWindow rows = pool_window(&axes[1], row % axes[1].outputs);
            for (int64_t w = 0; w < axes[2].outputs; w++, output++) {
                bool meets = depths.first < depths.end && rows.first < rows.end && columns[w].first < columns[w].end;
                int64_t place = meets ? place_of_maximum(x, axes, depths, rows, columns[w]) : 0;
                maxima[output] = meets ? x[place] : lowest;
                write_index(indices, output, pooling.index_form, place);
            }
        }
    }
}

KERNEL_INLINE int64_t read_index(const Pooling *pooling, const int64_t *indices, int64_t output) {
    const PoolAxis *axes = pooling->axes;
    if (pooling->index_form == WHOLE_INDICES) return indices[output];
    if (pooling->index_form == NO_INDICES)
        return output / axes[2].outputs * axes[1].stride * axes[2].inputs + output % axes[2].outputs * axes[2].stride;
    int64_t place = 0;
    for (int byte = 0; byte < 4; byte++) place |= (indices[4 * output + byte] & 0xFF) << 8 * byte;
    return place;
}

/* A mask is opaque, so nothing has checked the indices in it. */
void PER_NUMBER(max_pool_gradient_loop)(const LineBlock *block) {
    const Pooling pooling = *(const Pooling *)block->settings;
    int64_t inputs = pooling.axes[0].inputs * pooling.axes[1].inputs * pooling.axes[2].inputs;
    for (int64_t r = 0; r < block->lines.count; r++) {
        const Number *grad = numbers_row(block->in[0], r);
        const int64_t *indices = pooling.index_form ? row_at(block->in[1], r, ACL_INT64) : NULL;
        Number *out = memset(numbers_row(block->out[0], r), 0, (size_t)inputs * sizeof(Number));
        for (int64_t output = 0; output < block->length; output++) {
            int64_t place = read_index(&pooling, indices, output);
            if (place >= 0 && place < inputs) out[place] += grad[output];
        }
    }
}
