/* The elementary functions that have a form of their own in FLOAT. */
#pragma once

#include "kernels/engine/map.typed.h"
#include "kernels/simd/math/erf.h"
#include "kernels/simd/math/log.h"

ALSO_IN_16_BITS KERNEL_INLINE Numbers formula_exp(Numbers x) {
    return real_exp(x);
}

KERNEL_INLINE Numbers formula_expm1(Numbers x) {
    return real_expm1(x);
}

KERNEL_INLINE Numbers formula_log(Numbers x) {
    return real_log(x);
}

KERNEL_INLINE Numbers formula_log2(Numbers x) {
    return real_log2(x);
}

KERNEL_INLINE Numbers formula_log10(Numbers x) {
    return real_log10(x);
}

KERNEL_INLINE Numbers formula_log1p(Numbers x) {
    return real_log1p(x);
}

KERNEL_INLINE Numbers formula_tanh(Numbers x) {
    return real_tanh(x);
}

KERNEL_INLINE Numbers formula_erf(Numbers x) {
    return real_erf(x);
}

KERNEL_INLINE Numbers formula_erfc(Numbers x) {
    Numbers tail = real_erfc(magnitude(x));
    return choose((Mask)(x < 0), 2 - tail, tail);
}

KERNEL_INLINE Numbers formula_erfinv(Numbers x) {
    return real_erfinv(x);
}

ALSO_IN_16_BITS KERNEL_INLINE Numbers formula_sigmoid(Numbers x) {
    return real_sigmoid(x);
}
