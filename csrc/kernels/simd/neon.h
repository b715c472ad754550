/* The aarch64 baseline. */
#pragma once

#include <arm_neon.h>

enum { LANES = 4, REGISTERS = 32 };

#include "kernels/simd/four_lanes.h"

KERNEL_INLINE Vec vec_sqrt(Vec v) {
    return vsqrtq_f32(v);
}
KERNEL_INLINE Doubles doubles_sqrt(Doubles v) {
    return vsqrtq_f64(v);
}
KERNEL_INLINE Doubles doubles_fma(Doubles a, Doubles b, Doubles c) {
    return vfmaq_f64(c, a, b);
}
KERNEL_INLINE Vec vec_fma(Vec a, Vec b, Vec c) {
    return vfmaq_f32(c, a, b);
}
KERNEL_INLINE Vec vec_accumulate(Vec a, Vec b, Vec sum) {
    return vec_fma(a, b, sum);
}
KERNEL_INLINE Vec vec_clamp(Vec v, float low, float high) {
    return vminq_f32(vec_splat(high), vmaxq_f32(vec_splat(low), v));
}
KERNEL_INLINE Vec vec_from_half(Halves value) {
    return vcvt_f32_f16(vreinterpret_f16_u16(value));
}
KERNEL_INLINE Halves vec_to_half(Vec value) {
    return vreinterpret_u16_f16(vcvt_f16_f32(value));
}
