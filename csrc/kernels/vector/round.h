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

KERNEL_INLINE void round_vectors(float *values, int64_t count, Rounding rounding) {
    int64_t i = 0;
    for (; i + LANES <= count; i += LANES) vec_store(values + i, rounded(vec_load(values + i), rounding));
    if (i < count) vec_store_part(values + i, rounded(vec_load_part(values + i, count - i), rounding), count - i);
}

static void round_values(float *values, int64_t count, Rounding rounding) {
    switch (rounding) {
    case ROUND_NOTHING: break;
    case ROUND_HF32_10_BITS: round_vectors(values, count, ROUND_HF32_10_BITS); break;
    case ROUND_HF32_11_BITS: round_vectors(values, count, ROUND_HF32_11_BITS); break;
    case ROUND_HIFLOAT8:
        for (int64_t i = 0; i < count; i++) values[i] = hifloat8_to_float(hifloat8_from_float(values[i]));
        break;
    case ROUND_E4M3:
        for (int64_t i = 0; i < count; i++) values[i] = e4m3_to_float(e4m3_from_float(values[i]));
        break;
    default: round_vectors(values, count, rounding);
    }
}
