/* Elements are widened block by block. The loops have no branches, so that the compiler can vectorise them. */
#include "hccl/engine/combine.h"

#include <math.h>
#include <string.h>

#include "core/arith.h"
#include "core/minifloat.h"
#include "hccl/net/wire.h"

enum { BLOCK = 256 };

typedef union {
    int8_t i8[BLOCK];
    int16_t i16[BLOCK];
    int32_t i32[BLOCK];
    int64_t i64[BLOCK];
    uint16_t u16[BLOCK];
    uint32_t u32[BLOCK];
    uint64_t u64[BLOCK];
    float f32[BLOCK];
    double f64[BLOCK];
} Block;

typedef union {
    float value;
    uint32_t bits;
} Float;

enum { MAGNITUDE = 0x7FFFFFFF, FLOAT_INFINITY = 0x7F800000, REBIAS = (127 - 15) << 23 };

static uint32_t choose(bool condition, uint32_t yes, uint32_t no) {
    uint32_t mask = -(uint32_t)condition;
    return (yes & mask) | (no & ~mask);
}

/* minifloat.h has these two conversions as calls with branches, which a loop cannot be vectorised over. */
static uint32_t widen_half(uint32_t code) {
    uint32_t shifted = (code & (HALF_SIGN - 1)) << 13, exponent = code & HALF_INFINITY;
    Float subnormal = {.value = (float)(int32_t)(code & 0x3FF) * 0x1p-24F};
    uint32_t finite = choose(exponent == 0, subnormal.bits, shifted + REBIAS);
    return choose(exponent == HALF_INFINITY, shifted | FLOAT_INFINITY, finite) | (code & HALF_SIGN) << 16;
}

static uint16_t narrow_to_half(uint32_t bits, bool saturates) {
    int32_t magnitude = (int32_t)(bits & MAGNITUDE);
    /* The last place of a float from 0.5 on is that of a subnormal half, so the addition does the rounding. */
    Float lifted = {.value = (Float){.bits = bits & MAGNITUDE}.value + 0.5F};
    uint32_t normal = ((uint32_t)magnitude - REBIAS + 0xFFF + (bits >> 13 & 1)) >> 13;
    uint32_t code = choose(magnitude < REBIAS + (1 << 23), lifted.bits & 0x7FF, normal);
    code = choose((int32_t)code >= HALF_INFINITY, HALF_INFINITY - saturates, code) | (bits >> 16 & HALF_SIGN);
    return (uint16_t)choose(magnitude > FLOAT_INFINITY, choose(saturates, 0, HALF_INFINITY | 0x200), code);
}

static uint16_t narrow_to_bfloat(uint32_t bits) {
    uint32_t rounded = bits + 0x7FFF + (bits >> 16 & 1);
    return (uint16_t)(choose((int32_t)(bits & MAGNITUDE) > FLOAT_INFINITY, bits | 0x400000, rounded) >> 16);
}

static void widen(HcclDataType dtype, const Block *restrict from, Block *restrict to, int count) {
    if (dtype == HCCL_DATA_TYPE_FP16)
        for (int i = 0; i < count; i++) to->u32[i] = widen_half(from->u16[i]);
    else if (dtype == HCCL_DATA_TYPE_BFP16)
        for (int i = 0; i < count; i++) to->u32[i] = (uint32_t)from->u16[i] << 16;
    else if (dtype == HCCL_DATA_TYPE_INT8)
        for (int i = 0; i < count; i++) to->i64[i] = (int64_t)from->i8[i];
    else if (dtype == HCCL_DATA_TYPE_INT16)
        for (int i = 0; i < count; i++) to->i64[i] = from->i16[i];
    else
        for (int i = 0; i < count; i++) to->i64[i] = from->i32[i];
}

static void narrow(Arithmetic arithmetic, const Block *restrict from, Block *restrict to, int count) {
    if (arithmetic.dtype == HCCL_DATA_TYPE_FP16)
        for (int i = 0; i < count; i++) to->u16[i] = narrow_to_half(from->u32[i], arithmetic.saturates);
    else if (arithmetic.dtype == HCCL_DATA_TYPE_BFP16)
        for (int i = 0; i < count; i++) to->u16[i] = narrow_to_bfloat(from->u32[i]);
    else if (arithmetic.dtype == HCCL_DATA_TYPE_INT8)
        for (int i = 0; i < count; i++) to->i8[i] = (int8_t)from->i64[i];
    else if (arithmetic.dtype == HCCL_DATA_TYPE_INT16)
        for (int i = 0; i < count; i++) to->i16[i] = (int16_t)from->i64[i];
    else
        for (int i = 0; i < count; i++) to->i32[i] = (int32_t)from->i64[i];
}

