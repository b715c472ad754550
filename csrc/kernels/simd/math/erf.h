/* The error function, within 2 ULP, and the normal distribution. */
#pragma once

#include "kernels/simd/math/exp.h"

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

/* The chance that a standard normal value is below x. It keeps its digits in the lower tail. */
KERNEL_INLINE Numbers normal_distribution(Numbers x) {
    Numbers tail = real(0.5) * real_erfc(magnitude(x) * real(M_SQRT1_2));
    return choose((Mask)(x < 0), tail, 1 - tail);
}
