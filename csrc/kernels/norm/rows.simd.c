/* The loops that rows.h declares, each compiled for FLOAT, FLOAT16 and BF16. */
#include "kernels/norm/rows.h"

#include "kernels/engine/fold.simd.h"

/* A block's pointers at one row. */
KERNEL_INLINE NormBlock norm_row(NormBlock block, int64_t row, aclDataType dtype) {
    block.x.data = row_at(block.x, row, dtype);
    if (block.other.data) block.other.data = row_at(block.other, row, dtype);
    if (block.out.data) block.out.data = row_at(block.out, row, dtype);
    if (block.sum.data) block.sum.data = row_at(block.sum, row, dtype);
    return block;
}

KERNEL_INLINE Vec read_gamma(const NormBlock *row, int64_t x, int64_t count, aclDataType dtype) {
    return row->gamma_dtype == ACL_FLOAT ? vec_read(row->gamma, x, count, ACL_FLOAT)
                                         : vec_read(row->gamma, x, count, dtype);
}

KERNEL_INLINE Vec read_sum(const NormBlock *row, int64_t x, int64_t count, aclDataType dtype) {
    Vec value = vec_read(row->x.data, x, count, dtype);
    if (!row->other.data) return value;
    return vec_round(value + vec_read(row->other.data, x, count, dtype), row->intermediate_dtype);
}

KERNEL_INLINE Vec add_squares(Vec totals, const void *row, int64_t x, int64_t count, aclDataType dtype) {
    Vec v = read_sum(row, x, count, dtype);
    return vec_fma(v, v, totals);
}

KERNEL_INLINE Vec add_scaled_squares(Vec totals, const void *row, int64_t x, int64_t count, aclDataType dtype) {
    Vec v = read_sum(row, x, count, dtype);
    return totals + v * v * ((const NormBlock *)row)->inverse_width;
}

KERNEL_INLINE Vec add_gradients(Vec totals, const void *of, int64_t x, int64_t count, aclDataType dtype) {
    const NormBlock *row = of;
    Vec scaled = vec_read(row->other.data, x, count, dtype) * read_gamma(row, x, count, dtype);
    return vec_fma(scaled, vec_read(row->x.data, x, count, dtype), totals);
}

KERNEL_INLINE void row_sums_of(NormBlock block, SumKind kind, float *sums, aclDataType dtype) {
    for (int64_t r = 0; r < block.rows; r++) {
        NormBlock row = norm_row(block, r, dtype);
        switch (kind) {
        case SUM_OF_SQUARES: sums[r] = fold_in_lanes(add_squares, &row, row.columns, dtype); break;
        case SUM_OF_SCALED_SQUARES: sums[r] = fold_in_lanes(add_scaled_squares, &row, row.columns, dtype); break;
        default: sums[r] = fold_in_lanes(add_gradients, &row, row.columns, dtype);
        }
    }
}

static void row_sums(const NormBlock *block, SumKind kind, float *sums) {
    switch (block->dtype) {
    case ACL_FLOAT16: row_sums_of(*block, kind, sums, ACL_FLOAT16); break;
    case ACL_BF16: row_sums_of(*block, kind, sums, ACL_BF16); break;
    default: row_sums_of(*block, kind, sums, ACL_FLOAT);
    }
}

/* The second pass finds its data in the cache, so it keeps the memory busy with the next block's. */
KERNEL_INLINE void prefetch_next(const NormBlock *row, int64_t x, aclDataType dtype) {
    prefetch(row->x.data, x + row->ahead, dtype);
    if (row->other.data) prefetch(row->other.data, x + row->ahead, dtype);
}

KERNEL_INLINE void normalize_vectors(const NormBlock *row, float rstd, int64_t x, int vectors, int64_t count,
                                     aclDataType dtype) {
    prefetch_next(row, x, dtype);
    Vec sums[PAIR], others[PAIR], results[PAIR];
    vecs_read(sums, vectors, row->x.data, x, count, dtype);
    if (row->other.data) {
        vecs_read(others, vectors, row->other.data, x, count, dtype);
        UNROLL
        for (int v = 0; v < vectors; v++) sums[v] = vec_round(sums[v] + others[v], row->intermediate_dtype);
    }
    if (row->gamma_dtype == dtype)
        vecs_read(results, vectors, row->gamma, x, count, dtype);
    else
        vecs_read(results, vectors, row->gamma, x, count, ACL_FLOAT);
    UNROLL
    for (int v = 0; v < vectors; v++) results[v] *= vec_round(sums[v] * rstd, row->intermediate_dtype);
    if (row->sum.data) vecs_write(row->sum.data, x, count, dtype, sums, vectors);
    vecs_write(row->out.data, x, count, dtype, results, vectors);
}

KERNEL_INLINE void normalize_rows(NormBlock block, const float *rstd, aclDataType dtype) {
    bool takes_pairs = dtype != ACL_BF16 || block.gamma_dtype == dtype; /* FLOAT gammas would be in another order */
    for (int64_t r = 0; r < block.rows; r++) {
        NormBlock row = norm_row(block, r, dtype);
        float scale = rstd[r];
        int64_t x = 0;
        for (; takes_pairs && x + PAIR * LANES <= row.columns; x += PAIR * LANES)
            normalize_vectors(&row, scale, x, PAIR, LANES, dtype);
        for (; x < row.columns; x += LANES) normalize_vectors(&row, scale, x, 1, row.columns - x, dtype);
    }
}

static void normalize(const NormBlock *block, const float *rstd) {
    switch (block->dtype) {
    case ACL_FLOAT16: normalize_rows(*block, rstd, ACL_FLOAT16); break;
    case ACL_BF16: normalize_rows(*block, rstd, ACL_BF16); break;
    default: normalize_rows(*block, rstd, ACL_FLOAT);
    }
}

KERNEL_INLINE void backward_rows(NormBlock block, const float *rstd, const float *means, float *dgamma,
                                 aclDataType dtype) {
    for (int64_t r = 0; r < block.rows; r++) {
        NormBlock row = norm_row(block, r, dtype);
        float scale = rstd[r], mean = means[r];
        for (int64_t x = 0; x < row.columns; x += LANES) {
            int64_t count = row.columns - x;
            prefetch_next(&row, x, dtype);
            Vec dy = vec_read(row.other.data, x, count, dtype), h = vec_read(row.x.data, x, count, dtype) * scale;
            vec_write(row.out.data, x, count, dtype, (dy * read_gamma(&row, x, count, dtype) - h * mean) * scale);
            vec_write(dgamma, x, count, ACL_FLOAT, vec_fma(dy, h, vec_read(dgamma, x, count, ACL_FLOAT)));
        }
    }
}

static void normalize_backward(const NormBlock *block, const float *rstd, const float *means, float *dgamma) {
    switch (block->dtype) {
    case ACL_FLOAT16: backward_rows(*block, rstd, means, dgamma, ACL_FLOAT16); break;
    case ACL_BF16: backward_rows(*block, rstd, means, dgamma, ACL_BF16); break;
    default: backward_rows(*block, rstd, means, dgamma, ACL_FLOAT);
    }
}

const NormLoops PER_ISA(norm_loops) = {
    .row_sums = row_sums, .normalize = normalize, .normalize_backward = normalize_backward};
