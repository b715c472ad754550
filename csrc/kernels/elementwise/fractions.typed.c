/* The formulas of reals that IEEE arithmetic gives by itself. */
#define MAPS_16_BITS true
#include "kernels/elementwise/formulas.h"
#include "kernels/engine/map.typed.h"
#include "kernels/simd/math/reals.h"

KERNEL_INLINE Numbers quotient(Numbers a, Numbers b) {
    return a / b;
}

KERNEL_INLINE Numbers trunc_quotient(Numbers a, Numbers b) {
    return whole_part(a / b);
}

KERNEL_INLINE Numbers floor_quotient(Numbers a, Numbers b) {
    return whole_below(a / b);
}

/* The result is always exact, so no libm's can differ. */
static __attribute__((noinline)) Numbers trunc_rest_by_lanes(Numbers a, Numbers b) {
    for (int lane = 0; lane < NUMBER_LANES; lane++) a[lane] = (Number)fmod((double)a[lane], (double)b[lane]);
    return a;
}

/* While the quotient is modest, rounding can only make its whole part one too large, and the rest is exact. */
KERNEL_INLINE Numbers trunc_rest(Numbers a, Numbers b) {
    Numbers divisor = magnitude(b), quotient = magnitude(a) / divisor;
    if (bits_any((Bits) ~((Mask)(quotient < real(0x1p22)) & is_finite(b)))) return trunc_rest_by_lanes(a, b);
    Numbers rest = numbers_fma(-whole_below(quotient), divisor, magnitude(a));
    return with_sign_of(rest + only_where((Mask)(rest < 0), divisor), a);
}

KERNEL_INLINE Numbers floor_rest(Numbers a, Numbers b) {
    Numbers rest = trunc_rest(a, b);
    return choose((Mask)(rest != 0) & (has_sign(rest) ^ has_sign(b)), rest + b, rest);
}

KERNEL_INLINE Numbers addcdiv(Numbers self, Numbers a, Numbers b, Numbers value) {
    return self + value * (a / b);
}

KERNEL_INLINE Numbers reciprocal(Numbers x) {
    return 1 / x;
}

KERNEL_INLINE Numbers root(Numbers x) {
    return numbers_sqrt(x);
}

KERNEL_INLINE Numbers rsqrt(Numbers x) {
    return 1 / numbers_sqrt(x);
}

/* It starts from the nearer end, so that it meets both exactly. */
KERNEL_INLINE Numbers lerp(Numbers start, Numbers end, Numbers weight) {
    Numbers way = end - start;
    return choose((Mask)(magnitude(weight) < real(0.5)), start + weight * way, end - way * (1 - weight));
}

KERNEL_INLINE Numbers round_down(Numbers x) {
    return whole_below(x);
}

KERNEL_INLINE Numbers round_up_whole(Numbers x) {
    return -whole_below(-x);
}

KERNEL_INLINE Numbers round_to_even(Numbers x) {
    return nearest_whole(x);
}

KERNEL_INLINE Numbers round_to_zero(Numbers x) {
    return whole_part(x);
}

KERNEL_INLINE Numbers finiteness(Numbers x) {
    return one_where(is_finite(x));
}

KERNEL_INLINE Numbers is_inf(Numbers x) {
    return one_where((Mask)(magnitude(x) == real(INFINITY)));
}

KERNEL_INLINE Numbers is_close(Numbers a, Numbers b, Numbers rtol, Numbers atol, Numbers equal_nan) {
    Numbers distance = magnitude(a - b);
    Mask is_near = is_finite(distance) & (Mask)(distance <= atol + magnitude(rtol * b));
    return one_where((Mask)(a == b) | is_near | (is_nan(a) & is_nan(b) & (Mask)(equal_nan != 0)));
}

KERNEL_INLINE Numbers nan_to_num(Numbers x, Numbers for_nan, Numbers for_above, Numbers for_below) {
    return choose(is_finite(x), x, choose(is_nan(x), for_nan, choose((Mask)(x > 0), for_above, for_below)));
}

KERNEL_INLINE Numbers add_rounded_bf16(Numbers self, Numbers other, Numbers alpha) {
    return self + numbers_narrow(alpha * other, ACL_BF16);
}

KERNEL_INLINE Numbers add_rounded_float16(Numbers self, Numbers other, Numbers alpha) {
    return self + numbers_narrow(alpha * other, ACL_FLOAT16);
}

KERNEL_INLINE Numbers addcmul_rounded_float16(Numbers self, Numbers a, Numbers b, Numbers value) {
    return add_rounded_float16(self, numbers_narrow(a * b, ACL_FLOAT16), value);
}

KERNEL_INLINE Numbers addcdiv_rounded_float16(Numbers self, Numbers a, Numbers b, Numbers value) {
    return add_rounded_float16(self, numbers_narrow(a / b, ACL_FLOAT16), value);
}

void PER_NUMBER(fractions_loop)(const Chunk *chunk) {
    switch (chunk->variant) {
    case FORMULA_DIV: map2(chunk, quotient); break;
    case FORMULA_TRUNC_DIV: map2(chunk, trunc_quotient); break;
    case FORMULA_FLOOR_DIV: map2(chunk, floor_quotient); break;
    case FORMULA_FMOD: map2(chunk, trunc_rest); break;
    case FORMULA_REMAINDER: map2(chunk, floor_rest); break;
    case FORMULA_ADDCDIV: map4(chunk, addcdiv); break;
    case FORMULA_RECIPROCAL: map1(chunk, reciprocal); break;
    case FORMULA_SQRT: map1(chunk, root); break;
    case FORMULA_RSQRT: map1(chunk, rsqrt); break;
    case FORMULA_LERP: map3(chunk, lerp); break;
    case FORMULA_FLOOR: map1(chunk, round_down); break;
    case FORMULA_CEIL: map1(chunk, round_up_whole); break;
    case FORMULA_ROUND: map1(chunk, round_to_even); break;
    case FORMULA_TRUNC: map1(chunk, round_to_zero); break;
    case FORMULA_IS_FINITE: map1(chunk, finiteness); break;
    case FORMULA_IS_INF: map1(chunk, is_inf); break;
    case FORMULA_IS_CLOSE: map5(chunk, is_close); break;
    case FORMULA_NAN_TO_NUM: map4(chunk, nan_to_num); break;
    case FORMULA_ADD_ROUNDED_BF16: map3(chunk, add_rounded_bf16); break;
    case FORMULA_ADD_ROUNDED_FLOAT16: map3(chunk, add_rounded_float16); break;
    case FORMULA_ADDCMUL_ROUNDED_FLOAT16: map4(chunk, addcmul_rounded_float16); break;
    case FORMULA_ADDCDIV_ROUNDED_FLOAT16: map4(chunk, addcdiv_rounded_float16); break;
    default: __builtin_trap();
    }
}
