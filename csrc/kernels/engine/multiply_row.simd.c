/* The product of one row with a matrix, which is transposed in registers as it streams by. */
#include "kernels/engine/multiply.h"
#include "kernels/simd/simd.h"

/* So many sums go on together. */
enum { ROW_SUMS = 16 };

enum { LINE_TERMS = CACHE_LINE / sizeof(float) };

/* Adds a cache line's worth of terms to a vector of sums, whose right factors begin at `starts`. */
KERNEL_INLINE Vec add_line(Vec sums, const float *left, const Term *terms, const void *right, const int64_t *starts,
                           aclDataType dtype) {
    UNROLL
    for (int k = 0; k < LINE_TERMS; k += 4) {
        const void *quad = opaque_address(row_at((Rows){(void *)right, 1}, k, dtype));
        Vec factors[4];
        UNROLL
        for (int i = 0; i < 4; i++) factors[i] = quads_read(quad, starts + i, dtype);
        quads_transpose(factors);
        UNROLL
        for (int i = 0; i < 4; i++) sums = vec_accumulate(vec_splat(left[terms[k + i].left]), factors[i], sums);
    }
    return sums;
}

/* Each vector lags behind the one before it, since rows are often a multiple of a page apart and share a cache set. */
KERNEL_INLINE void multiply_row_from(const Multiply *block, Rows right, int64_t x, aclDataType dtype) {
    enum { VECTORS = ROW_SUMS / LANES, LAG = 4 * LINE_TERMS };
    const float *left = opaque_address(block->left + block->rows->left);
    float *target = block->sums + block->rows->sums + x;
    int64_t starts[ROW_SUMS], in_lines = block->term_count / LINE_TERMS * LINE_TERMS;
    for (int i = 0; i < ROW_SUMS; i++) starts[i] = min64(x + i, block->width - 1) * right.pitch;
    Vec sums[VECTORS] = {0};
    for (int v = 0; v < VECTORS && block->resume && x + v * LANES < block->width; v++)
        sums[v] = vec_load(target + v * LANES);
    for (int64_t lead = 0; lead < in_lines + (VECTORS - 1) * LAG; lead += LINE_TERMS) {
        UNROLL
        for (int v = 0; v < VECTORS; v++) {
            int64_t k = lead - v * LAG;
            if (k < 0 || k >= in_lines) continue;
            const void *line = row_at((Rows){right.data, 1}, k, dtype);
            sums[v] = add_line(sums[v], left, block->terms + k, line, starts + v * LANES, dtype);
        }
    }
    for (int v = 0; v < VECTORS && x + v * LANES < block->width; v++) {
        Vec sum = sums[v], factor = {0};
        for (int64_t k = in_lines; k < block->term_count; k++) {
            for (int i = 0; i < LANES; i++) factor[i] = vec_read(right.data, starts[v * LANES + i] + k, 1, dtype)[0];
            sum = vec_fma(vec_splat(left[block->terms[k].left]), factor, sum);
        }
        vec_store(target + v * LANES, block->bias ? sum + vec_load(block->bias + x + v * LANES) : sum);
    }
}

void PER_ISA(multiply_row)(const Multiply *block, Rows right, aclDataType dtype) {
    for (int64_t x = 0; x < block->width; x += ROW_SUMS) {
        switch (dtype) {
        case ACL_FLOAT16: multiply_row_from(block, right, x, ACL_FLOAT16); break;
        case ACL_BF16: multiply_row_from(block, right, x, ACL_BF16); break;
        default: multiply_row_from(block, right, x, ACL_FLOAT);
        }
    }
}
