/* The loop of the maps whose time goes into a sigmoid: of their input GLU_B, times a slope. */
#pragma once

#include "kernels/activation/glu.h"
#include "kernels/engine/lookahead.h"
#include "kernels/simd/math/sigmoid.h"

enum { GROUP = MAX_SIGMOIDS * LANES };

/* One row of each operand. A form that has two inputs and one output repeats others for those that it lacks. */
typedef struct {
    const void *a, *b, *g;
    void *out_a, *out_b;
    int64_t inputs_ahead, outputs_ahead; /* in bytes */
} GatedRow;

KERNEL_INLINE GatedRow gated_row(const Chunk *chunk, int64_t r, bool is_small, aclDataType dtype) {
    return (GatedRow){.a = row_at(chunk->in[GLU_A], r, dtype),
                      .b = row_at(chunk->in[GLU_B], r, dtype),
                      .g = row_at(is_small ? chunk->in[GLU_A] : chunk->in[GLU_G], r, dtype),
                      .out_a = row_at(chunk->out[GLU_OUT_A], r, dtype),
                      .out_b = row_at(is_small ? chunk->out[GLU_OUT_A] : chunk->out[GLU_OUT_B], r, dtype)};
}

/* Writes the results for one vector of gates, or a pair of them. */
typedef void ApplyGates(int form, GatedRow row, int64_t x, int vectors, int64_t count, const Vec *gates,
                        aclDataType dtype);

typedef struct {
    ApplyGates *apply; /* a constant, so that it is inlined */
    int form;
    bool is_small; /* it has two inputs and one output */
    float slope;
} Gating;

KERNEL_INLINE void prefetch_row(Gating gating, GatedRow row, int64_t x, aclDataType dtype) {
    int64_t in = x * element_size(dtype) + row.inputs_ahead, out = x * element_size(dtype) + row.outputs_ahead;
    prefetch_byte(row.out_a, out);
    prefetch_byte(row.a, in);
    prefetch_byte(row.b, in);
    if (gating.is_small) return;
    prefetch_byte(row.g, in);
    prefetch_byte(row.out_b, out);
}

KERNEL_INLINE void find_gates(Gating gating, GatedRow row, int64_t x, int vectors, int64_t count, Vec *gates,
                              aclDataType dtype) {
    vecs_read(gates, vectors, row.b, x, count, dtype);
    UNROLL
    for (int v = 0; v < vectors; v++) {
        if (v * LANES * element_size(dtype) % CACHE_LINE == 0) prefetch_row(gating, row, x + v * LANES, dtype);
        gates[v] *= gating.slope;
    }
    vecs_sigmoid(gates, vectors);
}

/* A sigmoid is one long chain. The gates are applied a turn late, which gives the core other work while it waits. */
KERNEL_INLINE void gate_groups(Gating gating, GatedRow row, int64_t end, aclDataType dtype) {
    Vec gates[MAX_SIGMOIDS] = {0}, next[MAX_SIGMOIDS] = {0};
    for (int64_t x = -GROUP; x < end; x += GROUP) {
        if (x + GROUP < end) find_gates(gating, row, x + GROUP, MAX_SIGMOIDS, LANES, next, dtype);
        UNROLL
        for (int v = 0; v < MAX_SIGMOIDS; v += PAIR)
            if (x >= 0) gating.apply(gating.form, row, x + v * LANES, PAIR, LANES, gates + v, dtype);
        UNROLL
        for (int v = 0; v < MAX_SIGMOIDS; v++) gates[v] = next[v];
    }
}

KERNEL_INLINE void gate_rows(Chunk chunk, Gating gating, aclDataType dtype) {
    int64_t in_groups = chunk.columns / GROUP * GROUP;
    for (int64_t r = 0; r < chunk.rows; r++) {
        GatedRow row = gated_row(&chunk, r, gating.is_small, dtype);
        row.inputs_ahead = bytes_ahead_of_rows(chunk.columns, chunk.in[GLU_A].pitch, element_size(dtype));
        row.outputs_ahead = bytes_ahead_of_rows(chunk.columns, chunk.out[GLU_OUT_A].pitch, element_size(dtype));
        if (in_groups > 0) gate_groups(gating, row, in_groups, dtype);
        for (int64_t x = in_groups; x < chunk.columns; x += LANES) {
            Vec gate;
            find_gates(gating, row, x, 1, chunk.columns - x, &gate, dtype);
            gating.apply(gating.form, row, x, 1, chunk.columns - x, &gate, dtype);
        }
    }
}

/* For a chunk of FLOAT, FLOAT16 or BF16. */
KERNEL_INLINE void gate_chunk(const Chunk *chunk, Gating gating) {
    switch (chunk->dtype) {
    case ACL_FLOAT16: gate_rows(*chunk, gating, ACL_FLOAT16); break;
    case ACL_BF16: gate_rows(*chunk, gating, ACL_BF16); break;
    default: gate_rows(*chunk, gating, ACL_FLOAT);
    }
}
