/* The formulas of integers alone. Dividing by 0 gives -1, and dividing the lowest value by -1 wraps. */
#pragma once

#include "kernels/engine/map.typed.h"

KERNEL_INLINE Numbers formula_unsigned_lt(Numbers a, Numbers b) {
    return one_where((Mask)((NumberBits)a < (NumberBits)b));
}

KERNEL_INLINE Numbers formula_unsigned_le(Numbers a, Numbers b) {
    return one_where((Mask)((NumberBits)a <= (NumberBits)b));
}

/* The quotient is truncated, so the rest is 0 or has the sign of the dividend. */
typedef struct {
    Numbers quotient, rest;
} Division;

/* The bits of this DOUBLE, plus an integer of less than 52 bits, are the bits of their sum. */
static const double SHIFTER = 0x1.8p52;

KERNEL_INLINE Doubles to_doubles(Numbers x) {
    return (Doubles)(x + (Numbers)(SHIFTER - (Doubles){0})) - SHIFTER;
}

KERNEL_INLINE Numbers nearest_integers(Doubles x) {
    return (Numbers)(x + SHIFTER) - (Numbers)(SHIFTER - (Doubles){0});
}

/* No vector unit divides integers. In DOUBLE, the nearest quotient of modest ones and its rest are both exact. */
KERNEL_INLINE Division divide_modest(Numbers a, Numbers b) {
    Doubles dividend = to_doubles(a), divisor = to_doubles(b);
    Numbers quotient = nearest_integers(dividend / divisor);
    Numbers rest = nearest_integers(dividend - to_doubles(quotient) * divisor);
    Mask overshoots = (Mask)(rest != 0) & (Mask)((rest ^ a) < 0), is_negative = (Mask)((a ^ b) < 0);
    return (Division){quotient - only_where(overshoots, is_negative | 1),
                      rest + only_where(overshoots, choose(is_negative, -b, b))};
}

KERNEL_INLINE Division divide_lanes(Numbers a, Numbers b) {
    Mask by_zero = (Mask)(b == 0), negates = (Mask)(b == -1);
    Numbers quotient = choose(negates, -a, a / choose(by_zero | negates, splat(1), b));
    return (Division){quotient | by_zero, (a - quotient * b) | by_zero};
}

KERNEL_INLINE Division divided(Numbers a, Numbers b) {
    const int64_t modest = INT64_C(1) << 50;
    Mask is_vast = (Mask)((NumberBits)((a + modest) | (b + modest)) >> 51 != 0);
    return bits_any((Bits)(is_vast | (Mask)(b == 0))) ? divide_lanes(a, b) : divide_modest(a, b);
}

KERNEL_INLINE Numbers formula_trunc_div(Numbers a, Numbers b) {
    return divided(a, b).quotient;
}

KERNEL_INLINE Numbers formula_fmod(Numbers a, Numbers b) {
    return divided(a, b).rest;
}

KERNEL_INLINE Division divided_downwards(Numbers a, Numbers b) {
    Division division = divided(a, b);
    Mask is_rounded_up = (Mask)(b != 0) & (Mask)(division.rest != 0) & (Mask)((a ^ b) < 0);
    return (Division){division.quotient - one_where(is_rounded_up), division.rest + only_where(is_rounded_up, b)};
}

KERNEL_INLINE Numbers formula_floor_div(Numbers a, Numbers b) {
    return divided_downwards(a, b).quotient;
}

KERNEL_INLINE Numbers formula_remainder(Numbers a, Numbers b) {
    return divided_downwards(a, b).rest;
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
