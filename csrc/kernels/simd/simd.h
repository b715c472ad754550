/*
 * The vector vocabulary of the kernels. The build names an instruction set's header in SIMD_HEADER, which defines
 *
 *   LANES, REGISTERS                  lanes per vector, and vector registers
 *   vec_splat, vec_fma, doubles_fma   fused on every instruction set
 *   vec_sqrt, doubles_sqrt            correctly rounded
 *   doubles_widen, doubles_narrow     from and to a vector of as many floats
 *   vec_scale, doubles_scale          x * 2^n, rounded once; only where SCALES_IN_ONE_STEP is defined
 *   bits_any                          whether a comparison holds in any lane
 *   bits_byte_on_top                  one byte of each lane, moved to its top, above zeros
 *   longs_multiply_halves             the whole products of the lanes' low halves
 *   vec_accumulate                    vec_fma for a sum that is to stay in its register
 *   vec_above                         b > a ? b : a
 *   vec_clamp                         a NaN stays a NaN
 *   vec_sum                           by halving: lane i + lane (i + n / 2)
 *   vec_load_part, vec_store_part     the first count < LANES lanes; other lanes load as 0 and are never touched
 *   halves_load_part, halves_store_part, vec_from_half, vec_to_half, bits_widen, bits_narrow
 *   bits_half                         the lower or the upper 16 bits of each lane
 *   vec_zip_low, vec_zip_high         a0 b0 a1 b1 ..., from the lower or the upper halves
 *   vec_even                          a0 a2 ... b0 b2 ...
 *   quads_load                        each quad of four lanes from an address of its own
 *   quads_zip                         vec_zip_low or vec_zip_high within each quad
 *   quads_pick                        the even or the odd quads of a, then those of b
 *   vecs_load_once                    consecutive vectors that are each used several times
 *   vecs_load_near, Window            up to 8 consecutive vectors, near those loaded before; may read one more
 *   TERMS_PER_WORD                    the INT8 values that a lane holds for words_dot: four bytes, or two halves
 *   words_load, bits_from_bytes       consecutive INT8 values as such lanes, or as one INT32 each
 *   words_dot, has_words_dot          adds the products within each lane, if this CPU has the instruction
 *   DOT_BIAS                          what its second factor must have added, where it takes that for unsigned
 *
 * This file builds the rest on those. A `dtype` argument is meant to be a constant, so that its tests fold away.
 */
#pragma once

#include "core/arith.h"
#include "core/view.h"
#include "kernels/simd/isa.h"
#include SIMD_HEADER

/* `mask` is the result of a comparison. */
KERNEL_INLINE Bits bits_select(Bits mask, Bits chosen, Bits otherwise) {
    return (mask & chosen) | (~mask & otherwise);
}

KERNEL_INLINE Bits vec_is_nan(Vec value) {
    return (Bits)(value != value); /* NOLINT(misc-redundant-expression) */
}

/* Rounds the low `dropped` bits away, ties to even, but leaves them for the caller to clear. A NaN stays a NaN. */
KERNEL_INLINE Bits bits_rounded(Vec value, int dropped) {
    Bits bits = (Bits)value, rounded = bits + ((1U << (dropped - 1)) - 1) + (bits >> dropped & 1);
    return bits_select(vec_is_nan(value), bits | 0x00400000U, rounded);
}

KERNEL_INLINE Vec vec_shorten(Vec value, int dropped) {
    return (Vec)(bits_rounded(value, dropped) & (~0U << dropped));
}

KERNEL_INLINE Vec vec_widen(Halves value, aclDataType dtype) {
    return dtype == ACL_FLOAT16 ? vec_from_half(value) : (Vec)(bits_widen(value) << 16);
}

KERNEL_INLINE Halves vec_narrow(Vec value, aclDataType dtype) {
    return dtype == ACL_FLOAT16 ? vec_to_half(value) : bits_narrow(bits_rounded(value, 16) >> 16);
}

/* The value after a stay in FLOAT, FLOAT16 or BF16 memory. */
KERNEL_INLINE Vec vec_round(Vec value, aclDataType dtype) {
    return dtype == ACL_FLOAT ? value : dtype == ACL_BF16 ? vec_shorten(value, 16) : vec_from_half(vec_to_half(value));
}

/* Elements [index, index + min(count, LANES)) of a FLOAT, FLOAT16 or BF16 array. */
KERNEL_INLINE Vec vec_read(const void *array, int64_t index, int64_t count, aclDataType dtype) {
    if (dtype == ACL_FLOAT) {
        const float *source = (const float *)array + index;
        return count >= LANES ? vec_load(source) : vec_load_part(source, count);
    }
    const uint16_t *source = (const uint16_t *)array + index;
    if (count < LANES) return vec_widen(halves_load_part(source, count), dtype);
    Halves value;
    memcpy(&value, source, sizeof value);
    return vec_widen(value, dtype);
}

KERNEL_INLINE void vec_write(void *array, int64_t index, int64_t count, aclDataType dtype, Vec value) {
    if (dtype == ACL_FLOAT) {
        float *target = (float *)array + index;
        count >= LANES ? vec_store(target, value) : vec_store_part(target, value, count);
        return;
    }
    uint16_t *target = (uint16_t *)array + index;
    Halves narrow = vec_narrow(value, dtype);
    count >= LANES ? (void)memcpy(target, &narrow, sizeof narrow) : halves_store_part(target, narrow, count);
}

enum { PAIR = 2 };

/*
 * Several vectors, for a loop that treats all lanes alike; only a lone one may be partial. A pair of BF16 vectors holds
 * the even and the odd elements, which spares every shuffle.
 */
