/* The forms of swish.h, each in one pass over memory. */
#include "kernels/activation/swish.h"

#include "kernels/activation/gates.simd.h"

static double slope_of(int form) {
    return form == FAST_GELU || form == FAST_GELU_GRADIENT ? FAST_GELU_SLOPE : 1;
}

KERNEL_INLINE void apply_gates(int form, GatedRow row, int64_t x, int vectors, int64_t count, const Vec *s,
                               aclDataType dtype) {
    const float slope = (float)slope_of(form);
    Vec a[PAIR], b[PAIR], g[PAIR];
    vecs_read(b, vectors, row.b, x, count, dtype);
    if (form <= FAST_GELU) {
        UNROLL
        for (int v = 0; v < vectors; v++) b[v] *= s[v];
        vecs_write(row.out_a, x, count, dtype, b, vectors);
        return;
    }
    vecs_read(a, vectors, row.a, x, count, dtype);
    UNROLL
    for (int v = 0; v < vectors; v++) a[v] *= s[v] * (1 + slope * b[v] * (1 - s[v]));
    if (form == SWIGLU_GRADIENT) {
        vecs_read(g, vectors, row.g, x, count, dtype);
        UNROLL
        for (int v = 0; v < vectors; v++) a[v] *= g[v], g[v] *= b[v] * s[v];
        vecs_write(row.out_a, x, count, dtype, g, vectors);
    }
    vecs_write(row.out_b, x, count, dtype, a, vectors);
}

/* The sigmoid of -b keeps its digits where s is nearly 1. */
static void swish_double_rows(const Chunk *chunk) {
    const int form = chunk->variant;
    for (int64_t r = 0; r < chunk->rows; r++) {
        GatedRow row = gated_row(chunk, r, form != SWIGLU_GRADIENT, ACL_DOUBLE);
        for (int64_t x = 0; x < chunk->columns; x += WIDE_LANES) {
            int64_t count = chunk->columns - x;
            Doubles a = doubles_read(row.a, x, count), b = doubles_read(row.b, x, count),
                    g = doubles_read(row.g, x, count);
            Doubles steep = b * slope_of(form), s = doubles_sigmoid(steep),
                    derivative = s * (1 + steep * doubles_sigmoid(-steep));
            if (form == SWIGLU_GRADIENT) doubles_write(row.out_a, x, count, g * b * s);
            doubles_write(row.out_b, x, count,
                          form <= FAST_GELU         ? b * s
                          : form == SWIGLU_GRADIENT ? a * derivative * g
                                                    : a * derivative);
        }
    }
}

void PER_ISA(swish_loop)(const Chunk *chunk) {
    if (chunk->dtype == ACL_DOUBLE)
        swish_double_rows(chunk);
    else
        gate_chunk(chunk, (Gating){apply_gates, chunk->variant, chunk->variant != SWIGLU_GRADIENT,
                                   (float)slope_of(chunk->variant)});
}
