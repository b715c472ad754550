/* Rounds floats in place, which is how every narrow compute type runs on the FLOAT kernels. */
#pragma once

#include "kernels/simd/simd.h"

KERNEL_INLINE Vec saturated(Vec value, float largest) {
    return (Vec)((Bits)vec_clamp(value, -largest, largest) & ~vec_is_nan(value));
}

KERNEL_INLINE Vec rounded(Vec value, Rounding rounding) {
    switch (rounding) {
    case ROUND_HF32_10_BITS: return vec_shorten(value, 13);
    case ROUND_HF32_11_BITS: return vec_shorten(value, 12);
    case ROUND_FLOAT16: return vec_round(value, ACL_FLOAT16);
    case ROUND_FLOAT16_SATURATING: return vec_round(saturated(value, 65504.0F), ACL_FLOAT16);
    case ROUND_BF16: return vec_round(value, ACL_BF16);
    case ROUND_BF16_SATURATING: return vec_round(saturated(value, 0x1.FEp127F), ACL_BF16);
    default: return value;
    }
}

static void round_values(float *values, int64_t count, Rounding rounding) {
    if (rounding == ROUND_HIFLOAT8) {
        for (int64_t i = 0; i < count; i++) values[i] = hifloat8_to_float(hifloat8_from_float(values[i]));
    } else if (rounding == ROUND_E4M3) {
        for (int64_t i = 0; i < count; i++) values[i] = e4m3_to_float(e4m3_from_float(values[i]));
    } else if (rounding != ROUND_NOTHING) {
        for (int64_t i = 0; i < count; i += LANES)
            vec_write(values, i, count - i, ACL_FLOAT, rounded(vec_read(values, i, count - i, ACL_FLOAT), rounding));
    }
}
