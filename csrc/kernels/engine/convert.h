/* The inner loops behind values.h, and the roundings that let narrow types be computed as floats. */
#pragma once

#include "core/view.h"
#include "kernels/simd/isa.h"

/* What a float is rounded to while it stays a float. Saturation turns Inf into the largest value and NaN into 0. */
typedef enum {
    ROUND_NOTHING,
    ROUND_HF32_10_BITS,
    ROUND_HF32_11_BITS,
    ROUND_FLOAT16,
    ROUND_FLOAT16_SATURATING,
    ROUND_BF16,
    ROUND_BF16_SATURATING,
    ROUND_HIFLOAT8,
    ROUND_E4M3,
    ROUND_E5M2,
} Rounding;

/* The rounding of a value that is stored as `dtype`. */
static inline Rounding rounding_to(aclDataType dtype, bool saturating) {
    switch (dtype) {
    case ACL_FLOAT16: return saturating ? ROUND_FLOAT16_SATURATING : ROUND_FLOAT16;
    case ACL_BF16: return saturating ? ROUND_BF16_SATURATING : ROUND_BF16;
    case ACL_HIFLOAT8: return ROUND_HIFLOAT8;
    case ACL_FLOAT8_E4M3FN: return ROUND_E4M3;
    case ACL_FLOAT8_E5M2: return ROUND_E5M2;
    default: return ROUND_NOTHING;
    }
}

/* Values are computed as one of FLOAT, DOUBLE and INT64. A UINT64 keeps its bits, and a BOOL is 0 or 1. */
static inline aclDataType working_dtype(aclDataType dtype) {
    return dtype == ACL_DOUBLE ? ACL_DOUBLE : dtype_is_floating(dtype) ? ACL_FLOAT : ACL_INT64;
}

/* Whether FLOAT is on the way from an integer or BOOL to `as`, without a second rounding. */
static inline bool loads_as_float(aclDataType dtype, aclDataType as) {
    return working_dtype(dtype) == ACL_INT64 && working_dtype(as) == ACL_FLOAT &&
           (dtype_size(dtype) <= 2 || (dtype == ACL_INT32 && as == ACL_FLOAT));
}

/* "Wide" values are those of DOUBLE, the integers and BOOL, which are worked on as 8 bytes. */
typedef struct {
    void (*load_wide)(Rectangle from, aclDataType dtype, void *values);
    void (*store_wide)(Rectangle to, aclDataType dtype, const void *values);
    /* This spares an integer of at most 32 bits, or a BOOL, the way through INT64. */
    void (*load_as_floats)(Rectangle from, aclDataType dtype, float *values);
    void (*retype)(const void *values, aclDataType from, void *results, aclDataType to, int64_t count);
    void (*wrap)(int64_t *values, int64_t count, aclDataType dtype);
    void (*round)(float *values, int64_t count, Rounding rounding);
} ConvertLoops;

extern const ConvertLoops EACH_ISA(convert_loops);

static inline const ConvertLoops *convert_loops(void) {
    return ISA_CHOICE(convert_loops);
}

static inline void round_floats(float *values, int64_t count, Rounding rounding) {
    if (rounding != ROUND_NOTHING) convert_loops()->round(values, count, rounding);
}
