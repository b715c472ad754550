/* What the elementary functions are made of: signs, exponents, whole numbers and polynomials, in FLOAT or DOUBLE. */
#pragma once

#include <math.h>

#include "kernels/simd/math/coefficients.h"
#include "kernels/simd/numbers.h"

/* The nearest Number in every lane. */
KERNEL_INLINE Numbers real(double value) {
    return splat((Number)value);
}

/* What real(high) leaves of a constant that is high + low. */
KERNEL_INLINE Numbers real_rest(double high, double low) {
    return real(high - (Number)high + low);
}

KERNEL_INLINE Numbers magnitude(Numbers x) {
    return (Numbers)((NumberBits)x & ~(NumberBits)real(-0.0));
}

KERNEL_INLINE Numbers with_sign_of(Numbers x, Numbers model) {
    return (Numbers)((NumberBits)magnitude(x) | ((NumberBits)model & (NumberBits)real(-0.0)));
}

/* Only the sign bit of the mask counts, so a number can stand for it. */
KERNEL_INLINE Numbers negated_where(Mask mask, Numbers x) {
    return (Numbers)((Mask)x ^ (mask & (Mask)real(-0.0)));
}

KERNEL_INLINE Mask has_sign(Numbers x) {
    return (Mask)((Mask)x < 0);
}

KERNEL_INLINE Mask is_finite(Numbers x) {
    return (Mask)(magnitude(x) < real(INFINITY));
}

/* Adding this to a number of modest size rounds it to a whole one, which then stands in the sum's low bits. */
KERNEL_INLINE Numbers shifter(void) {
    return real(1.5 * (double)(INT64_C(1) << FRACTION_BITS));
}

/* For a whole number that is a normal Number's exponent. */
KERNEL_INLINE Numbers two_to_the(Mask exponent) {
    return (Numbers)(((NumberBits)exponent + EXPONENT_BIAS) << FRACTION_BITS);
}

/* Ties go to even. */
KERNEL_INLINE Numbers nearest_whole(Numbers x) {
    Numbers size = magnitude(x), no_fraction = real((double)(INT64_C(1) << FRACTION_BITS));
    return choose((Mask)(size < no_fraction), with_sign_of(size + no_fraction - no_fraction, x), x);
}

KERNEL_INLINE Numbers whole_below(Numbers x) {
    Numbers nearest = nearest_whole(x);
    return nearest - one_where((Mask)(nearest > x));
}

KERNEL_INLINE Numbers whole_part(Numbers x) {
    return with_sign_of(whole_below(magnitude(x)), x);
}

/* A long one is split into its even and odd powers, which halves the time that its operations wait for each other. */
KERNEL_INLINE Numbers horner(Numbers x, const double *coefficients, int count) {
    enum { LONG = 8 };
    int chains = count < LONG ? 1 : 2;
    Numbers sums[] = {real(coefficients[0]), real(coefficients[1])}, power = count < LONG ? x : x * x;
    UNROLL
    for (int i = chains; i < count - 1; i++)
        sums[i % chains] = numbers_fma(sums[i % chains], power, real(coefficients[i]));
    Numbers rest = count < LONG ? sums[0] : numbers_fma(sums[(count - 1) % 2], x, sums[count % 2]);
    return numbers_fma(rest, x, real(coefficients[count - 1]));
}

/* One of the pairs in coefficients.h. */
#define POLYNOMIAL(name, x)                                                                                            \
    (IS_DOUBLE ? horner(x, name##_DOUBLE, COUNT_OF(name##_DOUBLE)) : horner(x, name##_FLOAT, COUNT_OF(name##_FLOAT)))

/* Each constant is followed by what its double leaves out. */
static const double LN_2 = 0x1.62E42FEFA39EFp-1, LN_2_REST = 0x1.ABC9E3B39803Fp-56;
static const double LOG2_E = 0x1.71547652B82FEp0, LOG2_E_REST = 0x1.777D0FFDA0D24p-56;
