/* AVX2 with FMA and F16C. */
#pragma once

#include <immintrin.h>

enum { LANES = 8, REGISTERS = 16 };

#include "kernels/simd/cheap_unaligned_loads.h"
#include "kernels/simd/unmasked_halves.h"

KERNEL_INLINE bool bits_any(Bits mask) {
    return _mm256_movemask_ps((Vec)mask);
}

KERNEL_INLINE Bits bits_byte_on_top(Bits value, int byte) {
    Bits places = ((Bits){0, 4, 8, 12, 0, 4, 8, 12} + (uint32_t)byte) << 24 | 0x808080;
    return (Bits)_mm256_shuffle_epi8((__m256i)value, (__m256i)places);
}

KERNEL_INLINE Longs longs_multiply_halves(Longs a, Longs b) {
    return (Longs)_mm256_mul_epu32((__m256i)a, (__m256i)b);
}

KERNEL_INLINE Vec vec_splat(float value) {
    return _mm256_set1_ps(value);
}
KERNEL_INLINE Vec vec_sqrt(Vec v) {
    return _mm256_sqrt_ps(v);
}
KERNEL_INLINE Doubles doubles_sqrt(Doubles v) {
    return _mm256_sqrt_pd(v);
}
KERNEL_INLINE Doubles doubles_fma(Doubles a, Doubles b, Doubles c) {
    return _mm256_fmadd_pd(a, b, c);
}
KERNEL_INLINE Vec vec_fma(Vec a, Vec b, Vec c) {
    return _mm256_fmadd_ps(a, b, c);
}

/* Left to choose among the forms of the instruction, GCC moves and spills sums when they fill the registers. */
KERNEL_INLINE Vec vec_accumulate(Vec a, Vec b, Vec sum) {
    __asm__("vfmadd231ps %2, %1, %0" : "+x"(sum) : "x"(a), "x"(b));
    return sum;
}

KERNEL_INLINE Vec vec_above(Vec a, Vec b) {
    return _mm256_max_ps(b, a);
}

KERNEL_INLINE Vec vec_clamp(Vec v, float low, float high) {
    return _mm256_min_ps(vec_splat(high), _mm256_max_ps(vec_splat(low), v));
}

KERNEL_INLINE float vec_sum(Vec v) {
    __m128 four = _mm256_castps256_ps128(v) + _mm256_extractf128_ps(v, 1), two = four + _mm_movehl_ps(four, four);
    return two[0] + two[1];
}

KERNEL_INLINE __m256i first_lanes(int64_t count) {
    return _mm256_cmpgt_epi32(_mm256_set1_epi32((int)count), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
}

KERNEL_INLINE Vec vec_load_part(const float *source, int64_t count) {
    return _mm256_maskload_ps(source, first_lanes(count));
}

/* A masked store would take over a dozen cycles on AMD's cores. */
KERNEL_INLINE void vec_store_part(float *target, Vec value, int64_t count) {
    __m128 rest = _mm256_castps256_ps128(value);
    if (count & 4) {
        _mm_storeu_ps(target, rest);
        rest = _mm256_extractf128_ps(value, 1);
    }
    if (count & 2) {
        memcpy(target + (count & 4), &rest, 2 * sizeof(float));
        rest = _mm_movehl_ps(rest, rest);
    }
    if (count & 1) target[count & 6] = rest[0];
}

KERNEL_INLINE Vec quads_load(const float *const *sources) {
    return _mm256_loadu2_m128(sources[1], sources[0]);
}

KERNEL_INLINE Doubles doubles_widen(HalfVec value) {
    return _mm256_cvtps_pd(value);
}
KERNEL_INLINE HalfVec doubles_narrow(Doubles value) {
    return _mm256_cvtpd_ps(value);
}

KERNEL_INLINE Vec vec_from_half(Halves value) {
    return _mm256_cvtph_ps((__m128i)value);
}
KERNEL_INLINE Halves vec_to_half(Vec value) {
    return (Halves)_mm256_cvtps_ph(value, _MM_FROUND_TO_NEAREST_INT);
}
KERNEL_INLINE Bits bits_widen(Halves value) {
    return (Bits)_mm256_cvtepu16_epi32((__m128i)value);
}

KERNEL_INLINE Halves bits_narrow(Bits value) {
    return (Halves)_mm_packus_epi32(_mm256_castsi256_si128((__m256i)value),
                                    _mm256_extracti128_si256((__m256i)value, 1));
}

/* The two halves share their shuffles. */
KERNEL_INLINE Halves bits_half(Bits value, bool upper) {
    __m256i places = _mm256_broadcastsi128_si256(_mm_setr_epi8(0, 1, 4, 5, 8, 9, 12, 13, 2, 3, 6, 7, 10, 11, 14, 15));
    __m256i both = _mm256_permute4x64_epi64(_mm256_shuffle_epi8((__m256i)value, places), 0xD8);
    return (Halves)(upper ? _mm256_extracti128_si256(both, 1) : _mm256_castsi256_si128(both));
}

KERNEL_INLINE Vec quads_zip(Vec a, Vec b, bool high) {
    return high ? _mm256_unpackhi_ps(a, b) : _mm256_unpacklo_ps(a, b);
}
KERNEL_INLINE Vec quads_pick(Vec a, Vec b, bool odd) {
    return odd ? _mm256_permute2f128_ps(a, b, 0x31) : _mm256_permute2f128_ps(a, b, 0x20);
}

KERNEL_INLINE Vec vec_zip_low(Vec a, Vec b) {
    return quads_pick(quads_zip(a, b, false), quads_zip(a, b, true), false);
}
KERNEL_INLINE Vec vec_zip_high(Vec a, Vec b) {
    return quads_pick(quads_zip(a, b, false), quads_zip(a, b, true), true);
}
KERNEL_INLINE Vec vec_even(Vec a, Vec b) {
    return (Vec)_mm256_permute4x64_pd((__m256d)_mm256_shuffle_ps(a, b, 0x88), 0xD8);
}

enum { TERMS_PER_WORD = 2, DOT_BIAS = 0 };

KERNEL_INLINE Bits words_load(const int8_t *bytes) {
    return (Bits)_mm256_cvtepi8_epi16(_mm_loadu_si128((const void *)bytes));
}
KERNEL_INLINE Bits bits_from_bytes(const int8_t *bytes) {
    return (Bits)_mm256_cvtepi8_epi32(_mm_loadl_epi64((const void *)bytes));
}
KERNEL_INLINE Bits words_dot(Bits a, Bits b, Bits sum) {
    __asm__("vpaddd %1, %0, %0" : "+x"(sum) : "x"(_mm256_madd_epi16((__m256i)a, (__m256i)b)));
    return sum;
}
KERNEL_INLINE bool has_words_dot(void) {
    return true;
}
