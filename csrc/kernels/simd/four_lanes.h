/* What the two four-lane vocabularies share: the compiler's own choice of instructions serves both. */
#pragma once

#include "kernels/simd/cheap_unaligned_loads.h"
#include "kernels/simd/unmasked_halves.h"

KERNEL_INLINE bool bits_any(Bits mask) {
    return ((Longs)mask)[0] | ((Longs)mask)[1];
}

KERNEL_INLINE Bits bits_byte_on_top(Bits value, int byte) {
    return value << (24 - 8 * byte) & 0xFF000000U;
}

KERNEL_INLINE Longs longs_multiply_halves(Longs a, Longs b) {
    return (a & UINT32_MAX) * (b & UINT32_MAX);
}

KERNEL_INLINE Vec vec_splat(float value) {
    return (Vec){value, value, value, value};
}
KERNEL_INLINE Vec vec_above(Vec a, Vec b) {
    Bits takes_b = (Bits)(b > a);
    return (Vec)((takes_b & (Bits)b) | (~takes_b & (Bits)a));
}
KERNEL_INLINE float vec_sum(Vec v) {
    return (v[0] + v[2]) + (v[1] + v[3]);
}

KERNEL_INLINE Vec vec_load_part(const float *source, int64_t count) {
    Vec value = {0};
    copy_short(&value, source, count * 4);
    return value;
}

KERNEL_INLINE void vec_store_part(float *target, Vec value, int64_t count) {
    copy_short(target, &value, count * 4);
}

KERNEL_INLINE Vec quads_load(const float *const *sources) {
    return vec_load(sources[0]);
}

KERNEL_INLINE Doubles doubles_widen(HalfVec value) {
    return __builtin_convertvector(value, Doubles);
}
KERNEL_INLINE HalfVec doubles_narrow(Doubles value) {
    return __builtin_convertvector(value, HalfVec);
}

KERNEL_INLINE Bits bits_widen(Halves value) {
    return __builtin_convertvector(value, Bits);
}
KERNEL_INLINE Halves bits_narrow(Bits value) {
    return __builtin_convertvector(value, Halves);
}
KERNEL_INLINE Halves bits_half(Bits value, bool upper) {
    return bits_narrow(upper ? value >> 16 : value);
}

KERNEL_INLINE Vec vec_zip_low(Vec a, Vec b) {
    return (Vec){a[0], b[0], a[1], b[1]};
}
KERNEL_INLINE Vec vec_zip_high(Vec a, Vec b) {
    return (Vec){a[2], b[2], a[3], b[3]};
}
KERNEL_INLINE Vec vec_even(Vec a, Vec b) {
    return (Vec){a[0], a[2], b[0], b[2]};
}

KERNEL_INLINE Vec quads_zip(Vec a, Vec b, bool high) {
    return high ? vec_zip_high(a, b) : vec_zip_low(a, b);
}
KERNEL_INLINE Vec quads_pick(Vec a, Vec b, bool odd) {
    return odd ? b : a;
}

enum { TERMS_PER_WORD = 4 };

KERNEL_INLINE Bits words_load(const int8_t *bytes) {
    Bits words;
    memcpy(&words, bytes, sizeof words);
    return words;
}
KERNEL_INLINE Bits bits_from_bytes(const int8_t *bytes) {
    return (Bits){(uint32_t)bytes[0], (uint32_t)bytes[1], (uint32_t)bytes[2], (uint32_t)bytes[3]};
}
