/* The gated linear unit and its gradient, in one pass over memory. */
#include "kernels/activation/glu.h"

#include "kernels/activation/gates.simd.h"

KERNEL_INLINE Vec gate_gradients(GluForm form, Vec a, Vec s, Vec g, Vec *db) {
    Vec da = g * s;
    if (form == GLU_FACTORED) {
        *db = (1.0F - s) * s * a * g;
    } else if (form == GLU_DIFFERENCE) {
        *db = (a - a * s) * da;
    } else {
        s = vec_round(s, ACL_BF16);
        da = vec_round(g * s, ACL_BF16);
        *db = vec_round(a - vec_round(a * s, ACL_BF16), ACL_BF16) * da;
    }
    return da;
}

KERNEL_INLINE void apply_gates(int form, GatedRow row, int64_t x, int vectors, int64_t count, const Vec *gates,
                               aclDataType dtype) {
    Vec a[PAIR], g[PAIR], db[PAIR];
    vecs_read(a, vectors, row.a, x, count, dtype);
    if (glu_is_forward(form)) {
        UNROLL
        for (int v = 0; v < vectors; v++)
            a[v] *= form == GLU_FORWARD_ROUNDED_FLOAT16 ? vec_round(gates[v], ACL_FLOAT16) : gates[v];
        vecs_write(row.out_a, x, count, dtype, a, vectors);
        return;
    }
    vecs_read(g, vectors, row.g, x, count, dtype);
    UNROLL
    for (int v = 0; v < vectors; v++) a[v] = gate_gradients(form, a[v], gates[v], g[v], &db[v]);
    vecs_write(row.out_a, x, count, dtype, a, vectors);
    vecs_write(row.out_b, x, count, dtype, db, vectors);
}

static void glu_double_rows(const Chunk *chunk) {
    bool forward = glu_is_forward(chunk->variant);
    for (int64_t r = 0; r < chunk->rows; r++) {
        GatedRow row = gated_row(chunk, r, forward, ACL_DOUBLE);
        for (int64_t x = 0; x < chunk->columns; x += WIDE_LANES) {
            int64_t count = chunk->columns - x;
            Doubles a = doubles_read(row.a, x, count), b = doubles_read(row.b, x, count), s = doubles_sigmoid(b);
            Doubles first = (forward ? a : doubles_read(row.g, x, count)) * s;
            doubles_write(row.out_a, x, count, first);
            if (forward) continue;
            doubles_write(row.out_b, x, count,
                          (chunk->variant == GLU_EXACT ? a * doubles_sigmoid(-b) : a - a * s) * first);
        }
    }
}

void PER_ISA(glu_loop)(const Chunk *chunk) {
    if (chunk->dtype == ACL_DOUBLE)
        glu_double_rows(chunk);
    else
        gate_chunk(chunk, (Gating){apply_gates, chunk->variant, glu_is_forward(chunk->variant), 1});
}
