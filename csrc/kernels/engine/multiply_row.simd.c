/* The product of one row with a matrix, which streams by once, and is transposed in registers if it must be. */
#include "kernels/engine/multiply.h"
#include "kernels/simd/simd.h"

/* So many sums go on together. */
enum { ROW_SUMS = 16 };

enum { LINE_TERMS = CACHE_LINE / sizeof(float) };

KERNEL_INLINE Vec term_of(Vec lanes, bool is_second, aclDataType dtype) {
    if (dtype == ACL_FLOAT) return lanes;
    if (dtype == ACL_BF16) return (Vec)(is_second ? (Bits)lanes & 0xFFFF0000U : (Bits)lanes << 16);
    return vec_from_half(bits_narrow(is_second ? (Bits)lanes >> 16 : (Bits)lanes & 0xFFFF));
}

/* Adds a line's worth of terms to a vector of sums, whose right factors begin at `starts`. */
KERNEL_INLINE Vec add_line(Vec sums, const float *left, const Term *terms, const void *right, const int64_t *starts,
                           aclDataType dtype) {
    const int per_lane = dtype == ACL_FLOAT ? 1 : 2; /* two 16-bit terms are transposed as one float */
    UNROLL
    for (int k = 0; k < LINE_TERMS; k += 4 * per_lane) {
        const void *quad = opaque_address(row_at((Rows){(void *)right, 1}, k, dtype));
        Vec factors[4];
        UNROLL
        for (int i = 0; i < 4; i++) {
            const float *sources[QUADS];
            UNROLL
            for (int q = 0; q < QUADS; q++) sources[q] = row_at((Rows){(void *)quad, 1}, starts[4 * q + i], dtype);
            factors[i] = quads_load(sources);
        }
        quads_transpose(factors);
        UNROLL
        for (int i = 0; i < 4 * per_lane; i++)
            sums =
                vec_accumulate(vec_splat(left[terms[k + i].left]), term_of(factors[i / per_lane], i % 2, dtype), sums);
    }
    return sums;
}

/*
 * The hardware is slow to follow many short rows, above all those that share a page. Past the end of a row, this goes
 * on in the row that will take its place.
 */
KERNEL_INLINE void prefetch_rows(Rows right, const int64_t *starts, int64_t k, int64_t terms, aclDataType dtype) {
    enum { BYTES_AHEAD = 512 };
    if (k * element_size(dtype) % CACHE_LINE) return;
    int64_t ahead = k + BYTES_AHEAD / element_size(dtype);
    if (ahead >= terms) ahead += ROW_SUMS * right.pitch - terms;
    const void *lines =
        opaque_address((const void *)((uintptr_t)right.data + (uintptr_t)(ahead * element_size(dtype))));
    UNROLL
    for (int i = 0; i < LANES; i++) prefetch(lines, starts[i], dtype);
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
            prefetch_rows(right, starts + v * LANES, k, in_lines, dtype);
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

KERNEL_INLINE void multiply_by_lines(const Multiply *block, Rows right, aclDataType dtype) {
    int64_t starts[LANES];
    UNROLL
    for (int i = 0; i < LANES; i++) starts[i] = i * LINE_TERMS;
    for (int64_t k = 0; k < block->term_count; k += LINE_TERMS) {
        for (const SumRow *row = block->rows; row < block->rows + block->row_count; row++) {
            const uint16_t *lines = row_at(right, k / LINE_TERMS, dtype);
            float *sums = block->sums + row->sums;
            for (int64_t x = 0; x < block->width; x += LANES, lines += LANES * LINE_TERMS) {
                UNROLL
                for (int i = 0; i < LANES; i += 2) prefetch(lines, right.pitch + starts[i], dtype);
                vec_store(sums + x, add_line(vec_load(sums + x), block->left + row->left, block->terms + k, lines,
                                             starts, dtype));
            }
        }
    }
}

void PER_ISA(multiply_rows_by_lines)(const Multiply *block, Rows right, aclDataType dtype) {
    dtype == ACL_FLOAT16 ? multiply_by_lines(block, right, ACL_FLOAT16) : multiply_by_lines(block, right, ACL_BF16);
}

/* Adds a constant number of terms to each sum, which is then loaded and stored only once for all of them. */
KERNEL_INLINE void add_rows(const Multiply *block, Rows right, int64_t first, int terms, aclDataType dtype) {
    const float *left = block->left + block->rows->left;
    float *sums = block->sums + block->rows->sums;
    const void *rows = row_at(right, first, dtype);
    for (int64_t x = 0, width = block->width; x < width; x += LANES) {
        Vec sum = first > 0 || block->resume ? vec_load(sums + x) : vec_splat(0);
        UNROLL
        for (int t = 0; t < terms; t++) {
            prefetch(rows, (t + terms) * right.pitch + x, dtype);
            sum = vec_fma(vec_splat(left[block->terms[first + t].left]),
                          vec_read(rows, t * right.pitch + x, width - x, dtype), sum);
        }
        vec_store(sums + x, sum);
    }
}

KERNEL_INLINE void multiply_row_along_in(const Multiply *block, Rows right, aclDataType dtype) {
    int64_t k = 0;
    for (; k + TERMS_AT_ONCE <= block->term_count; k += TERMS_AT_ONCE) add_rows(block, right, k, TERMS_AT_ONCE, dtype);
    for (; k < block->term_count; k++) add_rows(block, right, k, 1, dtype);
}

void PER_ISA(multiply_row_along)(const Multiply *block, Rows right, aclDataType dtype) {
    switch (dtype) {
    case ACL_FLOAT16: multiply_row_along_in(block, right, ACL_FLOAT16); break;
    case ACL_BF16: multiply_row_along_in(block, right, ACL_BF16); break;
    default: multiply_row_along_in(block, right, ACL_FLOAT);
    }
}
