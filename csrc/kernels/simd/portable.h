/* Any CPU. fmaf keeps the bits right, and is slow where the hardware has no fused multiply-add. */
#pragma once

#include <math.h>

#include "core/minifloat.h"

/* At -O1, GCC warns falsely of vectors that are set lane by lane. The other instruction sets check the same code. */
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif

#define COMPILES_QUICKLY

enum { LANES = 4, REGISTERS = 16 };

#include "kernels/simd/four_lanes.h"

KERNEL_INLINE Vec vec_sqrt(Vec v) {
    return (Vec){sqrtf(v[0]), sqrtf(v[1]), sqrtf(v[2]), sqrtf(v[3])};
}
KERNEL_INLINE Doubles doubles_sqrt(Doubles v) {
    return (Doubles){sqrt(v[0]), sqrt(v[1])};
}
KERNEL_INLINE Doubles doubles_fma(Doubles a, Doubles b, Doubles c) {
    return (Doubles){fma(a[0], b[0], c[0]), fma(a[1], b[1], c[1])};
}
KERNEL_INLINE Vec vec_fma(Vec a, Vec b, Vec c) {
    for (int lane = 0; lane < LANES; lane++) c[lane] = fmaf(a[lane], b[lane], c[lane]);
    return c;
}
KERNEL_INLINE Vec vec_accumulate(Vec a, Vec b, Vec sum) {
    return vec_fma(a, b, sum);
}

KERNEL_INLINE Vec vec_clamp(Vec v, float low, float high) {
    for (int lane = 0; lane < LANES; lane++) v[lane] = v[lane] < low ? low : v[lane] > high ? high : v[lane];
    return v;
}

KERNEL_INLINE Vec vec_from_half(Halves h) {
    return (Vec){half_to_float(h[0]), half_to_float(h[1]), half_to_float(h[2]), half_to_float(h[3])};
}

KERNEL_INLINE Halves vec_to_half(Vec v) {
    return (Halves){half_from_float(v[0]), half_from_float(v[1]), half_from_float(v[2]), half_from_float(v[3])};
}

/* This is VNNI's arithmetic, so that the code around that instruction is tested on any CPU. */
enum { DOT_BIAS = 128 };

KERNEL_INLINE Bits words_dot(Bits a, Bits b, Bits sum) {
    for (int shift = 0; shift < 32; shift += 8) sum += (((a >> shift & 0xFF) ^ 0x80) - 0x80) * (b >> shift & 0xFF);
    return sum;
}
KERNEL_INLINE bool has_words_dot(void) {
    return true;
}
