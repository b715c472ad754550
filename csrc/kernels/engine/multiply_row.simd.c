/* The product of one row with a matrix, which streams by once, and is transposed in registers if it must be. */
#include "kernels/engine/multiply.h"
#include "kernels/simd/simd.h"

/* So many sums go on together. */
enum { ROW_SUMS = 16 };

enum { LINE_TERMS = CACHE_LINE / sizeof(float) };

KERNEL_INLINE Vec term_of(Vec lanes, bool is_second, aclDataType dtype) {
    if (dtype == ACL_FLOAT) return lanes;
    if (dtype == ACL_BF16) return (Vec)(is_second ? (Bits)lanes & 0xFFFF0000U : (Bits)lanes << 16);
    return vec_from_half(bits_half((Bits)lanes, is_second));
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

/* Rows that are a multiple of this apart share a few cache sets, so each vector then lags behind the one before it. */
enum { CROWDED_PITCH = 2048, LAG = 4 * LINE_TERMS };

KERNEL_INLINE void multiply_row_from(const Multiply *block, Rows right, int64_t x, aclDataType dtype) {
    enum { VECTORS = ROW_SUMS / LANES };
    const int64_t lag = right.pitch * element_size(dtype) % CROWDED_PITCH ? 0 : LAG;
    const float *left = opaque_address(block->left + block->rows->left);
    float *target = block->sums + block->rows->sums + x;
    int64_t starts[ROW_SUMS], in_lines = block->term_count / LINE_TERMS * LINE_TERMS;
    for (int i = 0; i < ROW_SUMS; i++) starts[i] = min64(x + i, block->width - 1) * right.pitch;
    Vec sums[VECTORS] = {0};
    for (int v = 0; v < VECTORS && block->resume && x + v * LANES < block->width; v++)
        sums[v] = vec_load(target + v * LANES);
    for (int64_t lead = 0; lead < in_lines + (VECTORS - 1) * lag; lead += LINE_TERMS) {
        UNROLL
        for (int v = 0; v < VECTORS; v++) {
            int64_t k = lead - v * lag;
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

/* Adds some terms to a constant number of vectors of sums, of which only a lone one may be partial. */
KERNEL_INLINE void add_rows(const Multiply *block, Rows right, Range terms, int64_t x, int vectors, aclDataType dtype) {
    const float *left = block->left + block->rows->left;
    float *target = block->sums + block->rows->sums + x;
    const int64_t count = vectors > 1 ? LANES : block->width - x, ahead = terms.count * right.pitch;
    Vec sums[MAX_TILE_VECTORS];
    UNROLL
    for (int v = 0; v < vectors; v++)
        sums[v] = terms.first > 0 || block->resume ? vec_load(target + v * LANES) : vec_splat(0);
    for (int64_t k = terms.first; k < range_end(terms); k++) {
        const void *row = row_at((Rows){row_at(right, k, dtype), 1}, x, dtype);
        Vec factor = vec_splat(left[block->terms[k].left]);
        UNROLL
        for (int v = 0; v < vectors; v++) {
            if (v * LANES * element_size(dtype) % CACHE_LINE == 0) prefetch(row, ahead + v * LANES, dtype);
            sums[v] = vec_fma(factor, vec_read(row, v * LANES, count, dtype), sums[v]);
        }
    }
    UNROLL
    for (int v = 0; v < vectors; v++) vec_store(target + v * LANES, sums[v]);
}

/* The terms that go together span about as many bytes at any width, so the matrix is read nearly in order. */
KERNEL_INLINE void multiply_row_along_in(const Multiply *block, Rows right, aclDataType dtype) {
    enum { TILE_COLUMNS = LANES < 8 ? 32 : 64, ELEMENTS_AT_ONCE = 2048 };
    const int64_t width = block->width, at_once = max64(ELEMENTS_AT_ONCE / width, TERMS_AT_ONCE);
    for (int64_t k = 0; k < block->term_count; k += at_once) {
        Range terms = {k, min64(at_once, block->term_count - k)};
        int64_t x = 0;
        for (; x + TILE_COLUMNS <= width; x += TILE_COLUMNS)
            add_rows(block, right, terms, x, TILE_COLUMNS / LANES, dtype);
        for (; x < width; x += LANES) add_rows(block, right, terms, x, 1, dtype);
    }
}

void PER_ISA(multiply_row_along)(const Multiply *block, Rows right, aclDataType dtype) {
    switch (dtype) {
    case ACL_FLOAT16: multiply_row_along_in(block, right, ACL_FLOAT16); break;
    case ACL_BF16: multiply_row_along_in(block, right, ACL_BF16); break;
    default: multiply_row_along_in(block, right, ACL_FLOAT);
    }
}
