/* Numbers that are DOUBLE. */
#pragma once

#include "kernels/simd/simd.h"

typedef double Number;
typedef double Total;
typedef Doubles Numbers;
typedef int64_t Mask __attribute__((vector_size(LANES * 4)));
typedef Longs NumberBits;

#define NUMBER_DTYPE ACL_DOUBLE
enum { IS_FLOAT = false, IS_DOUBLE = true };
enum { NUMBER_LANES = WIDE_LANES, FRACTION_BITS = 52, EXPONENT_BIAS = 1023 };

KERNEL_INLINE Numbers numbers_fma(Numbers a, Numbers b, Numbers c) {
    return doubles_fma(a, b, c);
}
KERNEL_INLINE Numbers numbers_sqrt(Numbers x) {
    return doubles_sqrt(x);
}
KERNEL_INLINE Numbers numbers_limit(Numbers x, Number low, Number high) {
    Bits raised = bits_select((Bits)(x < low), (Bits)(low - (Numbers){0}), (Bits)x);
    return (Numbers)bits_select((Bits)(x > high), (Bits)(high - (Numbers){0}), raised);
}

/* No 16-bit tensor is computed in DOUBLE but in an exact call, which has no such rounding. */
KERNEL_INLINE Numbers numbers_narrow(Numbers x, aclDataType dtype) {
    (void)dtype;
    return x;
}
