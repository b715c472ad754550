/* The formulas that integers and reals share. No multiplication is fused with an addition. */
#define MAPS_16_BITS true
#include "kernels/elementwise/formulas.h"
#include "kernels/engine/map.typed.h"

KERNEL_INLINE Numbers add(Numbers self, Numbers other, Numbers alpha) {
    return self + alpha * other;
}

KERNEL_INLINE Numbers mul(Numbers self, Numbers other) {
    return self * other;
}

KERNEL_INLINE Numbers addcmul(Numbers self, Numbers a, Numbers b, Numbers value) {
    return self + value * (a * b);
}

KERNEL_INLINE Numbers neg(Numbers x) {
    return -x;
}

/* 0 - x turns both zeros into +0. */
KERNEL_INLINE Numbers absolute(Numbers x) {
    return choose((Mask)(x <= 0), 0 - x, x);
}

KERNEL_INLINE Numbers sign(Numbers x) {
    return one_where((Mask)(x > 0)) - one_where((Mask)(x < 0));
}

KERNEL_INLINE Numbers cube(Numbers x) {
    return x * x * x;
}

KERNEL_INLINE Numbers maximum(Numbers a, Numbers b) {
    return larger(a, b);
}

KERNEL_INLINE Numbers minimum(Numbers a, Numbers b) {
    return smaller(a, b);
}

KERNEL_INLINE Numbers clamp(Numbers x, Numbers low, Numbers high) {
    return smaller(larger(x, low), high);
}

KERNEL_INLINE Numbers where(Numbers condition, Numbers chosen, Numbers otherwise) {
    return choose((Mask)(condition != 0), chosen, otherwise);
}

/* The least of these is the first place of an extreme. If any x is NaN, then so is the extreme. */
KERNEL_INLINE Numbers place_of(Numbers x, Numbers sought, Numbers place, Numbers nowhere) {
    return choose((Mask)(x == sought) | is_nan(x), place, nowhere);
}

KERNEL_INLINE Numbers relu(Numbers x) {
    return only_where(~(Mask)(x < 0), x);
}

/* This is a product, so a masked Inf or NaN gives NaN. */
KERNEL_INLINE Numbers relu_gradient(Numbers grad, Numbers x) {
    return grad * one_where(~(Mask)(x <= 0));
}

KERNEL_INLINE Numbers threshold(Numbers x, Numbers bound, Numbers value) {
    return choose((Mask)(x <= bound), value, x);
}

KERNEL_INLINE Numbers threshold_gradient(Numbers grad, Numbers x, Numbers bound) {
    return only_where(~(Mask)(x <= bound), grad);
}

KERNEL_INLINE Numbers eq(Numbers a, Numbers b) {
    return one_where((Mask)(a == b));
}

KERNEL_INLINE Numbers ne(Numbers a, Numbers b) {
    return one_where((Mask)(a != b));
}

KERNEL_INLINE Numbers lt(Numbers a, Numbers b) {
    return one_where((Mask)(a < b));
}

KERNEL_INLINE Numbers le(Numbers a, Numbers b) {
    return one_where((Mask)(a <= b));
}

KERNEL_INLINE Numbers gt(Numbers a, Numbers b) {
    return one_where((Mask)(a > b));
}

KERNEL_INLINE Numbers ge(Numbers a, Numbers b) {
    return one_where((Mask)(a >= b));
}

KERNEL_INLINE Numbers truth(Numbers x) {
    return one_where((Mask)(x != 0));
}

KERNEL_INLINE Numbers logical_not(Numbers x) {
    return one_where((Mask)(x == 0));
}

KERNEL_INLINE Numbers logical_and(Numbers a, Numbers b) {
    return one_where((Mask)(a != 0) & (Mask)(b != 0));
}

KERNEL_INLINE Numbers logical_or(Numbers a, Numbers b) {
    return one_where((Mask)(a != 0) | (Mask)(b != 0));
}

KERNEL_INLINE Numbers logical_xor(Numbers a, Numbers b) {
    return one_where((Mask)(a != 0) ^ (Mask)(b != 0));
}

void PER_NUMBER(arithmetic_loop)(const Chunk *chunk) {
    switch (chunk->variant) {
    case FORMULA_ADD: map3(chunk, add); break;
    case FORMULA_MUL: map2(chunk, mul); break;
    case FORMULA_ADDCMUL: map4(chunk, addcmul); break;
    case FORMULA_NEG: map1(chunk, neg); break;
    case FORMULA_ABS: map1(chunk, absolute); break;
    case FORMULA_SIGN: map1(chunk, sign); break;
    case FORMULA_CUBE: map1(chunk, cube); break;
    case FORMULA_MAXIMUM: map2(chunk, maximum); break;
    case FORMULA_MINIMUM: map2(chunk, minimum); break;
    case FORMULA_CLAMP: map3(chunk, clamp); break;
    case FORMULA_WHERE: map3(chunk, where); break;
    case FORMULA_PLACE_OF: map4(chunk, place_of); break;
    case FORMULA_RELU: map1(chunk, relu); break;
    case FORMULA_RELU_GRADIENT: map2(chunk, relu_gradient); break;
    case FORMULA_THRESHOLD: map3(chunk, threshold); break;
    case FORMULA_THRESHOLD_GRADIENT: map3(chunk, threshold_gradient); break;
    case FORMULA_EQ: map2(chunk, eq); break;
    case FORMULA_NE: map2(chunk, ne); break;
    case FORMULA_LT: map2(chunk, lt); break;
    case FORMULA_LE: map2(chunk, le); break;
    case FORMULA_GT: map2(chunk, gt); break;
    case FORMULA_GE: map2(chunk, ge); break;
    case FORMULA_TRUTH: map1(chunk, truth); break;
    case FORMULA_NOT: map1(chunk, logical_not); break;
    case FORMULA_AND: map2(chunk, logical_and); break;
    case FORMULA_OR: map2(chunk, logical_or); break;
    case FORMULA_XOR: map2(chunk, logical_xor); break;
    default: __builtin_trap();
    }
}
