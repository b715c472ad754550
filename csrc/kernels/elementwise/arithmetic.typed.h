/* The formulas that integers and reals share. No multiplication is fused with an addition. */
#pragma once

#include "kernels/engine/map.typed.h"

ALSO_IN_16_BITS WRAPPING KERNEL_INLINE Numbers formula_add(Numbers self, Numbers other, Numbers alpha) {
    return self + alpha * other;
}

ALSO_IN_16_BITS WRAPPING KERNEL_INLINE Numbers formula_mul(Numbers self, Numbers other) {
    return self * other;
}

WRAPPING KERNEL_INLINE Numbers formula_addcmul(Numbers self, Numbers a, Numbers b, Numbers value) {
    return self + value * (a * b);
}

WRAPPING KERNEL_INLINE Numbers formula_neg(Numbers x) {
    return -x;
}

/* 0 - x turns both zeros into +0. */
KERNEL_INLINE Numbers formula_abs(Numbers x) {
    return choose((Mask)(x <= 0), 0 - x, x);
}

KERNEL_INLINE Numbers formula_sign(Numbers x) {
    return one_where((Mask)(x > 0)) - one_where((Mask)(x < 0));
}

WRAPPING KERNEL_INLINE Numbers formula_cube(Numbers x) {
    return x * x * x;
}

KERNEL_INLINE Numbers formula_maximum(Numbers a, Numbers b) {
    return larger(a, b);
}

KERNEL_INLINE Numbers formula_minimum(Numbers a, Numbers b) {
    return smaller(a, b);
}

KERNEL_INLINE Numbers formula_clamp(Numbers x, Numbers low, Numbers high) {
    return smaller(larger(x, low), high);
}

KERNEL_INLINE Numbers formula_where(Numbers condition, Numbers chosen, Numbers otherwise) {
    return choose((Mask)(condition != 0), chosen, otherwise);
}

/* The least of these is the first place of an extreme. If any x is NaN, then so is the extreme. */
KERNEL_INLINE Numbers formula_place_of(Numbers x, Numbers sought, Numbers place, Numbers nowhere) {
    return choose((Mask)(x == sought) | is_nan(x), place, nowhere);
}

ALSO_IN_16_BITS KERNEL_INLINE Numbers formula_relu(Numbers x) {
    return only_where(~(Mask)(x < 0), x);
}

/* This is a product, so a masked Inf or NaN gives NaN. */
KERNEL_INLINE Numbers formula_relu_gradient(Numbers grad, Numbers x) {
    return grad * one_where(~(Mask)(x <= 0));
}

KERNEL_INLINE Numbers formula_threshold(Numbers x, Numbers bound, Numbers value) {
    return choose((Mask)(x <= bound), value, x);
}

KERNEL_INLINE Numbers formula_threshold_gradient(Numbers grad, Numbers x, Numbers bound) {
    return only_where(~(Mask)(x <= bound), grad);
}

KERNEL_INLINE Numbers formula_eq(Numbers a, Numbers b) {
    return one_where((Mask)(a == b));
}

KERNEL_INLINE Numbers formula_ne(Numbers a, Numbers b) {
    return one_where((Mask)(a != b));
}

KERNEL_INLINE Numbers formula_lt(Numbers a, Numbers b) {
    return one_where((Mask)(a < b));
}

KERNEL_INLINE Numbers formula_le(Numbers a, Numbers b) {
    return one_where((Mask)(a <= b));
}

KERNEL_INLINE Numbers formula_gt(Numbers a, Numbers b) {
    return one_where((Mask)(a > b));
}

KERNEL_INLINE Numbers formula_ge(Numbers a, Numbers b) {
    return one_where((Mask)(a >= b));
}

LOGICAL KERNEL_INLINE Numbers formula_truth(Numbers x) {
    return one_where((Mask)(x != 0));
}

LOGICAL KERNEL_INLINE Numbers formula_logical_not(Numbers x) {
    return one_where((Mask)(x == 0));
}

LOGICAL KERNEL_INLINE Numbers formula_logical_and(Numbers a, Numbers b) {
    return one_where((Mask)(a != 0) & (Mask)(b != 0));
}

LOGICAL KERNEL_INLINE Numbers formula_logical_or(Numbers a, Numbers b) {
    return one_where((Mask)(a != 0) | (Mask)(b != 0));
}

LOGICAL KERNEL_INLINE Numbers formula_logical_xor(Numbers a, Numbers b) {
    return one_where((Mask)(a != 0) ^ (Mask)(b != 0));
}
