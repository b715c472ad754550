#include "kernels/matmul/pairs.h"

#include "kernels/simd/simd.h"

enum { VECTORS = PAIR_COLUMNS / LANES, TILE_ROWS = 6 };

/* Subtracting 1 takes zero to the top, so that the least of these tells whether any value is tiny. */
KERNEL_INLINE __m512i least_size(__m512i so_far, Vec values) {
    return _mm512_min_epu32(so_far, (__m512i)(((Bits)values << 1) - 1));
}

KERNEL_INLINE bool none_is_tiny(__m512i least) {
    return !bits_any((Bits)((Bits)least < ((Bits)vec_splat(0x1p-55F) << 1) - 1));
}

static bool pair_rows(Rows floats, int64_t rows, int64_t terms, uint32_t *pairs) {
    __m512i least = _mm512_set1_epi32(-1);
    for (int64_t r = 0; r < rows; r++) {
        for (int64_t k = 0; k < terms; k += LANES) {
            Vec values = vec_read(row_at(floats, r, ACL_FLOAT), k, terms - k, ACL_FLOAT);
            least = least_size(least, values);
            __m256i paired = _mm512_cvtepi64_epi32((__m512i)((Longs)values | (Longs)values >> 48));
            memcpy(pairs + (r * floats.pitch + k) / 2, &paired, sizeof paired);
        }
    }
    return none_is_tiny(least);
}

static bool pair_panel(const float *panel, int64_t terms, uint32_t *pairs) {
    __m512i least = _mm512_set1_epi32(-1);
    for (int64_t k = 0; k < terms; k += 2, panel += 2 * PAIR_COLUMNS) {
        UNROLL
        for (int v = 0; v < VECTORS; v++, pairs += LANES) {
            Vec earlier = vec_load(panel + v * LANES), later = vec_load(panel + PAIR_COLUMNS + v * LANES);
            least = least_size(least_size(least, earlier), later);
            Bits paired = (Bits)earlier | (Bits)later >> 16;
            memcpy(pairs, &paired, sizeof paired);
        }
    }
    return none_is_tiny(least);
}

KERNEL_INLINE void multiply_tile(const PairProduct *product, int64_t first, int rows) {
    const uint32_t *left = product->left + first * product->left_pitch, *panel = product->panel;
    float *target = product->sums + first * product->sums_pitch;
    Vec sums[TILE_ROWS][VECTORS];
    UNROLL
    for (int r = 0; r < rows; r++) {
        UNROLL
        for (int v = 0; v < VECTORS; v++)
            sums[r][v] = product->resume ? vec_load(target + r * product->sums_pitch + v * LANES) : vec_splat(0);
    }
    for (int64_t k = 0, pairs = product->pairs, pitch = product->left_pitch; k < pairs; k++, panel += PAIR_COLUMNS) {
        Vec factors[VECTORS];
        vecs_load(factors, VECTORS, (const float *)panel);
        UNROLL
        for (int r = 0; r < rows; r++) {
            Bits own = (Bits){0} + left[r * pitch + k];
            UNROLL
            for (int v = 0; v < VECTORS; v++)
                __asm__("vdpbf16ps %2, %1, %0" : "+v"(sums[r][v]) : "v"(own), "v"(factors[v]));
        }
    }
    UNROLL
    for (int r = 0; r < rows; r++) {
        UNROLL
        for (int v = 0; v < VECTORS; v++) vec_store(target + r * product->sums_pitch + v * LANES, sums[r][v]);
    }
}

static void multiply(const PairProduct *product) {
    int64_t r = 0;
    for (; r + TILE_ROWS <= product->rows; r += TILE_ROWS) multiply_tile(product, r, TILE_ROWS);
    for (; r + 2 <= product->rows; r += 2) multiply_tile(product, r, 2);
    if (r < product->rows) multiply_tile(product, r, 1);
}

const PairLoops pair_loops_avx512 = {.pair_rows = pair_rows, .pair_panel = pair_panel, .multiply = multiply};
