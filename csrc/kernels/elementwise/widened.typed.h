/* The elementary functions that are computed in DOUBLE, whether the chunk has that or FLOAT. */
#pragma once

#include "kernels/engine/map.typed.h"
#include "kernels/simd/math/pow.h"
#include "kernels/simd/math/trigonometry.h"

KERNEL_INLINE Numbers formula_pow(Numbers x, Numbers y) {
    return real_pow(x, y);
}

KERNEL_INLINE Numbers formula_pow_of_floats(Numbers x, Numbers y) {
    return float_pow(x, y);
}

KERNEL_INLINE Numbers formula_distance_pow(Numbers x, Numbers centre, Numbers power) {
    return real_pow(magnitude(x - centre), power);
}

KERNEL_INLINE Numbers formula_sin(Numbers x) {
    return real_sin(x);
}

KERNEL_INLINE Numbers formula_sin_of_floats(Numbers x) {
    Numbers sine;
    return __builtin_expect(try_quick_sine(x, false, &sine), true) ? sine : real_sin(x);
}

KERNEL_INLINE Numbers formula_cos(Numbers x) {
    return real_cos(x);
}

KERNEL_INLINE Numbers formula_cos_of_floats(Numbers x) {
    Numbers cosine;
    return __builtin_expect(try_quick_sine(x, true, &cosine), true) ? cosine : real_cos(x);
}

KERNEL_INLINE Numbers formula_tan(Numbers x) {
    return real_tan(x);
}

KERNEL_INLINE Numbers formula_atan(Numbers x) {
    return real_atan(x);
}

KERNEL_INLINE Numbers formula_atan2(Numbers y, Numbers x) {
    return real_atan2(y, x);
}
