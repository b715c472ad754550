/* The formulas of integers alone. Dividing by 0 gives -1, and dividing the lowest value by -1 wraps. */
#pragma once

#include "kernels/engine/map.typed.h"

KERNEL_INLINE Numbers formula_bit_not(Numbers x) {
    return ~x;
}

KERNEL_INLINE Numbers formula_bit_and(Numbers a, Numbers b) {
    return a & b;
}

KERNEL_INLINE Numbers formula_bit_or(Numbers a, Numbers b) {
    return a | b;
}

KERNEL_INLINE Numbers formula_bit_xor(Numbers a, Numbers b) {
    return a ^ b;
}

KERNEL_INLINE Numbers formula_unsigned_lt(Numbers a, Numbers b) {
    return one_where((Mask)((NumberBits)a < (NumberBits)b));
}

KERNEL_INLINE Numbers formula_unsigned_le(Numbers a, Numbers b) {
    return one_where((Mask)((NumberBits)a <= (NumberBits)b));
}

KERNEL_INLINE Numbers formula_trunc_div(Numbers a, Numbers b) {
    Mask by_zero = (Mask)(b == 0), negates = (Mask)(b == -1);
    return choose(negates, -a, a / choose(by_zero | negates, splat(1), b)) | by_zero;
}

KERNEL_INLINE Numbers formula_fmod(Numbers a, Numbers b) {
    return (a - formula_trunc_div(a, b) * b) | (Mask)(b == 0);
}

/* Where truncating has rounded the quotient up. */
KERNEL_INLINE Mask is_rounded_up(Numbers a, Numbers b) {
    return (Mask)(b != 0) & (Mask)(formula_fmod(a, b) != 0) & (Mask)((a ^ b) < 0);
}

KERNEL_INLINE Numbers formula_floor_div(Numbers a, Numbers b) {
    return formula_trunc_div(a, b) - one_where(is_rounded_up(a, b));
}

KERNEL_INLINE Numbers formula_remainder(Numbers a, Numbers b) {
    return formula_fmod(a, b) + only_where(is_rounded_up(a, b), b);
}

KERNEL_INLINE Numbers formula_remainder_or_self(Numbers a, Numbers b) {
    return choose((Mask)(b == 0), a, formula_remainder(a, b));
}

KERNEL_INLINE Numbers formula_addcdiv(Numbers self, Numbers a, Numbers b, Numbers value) {
    return self + value * formula_trunc_div(a, b);
}

/* A negative power is 0, but for the bases whose powers only alternate. */
KERNEL_INLINE Numbers formula_pow(Numbers base, Numbers exponent) {
    Numbers power = splat(1), factor = base;
    for (NumberBits rest = (NumberBits)exponent; bits_any((Bits)(rest != 0)); rest >>= 1, factor *= factor)
        power *= choose((Mask)((rest & 1) != 0), factor, splat(1));
    return only_where((Mask)(exponent >= 0) | (Mask)(base == 1) | (Mask)(base == -1), power);
}