KERNEL_INLINE void vecs_read(Vec *values, int vectors, const void *array, int64_t index, int64_t count,
                             aclDataType dtype) {
    UNROLL
    for (int v = 0; v < vectors; v++) {
        if (dtype != ACL_BF16 || vectors % 2) {
            values[v] = vec_read(array, index + v * LANES, count, dtype);
            continue;
        }
        Bits both;
        memcpy(&both, (const uint16_t *)array + index + v / 2 * 2 * LANES, sizeof both);
        values[v] = (Vec)(v % 2 ? both & 0xFFFF0000U : both << 16);
    }
}

/* The values are results of arithmetic, so a NaN is quiet, and stays one in its upper half. */
KERNEL_INLINE void vecs_write(void *array, int64_t index, int64_t count, aclDataType dtype, const Vec *values,
                              int vectors) {
    Bits even = {0};
    UNROLL
    for (int v = 0; v < vectors; v++) {
        if (dtype != ACL_BF16 || vectors % 2) {
            vec_write(array, index + v * LANES, count, dtype, values[v]);
            continue;
        }
        Bits bits = (Bits)values[v], rounded = bits + (((bits >> 16 & 1) + 0x7FFF) & ~vec_is_nan(values[v]));
        if (v % 2 == 0) {
            even = rounded >> 16;
            continue;
        }
        Bits both = even | (rounded & 0xFFFF0000U);
        memcpy((uint16_t *)array + index + (v - 1) * LANES, &both, sizeof both);
    }
}

/* A pair of BF16 vectors holds the even and the odd elements, which floats must have in their order again. */
KERNEL_INLINE void write_widened_pair(float *out, const Vec *values, aclDataType stored) {
    vec_store(out, stored == ACL_BF16 ? vec_zip_low(values[0], values[1]) : values[0]);
    vec_store(out + LANES, stored == ACL_BF16 ? vec_zip_high(values[0], values[1]) : values[1]);
}

/* Elements [index, index + min(count, WIDE_LANES)) of a DOUBLE array, each moved as two floats. */
KERNEL_INLINE Doubles doubles_read(const void *array, int64_t index, int64_t count) {
    return (Doubles)vec_read(array, 2 * index, 2 * count, ACL_FLOAT);
}

KERNEL_INLINE void doubles_write(void *array, int64_t index, int64_t count, Doubles value) {
    vec_write(array, 2 * index, 2 * count, ACL_FLOAT, (Vec)value);
}

/* One element of a FLOAT, FLOAT16, BF16 or DOUBLE array. */
KERNEL_INLINE double real_at(const void *array, int64_t index, aclDataType dtype) {
    if (dtype == ACL_DOUBLE) return ((const double *)array)[index];
    return dtype == ACL_FLOAT ? ((const float *)array)[index] : vec_read(array, index, 1, dtype)[0];
}

/* Unlike dtype_size, this folds away for a constant. It knows the dtypes that have loops of their own. */
KERNEL_INLINE int64_t element_size(aclDataType dtype) {
    if (dtype == ACL_FLOAT || dtype == ACL_INT32) return 4;
    if (dtype == ACL_FLOAT16 || dtype == ACL_BF16 || dtype == ACL_INT16) return 2;
    return dtype == ACL_INT8 || dtype == ACL_UINT8 || dtype == ACL_BOOL ? 1 : 8;
}

KERNEL_INLINE void *row_at(Rows rows, int64_t row, aclDataType dtype) {
    return (char *)rows.data + row * rows.pitch * element_size(dtype);
}

/* Hides where an address came from. Compilers otherwise rebuild it at each use, on the ports that the sums need. */
KERNEL_INLINE const void *opaque_address(const void *address) {
    __asm__("" : "+r"(address));
    return address;
}

KERNEL_INLINE void prefetch(const void *array, int64_t index, aclDataType dtype) {
    prefetch_byte(array, (int64_t)((uint64_t)index * (uint64_t)element_size(dtype)));
}

/* Quad q is elements [indices[4 * q], indices[4 * q] + 4) of an array. */
KERNEL_INLINE Vec quads_read(const void *array, const int64_t *indices, aclDataType dtype) {
    const float *sources[QUADS];
    HalfQuads halves = {0};
    UNROLL
    for (int q = 0; q < QUADS; q++) {
        uint64_t quad = 0;
        if (dtype == ACL_FLOAT)
            sources[q] = (const float *)array + indices[4 * q];
        else
            memcpy(&quad, (const uint16_t *)array + indices[4 * q], sizeof quad);
        halves[q] = quad;
    }
    return dtype == ACL_FLOAT ? quads_load(sources) : vec_widen((Halves)halves, dtype);
}

/* Transposes each block of 4 x 4 where it lies. */
KERNEL_INLINE void quads_transpose(Vec rows[4]) {
    Vec zipped[] = {quads_zip(rows[0], rows[2], false), quads_zip(rows[1], rows[3], false),
                    quads_zip(rows[0], rows[2], true), quads_zip(rows[1], rows[3], true)};
    UNROLL
    for (int i = 0; i < 4; i++) rows[i] = quads_zip(zipped[i & 2], zipped[(i & 2) + 1], i & 1);
}

/* Picks then move the blocks across the diagonal. */
KERNEL_INLINE void vec_transpose(Vec rows[LANES]) {
    UNROLL
    for (int first = 0; first < LANES; first += 4) quads_transpose(rows + first);
    UNROLL
    for (int round = 0; round < __builtin_ctz(QUADS); round++) {
        Vec picked[LANES];
        UNROLL
        for (int i = 0; i < LANES; i++) {
            int first = i / 4 * 8 % LANES + i % 4;
            picked[i] = quads_pick(rows[first], rows[first + 4], i >= LANES / 2);
        }
        UNROLL
        for (int i = 0; i < LANES; i++) rows[i] = picked[i];
    }
}
