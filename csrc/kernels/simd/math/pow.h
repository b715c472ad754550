/*
 * pow, in DOUBLE alone, with the special cases of C. exp magnifies the error of its argument, so that is carried as the
 * sum of two doubles. The result is within 2 ULP from 2^-100 to 2^100, and within 16 ULP beyond.
 */
#pragma once

#include "kernels/simd/math/exp.h"
#include "kernels/simd/math/log.h"

typedef struct {
    Numbers high, low;
} Extended;

/* Exact if `large` is 0, or at least as large as `small`. */
KERNEL_INLINE Extended extended_sum(Numbers large, Numbers small) {
    Numbers sum = large + small;
    return (Extended){sum, small - (sum - large)};
}

KERNEL_INLINE Extended extended_log(Numbers x) {
    Logarithm parts = split_logarithm(x);
    Extended divisor = extended_sum(real(2), parts.f);
    Numbers s = parts.f / divisor.high, square = s * s;
    Numbers s_rest = numbers_fma(-s, divisor.low, numbers_fma(-s, divisor.high, parts.f)) / (1 - square) / divisor.high;
    Numbers whole = parts.k * LN_2, whole_rest = numbers_fma(parts.k, real(LN_2), -whole) + parts.k * LN_2_REST;
    Extended head = extended_sum(whole, s + s);
    return extended_sum(head.high,
                        numbers_fma(s * square, POLYNOMIAL(LOG, square), s_rest + s_rest) + (head.low + whole_rest));
}

/* Gives pow(|x|, y) the sign and the special cases of pow(x, y). */
KERNEL_INLINE Numbers signed_power(Numbers x, Numbers y, Numbers power) {
    power = choose((Mask)(magnitude(x) == 1) & ~is_nan(y), real(1), power);
    Mask is_whole = (Mask)(nearest_whole(y) == y), is_odd = is_whole & (Mask)(2 * nearest_whole(0.5 * y) != y);
    power = choose((Mask)(x < 0) & is_finite(x) & ~is_whole, real(NAN), negated_where(is_odd & (Mask)x, power));
    return choose((Mask)(x == 1) | (Mask)(y == 0), real(1), power);
}

/* For a result that is to be a FLOAT, one double is enough, and so are the shorter polynomial and range of that. */
KERNEL_INLINE Numbers float_pow(Numbers x, Numbers y) {
    Numbers size = magnitude(x), product = numbers_limit(y * real_log(size), -110, 110);
    Numbers shifted = numbers_fma(product, real(LOG2_E), shifter());
    Numbers r = numbers_fma(shifted - shifter(), real(-LN_2), product);
    Numbers power = numbers_fma(r * r, horner(r, EXP_FLOAT, COUNT_OF(EXP_FLOAT)), 1 + r) * two_to_the((Mask)shifted);
    Mask is_usual = is_finite(y) & (Mask)(y != 0);
    if (!bits_any((Bits) ~(is_usual & (Mask)(x > 0)))) return power;
    Mask is_root = is_usual & (Mask)(nearest_whole(y) != y) & is_finite(x);
    return bits_any((Bits)~is_root) ? signed_power(x, y, power) : choose((Mask)(x < 0), real(NAN), power);
}

KERNEL_INLINE Numbers real_pow(Numbers x, Numbers y) {
    Numbers size = magnitude(x);
    Extended logarithm = extended_log(size);
    Numbers product = y * with_log_limits(size, logarithm.high);
    Numbers rest = numbers_fma(y, logarithm.low, numbers_fma(y, logarithm.high, -product));
    return signed_power(x, y, exp_of_sum(exp_domain(product), only_where((Mask)(magnitude(product) < 1000), rest)));
}
