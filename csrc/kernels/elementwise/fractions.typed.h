/* The formulas of reals that IEEE arithmetic gives by itself. */
#pragma once

#include "kernels/engine/map.typed.h"
#include "kernels/simd/math/reals.h"

ALSO_IN_16_BITS KERNEL_INLINE Numbers formula_div(Numbers a, Numbers b) {
    return a / b;
}

KERNEL_INLINE Numbers formula_trunc_div(Numbers a, Numbers b) {
    return whole_part(a / b);
}

KERNEL_INLINE Numbers formula_floor_div(Numbers a, Numbers b) {
    return whole_below(a / b);
}

/* The result is always exact, so no libm's can differ. */
static __attribute__((noinline)) Numbers trunc_rest_by_lanes(Numbers a, Numbers b) {
    for (int lane = 0; lane < NUMBER_LANES; lane++) a[lane] = (Number)fmod((double)a[lane], (double)b[lane]);
    return a;
}

/* While the quotient is modest, rounding can only make its whole part one too large, and the rest is exact. */
KERNEL_INLINE Numbers formula_fmod(Numbers a, Numbers b) {
    Numbers divisor = magnitude(b), quotient = magnitude(a) / divisor;
    if (bits_any((Bits) ~((Mask)(quotient < real(0x1p22)) & is_finite(b)))) return trunc_rest_by_lanes(a, b);
    Numbers rest = numbers_fma(-whole_below(quotient), divisor, magnitude(a));
    return with_sign_of(rest + only_where((Mask)(rest < 0), divisor), a);
}

KERNEL_INLINE Numbers formula_remainder(Numbers a, Numbers b) {
    Numbers rest = formula_fmod(a, b);
    return choose((Mask)(rest != 0) & (has_sign(rest) ^ has_sign(b)), rest + b, rest);
}

KERNEL_INLINE Numbers formula_addcdiv(Numbers self, Numbers a, Numbers b, Numbers value) {
    return self + value * (a / b);
}

KERNEL_INLINE Numbers formula_reciprocal(Numbers x) {
    return 1 / x;
}

KERNEL_INLINE Numbers formula_sqrt(Numbers x) {
    return numbers_sqrt(x);
}

KERNEL_INLINE Numbers formula_rsqrt(Numbers x) {
    return 1 / numbers_sqrt(x);
}

/* It starts from the nearer end, so that it meets both exactly. */
KERNEL_INLINE Numbers formula_lerp(Numbers start, Numbers end, Numbers weight) {
    Numbers way = end - start;
    return choose((Mask)(magnitude(weight) < real(0.5)), start + weight * way, end - way * (1 - weight));
}

KERNEL_INLINE Numbers formula_floor(Numbers x) {
    return whole_below(x);
}

KERNEL_INLINE Numbers formula_ceil(Numbers x) {
    return -whole_below(-x);
}

KERNEL_INLINE Numbers formula_round(Numbers x) {
    return nearest_whole(x);
}

KERNEL_INLINE Numbers formula_trunc(Numbers x) {
    return whole_part(x);
}

KERNEL_INLINE Numbers formula_copy_sign(Numbers x, Numbers model) {
    return with_sign_of(x, model);
}

KERNEL_INLINE Numbers formula_is_finite(Numbers x) {
    return one_where(is_finite(x));
}

KERNEL_INLINE Numbers formula_is_inf(Numbers x) {
    return one_where((Mask)(magnitude(x) == real(INFINITY)));
}

KERNEL_INLINE Numbers formula_is_close(Numbers a, Numbers b, Numbers rtol, Numbers atol, Numbers equal_nan) {
    Numbers distance = magnitude(a - b);
    Mask is_near = is_finite(distance) & (Mask)(distance <= atol + magnitude(rtol * b));
    return one_where((Mask)(a == b) | is_near | (is_nan(a) & is_nan(b) & (Mask)(equal_nan != 0)));
}

KERNEL_INLINE Numbers formula_nan_to_num(Numbers x, Numbers for_nan, Numbers for_above, Numbers for_below) {
    return choose(is_finite(x), x, choose(is_nan(x), for_nan, choose((Mask)(x > 0), for_above, for_below)));
}

ALSO_IN_16_BITS KERNEL_INLINE Numbers formula_add_rounded_bf16(Numbers self, Numbers other, Numbers alpha) {
    return self + numbers_narrow(alpha * other, ACL_BF16);
}

ALSO_IN_16_BITS KERNEL_INLINE Numbers formula_add_rounded_float16(Numbers self, Numbers other, Numbers alpha) {
    return self + numbers_narrow(alpha * other, ACL_FLOAT16);
}

KERNEL_INLINE Numbers formula_addcmul_rounded_float16(Numbers self, Numbers a, Numbers b, Numbers value) {
    return formula_add_rounded_float16(self, numbers_narrow(a * b, ACL_FLOAT16), value);
}

KERNEL_INLINE Numbers formula_addcdiv_rounded_float16(Numbers self, Numbers a, Numbers b, Numbers value) {
    return formula_add_rounded_float16(self, numbers_narrow(a / b, ACL_FLOAT16), value);
}

/* Ties go to even, and NaN gives 0. The bounds are whole numbers of at most 16 bits. See also bytes.simd.c. */
KERNEL_INLINE Numbers formula_quantise(Numbers x, Numbers scale, Numbers offset, Numbers low, Numbers high) {
    Numbers value = x * scale + offset;
    return only_where(~is_nan(value), smaller(larger(value, low), high)) + shifter() - shifter();
}