static void apply_to_floats(HcclReduceOp op, float *restrict a, const float *restrict b, int count) {
    if (op == HCCL_REDUCE_SUM)
        for (int i = 0; i < count; i++) a[i] += b[i];
    else if (op == HCCL_REDUCE_PROD)
        for (int i = 0; i < count; i++) a[i] *= b[i];
    else if (op == HCCL_REDUCE_MAX)
        for (int i = 0; i < count; i++) a[i] = b[i] > a[i] || isnan(b[i]) ? b[i] : a[i];
    else
        for (int i = 0; i < count; i++) a[i] = b[i] < a[i] || isnan(b[i]) ? b[i] : a[i];
}

static void apply_to_doubles(HcclReduceOp op, double *restrict a, const double *restrict b, int count) {
    for (int i = 0; i < count; i++) {
        bool b_wins = isnan(b[i]) || (op == HCCL_REDUCE_MAX ? b[i] > a[i] : b[i] < a[i]);
        a[i] = op == HCCL_REDUCE_SUM ? a[i] + b[i] : op == HCCL_REDUCE_PROD ? a[i] * b[i] : b_wins ? b[i] : a[i];
    }
}

/* With their sign bits flipped, signed integers compare as unsigned ones. */
static void apply_to_integers(Arithmetic arithmetic, uint64_t *restrict a, const uint64_t *restrict b, int count) {
    HcclReduceOp op = arithmetic.op;
    uint64_t flip = arithmetic.dtype == HCCL_DATA_TYPE_UINT64 ? 0 : UINT64_C(1) << 63;
    for (int i = 0; i < count; i++) {
        bool b_wins = ((b[i] ^ flip) > (a[i] ^ flip)) == (op == HCCL_REDUCE_MAX);
        a[i] = op == HCCL_REDUCE_SUM ? a[i] + b[i] : op == HCCL_REDUCE_PROD ? a[i] * b[i] : b_wins ? b[i] : a[i];
    }
}

static void apply(Arithmetic arithmetic, Block *a, const Block *b, int count) {
    HcclDataType dtype = arithmetic.dtype;
    if (dtype == HCCL_DATA_TYPE_FP32 || dtype == HCCL_DATA_TYPE_FP16 || dtype == HCCL_DATA_TYPE_BFP16)
        apply_to_floats(arithmetic.op, a->f32, b->f32, count);
    else if (dtype == HCCL_DATA_TYPE_FP64)
        apply_to_doubles(arithmetic.op, a->f64, b->f64, count);
    else
        apply_to_integers(arithmetic, a->u64, b->u64, count);
}

/* A float has over twice the bits of the narrow ones, so rounding through it gives what rounding once would. */
static void take_step(Arithmetic arithmetic, Block *sum, const Block *term, int count) {
    if (arithmetic.dtype == HCCL_DATA_TYPE_FP32 || element_size(arithmetic.dtype) == sizeof(int64_t)) {
        apply(arithmetic, sum, term, count);
        return;
    }
    Block wide_sum, wide_term;
    widen(arithmetic.dtype, sum, &wide_sum, count);
    widen(arithmetic.dtype, term, &wide_term, count);
    apply(arithmetic, &wide_sum, &wide_term, count);
    narrow(arithmetic, &wide_sum, sum, count);
}

void combine(Arithmetic arithmetic, const char *const *terms, uint32_t count, char *result, uint64_t bytes) {
    if (count == 1 && terms[0] == result) return;
    uint64_t size = element_size(arithmetic.dtype);
    for (uint64_t offset = 0; offset < bytes; offset += BLOCK * size) {
        uint64_t length = (uint64_t)min64((int64_t)(bytes - offset), (int64_t)(BLOCK * size));
        Block sum, term;
        memcpy(&sum, terms[0] + offset, length);
        for (uint32_t i = 1; i < count; i++) {
            const void *next = terms[i] + offset;
            bool is_aligned = (uintptr_t)next % _Alignof(Block) == 0;
            take_step(arithmetic, &sum, is_aligned ? next : memcpy(&term, next, length), (int)(length / size));
        }
        memcpy(result + offset, &sum, length);
    }
}
