/* The formulas of integers alone. Dividing by 0 gives -1, and dividing the lowest value by -1 wraps. */
#pragma once

#include "kernels/engine/map.typed.h"

KERNEL_INLINE Numbers formula_unsigned_lt(Numbers a, Numbers b) {
    return one_where((Mask)((NumberBits)a < (NumberBits)b));
}

KERNEL_INLINE Numbers formula_unsigned_le(Numbers a, Numbers b) {
    return one_where((Mask)((NumberBits)a <= (NumberBits)b));
}

/* The rest has the sign of the divisor if the quotient is rounded down, and that of the dividend if not. */
typedef struct {
    Numbers quotient, rest;
} Division;

/* The bits of this DOUBLE, plus an integer of less than 52 bits, are the bits of their sum. */
static const double SHIFTER = 0x1.8p52;

KERNEL_INLINE Doubles to_doubles(Numbers x) {
    return (Doubles)(x + (Numbers)(SHIFTER - (Doubles){0})) - SHIFTER;
}

KERNEL_INLINE Numbers whole_to_integers(Doubles x) {
    return (Numbers)(x + SHIFTER) - (Numbers)(SHIFTER - (Doubles){0});
}

/* No vector unit divides integers. In DOUBLE, the nearest quotient of modest ones and its rest are both exact. */
KERNEL_INLINE Division divide_to_nearest(Numbers a, Numbers b) {
    Doubles dividend = to_doubles(a), divisor = to_doubles(b), quotient = dividend / divisor + SHIFTER - SHIFTER;
    return (Division){whole_to_integers(quotient), whole_to_integers(dividend - quotient * divisor)};
}

KERNEL_INLINE Division divide_lanes(Numbers a, Numbers b) {
    Mask by_zero = (Mask)(b == 0), negates = (Mask)(b == -1);
    Numbers quotient = choose(negates, -a, a / choose(by_zero | negates, splat(1), b));
    return (Division){quotient | by_zero, (a - quotient * b) | by_zero};
}

KERNEL_INLINE Division corrected(Division near, Numbers a, Numbers b, bool downwards) {
    Mask is_off = (Mask)(near.rest != 0) & (Mask)(b != 0) & (Mask)((near.rest ^ (downwards ? b : a)) < 0);
    Mask is_low = downwards ? (Mask){0} : (Mask)((a ^ b) < 0);
    return (Division){near.quotient - only_where(is_off, is_low | 1),
                      near.rest + only_where(is_off, choose(is_low, -b, b))};
}

KERNEL_INLINE Division divided(Numbers a, Numbers b, bool downwards) {
    const int64_t modest = INT64_C(1) << 49;
    Mask is_unusual = (Mask)((NumberBits)((a + modest) | (b + modest)) >> 50 != 0) | (Mask)(b == 0);
    if (__builtin_expect(bits_any((Bits)is_unusual), false)) return corrected(divide_lanes(a, b), a, b, downwards);
    return corrected(divide_to_nearest(a, b), a, b, downwards);
}

KERNEL_INLINE Numbers formula_trunc_div(Numbers a, Numbers b) {
    return divided(a, b, false).quotient;
}

KERNEL_INLINE Numbers formula_fmod(Numbers a, Numbers b) {
    return divided(a, b, false).rest;
}

KERNEL_INLINE Numbers formula_floor_div(Numbers a, Numbers b) {
    return divided(a, b, true).quotient;
}

KERNEL_INLINE Numbers formula_remainder(Numbers a, Numbers b) {
    return divided(a, b, true).rest;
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

/* A negative count, or one from 64 on, shifts every bit out. */
KERNEL_INLINE Numbers formula_shift_left(Numbers x, Numbers count) {
    return only_where((Mask)((NumberBits)count < 64), (Numbers)((NumberBits)x << (count & 63)));
}

KERNEL_INLINE Numbers formula_unsigned_shift_right(Numbers x, Numbers count) {
    return only_where((Mask)((NumberBits)count < 64), (Numbers)((NumberBits)x >> (count & 63)));
}

KERNEL_INLINE Numbers formula_shift_right(Numbers x, Numbers count) {
    Mask signs = (Mask)(x < 0);
    return formula_unsigned_shift_right(x ^ signs, count) ^ signs;
}

KERNEL_INLINE Numbers formula_gcd(Numbers a, Numbers b) {
    for (int lane = 0; lane < NUMBER_LANES; lane++) {
        uint64_t kept = (uint64_t)abs64(a[lane]), rest = (uint64_t)abs64(b[lane]);
        for (uint64_t divisor; (divisor = rest) != 0; kept = divisor) rest = kept % divisor;
        a[lane] = (int64_t)kept;
    }
    return a;
}
