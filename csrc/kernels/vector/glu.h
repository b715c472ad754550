/* The gated linear unit and its gradient, in one pass over memory. */
#pragma once

#include "kernels/vector/sigmoid.h"

KERNEL_INLINE void apply_gate(GluForm form, void *const *row, int64_t x, int64_t count, Vec s, aclDataType dtype) {
    Vec a = vec_read(row[GLU_A], x, count, dtype);
    if (glu_is_forward(form)) {
        if (form == GLU_FORWARD_STEPWISE_FLOAT16) s = vec_round(s, ACL_FLOAT16);
        vec_write(row[GLU_OUT_A], x, count, dtype, a * s);
        return;
    }
    Vec g = vec_read(row[GLU_GRAD], x, count, dtype), da = g * s, db;
    if (form == GLU_PRODUCT) {
        db = (1.0F - s) * s * a * g;
    } else if (form == GLU_DIFFERENCE) {
        db = (a - a * s) * da;
    } else {
        s = vec_round(s, ACL_BF16);
        da = vec_round(g * s, ACL_BF16);
        db = vec_round(a - vec_round(a * s, ACL_BF16), ACL_BF16) * da;
    }
    vec_write(row[GLU_OUT_A], x, count, dtype, da);
    vec_write(row[GLU_OUT_B], x, count, dtype, db);
}

KERNEL_INLINE void glu_vectors(GluForm form, void *const *row, int64_t x, int vectors, int64_t count,
                               aclDataType dtype) {
    enum { BYTES_AHEAD = 2048 }; /* the hardware's own prefetching stops at each page's end, in five streams */
    Vec gates[MAX_SIGMOIDS];
    UNROLL
    for (int v = 0; v < vectors; v++) {
        gates[v] = vec_read(row[GLU_B], x + v * LANES, count, dtype);
        if (v * LANES * element_size(dtype) % CACHE_LINE != 0) continue;
        UNROLL
        for (int i = 0; i < GLU_OPERANDS; i++)
            if (i < GLU_GRAD || !glu_is_forward(form))
                prefetch(row[i], x + v * LANES + BYTES_AHEAD / element_size(dtype), dtype);
    }
    vecs_sigmoid(gates, vectors);
    UNROLL
    for (int v = 0; v < vectors; v++) apply_gate(form, row, x + v * LANES, count, gates[v], dtype);
}

KERNEL_INLINE void glu_rows(GluBlock block, aclDataType dtype) {
    for (int64_t r = 0; r < block.rows; r++) {
        void *row[GLU_OPERANDS];
        UNROLL
        for (int i = 0; i < GLU_OPERANDS; i++)
            row[i] = block.operands[i].data ? row_at(block.operands[i], r, dtype) : NULL;
        int64_t x = 0;
        for (; x + MAX_SIGMOIDS * LANES <= block.columns; x += MAX_SIGMOIDS * LANES)
            glu_vectors(block.form, row, x, MAX_SIGMOIDS, LANES, dtype);
        for (; x < block.columns; x += LANES) glu_vectors(block.form, row, x, 1, block.columns - x, dtype);
    }
}

static void glu(const GluBlock *block) {
    switch (block->dtype) {
    case ACL_FLOAT16: glu_rows(*block, ACL_FLOAT16); break;
    case ACL_BF16: glu_rows(*block, ACL_BF16); break;
    default: glu_rows(*block, ACL_FLOAT);
    }
}

enum { DOUBLE_LANES = LANES / 2 };

KERNEL_INLINE Doubles doubles_read(const Rectangle *from, int64_t row, int64_t x) {
    const double *source = (const double *)from->data + row * from->row_stride + x * from->column_stride;
    Doubles value = {0};
    if (from->column_stride == 1 && x + DOUBLE_LANES <= from->columns)
        memcpy(&value, source, sizeof value);
    else
        for (int64_t i = 0; i < min64(DOUBLE_LANES, from->columns - x); i++) value[i] = source[i * from->column_stride];
    return value;
}

KERNEL_INLINE void doubles_write(const Rectangle *to, int64_t row, int64_t x, aclDataType dtype, Doubles value) {
    for (int64_t i = 0; i < min64(DOUBLE_LANES, to->columns - x); i++) {
        int64_t index = row * to->row_stride + (x + i) * to->column_stride;
        if (dtype == ACL_DOUBLE)
            ((double *)to->data)[index] = value[i];
        else
            element_write(to->data, index, dtype, (float)value[i]);
    }
}

/* DOUBLE cannot pass through float buffers, so it follows the strides itself. Every product uses one formula. */
static void glu_double(GluForm form, const Rectangle *operands, aclDataType out_dtype) {
    for (int64_t row = 0; row < operands->rows; row++) {
        for (int64_t x = 0; x < operands->columns; x += DOUBLE_LANES) {
            Doubles a = doubles_read(&operands[GLU_A], row, x);
            Doubles s = doubles_sigmoid(doubles_read(&operands[GLU_B], row, x));
            Doubles first = (glu_is_forward(form) ? a : doubles_read(&operands[GLU_GRAD], row, x)) * s;
            doubles_write(&operands[GLU_OUT_A], row, x, out_dtype, first);
            if (!glu_is_forward(form)) doubles_write(&operands[GLU_OUT_B], row, x, out_dtype, (a - a * s) * first);
        }
    }
}
