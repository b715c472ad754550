/* Numbers that are FLOAT. */
#pragma once

#include "kernels/simd/simd.h"

typedef float Number;
typedef double Total;
typedef Vec Numbers;
typedef int32_t Mask __attribute__((vector_size(LANES * 4)));
typedef Bits NumberBits;

#define NUMBER_DTYPE ACL_FLOAT
enum { IS_FLOAT = true, IS_DOUBLE = false };
enum { NUMBER_LANES = LANES, FRACTION_BITS = 23, EXPONENT_BIAS = 127 };

KERNEL_INLINE Numbers numbers_fma(Numbers a, Numbers b, Numbers c) {
    return vec_fma(a, b, c);
}
KERNEL_INLINE Numbers numbers_sqrt(Numbers x) {
    return vec_sqrt(x);
}
KERNEL_INLINE Numbers numbers_limit(Numbers x, Number low, Number high) {
    return vec_clamp(x, low, high);
}
KERNEL_INLINE Numbers numbers_narrow(Numbers x, aclDataType dtype) {
    return vec_round(x, dtype);
}
