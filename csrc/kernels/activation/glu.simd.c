/* The gated linear unit and its gradient, in one pass over memory. */
#include "kernels/activation/glu.h"

#include "kernels/engine/lookahead.h"
#include "kernels/simd/math/sigmoid.h"

enum { GROUP = MAX_SIGMOIDS * LANES };

/* One row of each operand. The forward pass repeats others for those that it lacks. */
typedef struct {
    const void *a, *b, *g;
    void *out_a, *out_b;
    int64_t inputs_ahead, outputs_ahead; /* in bytes */
} GluRow;

KERNEL_INLINE GluRow glu_row(const Chunk *chunk, int64_t r, aclDataType dtype) {
    bool forward = glu_is_forward(chunk->variant);
    return (GluRow){.a = row_at(chunk->in[GLU_A], r, dtype),
                    .b = row_at(chunk->in[GLU_B], r, dtype),
                    .g = row_at(forward ? chunk->in[GLU_A] : chunk->in[GLU_G], r, dtype),
                    .out_a = row_at(chunk->out[GLU_OUT_A], r, dtype),
                    .out_b = row_at(forward ? chunk->out[GLU_OUT_A] : chunk->out[GLU_OUT_B], r, dtype)};
}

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

KERNEL_INLINE void apply_gates(GluForm form, GluRow row, int64_t x, int vectors, int64_t count, const Vec *gates,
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

KERNEL_INLINE void prefetch_row(GluForm form, GluRow row, int64_t x, aclDataType dtype) {
    int64_t in = x * element_size(dtype) + row.inputs_ahead, out = x * element_size(dtype) + row.outputs_ahead;
    prefetch_byte(row.out_a, out);
    prefetch_byte(row.a, in);
    prefetch_byte(row.b, in);
    if (glu_is_forward(form)) return;
    prefetch_byte(row.g, in);
    prefetch_byte(row.out_b, out);
}

KERNEL_INLINE void find_gates(GluForm form, GluRow row, int64_t x, int vectors, int64_t count, Vec *gates,
                              aclDataType dtype) {
    vecs_read(gates, vectors, row.b, x, count, dtype);
    UNROLL
    for (int v = 0; v < vectors; v++)
        if (v * LANES * element_size(dtype) % CACHE_LINE == 0) prefetch_row(form, row, x + v * LANES, dtype);
    vecs_sigmoid(gates, vectors);
}

/* A sigmoid is one long chain. The gates are applied a turn late, which gives the core other work while it waits. */
KERNEL_INLINE void glu_groups(GluForm form, GluRow row, int64_t end, aclDataType dtype) {
    Vec gates[MAX_SIGMOIDS] = {0}, next[MAX_SIGMOIDS] = {0};
    for (int64_t x = -GROUP; x < end; x += GROUP) {
        if (x + GROUP < end) find_gates(form, row, x + GROUP, MAX_SIGMOIDS, LANES, next, dtype);
        UNROLL
        for (int v = 0; v < MAX_SIGMOIDS; v += PAIR)
            if (x >= 0) apply_gates(form, row, x + v * LANES, PAIR, LANES, gates + v, dtype);
        UNROLL
        for (int v = 0; v < MAX_SIGMOIDS; v++) gates[v] = next[v];
    }
}

KERNEL_INLINE void glu_rows(Chunk chunk, aclDataType dtype) {
    int64_t in_groups = chunk.columns / GROUP * GROUP;
    for (int64_t r = 0; r < chunk.rows; r++) {
        GluRow row = glu_row(&chunk, r, dtype);
        row.inputs_ahead = bytes_ahead_of_rows(chunk.columns, chunk.in[GLU_A].pitch, element_size(dtype));
        row.outputs_ahead = bytes_ahead_of_rows(chunk.columns, chunk.out[GLU_OUT_A].pitch, element_size(dtype));
        if (in_groups > 0) glu_groups(chunk.variant, row, in_groups, dtype);
        for (int64_t x = in_groups; x < chunk.columns; x += LANES) {
            Vec gate;
            find_gates(chunk.variant, row, x, 1, chunk.columns - x, &gate, dtype);
            apply_gates(chunk.variant, row, x, 1, chunk.columns - x, &gate, dtype);
        }
    }
}

static void glu_double_rows(const Chunk *chunk) {
    bool forward = glu_is_forward(chunk->variant);
    for (int64_t r = 0; r < chunk->rows; r++) {
        GluRow row = glu_row(chunk, r, ACL_DOUBLE);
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
    switch (chunk->dtype) {
    case ACL_FLOAT16: glu_rows(*chunk, ACL_FLOAT16); break;
    case ACL_BF16: glu_rows(*chunk, ACL_BF16); break;
    case ACL_DOUBLE: glu_double_rows(chunk); break;
    default: glu_rows(*chunk, ACL_FLOAT);
    }
}
