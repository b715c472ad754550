/* AVX-512 F, BW, DQ and VL. */
#pragma once

#include <immintrin.h>

enum { LANES = 16, REGISTERS = 32 };

#include "kernels/simd/types.h"

KERNEL_INLINE bool bits_any(Bits mask) {
    return _mm512_movepi32_mask((__m512i)mask);
}

KERNEL_INLINE Bits bits_byte_on_top(Bits value, int byte) {
    Bits places = ((Bits){0, 4, 8, 12, 0, 4, 8, 12, 0, 4, 8, 12, 0, 4, 8, 12} + (uint32_t)byte) << 24 | 0x808080;
    return (Bits)_mm512_shuffle_epi8((__m512i)value, (__m512i)places);
}

KERNEL_INLINE Longs longs_multiply_halves(Longs a, Longs b) {
    return (Longs)_mm512_mul_epu32((__m512i)a, (__m512i)b);
}

KERNEL_INLINE Vec vec_splat(float value) {
    return _mm512_set1_ps(value);
}
KERNEL_INLINE Vec vec_sqrt(Vec v) {
    return _mm512_sqrt_ps(v);
}
KERNEL_INLINE Doubles doubles_sqrt(Doubles v) {
    return _mm512_sqrt_pd(v);
}
KERNEL_INLINE Doubles doubles_fma(Doubles a, Doubles b, Doubles c) {
    return _mm512_fmadd_pd(a, b, c);
}
KERNEL_INLINE Vec vec_fma(Vec a, Vec b, Vec c) {
    return _mm512_fmadd_ps(a, b, c);
}

