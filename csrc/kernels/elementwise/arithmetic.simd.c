/* The formulas of the arithmetic operators. Longs are unsigned, so that overflow wraps. */
#include "kernels/engine/map.simd.h"

KERNEL_INLINE Vec add_f32(Vec self, Vec other, Vec alpha) {
    return self + alpha * other; /* two roundings, on every instruction set */
}
KERNEL_INLINE Doubles add_f64(Doubles self, Doubles other, Doubles alpha) {
    return self + alpha * other;
}
KERNEL_INLINE Longs add_i64(Longs self, Longs other, Longs alpha) {
    return self + alpha * other;
}
void PER_ISA(add_loop)(const Chunk *chunk) {
    map3(chunk, add_f32, add_f64, add_i64);
}

KERNEL_INLINE Vec add_rounded_bf16(Vec self, Vec other, Vec alpha) {
    return self + vec_round(alpha * other, ACL_BF16);
}
void PER_ISA(add_rounded_bf16_loop)(const Chunk *chunk) {
    map3(chunk, add_rounded_bf16, NULL, NULL);
}

KERNEL_INLINE Vec mul_f32(Vec self, Vec other) {
    return self * other;
}
KERNEL_INLINE Doubles mul_f64(Doubles self, Doubles other) {
    return self * other;
}
KERNEL_INLINE Longs mul_i64(Longs self, Longs other) {
    return self * other;
}
void PER_ISA(mul_loop)(const Chunk *chunk) {
    map2(chunk, mul_f32, mul_f64, mul_i64);
}
