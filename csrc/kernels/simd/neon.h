/* The aarch64 baseline. */
#pragma once

#include <arm_neon.h>
#include <sys/auxv.h>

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

enum { DOT_BIAS = 0 };

/*
 * This is sdot. The compiler is not told of it, so that it uses it nowhere else. An assembler takes its name only once
 * it has been switched to another architecture, which could undo the user's own choice, so it is encoded here.
 */
KERNEL_INLINE Bits words_dot(Bits a, Bits b, Bits sum) {
    __asm__(".irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\n"
            ".equ .Lnumber_of_v\\n, \\n\n"
            ".endr\n"
            ".inst 0x4E809400 | .Lnumber_of_%0 | (.Lnumber_of_%1 << 5) | (.Lnumber_of_%2 << 16)"
            : "+w"(sum)
            : "w"(a), "w"(b));
    return sum;
}
KERNEL_INLINE bool has_words_dot(void) {
    return getauxval(AT_HWCAP) & HWCAP_ASIMDDP;
}