/* Left to choose, GCC loads a broadcast factor once for each vector that it meets. */
KERNEL_INLINE Vec vec_accumulate(Vec a, Vec b, Vec sum) {
    __asm__("vfmadd231ps %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
    return sum;
}

KERNEL_INLINE Vec vec_above(Vec a, Vec b) {
    return _mm512_max_ps(b, a);
}

KERNEL_INLINE Vec vec_clamp(Vec v, float low, float high) {
    return _mm512_min_ps(vec_splat(high), _mm512_max_ps(vec_splat(low), v));
}

KERNEL_INLINE float vec_sum(Vec v) {
    __m256 eight = _mm512_castps512_ps256(v) + _mm512_extractf32x8_ps(v, 1);
    __m128 four = _mm256_castps256_ps128(eight) + _mm256_extractf128_ps(eight, 1),
           two = four + _mm_movehl_ps(four, four);
    return two[0] + two[1];
}

KERNEL_INLINE __mmask16 first_lanes(int64_t count) {
    return (__mmask16)((1U << count) - 1);
}

KERNEL_INLINE Vec vec_load_part(const float *source, int64_t count) {
    return _mm512_maskz_loadu_ps(first_lanes(count), source);
}
KERNEL_INLINE void vec_store_part(float *target, Vec value, int64_t count) {
    _mm512_mask_storeu_ps(target, first_lanes(count), value);
}
KERNEL_INLINE Halves halves_load_part(const uint16_t *source, int64_t count) {
    return (Halves)_mm256_maskz_loadu_epi16(first_lanes(count), source);
}
KERNEL_INLINE void halves_store_part(uint16_t *target, Halves value, int64_t count) {
    _mm256_mask_storeu_epi16(target, first_lanes(count), (__m256i)value);
}

KERNEL_INLINE Vec quads_load(const float *const *sources) {
    Vec value = _mm512_broadcast_f32x4(_mm_loadu_ps(sources[0]));
    value = _mm512_insertf32x4(value, _mm_loadu_ps(sources[1]), 1);
    value = _mm512_insertf32x4(value, _mm_loadu_ps(sources[2]), 2);
    return _mm512_insertf32x4(value, _mm_loadu_ps(sources[3]), 3);
}

KERNEL_INLINE Doubles doubles_widen(HalfVec value) {
    return _mm512_cvtps_pd(value);
}
KERNEL_INLINE HalfVec doubles_narrow(Doubles value) {
    return _mm512_cvtpd_ps(value);
}

#define SCALES_IN_ONE_STEP

KERNEL_INLINE Vec vec_scale(Vec x, Vec n) {
    return _mm512_scalef_ps(x, n);
}
KERNEL_INLINE Doubles doubles_scale(Doubles x, Doubles n) {
    return _mm512_scalef_pd(x, n);
}

KERNEL_INLINE Vec vec_from_half(Halves value) {
    return _mm512_cvtph_ps((__m256i)value);
}
KERNEL_INLINE Halves vec_to_half(Vec value) {
    return (Halves)_mm512_maskz_cvtps_ph(0xFFFF, value, _MM_FROUND_TO_NEAREST_INT);
}
KERNEL_INLINE Bits bits_widen(Halves value) {
    return (Bits)_mm512_cvtepu16_epi32((__m256i)value);
}
KERNEL_INLINE Halves bits_narrow(Bits value) {
    return (Halves)_mm512_cvtepi32_epi16((__m512i)value);
}
KERNEL_INLINE Halves bits_half(Bits value, bool upper) {
    return bits_narrow(upper ? value >> 16 : value);
}

KERNEL_INLINE Vec vec_zip_low(Vec a, Vec b) {
    return _mm512_permutex2var_ps(a, _mm512_setr_epi32(0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23), b);
}

KERNEL_INLINE Vec vec_zip_high(Vec a, Vec b) {
    return _mm512_permutex2var_ps(a, _mm512_setr_epi32(8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31),
                                  b);
}

KERNEL_INLINE Vec vec_even(Vec a, Vec b) {
    return _mm512_permutex2var_ps(a, _mm512_setr_epi32(0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30), b);
}

KERNEL_INLINE Vec quads_zip(Vec a, Vec b, bool high) {
    return high ? _mm512_unpackhi_ps(a, b) : _mm512_unpacklo_ps(a, b);
}
KERNEL_INLINE Vec quads_pick(Vec a, Vec b, bool odd) {
    return odd ? _mm512_shuffle_f32x4(a, b, 0xDD) : _mm512_shuffle_f32x4(a, b, 0x88);
}

/* Every unaligned load straddles two cache lines here, so the compiler must not repeat it for each use. */
KERNEL_INLINE void vecs_load_once(Vec *values, int count, const float *source) {
    vecs_load(values, count, source);
    UNROLL
    for (int v = 0; v < count; v++) __asm__("" : "+v"(values[v]));
}

/* For the same reason, aligned vectors are kept and shifted. */
typedef struct {
    int32_t start;
    Vec held[9];
} Window;

KERNEL_INLINE void vecs_load_near(Vec *values, int count, const float *array, int32_t index, Window *window) {
    if ((index & -LANES) != window->start) {
        window->start = index & -LANES;
        vecs_load(window->held, count + 1, array + window->start);
    }
    Bits lanes = (Bits){0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15} + (uint32_t)(index - window->start);
    UNROLL
    for (int v = 0; v < count; v++)
        values[v] = _mm512_permutex2var_ps(window->held[v], (__m512i)lanes, window->held[v + 1]);
}

enum { TERMS_PER_WORD = 4, DOT_BIAS = 128 };

KERNEL_INLINE Bits words_load(const int8_t *bytes) {
    return (Bits)_mm512_loadu_si512(bytes);
}
KERNEL_INLINE Bits bits_from_bytes(const int8_t *bytes) {
    return (Bits)_mm512_cvtepi8_epi32(_mm_loadu_si128((const void *)bytes));
}

/* The compiler is not told of VNNI, so that it uses it nowhere else. The operand in the middle is the unsigned one. */
KERNEL_INLINE Bits words_dot(Bits a, Bits b, Bits sum) {
    __asm__("vpdpbusd %1, %2, %0" : "+v"(sum) : "v"(a), "v"(b));
    return sum;
}
KERNEL_INLINE bool has_words_dot(void) {
    return __builtin_cpu_supports("avx512vnni");
}
