/* exp and the functions that are made of it, each within 2 ULP. exp(x) = 2^n exp(r), for the n nearest x / ln 2. */
#pragma once

#include "kernels/simd/math/reals.h"

typedef struct {
    Mask n;
    Numbers whole;    /* n as a Number */
    Numbers r, curve; /* exp(r) = 1 + r + curve */
} Reduced;

/* `rest` is a small correction to x. */
KERNEL_INLINE Reduced reduce_by_ln2(Numbers x, Numbers rest) {
    Numbers shifted = numbers_fma(x, real(LOG2_E), shifter()), n = shifted - shifter();
    Numbers high = numbers_fma(n, real(-LN_2), x), low = numbers_fma(n, real_rest(-LN_2, -LN_2_REST), rest);
    Numbers r = high + low;
    return (Reduced){(Mask)((NumberBits)shifted - (NumberBits)shifter()), n, high,
                     numbers_fma(r * r, POLYNOMIAL(EXP, r), low)};
}

/* Beyond these limits exp has vanished, or overflowed. */
enum { EXP_VANISHES = IS_DOUBLE ? -746 : -104, EXP_OVERFLOWS = IS_DOUBLE ? 710 : 89 };

KERNEL_INLINE Numbers exp_domain(Numbers x) {
    return numbers_limit(x, EXP_VANISHES, EXP_OVERFLOWS);
}

/* x * 2^n. Where that takes two halves, only the last multiplication overflows or underflows. */
KERNEL_INLINE Numbers scaled_back(Numbers x, Reduced parts) {
#ifdef SCALES_IN_ONE_STEP
    return IS_FLOAT ? (Numbers)vec_scale((Vec)x, (Vec)parts.whole)
                    : (Numbers)doubles_scale((Doubles)x, (Doubles)parts.whole);
#else
    Mask half = parts.n >> 1;
    return x * two_to_the(half) * two_to_the(parts.n - half);
#endif
}

/* exp(x + rest), for an x within exp_domain. */
KERNEL_INLINE Numbers exp_of_sum(Numbers x, Numbers rest) {
    Reduced parts = reduce_by_ln2(x, rest);
    return scaled_back(1 + (parts.r + parts.curve), parts);
}

KERNEL_INLINE Numbers real_exp(Numbers x) {
    return exp_of_sum(exp_domain(x), real(0));
}

/* The same for up to four vectors, in place. They take each step together, which keeps the core busy. */
KERNEL_INLINE void reals_exp(Numbers *x, int count) {
    Reduced parts[4];
    UNROLL
    for (int v = 0; v < count; v++) x[v] = exp_domain(x[v]);
    UNROLL
    for (int v = 0; v < count; v++) parts[v] = reduce_by_ln2(x[v], real(0));
    UNROLL
    for (int v = 0; v < count; v++) x[v] = 1 + (parts[v].r + parts[v].curve);
    UNROLL
    for (int v = 0; v < count; v++) x[v] = scaled_back(x[v], parts[v]);
}

/* The result is formed at half its size, since 2^n may overflow where it does not. */
KERNEL_INLINE Numbers real_expm1(Numbers x) {
    Reduced parts = reduce_by_ln2(numbers_limit(x, -40, EXP_OVERFLOWS), real(0));
    Numbers scale = two_to_the(parts.n - 1);
    Numbers half = numbers_fma(scale, parts.curve, numbers_fma(scale, parts.r, scale - real(0.5)));
    return choose((Mask)(parts.n == 0), with_sign_of(x + parts.curve, x), half + half);
}

KERNEL_INLINE Numbers real_tanh(Numbers x) {
    Numbers size = magnitude(x), square = size * size;
    Numbers near_zero = numbers_fma(size * square, POLYNOMIAL(TANH, square), size);
    Reduced parts = reduce_by_ln2(numbers_limit(size + size, 0, 40), real(0));
    Numbers scale = two_to_the(parts.n), far = 1 - 2 / numbers_fma(scale, parts.r + parts.curve, scale + 1);
    return with_sign_of(choose((Mask)(size < real(0.625)), near_zero, far), x);
}

/* It is within 3 ULP. exp never overflows in this form, so the results that are subnormal are right too. */
KERNEL_INLINE Numbers real_sigmoid(Numbers x) {
    Numbers small = exp_of_sum(above(-magnitude(x), real(EXP_VANISHES)), real(0));
    return choose((Mask)(x < 0), small, real(1)) / (1 + small);
}
