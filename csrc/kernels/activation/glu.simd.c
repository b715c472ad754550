/* The gated linear unit and its gradient, in one pass over memory. */
#include "kernels/activation/glu.h"
#include "kernels/simd/math/sigmoid.h"

/* One row of each operand. The forward pass repeats others for those that it lacks. */
typedef struct {
    const void *a, *b, *g;
    void *out_a, *out_b;
} GluRow;

KERNEL_INLINE GluRow glu_row(const Chunk *chunk, int64_t r, aclDataType dtype) {
    bool forward = glu_is_forward(chunk->variant);
    return (GluRow){.a = row_at(chunk->in[GLU_A], r, dtype),
                    .b = row_at(chunk->in[GLU_B], r, dtype),
                    .g = row_at(forward ? chunk->in[GLU_A] : chunk->in[GLU_G], r, dtype),
                    .out_a = row_at(chunk->out[GLU_OUT_A], r, dtype),
                    .out_b = row_at(forward ? chunk->out[GLU_OUT_A] : chunk->out[GLU_OUT_B], r, dtype)};
}

KERNEL_INLINE void apply_gate(GluForm form, GluRow row, int64_t x, int64_t count, Vec s, aclDataType dtype) {
    Vec a = vec_read(row.a, x, count, dtype);
    if (glu_is_forward(form)) {
        if (form == GLU_FORWARD_ROUNDED_FLOAT16) s = vec_round(s, ACL_FLOAT16);
        vec_write(row.out_a, x, count, dtype, a * s);
        return;
    }
    Vec g = vec_read(row.g, x, count, dtype), da = g * s, db;
    if (form == GLU_FACTORED) {
        db = (1.0F - s) * s * a * g;
    } else if (form == GLU_DIFFERENCE) {
        db = (a - a * s) * da;
    } else {
        s = vec_round(s, ACL_BF16);
        da = vec_round(g * s, ACL_BF16);
        db = vec_round(a - vec_round(a * s, ACL_BF16), ACL_BF16) * da;
    }
    vec_write(row.out_a, x, count, dtype, da);
    vec_write(row.out_b, x, count, dtype, db);
}

/* The hardware's own prefetching stops at the end of each page, and here it has five streams to follow. */
KERNEL_INLINE void prefetch_row(GluForm form, GluRow row, int64_t x, aclDataType dtype) {
    enum { BYTES_AHEAD = 2048 };
    int64_t ahead = x + BYTES_AHEAD / element_size(dtype);
    prefetch(row.out_a, ahead, dtype);
    prefetch(row.a, ahead, dtype);
    prefetch(row.b, ahead, dtype);
    if (glu_is_forward(form)) return;
    prefetch(row.g, ahead, dtype);
    prefetch(row.out_b, ahead, dtype);
}

KERNEL_INLINE void glu_vectors(GluForm form, GluRow row, int64_t x, int vectors, int64_t count, aclDataType dtype) {
    Vec gates[MAX_SIGMOIDS];
    UNROLL
    for (int v = 0; v < vectors; v++) {
        gates[v] = vec_read(row.b, x + v * LANES, count, dtype);
        if (v * LANES * element_size(dtype) % CACHE_LINE == 0) prefetch_row(form, row, x + v * LANES, dtype);
    }
    vecs_sigmoid(gates, vectors);
    UNROLL
    for (int v = 0; v < vectors; v++) apply_gate(form, row, x + v * LANES, count, gates[v], dtype);
}

KERNEL_INLINE void glu_rows(Chunk chunk, aclDataType dtype) {
    for (int64_t r = 0; r < chunk.rows; r++) {
        GluRow row = glu_row(&chunk, r, dtype);
        int64_t x = 0;
        for (; x + MAX_SIGMOIDS * LANES <= chunk.columns; x += MAX_SIGMOIDS * LANES)
            glu_vectors(chunk.variant, row, x, MAX_SIGMOIDS, LANES, dtype);
        for (; x < chunk.columns; x += LANES) glu_vectors(chunk.variant, row, x, 1, chunk.columns - x, dtype);
    }
}

static void glu_double_rows(const Chunk *chunk) {
    bool forward = glu_is_forward(chunk->variant);
    for (int64_t r = 0; r < chunk->rows; r++) {
        GluRow row = glu_row(chunk, r, ACL_DOUBLE);
        for (int64_t x = 0; x < chunk->columns; x += WIDE_LANES) {
            int64_t count = chunk->columns - x;
            Doubles a = doubles_read(row.a, x, count), s = doubles_sigmoid(doubles_read(row.b, x, count));
            Doubles first = (forward ? a : doubles_read(row.g, x, count)) * s;
            doubles_write(row.out_a, x, count, first);
            if (!forward) doubles_write(row.out_b, x, count, (a - a * s) * first);
        }
    }
}

void PER_ISA(glu_loop)(const Chunk *chunk) {
    switch (chunk->dtype) {
    case ACL_FLOAT16: glu_rows(*chunk, ACL_FLOAT16); break;
    case ACL_BF16: glu_rows(*chunk, ACL_BF16); break;
    case ACL_DOUBLE: glu_double_rows(chunk); break;
    default: glu_rows(*chunk, ACL_FLOAT);
    }
}
