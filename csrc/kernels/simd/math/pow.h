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

KERNEL_INLINE Numbers real_pow(Numbers x, Numbers y) {
    Numbers size = magnitude(x);
    Extended logarithm = extended_log(size);
    Numbers product = y * with_log_limits(size, logarithm.high);
    Numbers rest = numbers_fma(y, logarithm.low, numbers_fma(y, logarithm.high, -product));
    Numbers power = exp_of_sum(product, only_where((Mask)(magnitude(product) < 1000), rest));
    power = choose((Mask)(size == 1) & ~is_nan(y), real(1), power);
    Mask is_whole = (Mask)(nearest_whole(y) == y), is_odd = is_whole & (Mask)(2 * nearest_whole(0.5 * y) != y);
    power = choose((Mask)(x < 0) & is_finite(x) & ~is_whole, real(NAN), negated_where(is_odd & (Mask)x, power));
    return choose((Mask)(x == 1) | (Mask)(y == 0), real(1), power);
}
