/*
 * 1 / (1 + exp(-x)) with our own exp, since libm's differs between platforms. exp(t) = 2^n * exp(r), where n is the
 * integer nearest t / ln 2. Adding a large constant rounds n and leaves it in the low bits, ready to be an exponent.
 * t is clamped where exp has overflowed or no longer shows beside 1, and 2^n is applied as 2 * 2^(n - 1), so that the
 * overflow happens in the last multiplication.
 */
#pragma once

#include "kernels/simd/simd.h"

enum { MAX_SIGMOIDS = 4 };

/* In place. One vector's operations all wait for each other, so several vectors go through them together. */
KERNEL_INLINE void vecs_sigmoid(Vec *x, int count) {
    const float shifter = 0x1.8p23F + 126;
    Vec r[MAX_SIGMOIDS], power[MAX_SIGMOIDS], twice_exp[MAX_SIGMOIDS];
    UNROLL
    for (int v = 0; v < count; v++) {
        Vec t = vec_clamp(-x[v], -30.0F, 89.0F);
        Vec shifted = vec_fma(t, vec_splat(0x1.715476p0F), vec_splat(shifter)), n = shifted - shifter;
        r[v] = vec_fma(n, vec_splat(-0x1.7F7D1Cp-20F), vec_fma(n, vec_splat(-0x1.62E4p-1F), t));
        power[v] = (Vec)((Bits)shifted << 23);
        twice_exp[v] = vec_splat(2.0F / 5040); /* Taylor's series: the first term left out is below 2^-27 */
    }
    const float terms[] = {2.0F / 720, 2.0F / 120, 2.0F / 24, 2.0F / 6, 1, 2, 2};
    UNROLL
    for (int i = 0; i < COUNT_OF(terms); i++) {
        UNROLL
        for (int v = 0; v < count; v++) twice_exp[v] = vec_fma(twice_exp[v], r[v], vec_splat(terms[i]));
    }
    UNROLL
    for (int v = 0; v < count; v++) x[v] = 1.0F / vec_fma(twice_exp[v], power[v], vec_splat(1));
}

KERNEL_INLINE Doubles doubles_limit(Doubles value, Longs beyond, double limit) {
    return (Doubles)((beyond & (Longs)((Doubles){0} + limit)) | (~beyond & (Longs)value));
}

KERNEL_INLINE Doubles doubles_sigmoid(Doubles x) {
    const double shifter = 0x1.8p52 + 1022;
    Doubles t = doubles_limit(doubles_limit(-x, (Longs)(x > 60.0), -60), (Longs)(x < -710.0), 710);
    Doubles shifted = t * 0x1.71547652B82FEp0 + shifter, n = shifted - shifter;
    Doubles r = (t - n * 0x1.62E42FEEp-1) - n * 0x1.A39EF35793C76p-33;
    Doubles series = {0};
    double factorial = 6227020800; /* 13! */
    UNROLL
    for (int power = 13; power >= 1; power--) {
        series = (series + 1 / factorial) * r;
        factorial /= power;
    }
    return 1.0 / (1.0 + (1.0 + series) * 2.0 * (Doubles)((Longs)shifted << 52));
}
