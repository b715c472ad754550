/* The formulas that work on each bit of an integer by itself. */
#pragma once

#include "kernels/engine/map.typed.h"

WRAPPING KERNEL_INLINE Numbers formula_bit_not(Numbers x) {
    return ~x;
}

WRAPPING KERNEL_INLINE Numbers formula_bit_and(Numbers a, Numbers b) {
    return a & b;
}

WRAPPING KERNEL_INLINE Numbers formula_bit_or(Numbers a, Numbers b) {
    return a | b;
}

WRAPPING KERNEL_INLINE Numbers formula_bit_xor(Numbers a, Numbers b) {
    return a ^ b;
}
