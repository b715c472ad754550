/*
 * The logarithms, each within 2 ULP. x = 2^k (1 + f), where 1 + f is between sqrt(1/2) and sqrt(2), and
 * log(1 + f) = 2 atanh(s) for s = f / (2 + f). That is kept as f, which is exact, plus a small tail.
 */
#pragma once

#include "kernels/simd/math/reals.h"

typedef struct {
    Numbers k, f, tail;
} Logarithm;

/* For a finite x above 0. */
KERNEL_INLINE Logarithm split_logarithm(Numbers x) {
    Mask is_tiny = (Mask)(x < real(0x1p-100));
    NumberBits bits = (NumberBits)choose(is_tiny, x * real(0x1p60), x);
    Mask exponent = (Mask)(bits - (NumberBits)real(M_SQRT1_2)) >> FRACTION_BITS;
    Numbers k = (Numbers)((NumberBits)exponent + (NumberBits)shifter()) - shifter() - only_where(is_tiny, real(60));
    Numbers f = (Numbers)(bits - ((NumberBits)exponent << FRACTION_BITS)) - 1;
    Numbers s = f / (2 + f), square = s * s, half_f_squared = real(0.5) * f * f;
    return (Logarithm){k, f,
                       numbers_fma(s, numbers_fma(square, POLYNOMIAL(LOG, square), half_f_squared), -half_f_squared)};
}

/* Replaces the logarithm of an x that is not finite and above 0. */
KERNEL_INLINE Numbers with_log_limits(Numbers x, Numbers logarithm) {
    Numbers limit = choose((Mask)(x == 0), real(-INFINITY), choose((Mask)(x < 0), real(NAN), x));
    return choose((Mask)(x > 0) & (Mask)(x < real(INFINITY)), logarithm, limit);
}

KERNEL_INLINE Numbers natural_logarithm(Logarithm parts) {
    return numbers_fma(parts.k, real(LN_2), parts.f + numbers_fma(parts.k, real_rest(LN_2, LN_2_REST), parts.tail));
}

KERNEL_INLINE Numbers real_log(Numbers x) {
    return with_log_limits(x, natural_logarithm(split_logarithm(x)));
}

/* What rounding takes from 1 + x comes back by the logarithm's slope. */
KERNEL_INLINE Numbers real_log1p(Numbers x) {
    Numbers sum = 1 + x;
    Logarithm parts = split_logarithm(sum);
    parts.tail += (x - (sum - 1)) / sum;
    return choose((Mask)(x == 0), x, with_log_limits(sum, natural_logarithm(parts)));
}

/* For any base, given its logarithms of 2 and of e, each with its rest. */
KERNEL_INLINE Numbers log_to_base(Numbers x, double of_2, double of_2_rest, double of_e, double of_e_rest) {
    Logarithm parts = split_logarithm(x);
    Numbers small = numbers_fma(parts.f, real_rest(of_e, of_e_rest), parts.k * real_rest(of_2, of_2_rest));
    small = numbers_fma(parts.f, real(of_e), numbers_fma(parts.tail, real(of_e), small));
    return with_log_limits(x, numbers_fma(parts.k, real(of_2), small));
}

KERNEL_INLINE Numbers real_log2(Numbers x) {
    return log_to_base(x, 1, 0, LOG2_E, LOG2_E_REST);
}

KERNEL_INLINE Numbers real_log10(Numbers x) {
    return log_to_base(x, 0x1.34413509F79FFp-2, -0x1.9DC1DA994FD21p-59, 0x1.BCB7B1526E50Ep-2, 0x1.95355BAAAFAD3p-57);
}
