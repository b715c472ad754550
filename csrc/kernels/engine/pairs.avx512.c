/* The BF16 tile that takes two terms at a time; pairs.h says why that changes no bit. */
#include "kernels/engine/pairs.h"

#include "kernels/simd/simd.h"

enum { VECTORS = PAIR_COLUMNS / LANES };

/* Subtracting 1 takes zero to the top, so that the least of these tells whether any value is tiny. */
KERNEL_INLINE __m512i least_size(__m512i so_far, Bits pairs) {
    return _mm512_min_epu16(so_far, _mm512_sub_epi16(_mm512_slli_epi16((__m512i)pairs, 1), _mm512_set1_epi16(1)));
}

KERNEL_INLINE bool none_is_tiny(__m512i least) {
    enum { SMALLEST = (127 - 55) << 7 };
    return !_mm512_cmplt_epu16_mask(least, _mm512_set1_epi16(2 * SMALLEST - 1));
}

/* Pairs of neighbours along a line, from `first` on. Memory has the earlier one in the lower half. */
KERNEL_INLINE Bits pairs_along(const uint16_t *line, int64_t first, int64_t count) {
    return (Bits)_mm512_rol_epi32(_mm512_maskz_loadu_epi32(first_lanes(min64(count, LANES)), line + 2 * first), 16);
}

static __attribute__((noinline)) Bits gather_pairs(const uint16_t *first, int64_t next, int64_t stride, int64_t count) {
    Bits pairs = {0};
    for (int lane = 0; lane < count; lane++)
        pairs[lane] = (uint32_t)first[lane * stride] << 16 | first[lane * stride + next];
    return pairs;
}

/* A pair from each of `count` lines that are `stride` apart, whose second element is `next` after the first. */
KERNEL_INLINE Bits pairs_across(const uint16_t *first, int64_t next, int64_t stride, int64_t count) {
    count = min64(count, LANES);
    if (__builtin_expect(stride != 1, false)) return gather_pairs(first, next, stride, count);
    return bits_widen(halves_load_part(first, count)) << 16 | bits_widen(halves_load_part(first + next, count));
}

/* Gives 16 by 16 pairs from that row and column of them on. Those beyond the part are 0. */
KERNEL_INLINE void pair_square(Rectangle part, bool terms_are_rows, int64_t row, int64_t column, Vec square[LANES]) {
    int64_t term_stride = terms_are_rows ? part.row_stride : part.column_stride;
    int64_t line_stride = terms_are_rows ? part.column_stride : part.row_stride;
    int64_t pair = terms_are_rows ? row : column, line = terms_are_rows ? column : row;
    int64_t pairs = (terms_are_rows ? part.rows : part.columns) / 2 - pair,
            lines = (terms_are_rows ? part.columns : part.rows) - line;
    const uint16_t *first = (const uint16_t *)part.data;
    UNROLL
    for (int i = 0; i < LANES; i++) {
        if (term_stride == 1)
            square[i] = i < lines ? (Vec)pairs_along(first + (line + i) * line_stride, pair, pairs) : (Vec){0};
        else
            square[i] = i < pairs && lines > 0
                            ? (Vec)pairs_across(first + 2 * (pair + i) * term_stride + line * line_stride, term_stride,
                                                line_stride, lines)
                            : (Vec){0};
    }
    if ((term_stride == 1) == terms_are_rows) vec_transpose(square);
}

static __attribute__((noinline)) bool pair_up(Rectangle part, bool terms_are_rows, Rows pairs) {
    __m512i least = _mm512_set1_epi32(-1);
    int64_t rows = terms_are_rows ? part.rows / 2 : part.rows,
            columns = terms_are_rows ? PAIR_COLUMNS : part.columns / 2;
    for (int64_t row = 0; row < rows; row += LANES) {
        for (int64_t column = 0; column < columns; column += LANES) {
            Vec square[LANES];
            pair_square(part, terms_are_rows, row, column, square);
            UNROLL
            for (int i = 0; i < LANES; i++) {
                least = least_size(least, (Bits)square[i]);
                if (row + i < rows) vec_store((float *)row_at(pairs, row + i, ACL_FLOAT) + column, square[i]);
            }
        }
    }
    return none_is_tiny(least);
}

static bool pair_rows(Rectangle left, Rows pairs) {
    return pair_up(left, false, pairs);
}

