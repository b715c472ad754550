/* The loops that convert.h declares: between integers, doubles and floats, and the roundings of floats. */
#include "kernels/engine/convert.h"

#include <math.h>

#include "core/minifloat.h"
#include "kernels/engine/integers.simd.h"

KERNEL_INLINE void move_wide_row(char *row, int64_t stride, char *values, int64_t count, aclDataType dtype,
                                 bool storing) {
    for (int64_t x = 0; x < count; x++) {
        if (storing)
            wide_write(row, x * stride, dtype, wide_read(values, x, ACL_INT64));
        else
            wide_write(values, x, ACL_INT64, wide_read(row, x * stride, dtype));
    }
}

/* A stride that is a constant lets the compiler make a vector loop. */
KERNEL_INLINE void move_wide_rows(Rectangle part, char *values, aclDataType dtype, bool storing) {
    int64_t row_bytes = part.row_stride * dtype_size(dtype);
    for (int64_t r = 0; r < part.rows; r++, values += part.columns * 8) {
        char *row = part.data + r * row_bytes;
        if (part.column_stride == 1)
            move_wide_row(row, 1, values, part.columns, dtype, storing);
        else if (part.column_stride == 0 && !storing)
            move_wide_row(row, 0, values, part.columns, dtype, storing);
        else
            move_wide_row(row, part.column_stride, values, part.columns, dtype, storing);
    }
}

KERNEL_INLINE void move_wide(Rectangle part, char *values, aclDataType dtype, bool storing) {
    switch (dtype) {
    case ACL_BOOL: move_wide_rows(part, values, ACL_BOOL, storing); break;
    case ACL_INT8: move_wide_rows(part, values, ACL_INT8, storing); break;
    case ACL_UINT8: move_wide_rows(part, values, ACL_UINT8, storing); break;
    case ACL_INT16: move_wide_rows(part, values, ACL_INT16, storing); break;
    case ACL_UINT16: move_wide_rows(part, values, ACL_UINT16, storing); break;
    case ACL_INT32: move_wide_rows(part, values, ACL_INT32, storing); break;
    case ACL_UINT32: move_wide_rows(part, values, ACL_UINT32, storing); break;
    case ACL_INT64:
    case ACL_UINT64:
    case ACL_DOUBLE: move_wide_rows(part, values, ACL_INT64, storing); break;
    default: __builtin_trap(); /* the others are moved as floats, or cannot be converted */
    }
}

static void load_wide(Rectangle from, aclDataType dtype, void *values) {
    move_wide(from, values, dtype, false);
}

static void store_wide(Rectangle to, aclDataType dtype, const void *values) {
    move_wide(to, (char *)values, dtype, true);
}

KERNEL_INLINE void load_float_rows(Rectangle part, aclDataType dtype, float *values) {
    for (int64_t r = 0, size = dtype_size(dtype); r < part.rows; r++) {
        const char *row = part.data + r * part.row_stride * size;
        for (int64_t x = 0; x < part.columns; x++)
            *values++ = (float)(int32_t)wide_read(row, x * part.column_stride, dtype);
    }
}

static void load_as_floats(Rectangle from, aclDataType dtype, float *values) {
    switch (dtype) {
    case ACL_BOOL: load_float_rows(from, ACL_BOOL, values); break;
    case ACL_INT8: load_float_rows(from, ACL_INT8, values); break;
    case ACL_UINT8: load_float_rows(from, ACL_UINT8, values); break;
    case ACL_INT16: load_float_rows(from, ACL_INT16, values); break;
    case ACL_UINT16: load_float_rows(from, ACL_UINT16, values); break;
    default: load_float_rows(from, ACL_INT32, values);
    }
}

static void wrap(int64_t *values, int64_t count, aclDataType dtype) {
    int dropped = 64 - 8 * (int)dtype_size(dtype);
    if (dropped == 0) return;
    if (dtype == ACL_BOOL)
        for (int64_t i = 0; i < count; i++) values[i] = values[i] != 0;
    else if (set_has(SIGNED_DTYPES, dtype))
        for (int64_t i = 0; i < count; i++) values[i] = (int64_t)((uint64_t)values[i] << dropped) >> dropped;
    else
        for (int64_t i = 0; i < count; i++) values[i] = (int64_t)((uint64_t)values[i] << dropped >> dropped);
}

