#include "data.h"

#include <string.h>

typedef struct {
    uint64_t sign, infinity; /* the bits of -0 and of Inf; without an Inf, the code below the NaN */
    uint64_t near_one, varying;
} FloatCodes;

/* All zeros for a dtype that is not floating. */
static FloatCodes codes_of(aclDataType dtype) {
    switch (dtype) {
    case ACL_FLOAT: return (FloatCodes){0x80000000, 0x7F800000, .near_one = 0x3E000000, .varying = 0x01FFFFFF};
    case ACL_FLOAT16: return (FloatCodes){0x8000, 0x7C00, .near_one = 0x3000, .varying = 0x0FFF};
    case ACL_BF16: return (FloatCodes){0x8000, 0x7F80, .near_one = 0x3E00, .varying = 0x01FF};
    case ACL_DOUBLE:
        return (FloatCodes){0x8000000000000000, 0x7FF0000000000000, .near_one = 0x3FC0000000000000,
                            .varying = 0x003FFFFFFFFFFFFF};
    case ACL_HIFLOAT8: return (FloatCodes){0x80, 0x7F, .near_one = 0x10, .varying = 0x0F}; /* its one NaN is 0x80 */
    case ACL_FLOAT8_E4M3FN: return (FloatCodes){0x80, 0x7E, .near_one = 0x18, .varying = 0x1F};
    case ACL_FLOAT8_E5M2: return (FloatCodes){0x80, 0x7C, .near_one = 0x30, .varying = 0x0F};
    default: return (FloatCodes){0};
    }
}

static uint64_t float_bits(FloatCodes codes, Data data, int ordinal, uint64_t random) {
    enum { ONE_EXTREME_IN = 64 };
    uint64_t sign = random & codes.sign, rare = (random * 0x9E3779B97F4A7C15) >> 40;
    if (data == FIRST_IS_TINY && ordinal == 0) return sign | (random & codes.varying) >> 1;
    const uint64_t extremes[] = {codes.infinity, codes.infinity + 1, codes.infinity - 1, 0, 0, 1, codes.varying >> 2};
    if (data == WITH_EXTREMES && rare % ONE_EXTREME_IN == 0)
        return sign | extremes[rare / ONE_EXTREME_IN % COUNT(extremes)];
    return sign | ((random & codes.varying) + codes.near_one);
}

static uint64_t integer_bits(const Case *c, aclDataType dtype, uint64_t random) {
    if (c->integer_bound > 0) return random % (uint64_t)c->integer_bound;
    return dtype == ACL_BOOL ? random >> 63 : c->data == WITH_EXTREMES ? random : random % 19 - 9;
}

void fill_tensor(const Case *c, int ordinal, aclDataType dtype, char *data, size_t bytes) {
    size_t size = aclDataTypeSize(dtype);
    FloatCodes codes = codes_of(dtype);
    uint64_t seed = (uint64_t)ordinal;
    for (size_t at = 0; at < bytes; at += size) {
        seed = seed * 6364136223846793005U + 1442695040888963407U;
        uint64_t random = seed ^ seed >> 32;
        uint64_t bits[2] = {codes.sign ? float_bits(codes, c->data, ordinal, random) : integer_bits(c, dtype, random)};
        if (c->has_no_signs) bits[0] &= ~codes.sign;
        memcpy(data + at, bits, size);
    }
}

uint64_t hash_tensor(const Case *c, uint64_t hash, aclDataType dtype, const char *data, size_t bytes) {
    size_t size = aclDataTypeSize(dtype);
    FloatCodes codes = codes_of(dtype);
    for (size_t at = 0; at < bytes; at += size) {
        uint64_t bits[2] = {0};
        memcpy(bits, data + at, size);
        if (codes.sign && !c->hashes_nan_bits && (bits[0] & ~codes.sign) > codes.infinity) bits[0] = codes.infinity + 1;
        for (size_t i = 0; i < size; i++) hash = (hash ^ ((const uint8_t *)bits)[i]) * 0x100000001B3;
    }
    return hash;
}