static bool pair_panel(Rectangle right, float *pairs) {
    return pair_up(right, true, (Rows){pairs, PAIR_COLUMNS});
}

KERNEL_INLINE __m512i pair_vectors(const float *first, const float *second, int64_t count, float *pairs,
                                   __m512i least) {
    Bits pair = (Bits)vec_read(first, 0, count, ACL_FLOAT) | (Bits)vec_read(second, 0, count, ACL_FLOAT) >> 16;
    vec_write(pairs, 0, count, ACL_FLOAT, (Vec)pair);
    return least_size(least, pair);
}

static bool pair_floats(const float *first, const float *second, int64_t count, float *pairs) {
    __m512i least = _mm512_set1_epi32(-1);
    for (int64_t x = 0; x < count; x += LANES) least = pair_vectors(first + x, second + x, count - x, pairs + x, least);
    return none_is_tiny(least);
}

static bool pair_terms(const Multiply *block, float *pairs) {
    __m512i least = _mm512_set1_epi32(-1);
    const float *right = block->right;
    for (const Term *term = block->terms, *end = term + block->term_count - 1; term < end; term += 2)
        for (int64_t x = 0, width = block->width; x < width; x += LANES, pairs += LANES)
            least = pair_vectors(right + term[0].right + x, right + term[1].right + x, LANES, pairs, least);
    return none_is_tiny(least);
}

typedef Vec PairSums[MAX_TILE_ROWS][VECTORS];

KERNEL_INLINE void add_pairs(PairSums sums, const Multiply *block, const SumRow *rows, int height, int vectors) {
    const float *left[MAX_TILE_ROWS], *right = opaque_address(block->right);
    UNROLL
    for (int r = 0; r < height; r++) left[r] = opaque_address(block->left + rows[r].left);
    for (const Term *term = block->terms, *last = term + block->term_count; term < last;) {
        prefetch_some(block->lookahead);
        for (const Term *end = term + min64(last - term, block->terms_per_turn); term < end; term++) {
            Vec factors[VECTORS];
            vecs_load(factors, vectors, right + term->right);
            UNROLL
            for (int r = 0; r < height; r++) {
                Vec own = vec_splat(left[r][term->left]);
                UNROLL
                for (int v = 0; v < vectors; v++)
                    __asm__("vdpbf16ps %2, %1, %0" : "+v"(sums[r][v]) : "v"(own), "v"(factors[v]));
            }
        }
    }
}

/* A tile that reaches past the last row computes that row again. */
KERNEL_INLINE void multiply_tile(const Multiply *block, int64_t first, int height, int vectors) {
    SumRow rows[MAX_TILE_ROWS];
    PairSums sums;
    UNROLL
    for (int r = 0; r < height; r++) {
        rows[r] = block->rows[min64(first + r, block->row_count - 1)];
        UNROLL
        for (int v = 0; v < vectors; v++)
            sums[r][v] = block->resume ? vec_load(block->sums + rows[r].sums + v * LANES) : vec_splat(0);
    }
    add_pairs(sums, block, rows, height, vectors);
    const float *bias = block->bias;
    float *target = block->sums;
    UNROLL
    for (int r = 0; r < height; r++) {
        UNROLL
        for (int v = 0; v < vectors; v++)
            vec_store(target + rows[r].sums + v * LANES,
                      bias ? sums[r][v] + vec_load(bias + rows[r].bias + v * LANES) : sums[r][v]);
    }
}

KERNEL_INLINE void multiply_tiles(const Multiply *block, int height, int vectors) {
    int64_t r = 0;
    for (; r + height / 2 < block->row_count; r += height) multiply_tile(block, r, height, vectors);
    if (r < block->row_count) multiply_tile(block, r, height / 2, vectors);
}

static void multiply(const Multiply *block) {
    if (block->width == PAIR_COLUMNS)
        multiply_tiles(block, WIDE_TILE_ROWS, VECTORS);
    else
        multiply_tiles(block, MAX_TILE_ROWS, VECTORS / 2);
}

const PairLoops pair_loops_avx512 = {.pair_rows = pair_rows,
                                     .pair_panel = pair_panel,
                                     .pair_floats = pair_floats,
                                     .pair_terms = pair_terms,
                                     .multiply = multiply};
