/* Partial moves of 16-bit lanes, for instruction sets that cannot mask them. */
#pragma once

#include "kernels/simd/types.h"

KERNEL_INLINE Halves halves_load_part(const uint16_t *source, int64_t count) {
    Halves value = {0};
    copy_short(&value, source, count * 2);
    return value;
}

KERNEL_INLINE void halves_store_part(uint16_t *target, Halves value, int64_t count) {
    copy_short(target, &value, count * 2);
}
