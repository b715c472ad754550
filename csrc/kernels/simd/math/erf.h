/* The error function, within 2 ULP, its inverse, within 8, and the normal distribution. */
#pragma once

#include "kernels/simd/math/exp.h"
#include "kernels/simd/math/log.h"

/* For x of at least 0. exp gets what rounding takes from the square, which it would magnify. */
KERNEL_INLINE Numbers real_erfc(Numbers x) {
    x = numbers_limit(x, 0, 28);
    Numbers t = 2 / (2 + x), square = x * x;
    return exp_of_sum(above(-square, real(EXP_VANISHES)), numbers_fma(-x, x, square)) *
           (t * POLYNOMIAL(ERFC, t + t - 1));
}

KERNEL_INLINE Numbers real_erf(Numbers x) {
    Numbers size = magnitude(x), near_zero = numbers_fma(size, POLYNOMIAL(ERF, size * size), size);
    return with_sign_of(choose((Mask)(size < 1), near_zero, 1 - real_erfc(size)), x);
}

/* Winitzki's closed form has three digits, and each step of Halley's method triples those. */
KERNEL_INLINE Numbers real_erfinv(Numbers x) {
    const double shape = 0.147;
    Numbers size = magnitude(x), rest = 1 - size, depth = -real_log(rest * (1 + size));
    Numbers middle = real(2 / (M_PI * shape)) - real(0.5) * depth, scaled = magnitude(depth) * real(1 / shape);
    Numbers y = numbers_sqrt(numbers_sqrt(middle * middle + scaled) - middle);
    y = choose((Mask)(size < real(0.05)), size * real(1 / M_2_SQRTPI), y);
#pragma GCC unroll 1
    for (int step = 0; step < (IS_DOUBLE ? 3 : 1); step++) {
        Numbers near_zero = numbers_fma(y, POLYNOMIAL(ERF, y * y), y - size);
        Numbers excess = choose((Mask)(y < 1), near_zero, rest - real_erfc(y));
        y -= excess / numbers_fma(y, excess, real(M_2_SQRTPI) * real_exp(-y * y));
    }
    return with_sign_of(choose((Mask)(size < 1), y, choose((Mask)(size == 1), real(INFINITY), real(NAN))), x);
}

/* The chance that a standard normal value is below x. It keeps its digits in the lower tail. */
KERNEL_INLINE Numbers normal_distribution(Numbers x) {
    Numbers tail = real(0.5) * real_erfc(magnitude(x) * real(M_SQRT1_2));
    return choose((Mask)(x < 0), tail, 1 - tail);
}