/*
 * Rounding twice to nearest can miss the nearest value. So a value on its way to a narrower float is rounded to odd:
 * if it does not fit, it takes the neighbour whose last bit is set, which no later rounding can mistake for a tie.
 */
KERNEL_INLINE float rounded_to_odd(double value) {
    float nearest = (float)value;
    uint32_t bits;
    memcpy(&bits, &nearest, sizeof bits);
    bool too_large = fabs((double)nearest) > fabs(value), too_small = fabs((double)nearest) < fabs(value);
    bits = (bits - too_large) | too_large | too_small;
    memcpy(&nearest, &bits, sizeof bits);
    return nearest;
}

/* An integer with more digits than a double has is rounded to odd as well. */
KERNEL_INLINE double integer_rounded_to_odd(int64_t value, bool is_unsigned) {
    enum { DROPPED = 0x7FF };
    bool fits = value < INT64_C(1) << 53 && value >= (is_unsigned ? 0 : -(INT64_C(1) << 53));
    if (!fits && (value & DROPPED)) value = (value & ~(int64_t)DROPPED) | (DROPPED + 1);
    return is_unsigned ? (double)(uint64_t)value : (double)value;
}

KERNEL_INLINE void retype_integers(const int64_t *values, void *results, aclDataType to, int64_t count,
                                   bool is_unsigned) {
    double *doubles = results;
    float *floats = results;
    if (to == ACL_DOUBLE)
        for (int64_t i = 0; i < count; i++) doubles[i] = is_unsigned ? (double)(uint64_t)values[i] : (double)values[i];
    else if (to == ACL_FLOAT)
        for (int64_t i = 0; i < count; i++) floats[i] = is_unsigned ? (float)(uint64_t)values[i] : (float)values[i];
    else
        for (int64_t i = 0; i < count; i++) floats[i] = rounded_to_odd(integer_rounded_to_odd(values[i], is_unsigned));
}

/* Then none needs the special cases, and the compiler can make a vector loop. */
KERNEL_INLINE bool all_fit_32_bits(const void *values, aclDataType dtype, int64_t count) {
    int fit = 1;
    for (int64_t i = 0; i < count; i++)
        fit &=
            dtype == ACL_FLOAT ? fabsf(((const float *)values)[i]) < 0x1p31F : fabs(real_at(values, i, dtype)) < 0x1p31;
    return fit;
}

KERNEL_INLINE void retype_reals(const void *values, aclDataType from, void *results, aclDataType to, int64_t count) {
    if (!dtype_is_floating(to) && to != ACL_BOOL && all_fit_32_bits(values, from, count))
        for (int64_t i = 0; i < count; i++) ((int64_t *)results)[i] = (int32_t)real_at(values, i, from);
    else if (!dtype_is_floating(to))
        for (int64_t i = 0; i < count; i++) ((int64_t *)results)[i] = truncated(real_at(values, i, from), to);
    else if (from == ACL_FLOAT)
        for (int64_t i = 0; i < count; i++) ((double *)results)[i] = real_at(values, i, from);
    else if (to == ACL_FLOAT)
        for (int64_t i = 0; i < count; i++) ((float *)results)[i] = (float)real_at(values, i, from);
    else
        for (int64_t i = 0; i < count; i++) ((float *)results)[i] = rounded_to_odd(real_at(values, i, from));
}

/* The two working dtypes differ. */
static void retype(const void *values, aclDataType from, void *results, aclDataType to, int64_t count) {
    if (from == ACL_DOUBLE)
        retype_reals(values, ACL_DOUBLE, results, to, count);
    else if (dtype_is_floating(from))
        retype_reals(values, ACL_FLOAT, results, to, count);
    else if (from == ACL_UINT64)
        retype_integers(values, results, to, count, true);
    else
        retype_integers(values, results, to, count, false);
}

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
    case ROUND_E5M2:
        for (int64_t i = 0; i < count; i++) values[i] = e5m2_to_float(e5m2_from_float(values[i]));
        break;
    default: round_vectors(values, count, rounding);
    }
}

const ConvertLoops PER_ISA(convert_loops) = {.load_wide = load_wide,
                                             .store_wide = store_wide,
                                             .load_as_floats = load_as_floats,

                                             .retype = retype,
                                             .wrap = wrap,
                                             .round = round_values};
